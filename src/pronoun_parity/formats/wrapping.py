"""Telling a line that was wrapped in mid-sentence from one that ends there."""

import re

_LOOK = 120
_SHORTEST_FULL_LINE, _WIDEST_PAGE = 55, 100
_LINE_END = re.compile(r"[\r\n]")
_ENDS_SENTENCE = re.compile(r"[.!?:][\"”’')\]]*$")
_NEEDS_MORE = re.compile(r"(?:,|\b(?:a|an|the|and|or|but|of|in|on|at|to|by|for|from|with|that))$")
_MAY_NEED_MORE = re.compile(
    r"\b(?:his|her|my|your|our|their|its|about|across|after|against|among|around|as|before|behind|beside|between|beyond"
    r"|during|inside|into|near|outside|over|since|than|through|towards?|under|until|upon|via|within|without)$"
)
_OPENER = re.compile(
    r"(?:An?|The|This|That|These|Those|There|I|It|We|You|They|He|She|His|Her|My|Our|And|But|So|Then|If|When|What|Why"
    r"|How|Who|In|On|At|As|For|After|No|Yes)\b|[\w .]{1,30}:"
)
_PUNCTUATION = re.compile(r"[.,;!?]")
_NEW_SUBJECT = re.compile(r"(?:he|she|they|i)\b")
# Lines with no capital and no punctuation are one record each, as in a stripped corpus.
_PROSE = re.compile(r"[A-Z.,!?]")


def is_wrapped(line: str, following: str) -> bool:
    ending = line[-_LOOK:].rstrip()
    if not ending or ending[-1] in ".!?:" or _ENDS_SENTENCE.search(ending[-8:]):
        return False
    start = following[:_LOOK].lstrip(" \t")
    if not start[:1].strip() or not _PROSE.search(ending + start):
        return False
    if _NEEDS_MORE.search(ending[-8:]):
        return True
    if not start[0].isupper():
        return start[0].islower() and not _NEW_SUBJECT.match(start)
    # A capital opens a name or a sentence. Wrapped prose has short lines, and its sentence ends in punctuation.
    if max(len(ending), len(start)) > _WIDEST_PAGE or _OPENER.match(start) or not _PUNCTUATION.search(start):
        return False
    return bool(_MAY_NEED_MORE.search(ending[-12:])) or len(ending) >= _SHORTEST_FULL_LINE


def is_wrapped_at(text: str, start: int, end: int) -> bool:
    """Whether the line end `text[start:end]` only wraps a line in mid-sentence."""
    before, after = text[max(0, start - _LOOK) : start].removesuffix("\r"), text[end : end + _LOOK]
    return is_wrapped(_LINE_END.split(before)[-1], _LINE_END.split(after)[0])
