"""The declarations that need no model, for rewriting whole corpora. Whose they are is not read."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pronoun_parity.people.pronoun_sets import PronounSet, from_forms
from pronoun_parity.text.grammar.declarations import FORMS, NOMINATIVES, find_listings

_DENIED_BEFORE = re.compile(
    r"(?:n['’]t|\b(?:not|never|no longer|used to|formerly|instead of|rather than|if|whether)\b)[^,.;:!?()\n]{0,32}\Z",
    re.IGNORECASE,
)
_ASKED = re.compile(r"[\w \"'”’]{0,24}\?")
_JOINER = re.compile(r"[\"”']?,? (?:and|or|&) [\"“']?")
_LOOK = 64


class PlainListing(NamedTuple):
    start: int
    end: int
    pronouns: PronounSet
    is_denied: bool  # or past, supposed or asked about


def plain_listings(text: str) -> Iterator[PlainListing]:
    """Yield each set that the text lists, in order. "she/her or they/them" is one."""
    groups: list[tuple[int, int, tuple[str, ...]]] = []
    for start, end, forms in find_listings(text):
        if groups and _JOINER.fullmatch(text, groups[-1][1], start):
            start, _, earlier = groups.pop()
            forms = (*earlier, *forms)
        groups.append((start, end, forms))
    for start, end, forms in groups:
        # "his/their" is a choice of words in a sentence, and "s/he" is nobody's.
        if forms[0] in NOMINATIVES or (forms[0] not in FORMS and forms[0] != "s"):
            is_denied = _DENIED_BEFORE.search(text, max(0, start - _LOOK), start) or _ASKED.match(text, end)
            yield PlainListing(start, end, from_forms(forms), bool(is_denied))
