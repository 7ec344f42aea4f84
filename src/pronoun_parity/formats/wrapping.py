"""Telling a line that was wrapped in mid-sentence from one that ends there."""

import re

_LOOK = 80
_LINE_END = re.compile(r"[\r\n]")
_ENDS_SENTENCE = re.compile(r"[.!?:][\"”’')\]]*$")
_NEEDS_MORE = re.compile(r"(?:,|\b(?:a|an|the|and|or|but|of|in|on|at|to|by|for|from|with|that))$")
_NEW_SUBJECT = re.compile(r"(?:he|she|they|i)\b")
# Lines with no capital and no punctuation are one record each, as in a stripped corpus.
_PROSE = re.compile(r"[A-Z.,!?]")


def is_wrapped(line: str, following: str) -> bool:
    ending, start = line[-_LOOK:].rstrip(), following[:_LOOK].lstrip(" \t")
    if not ending or not start[:1].strip() or _ENDS_SENTENCE.search(ending[-8:]) or not _PROSE.search(ending + start):
        return False
    return bool(_NEEDS_MORE.search(ending[-8:])) or (start[0].islower() and not _NEW_SUBJECT.match(start))


def is_wrapped_at(text: str, start: int, end: int) -> bool:
    """The same, for the line end `text[start:end]`."""
    before, after = text[max(0, start - _LOOK) : start].removesuffix("\r"), text[end : end + _LOOK]
    return is_wrapped(_LINE_END.split(before)[-1], _LINE_END.split(after)[0])
