"""Stretches of text, and where sentences end.

An end depends only on the text before it, so a stream is cut just as the whole text is.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator

Span = tuple[int, int]

LONGEST_SENTENCE = 1000

_END = re.compile(r"[\n。]|[.!?…][\"”’')\]*_]*\s")
_ABBREVIATION = re.compile(r"\b(?:Mr|Mrs|Ms|Mx|Dr|Prof|St|Jr|Sr|Rev|Capt|Col|Gen|Lt|Sgt|Sen|Gov|vs|[A-Za-z])\.$")


def sentence_end(text: str, start: int = 0, longest: int = LONGEST_SENTENCE) -> int | None:
    """Return the end of the sentence that begins at `start`, or None while it is unfinished.

    A line end ends a sentence too, and one that is over `longest` characters is cut between words.
    """
    limit = start + longest
    for end in _END.finditer(text, start, limit):
        is_in_code = text.count("`", start, end.start()) % 2
        is_abbreviation = _ABBREVIATION.search(text, max(start, end.start() - 5), end.start() + 1)
        if end[0].endswith("\n") or not (is_in_code or is_abbreviation):
            return end.end()
    if len(text) < limit:
        return None
    return text.rfind(" ", start, limit) + 1 or limit


def sentences(text: str, longest: int = LONGEST_SENTENCE) -> Iterator[Span]:
    """Yield the spans that the text's sentences cover, with the space that follows each."""
    start = 0
    while start < len(text):
        end = sentence_end(text, start, longest) or len(text)
        yield start, end
        start = end


class Spans:
    """Stretches of a text, which may overlap. `offset in spans` says whether one of them holds that place."""

    def __init__(self, spans: Iterable[Span]) -> None:
        self._starts: list[int] = []
        self._ends: list[int] = []
        for start, end in sorted(spans):
            self._starts.append(start)
            self._ends.append(max([end, *self._ends[-1:]]))

    def __contains__(self, offset: int) -> bool:
        index = bisect_right(self._starts, offset) - 1
        return index >= 0 and offset < self._ends[index]
