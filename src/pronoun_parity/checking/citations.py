"""Whether a name stands in a citation, which has to match what was published."""

import re
from collections.abc import Iterator

from pronoun_parity.people.outline import Outline

_YEAR = r"(?:1[89]|20)\d\d[a-z]?"
_OTHER_AUTHORS = r"(?:(?:[,;]|,? and|,? &)? (?:[A-Z][\w'’.-]*|van|von|de))*"
_AUTHOR_AND_YEAR = re.compile(rf"{_OTHER_AUTHORS}(?:,? et al\b|[.,]? \({_YEAR}[,:)]|,? {_YEAR}[;:)]|\. {_YEAR}\. )")
_BEFORE_A_VERB = re.compile(r"(?:['’]s)? (?!and |et )[a-z]")
_OF_A_REFERENCE = re.compile(r"(?i:\bdoi\b|\barxiv\b|\bisbn\b)|\b(?:[Vv]ol|pp|[Ee]ds?)\.|\d+ ?\(\d+\)[:,]|Proceedings")
_SECTION = re.compile(
    r"\b(?:references|bibliography|publications|works cited|papers|articles|books|patents|further reading)\W*\Z",
    re.IGNORECASE,
)
_ITEM = re.compile(r"\s*(?:[-*+•]|\d+[.)]|\[\d+\]) ")
_LONGEST_HEADING, _MOST_ENTRIES, _DEEPEST = 60, 300, 6


def is_cited(outline: Outline, start: int, end: int) -> bool:
    """Whether the name is an author's: before a year or "et al.", or in an entry of a list of references."""
    block = outline.block_at(start)
    first, last = outline.block_span(block)
    if _AUTHOR_AND_YEAR.match(outline.text, end, min(last, end + 300)):
        return True
    entry = outline.text[first:last]
    if _BEFORE_A_VERB.match(outline.text, end):
        return False
    is_dated = re.search(rf"\b{_YEAR}\b|in press|forthcoming", entry)
    if is_dated and _OF_A_REFERENCE.search(entry):
        return True
    return bool(is_dated or _ITEM.match(entry)) and any(map(_SECTION.search, _headings_above(outline, block)))


def _headings_above(outline: Outline, block: int) -> Iterator[str]:
    """Yield the nearest heading and those over it. A Word file's have no mark, so a short block with no year counts."""
    level = _DEEPEST + 1
    for number in range(block - 1, max(-1, block - _MOST_ENTRIES), -1):
        text = outline.text[slice(*outline.block_span(number))].strip().partition("\n")[0]
        if 0 < (own := len(text) - len(text.lstrip("#"))) < level:
            level = own
            yield text
        elif (
            level > _DEEPEST and 0 < len(text) < _LONGEST_HEADING and not (re.search(_YEAR, text) or _ITEM.match(text))
        ):
            yield text
            return
