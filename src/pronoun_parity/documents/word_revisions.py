"""Tracked changes and comments in a Word file. Accepting them gives the edited text, and rejecting them the old."""

from copy import deepcopy
from datetime import UTC, datetime
from itertools import count
from typing import Any

from docx.oxml import OxmlElement
from docx.oxml.ns import qn

from pronoun_parity.text.edits import Edit

AUTHOR = "parity"

_INSERTIONS = (qn("w:ins"), qn("w:moveTo"))
_ID, _PROPERTIES = qn("w:id"), qn("w:rPr")


def is_inserted(text: Any) -> bool:
    """Whether a `w:t` is in a tracked insertion, whose author would get the credit for an edit of it."""
    return next(text.iterancestors(*_INSERTIONS), None) is not None


def set_text(text: Any, value: str) -> None:
    text.text = value
    if value != value.strip():
        text.set(qn("xml:space"), "preserve")


class Revisions:
    """A writer of tracked changes and comments. Its methods cut a `w:t` short, so work from a text's end back."""

    def __init__(self, document_part: Any, roots: list[Any]) -> None:
        self._document_part = document_part
        taken = (one.get(_ID, "") for root in roots for one in root.iter("{*}*"))
        self._ids = count(1 + max((int(one) for one in taken if one.isdigit()), default=0))
        self._date = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def replace(self, text: Any, edit: Edit) -> None:
        _split(text, edit.end)
        old = _split(text, edit.start)
        new = deepcopy(old)
        deletion = self._revision("w:del")
        old.addprevious(deletion)
        deletion.append(old)
        old[-1].tag = qn("w:delText")
        if edit.new:
            set_text(new[-1], edit.new)
            for earlier in new.findall(f"{_PROPERTIES}/{qn('w:rPrChange')}"):  # another author's change of format
                earlier.getparent().remove(earlier)
            self._end_insertion_at(deletion).addnext(insertion := self._revision("w:ins"))
            insertion.append(new)
        if not edit.old:
            deletion.getparent().remove(deletion)

    def new_comment(self, words: str) -> int:
        return self._document_part.comments.add_comment(words, author=AUTHOR, initials="P").comment_id

    def open_comment(self, text: Any, offset: int, comment: int) -> None:
        _split(text, offset).insert_comment_range_start_above(comment)

    def close_comment(self, text: Any, offset: int, comment: int) -> None:
        _split(text, offset)
        text.getparent().insert_comment_range_end_and_reference_below(comment)

    def _revision(self, tag: str) -> Any:
        return OxmlElement(tag, {_ID: str(next(self._ids)), qn("w:author"): AUTHOR, qn("w:date"): self._date})

    def _end_insertion_at(self, element: Any) -> Any:
        """Cut the insertion that the element is in, if any, after it. Return what ours must follow."""
        holder = element.getparent()
        if holder.tag not in _INSERTIONS:
            return element
        rest = holder.makeelement(holder.tag, {**holder.attrib, _ID: str(next(self._ids))})
        rest.extend(list(element.itersiblings()))
        holder.addnext(rest)
        return holder


def remove_empty_runs(paragraph: Any) -> None:
    """Remove what cutting at the very start or end of a text left behind."""
    for text in [one for one in paragraph.iter(qn("w:t")) if not one.text]:
        run = text.getparent()
        run.remove(text)
        if all(child.tag == _PROPERTIES for child in run):
            holder = run.getparent()
            holder.remove(run)
            if holder.tag in _INSERTIONS and not len(holder):
                holder.getparent().remove(holder)


def _split(text: Any, offset: int) -> Any:
    """Move what follows this place in its run to a new run of the same format, and return that."""
    run, whole = text.getparent(), text.text or ""
    following, rest = OxmlElement("w:r"), OxmlElement("w:t")
    set_text(text, whole[:offset])
    set_text(rest, whole[offset:])
    following.extend([*map(deepcopy, run.findall(_PROPERTIES)), rest, *text.itersiblings()])
    run.addnext(following)
    return following
