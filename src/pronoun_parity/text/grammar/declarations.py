"""Pronouns that are listed or spoken of, and not used: "Ari (she/her)", "goes by they", "the pronoun he".

This finds the lists. `people.declarations` reads whose they are.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pronoun_parity.pronouns import FAMILIES, Case
from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.agreement import is_known_verb

ENDS_LISTING = re.compile(r"\s*(?:[^\w\s]|$|and\b|or\b)")
NOMINATIVES = frozenset(family[Case.NOMINATIVE] for family in FAMILIES.values())
FORMS = frozenset(word for family in FAMILIES.values() for word in family.words) | {"themselves"}
EVERY = ("any", "all")

_BINARY_FORMS = frozenset("he him his himself she her hers herself s".split())
_UNITS = frozenset("day hour week month year unit item page file line word byte name type user key".split())
_FORM = rf"(?:{'|'.join(sorted(FORMS, key=len, reverse=True))})(?!\w|\.g\b|-mail|['’](?:s|d|ll|re|ve)\b)"
_QUOTE = "[\"“”‘’'*_`]{0,2}"
_WORD = re.compile(r"[^\W\d_]+")
# Lists are bounded, because each pronoun of an endless one would read it to its end.
# A spaced slash before an unspaced one parts two fields: "Ari / editor / she/her".
_SLASHED = r"[^\W\d_]{1,12}+(?:(?:(?! / \w{1,12}/) ?/ ?|[|\\])[^\W\d_]{1,12}+){1,9}(?![^\W_]|/\w)"
_JOINER = rf"{_QUOTE}(?:,{_QUOTE} ?(?:and |or )?| (?:and|or|&) | ?[-|] ?| ){_QUOTE}"
_SLASHED_RUN = re.compile(rf"(?<![^\W_])(?<![/\\])(?<!\w['’]){_SLASHED}")
_LOOSE_RUN = re.compile(rf"(?<![^\W_])(?<!\w['’]){_FORM}(?:{_JOINER}{_FORM}){{0,9}}", re.IGNORECASE)

_NOUN_BEFORE = re.compile(
    r"(?:\b|_|neo)pronouns?[\"'*_]{0,2}(?: of \w+)?(?: now| currently)?(?: (?:are|is|were|like|such as|to)(?: now)?)?"
    r"[\s:=,>(\[\"“‘'*_`–—-]{1,12}\Z",
    re.IGNORECASE,
)
_NOUN_AFTER = re.compile(rf"{_QUOTE}\)? (?:as \w+ )?(?:neo)?pronouns?\b", re.IGNORECASE)
_VERB_BEFORE = re.compile(
    r"\b(?:us(?:es?|ed|ing)|prefer(?:s|red)?|(?:go(?:es|ing)?|went) (?:by|with)"
    r"|(?:answer|respond|switch|chang|stick)\w* (?:to|with)"
    r"|(?:refer\w* to|address\w*) (?:[\w.]+ ){0,3}(?:as|with)"
    r"|call(?:s|ed|ing)? (?:me|(?-i:[A-Z])\w+)|be(?:ing)? called"
    r"|alternates? between"
    r"|(?:fine|ok|okay|comfortable|happy) with|(?:is|am|(?<=['’])[sm])(?: actually| now)? a)"
    rf"(?: (?:both|either|only|just|mostly|(?:the )?singular))? {_QUOTE}\Z",
    re.IGNORECASE,
)
_NO_VERB_NEXT = re.compile(
    r"\s*(?:[^\w\s]|$)| (?:and|or|but|for|from|now|these|exclusively|instead|too|when|at|with|in|not|please|only|as"
    r"|anymore|going|since|interchangeably|nowadays|btw|though|if|so)\b",
    re.IGNORECASE,
)
_CONTRAST = re.compile(rf"{_QUOTE},?{_QUOTE} (?:and )?not {_QUOTE}(?:s?he|they)\b{_QUOTE}(?:[.,;!]|$)", re.IGNORECASE)
_NAME_AND_BRACKET = re.compile(r"\b[A-Z][\w.'’-]* [(\[] ?\Z")
_BRACKET_ENDS = re.compile(r" ?[)\],;]")
_TRIPLE = re.compile(r"he, him, his|she, her, hers|they, them, theirs?", re.IGNORECASE)
_MARK_NEARBY = re.compile(r"[/|\\(\[]")
# Every listing has one of these. Each begins with a fixed letter or mark, which is what makes a search fast.
_SUBJECT = f"(?:{'|'.join(NOMINATIVES)})"
_CUES = [
    re.compile(pattern)
    for pattern in (
        r"/(?= ?[^\W\d_])",
        r"\|(?=[^\W\d_])",
        r"\\(?=[^\W\d_])",
        "pronoun",
        rf"\({_SUBJECT}\b",
        rf"\[{_SUBJECT}\b",
        r", (?:him|her|them), (?:his|hers|their)",
        r" [\"“‘'*_`]{0,2}(?:s?he|they|[xzfa]a?e|ey|thon|it(?=\W+its|[\"”’']))\b"
        rf"(?=[^ '’]|['’]\W|$| {_FORM}|{_NO_VERB_NEXT.pattern})",
    )
]
_LOOK = 64


class Listing(NamedTuple):
    start: int
    end: int
    forms: tuple[str, ...]  # in lower case


def find_listings(text: str) -> list[Listing]:
    """Return each list of pronouns, in order, whoever's it is and whether or not it is said to be true."""
    found: list[Listing] = []
    for first, last in _stretches(text):
        found += _listings(text, first, last)
    return sorted(found)


def _stretches(text: str) -> list[tuple[int, int]]:
    """Return the spans around cues of a listing, in order and apart. The rest of the text need not be read."""
    lower = text.lower()
    searched = lower if len(lower) == len(text) else "".join(letter.lower()[0] for letter in text)
    stretches: list[tuple[int, int]] = []
    for place in sorted(cue.start() for pattern in _CUES for cue in pattern.finditer(searched)):
        first = stretches.pop()[0] if stretches and place - _LOOK <= stretches[-1][1] else max(0, place - _LOOK)
        stretches.append((first, place + 2 * _LOOK))
    return stretches


def declared_until(text: str, start: int, end: int) -> int | None:
    """Return the end of the listing that holds the pronoun or pair at `start:end`, of any family, if one does."""
    if not _may_be_listed(text, start, end):
        return None
    for listing in _listings(text, max(0, start - _LOOK), end + _LOOK, text[start:end].lower()):
        if listing.start <= start < listing.end:
            return max(end, listing.end)
    return None


def _may_be_listed(text: str, start: int, end: int) -> bool:
    """Whether the pronoun could be in a listing. This quick test rules out nearly all."""
    nearby = text[max(0, start - 32) : end + 32]
    if "ronoun" in nearby or "RONOUN" in nearby or _MARK_NEARBY.search(text, max(0, start - 2), end + 2):
        return True
    return text[start:end].partition(" ")[0].lower() in NOMINATIVES and bool(_NO_VERB_NEXT.match(text, end))


def _listings(text: str, first: int, last: int, known: str = "") -> Iterator[Listing]:
    """Yield the listings in `text[first:last]`. `known` is a word that the caller knows to be a pronoun."""
    slashed: set[int] = set()
    for run in _SLASHED_RUN.finditer(text, first, last):
        forms = tuple(_WORD.findall(run[0].lower()))
        if _is_slashed_listing(text, run, forms, known):
            slashed.update(range(*run.span()))
            yield Listing(*run.span(), forms)
    for run in _LOOSE_RUN.finditer(text, first, last):
        if run.start() not in slashed and (listing := _loose_listing(text, run, slashed)):
            yield listing


def _is_slashed_listing(text: str, run: re.Match[str], forms: Sequence[str], known: str) -> bool:
    """Whether words joined by slashes list pronouns. "he/we" does not: those are in use.

    No table has every pronoun, so "she/ve" and "ne/nem" are known by their shape.
    """
    before = text[max(0, run.start() - _LOOK) : run.start()]
    is_named = bool(_NOUN_BEFORE.search(before) or _NOUN_AFTER.match(text, run.end()))
    in_brackets = before.rstrip().endswith(("(", "[")) and bool(_BRACKET_ENDS.match(text, run.end()))
    unknown = [form for form in forms if form not in FORMS and form not in (*EVERY, "s", known)]
    if set(forms) <= _BINARY_FORMS:
        is_pair = len(forms) == 2 and not any(set(forms) <= set(family.words) for family in FAMILIES.values())
        is_declared = in_brackets and _NAME_AND_BRACKET.search(before)  # not "the guest (he/she)"
        follows_verb = forms[0] in NOMINATIVES and _VERB_BEFORE.search(before) and _NO_VERB_NEXT.match(text, run.end())
        return not is_pair or is_named or bool(is_declared or follows_verb)
    if not unknown:
        return True
    if is_named and not any(form in words.FUNCTION_WORDS or len(form) == 1 for form in unknown):
        return _looks_like_family(forms) or not FORMS.isdisjoint(forms)
    if _looks_like_family(forms):
        is_aside = in_brackets or before.endswith((", ", "- ", "– ", "— ", "| ", ": ", "\n"))
        return is_aside or known in forms or forms[-1].endswith("self") or bool(_VERB_BEFORE.search(before))
    has_subject = any(form in NOMINATIVES and form not in ("it", "e", "co", "vi") for form in forms)
    is_lower = all(word.islower() for word in _WORD.findall(run[0]) if word.lower() in unknown)
    return has_subject and (in_brackets or (is_lower and all(map(_could_be_pronoun, unknown))))


def _looks_like_family(forms: Sequence[str]) -> bool:
    """Whether the forms are shaped like a pronoun family: ne/nem and star/stars are, yes/no and http/https not."""
    subject, second = forms[:2]
    if subject in words.FUNCTION_WORDS - {"per"} or subject in _UNITS or not re.search("[aeiouy]", subject):
        return False
    if forms[-1].endswith("self") or second in (subject, f"{subject}s"):
        return True
    is_short = len(subject) <= 4 and len(second) <= 5 and subject[-1] in "aeiouy"
    return is_short and (second in FORMS or (second[0] == subject[0] and second[-1] in "mnrs"))


def _could_be_pronoun(word: str) -> bool:
    is_known = word in words.FUNCTION_WORDS or word in words.PEOPLE or words.is_past(word) or is_known_verb(word)
    return len(word) <= 4 and not is_known


def _is_contrasted(text: str, before: str, end: int) -> bool:
    """Whether the pronoun is being named, not used: "It's she, not he"."""
    return bool(_CONTRAST.match(text, end) and re.search(r"(?:['’]s| is(?: a)?|['’]m(?: a)?) \W?\Z", before))


def _loose_listing(text: str, run: re.Match[str], slashed: set[int]) -> Listing | None:
    """Return the listing that pronouns without slashes form, if the words around show one: "goes by he or they"."""
    start = run.start()
    before = text[max(0, start - _LOOK) : start]
    parts = [part for part in _WORD.finditer(text, *run.span()) if part[0].lower() in FORMS]
    parts = [part for part in parts if part.start() not in slashed]
    is_subject = parts[0][0].lower() in NOMINATIVES
    # The last words may be in use again: "Lee goes by they, and they like it".
    for count in range(len(parts), 0, -1):
        end, forms = parts[count - 1].end(), tuple(part[0].lower() for part in parts[:count])
        if _NOUN_AFTER.match(text, end):
            is_listed = is_subject or (count > 1 and forms[-1] not in ("his", "her", "their"))
        elif _TRIPLE.fullmatch(text, start, end) or _is_contrasted(text, before, end):
            is_listed = True
        elif not _NO_VERB_NEXT.match(text, end):
            continue
        elif _NOUN_BEFORE.search(before):
            is_listed = is_subject or bool(ENDS_LISTING.match(text, end))
        elif is_subject and before.endswith(("(", "[")) and text[end : end + 1] in (")", "]"):
            is_alone = count == 1 or " or " in run[0]
            is_listed = not is_alone or bool(run[0].islower() and _NAME_AND_BRACKET.search(before))
        else:
            is_plain_it = forms[0] == "it" and "its" not in forms and before.endswith(" ")
            is_listed = is_subject and not is_plain_it and bool(_VERB_BEFORE.search(before))
        if is_listed:
            return Listing(start, end, forms)
    return None
