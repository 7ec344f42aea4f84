"""Declarations of pronouns. Code finds where one may be and parses its set, and the linker says whose it is."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from pronoun_parity.people.pronoun_sets import NO_PRONOUNS, PronounSet, listed_set
from pronoun_parity.people.resolver.interface import DECLARING, WORD, Kind, Link
from pronoun_parity.pronouns import FAMILIAR
from pronoun_parity.text.grammar.declarations import FORMS, Listing
from pronoun_parity.text.grammar.words import FUNCTION_WORDS

_SUBJECT = r"\b(?:s?he|they|[xz]i?e|fae|ey|thon)\b"
_OBJECT = r"(?:h[ei][rms]|the[my]|their|[xz][ei][mr]|em|faer)(?:self)?\b"
_NO_VERB = (
    r"(?:and|or|n|not|for|please|pls|thanks|btw|from|in|at|on|with|when|whenever|if|instead|throughout|everywhere|here"
    r"|these|going|to|since|as|but|best|the|now(?! \w)|too(?! \w)|will do|works"
    r"|is (?:fine|ok|okay|great|good|right|the))\b"
)
# Places that are worth reading, each with an example. The linker decides whether one declares anything.
_CUES = (
    r"pronoun|\bprns?\b|\bneos\b|\bthird.person\b(?! bio)",
    r"\((?:any|all|none)\b|\b(?:any|it) ?/ ?(?:all|its)\b|\b(?:use any|any set)\b(?! \w)",  # "Sam (any)"
    r"\b(?:just|only|stick to) (?:use |by |say )?(?:my|their) (?:first )?name\b|\bname[ -](?:only|alone)\b",
    r"(?<![\w/.])([a-z])[a-z]{1,7}/\1[a-z]{0,7}[mrsx]\b(?![.-]\w)",  # "ne/nem"
    rf"(?<!said ){_SUBJECT}(?:\s?[^\w\s'’]|['’]\W|[ _]*$| {_OBJECT}| {_NO_VERB})",  # "goes by they, please"
    rf"\b(?:a|by|uses?|using|prefers?|likes?|singular|being called) {_SUBJECT}",  # "is a they now"
    rf"(?<!\w)[*\"“'‘]{_OBJECT}(?:[\"”'’.,!]|$)|(?<![\w*])\*(?:{_OBJECT}|{_SUBJECT})(?!.*\*)",  # "*their"
)
_CUE = re.compile("|".join(_CUES), re.IGNORECASE | re.MULTILINE)
_OPENING_WORDS = 8
_WITHIN_SET = re.compile(r"[\s/\\|,.·•&+\"“”'‘’*_`()\[\]-]{0,5}(?:(?:and|or|slash)[\s\"“'‘*_]{1,3})?")
_IS_CORRECTION = re.compile(r"\b(?:sorry|oops|meant|correction|actually|mistake|typo|wait)\b", re.IGNORECASE)
_IS_ADDITION = re.compile(r"\b(?:too|also|as well|either|both)\b", re.IGNORECASE)
_IS_CHANGE = re.compile(r"\b(?:now|these days|going forward|switch\w*|chang\w+ to|as of|from today)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Declaration:
    """`text[start:end]` lists the pronouns: "she/her", "they", "any". `words` are the starts of its words."""

    start: int
    end: int
    kind: Kind
    words: tuple[int, ...]
    pronouns: PronounSet = NO_PRONOUNS


def find_cues(text: str, listings: Sequence[Listing]) -> list[int]:
    """Return the places at which the text may declare pronouns. No model is used."""
    return sorted({*(listing.start for listing in listings), *(cue.start() for cue in _CUE.finditer(text))})


def may_correct(text: str, reply: str) -> bool:
    """Whether a user's turn opens with a pronoun of another family than the reply before it, as "her role!" does."""
    opening = _families(" ".join(text[:200].split()[:_OPENING_WORDS]))
    used = _families(reply) if opening else set()
    return bool(used and opening - used)


def _families(text: str) -> set[str]:
    words = set(WORD.findall(text.lower()))
    return {family.name for family in FAMILIAR if not words.isdisjoint(family.words)}


def read_declarations(text: str, links: Mapping[int, Link], listings: Sequence[Listing]) -> Iterator[Declaration]:
    """Yield, in order, the sets that the linker takes for declarations. A slashed set stands or falls whole."""
    for words in _runs(text, links, listings):
        chances = {kind: sum(links[word].kinds[kind] for word in words if word in links) for kind in DECLARING}
        if sum(chances.values()) > len(words) / 2:
            start, end = words[0], _end(text, words[-1])
            found = Declaration(start, end, max(chances, key=chances.__getitem__), tuple(words))
            if (pronouns := _pronouns(text[start:end], found.kind)) is not None:
                yield replace(found, pronouns=pronouns)


def is_change(sentence: str) -> bool:
    """Whether a declaration says that its pronouns are new, so that it is not about the text before it."""
    return bool(_IS_CHANGE.search(sentence))


def is_correction(words: str) -> bool:
    """Whether the words between two declarations, and after the second, take the first back."""
    return bool(_IS_CORRECTION.search(words)) and not _IS_ADDITION.search(words)


def _runs(text: str, links: Mapping[int, Link], listings: Sequence[Listing]) -> list[list[int]]:
    slashed = [one for one in listings if "/" in text[one.start : one.end]]
    runs = [[word.start() for word in WORD.finditer(text, one.start, one.end)] for one in slashed]
    taken, loose = {word for run in runs for word in run}, list[list[int]]()
    for start in sorted(start for start, link in links.items() if sum(link.kinds[kind] for kind in DECLARING) > 0.5):
        if start in taken:
            continue
        if loose and _WITHIN_SET.fullmatch(text, _end(text, loose[-1][-1]), start):
            loose[-1].append(start)
        else:
            loose.append([start])
    return sorted([*runs, *loose])


def _end(text: str, start: int) -> int:
    word = WORD.match(text, start)
    return word.end() if word else start


def _pronouns(written: str, kind: Kind) -> PronounSet | None:
    """Return None for words that list no pronouns, whatever the linker says."""
    words = WORD.findall(written.lower())
    if kind is Kind.NONE:
        return NO_PRONOUNS
    if kind is Kind.ANY:
        return replace(listed_set(word for word in words if word in FORMS), is_any=True)
    is_made_up = len(words) > 1 and words[0] not in FUNCTION_WORDS - {"per"} and "/" in written
    pronouns = listed_set([written] if "/" in written else [word for word in words if word in FORMS])
    return pronouns if (is_made_up or not FORMS.isdisjoint(words)) and (pronouns.families or pronouns.is_any) else None
