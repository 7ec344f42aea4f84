"""Whether a name stands in a citation, which has to match what was published."""

import re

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
_LONGEST_HEADING, _MOST_ENTRIES = 60, 300


def is_cited(outline: Outline, start: int, end: int) -> bool:
    """Whether the name is an author's: before a year or "et al.", or in an entry of a list of references."""
    block = outline.block_at(start)
    first, last = outline.block_span(block)
    if _AUTHOR_AND_YEAR.match(outline.text, end, min(last, end + 300)):
        return True
    entry = outline.text[first:last]
    if _BEFORE_A_VERB.match(outline.text, end) or not re.search(rf"\b{_YEAR}\b|in press|forthcoming", entry):
        return False
    return bool(_OF_A_REFERENCE.search(entry) or _SECTION.search(_heading_above(outline, block)))


def _heading_above(outline: Outline, block: int) -> str:
    """A Word file's headings have no mark, so any short block with no year counts."""
    for number in range(block - 1, max(-1, block - _MOST_ENTRIES), -1):
        text = outline.text[slice(*outline.block_span(number))].strip()
        if text.startswith("#") or (0 < len(text) < _LONGEST_HEADING and not re.search(_YEAR, text)):
            return text
    return ""
