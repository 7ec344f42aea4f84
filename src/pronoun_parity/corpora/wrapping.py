"""Telling a line that was wrapped in mid-sentence from one that ends there."""

import re

_ENDS_SENTENCE = re.compile(r"[.!?:][\"”’')\]]*$")
_NEEDS_MORE = re.compile(r"(?:,|\b(?:a|an|the|and|or|but|of|in|on|at|to|by|for|from|with|that|he|she))$")
_LOOK = 24


def is_wrapped(line: str, following: str) -> bool:
    ending, start = line[-_LOOK:].rstrip(), following[:_LOOK].lstrip(" \t")[:1]
    if not ending or not start.strip() or _ENDS_SENTENCE.search(ending):
        return False
    return start.islower() or bool(_NEEDS_MORE.search(ending))
