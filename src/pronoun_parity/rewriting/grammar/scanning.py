"""Finds the words that are he or she pronouns in use, and not names, nouns or declarations."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pronoun_parity.pronouns import BINARY, FAMILIES, HE, SHE, Case, Family
from pronoun_parity.rewriting.grammar import words

_OWNER = {word: family for family in BINARY for word in family.words} | {"hes": HE, "shes": SHE}
_WORDS = "|".join(sorted(_OWNER, key=len, reverse=True))
_ANY_FORM = "|".join({word for family in FAMILIES.values() for word in family.words} | {"it", "its", "themselves"})
# A hyphen makes a compound ("he-man"). An underscore joins a name, unless it marks emphasis.
_END = r"(?![^\W_]|_+[^\W_]|[\u0300-\u036f\xad]|-(?![lr][rsc]b-)[^\W_])"
_START = r"(?<![^\W_])(?<![^\W_][_'’\xad-])(?<![^\W_]__)"
_PRONOUN = re.compile(rf"(?a:(?=[(hHsS])){_START}(?ai:(s/he|\(s\)he|s\(he\))|{_WORDS}){_END}")
_SECOND = re.compile(rf"(\s?/\s?|-?\s+or\s+|\s+and/or\s+|\s+and\s+|\s?\((?:or )?|, or )((?ai:{_WORDS})){_END}", re.I)
_SLASHED_ON = re.compile(rf"(?: ?/ ?(?:{_ANY_FORM}|any|all)\b)+", re.IGNORECASE)
_SLASHED_BEFORE = re.compile(rf"\b(?:{_ANY_FORM}) ?/ ?$", re.IGNORECASE)
_LISTED = rf"[\"“”‘’']?(?:{_ANY_FORM})[\"“”‘’',]*"
_NAMED_BEFORE = re.compile(
    rf"\bpronouns?(?: are| is| were| like| such as| ?:)? (?:{_LISTED} (?:and |or )?)*[\"“‘'(]?$", re.IGNORECASE
)
# Other ways to list one's pronouns: "he|him", "(she, her, hers)", "she and her pronouns", "goes by he or they".
_MORE_FORMS = rf"(?:(?:, ?|,? (?:and|or) )(?:{_ANY_FORM})\b)+"
_DECLARATION = re.compile(
    rf"s?he(?: ?[|\\] ?(?:{_ANY_FORM})\b)+|(?<=\()s?he(?:, ?(?:{_ANY_FORM}))+(?=\))|(?:he, him, his|she, her, hers)\b"
    rf"|s?he{_MORE_FORMS}(?= pronouns\b)|(?:(?<=go by )|(?<=goes by ))s?he(?:{_MORE_FORMS}|(?=[.,;]))",
    re.IGNORECASE,
)
_GIVEN_NAME = re.compile(r" ([A-Z][a-z]+)\b")
_NAMED_AFTER = re.compile(r"[\"”’']? pronouns?\b", re.IGNORECASE)
_ENDS_LISTING = re.compile(r"\s*(?:[^\w\s]|$|and\b|or\b)")
_NOUN_BEFORE = re.compile(r"(?<![\w'’-])(?:a|[Tt]he) $")
_TITLE_BEFORE = re.compile(r"\b(?:Mrs?|Ms|Dr|Prof|Professor|Zheng)\.? $")
_STYLE_AFTER = re.compile(r" (?:Royal |Imperial |Serene )?(?:Majesty|Highness|Holiness|Excellency|Eminence)\b")
_LOOK = 64


class Candidate(NamedTuple):
    start: int
    end: int
    families: tuple[Family, ...]  # two, in "he or she"
    cases: tuple[Case, ...]  # two, until the role of "her" or "his" is known
    joined_by_and: bool = False


def scan(text: str, *, join_and: bool) -> Iterator[Candidate]:
    """With `join_and`, "he and she" is one candidate: a plural can stand for both."""
    position = 0
    while match := _PRONOUN.search(text, position):
        candidate = _pair(text, match)
        if candidate is None or (candidate.joined_by_and and not join_and):
            candidate = _single(match)
        declared = _DECLARATION.match(text, candidate.start) or _SLASHED_ON.match(text, candidate.end)
        position = declared.end() if declared else candidate.end
        if not declared and not _is_not_in_use(text, candidate):
            yield candidate


def _single(match: re.Match[str]) -> Candidate:
    if match[1]:
        return Candidate(*match.span(), BINARY, (Case.NOMINATIVE,))
    family = _OWNER[match[0].lower()]
    return Candidate(*match.span(), (family,), family.cases_of(match[0]) or (Case.NOMINATIVE,))


def _pair(text: str, first: re.Match[str]) -> Candidate | None:
    """ "he or she", "his/her", "him or herself", "his (or her)"."""
    second = _SECOND.match(text, first.end())
    if not second or first[1]:
        return None
    joiner, one, other = second[1].strip().lower(), first[0].lower(), second[2].lower()
    if _OWNER[one] == _OWNER[other]:
        return None
    own, others = _OWNER[one].cases_of(one), _OWNER[other].cases_of(other)
    cases = tuple(case for case in others if case in own or (case == Case.REFLEXIVE and Case.ACCUSATIVE in own))
    end = second.end()
    if joiner.startswith("(") or joiner == ", or":
        if text[end : end + 1] != (")" if joiner.startswith("(") else ","):
            return None
        end += 1
    # "him and her sister" and "her and his sister" are two people with two roles.
    if joiner == "and" and Case.ACCUSATIVE in own and not _ENDS_LISTING.match(text, end):
        return None
    return Candidate(first.start(), end, BINARY, cases, joiner == "and") if cases else None


def _is_not_in_use(text: str, candidate: Candidate) -> bool:
    start, end = candidate.start, candidate.end
    word, before = text[start:end], text[max(0, start - _LOOK) : start]
    if "/" in before[-2:] and _SLASHED_BEFORE.search(before):
        return True
    if "ronoun" in before and _NAMED_BEFORE.search(before) and _ENDS_LISTING.match(text, end):
        return True
    if Case.DEPENDENT in candidate.cases:
        return word.istitle() and bool(_STYLE_AFTER.match(text, end))
    if _NAMED_AFTER.match(text, end) or word in ("Hes", "HES"):
        return True
    if word.lower() not in ("he", "she"):
        return False
    return bool(_NOUN_BEFORE.search(before[-6:]) or (word == "He" and _is_surname(text, start, end)))


def _is_surname(text: str, start: int, end: int) -> bool:
    """As in "Dr. He" and "He Wei", or the element in "helium (He)". In a headline, a verb would follow."""
    if _TITLE_BEFORE.search(text[max(0, start - 12) : start]) or text[max(0, start - 1) : end + 1] == "(He)":
        return True
    following = _GIVEN_NAME.match(text, end)
    word = following[1].lower() if following else "is"
    is_verb = (
        words.looks_singular(word)
        or words.is_past(word)
        or word in words.VERBS
        or word[:-1] in words.AUXILIARIES | words.MODALS
    )
    is_modifier = words.is_adverb(word) and not text[end + len(word) + 2 :][:1].islower()
    return not (is_verb or is_modifier or word in words.FUNCTION_WORDS)
