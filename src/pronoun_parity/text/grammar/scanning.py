"""Finds the words that are he or she pronouns in use, and not names, nouns or declarations."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pronoun_parity.pronouns import BINARY, HE, SHE, Case, Family
from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.agreement import is_known_verb
from pronoun_parity.text.grammar.declarations import ENDS_LISTING, declared_until
from pronoun_parity.text.grammar.foreign import is_foreign
from pronoun_parity.text.grammar.names import is_name

_OWNER = {word: family for family in BINARY for word in family.words} | {"hes": HE, "shes": SHE}
_CASES = {word: family.cases_of(word) or (Case.NOMINATIVE,) for word, family in _OWNER.items()}
_WORDS = "|".join(sorted(_OWNER, key=len, reverse=True))
# A hyphen makes a compound ("he-man"), and an apostrophe a name ("He'nan"). An underscore joins, or marks emphasis.
# Scanned books have "she'II".
WORD_END = (
    r"(?![^\W_]|_+[^\W_]|[\u0300-\u036f\xad]|-(?![lr][rsc]b-)[^\W_]|['’](?![sdSD]|(?i:[il]{2}|ve|re))[^\W\d_]{2})"
)
WORD_START = r"(?<![^\W_])(?<![^\W_][_'’\xad])(?<![^\W_]__)"
_PRONOUN = re.compile(rf"{WORD_START}(?ai:(s/he|\(s\)he|\[s\]he|s\(he\))|{_WORDS}){WORD_END}")
# Every pronoun has an h near its start. Finding that first is several times faster.
_NEAR_PRONOUN = re.compile(r"[hH](?<![a-rt-zA-RT-Z].)(?ai:e(?:s|r|rs|rself)?|i(?:s|m|mself))(?![a-zA-Z])")
# Most pronouns stand between ordinary words, or open a sentence, and so need few of the checks. This starts at the h.
_PLAIN_USE = re.compile(
    r"(?:(?<=[a-z,] )(?<!a )(?<![Tt]he )(?<!word )(?<!term )h(?:e|er|is|im)|(?<=[a-z,] s)(?<!a s)(?<![Tt]he s)"
    r"(?<!word s)(?<!term s)he|(?<=\. )H(?:er|is)|(?<=[^rsf]\. )He|(?<=\. S)he)(?= (?!or\b|and\b|he\b|pronoun)[a-z])"
)
_SECOND = re.compile(
    rf"(\s?/\s?|-?\s+or\s+|\s+and/or\s+|\s+and\s+|\s?\((?:or )?|, or )((?ai:{_WORDS})){WORD_END}", re.I
)
_STUTTER = re.compile(r"(?<![\w-])(?:[A-Za-z]{1,7}-){1,5}\Z")
_LAUGHTER = re.compile(r"he(?:[ -]he\b){1,20} ?([\w'’]*)", re.IGNORECASE)
_NAMED_AFTER = re.compile(r"[\"”’']? pronouns?\b", re.IGNORECASE)
_NOUN_BEFORE = re.compile(r"(?<![\w'’-])(?:a|[Tt]he) $")
_STYLE_AFTER = re.compile(r" (?:Royal |Imperial |Serene )?(?:Majesty|Highness|Holiness|Excellency|Eminence)\b")
_BRACKETED_LETTER = re.compile(r"\[[A-Za-z]\]$|\[ [tT] \] $")  # "[t]his"
_ALSO_FOREIGN = ("he", "He", "her", "Her")
_BEFORE_MENTION = ("word ", "term ", "`` ", *"\"“‘'«")
_QUOTE_BEFORE, _QUOTE_AFTER = (
    re.compile(r"(?:(?<!\w)[\"“‘'«]|`` )\Z"),
    re.compile(r"(?: (?=[,.?!] ''))?([,.?!]?)(?:[\"”’'»](?!\w)| '') ?(\w*)"),
)
_NO_CLAUSE_NEXT = re.compile(r"\s*(?:[^\w\s'’]|$)| (?:is a|and|or|in|for|to|means|refers|appears|comes)\b")
_ABOUT_WORDS = re.compile(
    r"\b(?:words?|pronouns?|terms?|forms?|sa(?:y|id)|writ|wrote|call|us(?:e|ing)|refer|replac|chang|correct|mean|typ|spell"
    r"|instead)|[\"”’'] (?:is|and|or|not|to|with)\b|\b(?:and|or|not|as) [\"“‘'`]",
    re.IGNORECASE,
)
_WORD_BEFORE = re.compile(r"\b(?:[Tt]he|[Aa]) (?:word|term) \Z")
_BEFORE_H, _AFTER_H = len("(s)"), 16


class Candidate(NamedTuple):
    start: int
    end: int
    families: tuple[Family, ...]  # two, in "he or she"
    cases: tuple[Case, ...]  # two, until the role of "her" or "his" is known
    joined_by_and: bool = False
    uncertain: bool = False  # that it is a pronoun


def may_have_pronoun(text: str) -> bool:
    return bool(_NEAR_PRONOUN.search(text))


def scan(text: str, *, join_and: bool) -> Iterator[Candidate]:
    """Yield each he or she pronoun in use. With `join_and`, "he and she" is one, as a plural can stand for both."""
    position = 0
    while near := _NEAR_PRONOUN.search(text, position):
        if plain := _PLAIN_USE.match(text, near.start()):
            start, position = plain.start() - (text[plain.start() - 1] in "sS"), plain.end()
            word = text[start:position].lower()
            if skipped := declared_until(text, start, position):
                position = skipped
            elif not (word in _ALSO_FOREIGN and is_foreign(text, start, position)):
                yield Candidate(start, position, (_OWNER[word],), _CASES[word])
            continue
        match = _PRONOUN.search(text, max(position, near.start() - _BEFORE_H), near.start() + _AFTER_H)
        if not match or match.start() > near.start():
            position = near.end()
            continue
        candidate = _pair(text, match)
        if candidate is None or (candidate.joined_by_and and not join_and):
            candidate = _single(match)
        skipped = declared_until(text, candidate.start, candidate.end) or _laughter_until(text, candidate.start)
        position = skipped or candidate.end
        if not skipped and not _is_not_in_use(text, candidate):
            yield candidate


def stutter_before(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """Return the spans of the false starts of the word at `start:end`, as in "h-h-he" and "she-she"."""
    stutter = text[start - 1 : start] == "-" and _STUTTER.search(text, max(0, start - 40), start)
    spans = [part.span() for part in re.compile(r"\w+").finditer(text, *stutter.span())] if stutter else []
    return spans if all(text[start:end].lower().startswith(text[a:b].lower()) for a, b in spans) else []


def is_part_of_word(text: str, start: int, end: int) -> bool:
    """Whether the match is only the end of a longer word, as in "anti-she" and "[t]his"."""
    before = text[max(0, start - 6) : start]
    if before[-1:] == "-" and before[-2:-1].isalnum():
        return not stutter_before(text, start, end)
    return bool(_BRACKETED_LETTER.search(before))


def is_only_mentioned(text: str, start: int, end: int) -> bool:
    """Whether the pronoun is spoken of, not used, as in 'stop writing "he"' and "the word she".

    The speech "Him?" and the scare quotes of '"his" car' are uses.
    """
    before = text[max(0, start - 9) : start]
    if before.endswith(("word ", "term ")):  # not "the word she used"
        return bool(_WORD_BEFORE.search(before) and _NO_CLAUSE_NEXT.match(text, end))
    closing = _QUOTE_BEFORE.search(before) and _QUOTE_AFTER.match(text, end)
    if not closing:
        return False
    is_subject = text[start:end].lower().endswith(("e", "ey"))
    if not (is_subject or _ABOUT_WORDS.search(text, max(0, start - 60), end + 60)):
        return False  # 'you can have "him"'
    if closing[1]:
        return text[start].islower() and closing[1] in ",."
    following = closing[2].lower()
    is_noun = following and not (following in words.FUNCTION_WORDS or words.is_adverb(following))
    is_noun = is_noun and not (words.is_past(following) or is_known_verb(following))
    return not (is_noun and text[start:end].lower().endswith(("r", "is")))


def _laughter_until(text: str, start: int) -> int | None:
    """Return where laughter such as "He he" or "he-he" ends, or None if there is none or a verb follows."""
    is_second = text.endswith(("he-", "He-", "HE-"), 0, start)
    laughter = _LAUGHTER.match(text, start - 3 if is_second else start)
    if not laughter:
        return None
    word = laughter[1].lower()
    is_verb = words.looks_singular(word) or words.is_past(word) or word in words.MODALS or word in words.AUXILIARIES
    is_clitic = word[:1] in ("'", "’")
    return None if (is_verb and word[-2:-1] not in "'’") or is_clitic or words.is_adverb(word) else laughter.start(1)


def _single(match: re.Match[str]) -> Candidate:
    if match[1]:
        return Candidate(*match.span(), BINARY, (Case.NOMINATIVE,))
    word = match[0].lower()
    return Candidate(*match.span(), (_OWNER[word],), _CASES[word])


def _pair(text: str, first: re.Match[str]) -> Candidate | None:
    """Return the pair that a pronoun opens, if any: "he or she", "his/her", "him or herself", "his (or her)"."""
    second = _SECOND.match(text, first.end())
    if not second or first[1]:
        return None
    joiner, one, other = second[1].strip().lower(), first[0].lower(), second[2].lower()
    if _OWNER[one] == _OWNER[other]:
        return None
    own, others = _OWNER[one].cases_of(one), _OWNER[other].cases_of(other)
    shares_self = Case.ACCUSATIVE in own or (Case.DEPENDENT in own and joiner != "and")  # "his/herself"
    cases = tuple(case for case in others if case in own or (case == Case.REFLEXIVE and shares_self))
    if joiner in ("/", "or") and cases == (Case.INDEPENDENT,):  # people write "his/hers towel"
        cases = (Case.DEPENDENT, Case.INDEPENDENT)
    end = second.end()
    if joiner.startswith("(") or joiner == ", or":
        if text[end : end + 1] != (")" if joiner.startswith("(") else ","):
            return None
        end += 1
    # "him and her sister" and "her and his sister" are two people with two roles.
    if joiner == "and" and Case.ACCUSATIVE in own and not ENDS_LISTING.match(text, end):
        return None
    return Candidate(first.start(), end, BINARY, cases, joiner == "and") if cases else None


def _is_not_in_use(text: str, candidate: Candidate) -> bool:
    start, end = candidate.start, candidate.end
    word, before = text[start:end], text[max(0, start - 6) : start]
    if ("-" in before or "]" in before) and is_part_of_word(text, start, end):
        return True
    if before.endswith(_BEFORE_MENTION) and is_only_mentioned(text, start, end):
        return True
    if word in _ALSO_FOREIGN and is_foreign(text, start, end):
        return True
    if word[0].isupper() and word.isalpha() and is_name(text, start, end):
        return True
    if Case.DEPENDENT in candidate.cases:
        return word.istitle() and bool(_STYLE_AFTER.match(text, end))
    if _NAMED_AFTER.match(text, end) or word in ("Hes", "HES"):
        return True
    return word.lower() in ("he", "she") and bool(_NOUN_BEFORE.search(before))
