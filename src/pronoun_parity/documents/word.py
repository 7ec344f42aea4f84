"""Word files. Only the text of runs changes, or is tracked as changed, so styles, links and fields stay as they are."""

import re
import zipfile
import zlib
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from docx.opc.constants import CONTENT_TYPE
from docx.opc.exceptions import OpcError
from docx.opc.part import PartFactory, XmlPart
from docx.oxml.ns import qn
from docx.package import Package

from pronoun_parity.documents.word_revisions import AUTHOR, Revisions, is_inserted, remove_empty_runs, set_text
from pronoun_parity.errors import ParityError, first_line, require
from pronoun_parity.formats.records import FieldText, Record
from pronoun_parity.text.edits import Edit, apply_edits
from pronoun_parity.text.markup.prose import BLOCK_END, NOUN

# In the order in which they are read.
_STORIES = {
    CONTENT_TYPE.WML_DOCUMENT_MAIN: "body",
    CONTENT_TYPE.WML_FOOTNOTES: "footnotes",
    CONTENT_TYPE.WML_ENDNOTES: "endnotes",
    CONTENT_TYPE.WML_COMMENTS: "comments",
    CONTENT_TYPE.WML_HEADER: "header",
    CONTENT_TYPE.WML_FOOTER: "footer",
}
for _content_type in _STORIES:  # python-docx would keep the notes as bytes
    PartFactory.part_type_for.setdefault(_content_type, XmlPart)

_PARAGRAPH, _RUN, _TEXT, _VALUE = map(qn, ("w:p", "w:r", "w:t", "w:val"))
_ID, _NOTES = qn("w:id"), [qn(f"w:{name}") for name in ("footnote", "endnote", "comment")]
_REFERENCES = {qn(f"w:{name}Reference"): f"{name}s" for name in ("footnote", "endnote", "comment")}
_REMOVED = (qn("w:del"), qn("w:moveFrom"))
_STYLES = {_PARAGRAPH: f"{qn('w:pPr')}/{qn('w:pStyle')}", _RUN: f"{qn('w:rPr')}/{qn('w:rStyle')}"}
_CODE_STYLE = re.compile(
    r"(?:^|Source|Inline|HTML|Program|Sample)Code(?:Block|Char|Inline|Listing|Sample|Snippet|Text|\d|$)"
    r"|Verbatim|Preformatted|Tok$"
)
_SIGNS = {qn("w:tab"): "\t", qn("w:br"): "\u2028", qn("w:cr"): "\u2028", qn("w:noBreakHyphen"): "-"}
_CHOICE, _FALLBACK = (
    f"{{http://schemas.openxmlformats.org/markup-compatibility/2006}}{name}" for name in ("Choice", "Fallback")
)
_LINE_ENDS_AS_SPACES = str.maketrans("\r\n", "  ")


class Comment(NamedTuple):
    """A comment to add on the words `old`, which begin at `start` in the document."""

    start: int
    old: str
    words: str


class _Run(NamedTuple):
    start: int  # in its paragraph's text
    text: str
    element: Any


@dataclass
class _Paragraph:
    element: Any
    story: str
    text: str
    runs: list[_Run]
    ending: str = BLOCK_END  # none after a drop cap, which is a paragraph of its own
    note: tuple[str, str] | None = None  # the story and number of the footnote, endnote or comment that it is in
    anchors: dict[tuple[str, str], int] = field(default_factory=dict)  # where it refers to those
    # A text box is stored again for older programs. That copy is edited with it, and not read.
    copies: list[int] = field(default_factory=list)
    is_read: bool = True

    @property
    def shown(self) -> str:
        return self.text + self.ending if self.is_read else ""

    @property
    def takes_comments(self) -> bool:
        return self.story == "body" and next(self.element.iterancestors(_PARAGRAPH), None) is None


class WordFile:
    """One document: its paragraphs that have text, numbered from 1 through the body, notes, headers and footers."""

    def __init__(self, path: Path) -> None:
        try:
            with path.open("rb") as file:
                self._package = Package.open(file)
        except (OpcError, zipfile.BadZipFile, zlib.error, KeyError, ValueError, SyntaxError, EOFError) as error:
            raise ParityError(
                f"{path} cannot be read as a Word file ({first_line(error)}). Save it as .docx, without a password."
            ) from error
        parts = sorted(self._package.iter_parts(), key=lambda part: part.partname)
        stories = [(name, part) for kind, name in _STORIES.items() for part in parts if part.content_type == kind]
        has_body = stories and stories[0][0] == "body" and stories[0][1].element.tag == qn("w:document")
        require(has_body, f"{path} is not an ordinary Word document. Save it as .docx.")
        paragraphs = (_read(one, name) for name, part in stories for one in part.element.iter(_PARAGRAPH))
        self.paragraphs = [paragraph for paragraph in paragraphs if paragraph.text or paragraph.runs]
        self._find_copies()
        self._starts = [0]
        for paragraph in self.paragraphs:
            self._starts.append(self._starts[-1] + len(paragraph.shown))
        self._revisions = partial(Revisions, stories[0][1], [part.element for _, part in stories])
        self._comments: list[Comment] | None = None  # a list, if changes are tracked
        self.is_revised = False  # so that its runs are no longer those that its edits are listed by

    def as_document(self) -> Record:
        text = "".join(paragraph.shown for paragraph in self.paragraphs).removesuffix(BLOCK_END)
        return Record(text, 1, 1, [FieldText(None, text, notes=tuple(self._notes()))])

    def as_runs(self) -> list[Record]:
        """Return a record for each paragraph, with a cell for each run. Edits are listed so, to undo exactly."""
        return [self._runs_of(number) for number in range(1, len(self.paragraphs) + 1)]

    def place(self, offset: int) -> tuple[int, int]:
        """Return the number of the paragraph that holds an offset, and the offset within it."""
        number = bisect_right(self._starts, offset)
        return number, offset - self._starts[number - 1]

    def edits_by_paragraph(self, edits: list[Edit]) -> Iterator[tuple[Record, list[list[Edit]]]]:
        by_number: dict[int, list[Edit]] = {}
        for edit in (part for whole in edits for part in self._split_at_drop_cap(whole)):
            number, start = self.place(edit.start)
            by_number.setdefault(number, []).append(replace(edit, start=start, end=start + edit.end - edit.start))
        for number, inside in by_number.items():
            text = self.paragraphs[number - 1].text
            yield Record(text, number, number, [FieldText(None, text)]), [inside]

    def edits_by_run(self, edits: list[Edit]) -> Iterator[tuple[Record, list[list[Edit]]]]:
        for record, (inside,) in self.edits_by_paragraph(edits):
            for number in (record.number, *self.paragraphs[record.number - 1].copies):
                runs = self.paragraphs[number - 1].runs
                by_run: list[list[Edit]] = [[] for _ in runs]
                for edit in inside:
                    for index, share in _shares(edit, runs):
                        by_run[index].append(share)
                yield self._runs_of(number), by_run

    def track(self, comments: Iterable[Comment]) -> bool:
        """Have `save` track its edits, and add those comments that are not there yet. Say whether any is new."""
        ours = {one.note: one.text for one in self.paragraphs if one.story == "comments" and not one.is_read}
        said = Counter(
            (number, ours.get(note)) for number, one in enumerate(self.paragraphs, 1) for note in one.anchors
        )
        self._comments = []
        for comment in map(self._where_allowed, comments):
            key = self.place(comment.start)[0], comment.words
            said[key] -= 1
            self._comments += [comment] * (said[key] < 0)
        return bool(self._comments)

    def save(self, path: Path, edits: dict[int, list[list[Edit]]], *, is_undoing: bool = False) -> None:
        """Write the file with the edits of each run, by paragraph. One in somebody's insertion is always tracked."""
        tracked = []
        for number, by_run in edits.items():
            for run, run_edits in zip(self.paragraphs[number - 1].runs, by_run, strict=True):
                if not is_undoing and (self._comments is not None or is_inserted(run.element)):
                    tracked += [(run, edit) for edit in run_edits]
                elif run_edits:
                    set_text(run.element, apply_edits(run.text, run_edits))
        if tracked or self._comments:
            self._revise(tracked)
        with path.open("wb") as file:
            self._package.save(file)

    def _revise(self, tracked: list[tuple[_Run, Edit]]) -> None:
        revisions = self._revisions()
        # By run: each step with its place there. At one place, what starts there must be cut off before what ends.
        steps: dict[_Run, list[tuple[int, int, Callable[[], None]]]] = defaultdict(list)
        for run, edit in tracked:
            steps[run].append((edit.start, 1, partial(revisions.replace, run.element, edit)))
        for comment in self._comments or ():
            number, start = self.place(comment.start)
            end, key = start + len(comment.old), revisions.new_comment(comment.words)
            runs = self.paragraphs[number - 1].runs
            first, *others = [run for run in runs if run.start < end and start < run.start + len(run.text)]
            last = [first, *others][-1]
            start, end = max(0, start - first.start), min(len(last.text), end - last.start)
            # A comment that was moved here must not cut an edit in two.
            end = max([end, *(edit.end for run, edit in tracked if run is last and edit.start < end)])
            steps[first].append((start, 1, partial(revisions.open_comment, first.element, start, key)))
            steps[last].append((end, 0, partial(revisions.close_comment, last.element, end, key)))
        paragraphs = {next(run.element.iterancestors(_PARAGRAPH)) for run in steps}
        for own in steps.values():
            for *_, step in sorted(own, key=lambda step: step[:2], reverse=True):
                step()
        for paragraph in paragraphs:
            remove_empty_runs(paragraph)
        self.is_revised = True

    def _where_allowed(self, comment: Comment) -> Comment:
        """Move a comment to the body's first letter if it is in a header, note or text box, where Word has none."""
        paragraph = self.paragraphs[self.place(comment.start)[0] - 1]
        body = (
            at + one.runs[0].start
            for at, one in zip(self._starts, self.paragraphs, strict=False)
            if one.takes_comments and one.runs and one.runs[0].text
        )
        if paragraph.takes_comments or (start := next(body, None)) is None:
            return comment
        where = "a text box" if paragraph.story == "body" else f"the {paragraph.story}"
        return Comment(start, " ", f"In {where}: {comment.words}")

    def _find_copies(self) -> None:
        originals: dict[tuple[Any, str], list[_Paragraph]] = defaultdict(list)
        for number, paragraph in enumerate(self.paragraphs, start=1):
            version = next(paragraph.element.iterancestors(_CHOICE, _FALLBACK), None)
            if version is None:
                continue
            alike = originals[version.getparent(), paragraph.text]
            if version.tag == _CHOICE:
                alike.append(paragraph)
            elif alike:
                alike.pop(0).copies.append(number)
                paragraph.is_read = False

    def _split_at_drop_cap(self, edit: Edit) -> list[Edit]:
        number, start = self.place(edit.start)
        cut = len(self.paragraphs[number - 1].text) - start
        if self.paragraphs[number - 1].ending or len(edit.old) <= cut:
            return [edit]
        first = replace(edit, end=edit.start + cut, old=edit.old[:cut], new=edit.new[:cut])
        rest = replace(edit, start=first.end, old=edit.old[cut:], new=edit.new[cut:])
        return [part for part in (first, rest) if part.old != part.new]

    def _notes(self) -> Iterator[tuple[int, int, int]]:
        placed = list(zip(self.paragraphs, self._starts, strict=False))
        anchors = {note: start + at for paragraph, start in placed for note, at in paragraph.anchors.items()}
        for note, group in groupby(placed, key=lambda pair: pair[0].note):
            if note in anchors and (own := [pair for pair in group if pair[0].is_read]):
                yield own[0][1], own[-1][1] + len(own[-1][0].text) + len(BLOCK_END), anchors[note]

    def _runs_of(self, number: int) -> Record:
        cells = [FieldText("run", run.text) for run in self.paragraphs[number - 1].runs]
        return Record("", number, number, cells)


def _read(element: Any, story: str) -> _Paragraph:
    paragraph, is_code = _Paragraph(element, story, "", []), _is_code(element)
    frame = element.find(f"{qn('w:pPr')}/{qn('w:framePr')}")
    if frame is not None and frame.get(qn("w:dropCap"), "none") != "none":
        paragraph.ending = ""
    paragraph.note = next(((story, note.get(_ID)) for note in element.iterancestors(*_NOTES)), None)
    paragraph.is_read = all(one.get(qn("w:author")) != AUTHOR for one in element.iterancestors(qn("w:comment")))
    for run in element.iter(_RUN):
        # A text box has paragraphs of its own inside a run.
        if next(run.iterancestors(_PARAGRAPH, *_REMOVED)) is not element:
            continue
        if is_code or _is_code(run):
            paragraph.text += "" if paragraph.text.endswith(NOUN) else NOUN
            continue
        for child in run:
            if child.tag == _TEXT:
                paragraph.runs.append(_Run(len(paragraph.text), child.text or "", child))
                paragraph.text += (child.text or "").translate(_LINE_ENDS_AS_SPACES)
            elif child.tag in _REFERENCES:
                paragraph.anchors[_REFERENCES[child.tag], child.get(_ID)] = len(paragraph.text)
            else:
                paragraph.text += _SIGNS.get(child.tag, "")
    return paragraph


def _is_code(element: Any) -> bool:
    style = element.find(_STYLES[element.tag])
    return style is not None and bool(_CODE_STYLE.search(style.get(_VALUE, "")))


def _shares(edit: Edit, runs: list[_Run]) -> Iterator[tuple[int, Edit]]:
    """Yield each run's share of an edit, with the run's index.

    A word's letters stay in their runs, as with a bold initial. Several words go into the first run.
    """
    is_insertion = edit.start == edit.end
    touched: list[tuple[int, int, int]] = []
    for index, run in enumerate(runs):
        start, end = max(edit.start - run.start, 0), min(edit.end - run.start, len(run.text))
        if start < end or (is_insertion and start == end and not touched):
            touched.append((index, start, end))
    new = edit.new
    for index, start, end in touched:
        cut = end - start if edit.old.isalpha() and index != touched[-1][0] else len(new)
        old, share, new = runs[index].text[start:end], new[:cut], new[cut:]
        if old != share:
            yield index, replace(edit, start=start, end=end, old=old, new=share)
