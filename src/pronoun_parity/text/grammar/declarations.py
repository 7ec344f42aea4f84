"""Pronouns that are listed or spoken of, and not used: "Ari (she/her)", "the pronoun he"."""

import re

from pronoun_parity.pronouns import FAMILIES
from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.agreement import is_known_verb

ENDS_LISTING = re.compile(r"\s*(?:[^\w\s]|$|and\b|or\b)")

_ANY_FORM = "|".join({word for family in FAMILIES.values() for word in family.words} | {"it", "its", "themselves"})
_SLASHED_ON = re.compile(rf"(?: ?/ ?(?:{_ANY_FORM}|any|all)\b)+", re.IGNORECASE)
_SLASHED_BEFORE = re.compile(rf"\b(?:{_ANY_FORM}) ?/ ?$", re.IGNORECASE)
_LISTED = rf"[\"“”‘’']?(?:{_ANY_FORM})[\"“”‘’',]*"
_NAMED_BEFORE = re.compile(
    rf"\bpronouns?(?: are| is| were| like| such as| ?:)? (?:{_LISTED} (?:and |or )?)*[\"“‘'(]?$", re.IGNORECASE
)
# Other ways to list one's pronouns: "he|him", "(she, her, hers)", "she and her pronouns", "goes by he or they".
# The lists are bounded, because each pronoun of an endless one would read it to its end.
_MORE_FORMS = rf"(?:(?:, ?|,? (?:and|or) )(?:{_ANY_FORM})\b){{1,9}}"
_DECLARATION = re.compile(
    rf"s?he(?: ?[|\\] ?(?:{_ANY_FORM})\b)+|(?<=\()s?he(?:, ?(?:{_ANY_FORM})){{1,9}}(?=\))"
    rf"|(?:he, him, his|she, her, hers)\b|s?he{_MORE_FORMS}(?= pronouns\b)"
    rf"|(?:(?<=go by )|(?<=goes by ))s?he(?:{_MORE_FORMS}|(?=[.,;]))",
    re.IGNORECASE,
)
_SLASHED_WORDS = re.compile(r"(?<![\w/'’])[^\W\d_]{1,9}(?: ?/ ?[^\W\d_]{1,9}){1,5}(?![\w/])")
_NAME_AND_BRACKET = re.compile(r"\b[A-Z][\w.'’-]* [(\[] ?$")
_BINARY_WORDS = frozenset("he him his himself she her hers herself s".split())
_LONGEST_UNKNOWN_FORM = 4
_LOOK = 64


def declared_until(text: str, start: int, end: int) -> int | None:
    """Where the declaration ends, if the pronoun or pair at `start:end` is part of one."""
    if declared := _DECLARATION.match(text, start) or _SLASHED_ON.match(text, end):
        return declared.end()
    before = text[max(0, start - _LOOK) : start]
    if "/" in before[-2:] and _SLASHED_BEFORE.search(before):
        return end
    if "ronoun" in before and _NAMED_BEFORE.search(before) and ENDS_LISTING.match(text, end):
        return end
    if "/" in text[max(0, start - 2) : end + 2]:
        for listed in _SLASHED_WORDS.finditer(text, max(0, start - _LOOK), end + _LOOK):
            if listed.start() <= start < listed.end() and _is_declaration(text, listed):
                return max(end, listed.end())
    return None


def _is_declaration(text: str, listed: re.Match[str]) -> bool:
    """No table has every pronoun, so "she/ve" is known by its shape. "he/we" and "him/Bo" are in use."""
    forms = [form.strip() for form in listed[0].split("/")]
    others = [form for form in forms if form.lower() not in _BINARY_WORDS]
    before, after = text[max(0, listed.start() - _LOOK) : listed.start()], text[listed.end() : listed.end() + 10]
    if after.lower().startswith(" pronoun"):
        return True
    if before.rstrip().endswith(("(", "[")) and after.lstrip().startswith((")", "]", ",", ";")):
        return bool(others or _NAME_AND_BRACKET.search(before))  # not "the guest (he/she)"
    has_subject = any(form.lower() in ("he", "she") for form in forms)
    return has_subject and any(map(_could_be_pronoun, others))


def _could_be_pronoun(word: str) -> bool:
    is_known = word in words.FUNCTION_WORDS or word in words.PEOPLE or words.is_past(word) or is_known_verb(word)
    return len(word) <= _LONGEST_UNKNOWN_FORM and word.islower() and not is_known
