"""Edits: the only way in which the rewriter changes text."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from pronoun_parity.pronouns import capitalise


@dataclass(frozen=True, slots=True)
class Edit:
    """A replacement of `text[start:end]`, which is `old`, by `new`. Offsets count code points."""

    start: int
    end: int
    old: str
    new: str
    rule: str
    uncertain: bool = False


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Return the text with the edits made. They must be in order, and must not overlap."""
    parts: list[str] = []
    position = 0
    for edit in edits:
        parts += (text[position : edit.start], edit.new)
        position = edit.end
    return "".join([*parts, text[position:]])


def inverted(edits: Iterable[Edit]) -> Iterator[Edit]:
    """Yield the edits that lead back from the edited text."""
    shift = 0
    for edit in edits:
        yield replace(
            edit, start=edit.start + shift, end=edit.start + shift + len(edit.new), old=edit.new, new=edit.old
        )
        shift += len(edit.new) - len(edit.old)


def replacing(text: str, start: int, end: int, new: str, rule: str, uncertain: bool = False) -> Edit:
    """Return an edit that replaces `text[start:end]` and keeps the old words' capitals."""
    old = text[start:end]
    if old.islower():
        return Edit(start, end, old, new, rule, uncertain)
    letters = [character for character in old if character.isalpha()]
    if old.isupper() and (len(letters) > 1 or not old[0].isalpha()):
        new = new.upper()
    elif letters and letters[0].isupper():
        new = capitalise(new)
    return Edit(start, end, old, new, rule, uncertain)


def within_lines(edit: Edit, text: str) -> Iterator[Edit]:
    """Split an edit that would swallow a line end ("he or⏎she") into edits that do not."""
    if "\n" not in edit.old and "\r" not in edit.old:
        yield edit
        return
    first, *others = re.finditer(r"\S(?:[^\r\n]*\S)?", edit.old)
    yield replace(edit, end=edit.start + first.end(), old=first[0])
    for part in others:
        start, end = edit.start + part.start(), edit.start + part.end()
        end += text[end : end + 1] == " "
        yield replace(edit, start=start, end=end, old=text[start:end], new="")
