"""The documents of a file that has no records of its own: lines of text, or a whole page of markup."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from pronoun_parity.formats import encodings
from pronoun_parity.formats.encodings import BOM, Lines
from pronoun_parity.formats.lookahead import Lookahead
from pronoun_parity.formats.records import FieldText, Record
from pronoun_parity.formats.wrapping import is_wrapped
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.grammar.protected import closes_fence, opening_fence

_MOST_LINES_TOGETHER, _MOST_LINES_OF_CODE = 400, 5000
_FULL_STOPS = (".\n", ".\r\n")
_ENDS_IN_HIS = re.compile(r"\bhis\s*\Z", re.IGNORECASE)


def line_documents(lines: Lines) -> Iterator[Record]:
    """Yield each line as a document, but keep wrapped lines together, and likewise a block of code."""
    remaining = Lookahead(lines)
    for line in remaining:
        number, taken = remaining.taken, [line]
        if line[0].isalnum() and line.endswith(_FULL_STOPS):  # most lines of a corpus
            yield Record(line, number, number, [FieldText(None, line)])
            continue
        if not line[0].isalnum() and (fence := opening_fence(line.lstrip(BOM))):
            closing = (n + 1 for n in range(_MOST_LINES_OF_CODE) if closes_fence(remaining.peek(n) or "", fence))
            taken += islice(remaining, next(closing, 0))
        else:
            while len(taken) < _MOST_LINES_TOGETHER and _goes_on(taken[-1], remaining.peek(0)):
                taken.append(next(remaining))
        yield _document("".join(taken), number)


def _goes_on(line: str, following: str | None) -> bool:
    """Whether the next line belongs with this one: it was wrapped, or it decides the role of a final "his"."""
    if not following:
        return False
    return bool(is_wrapped(line, following) or _ENDS_IN_HIS.search(line[-8:])) and not opening_fence(following)


def whole_document(lines: Lines, limit: int | None = None) -> Iterator[Record]:
    taken, size = [], 0
    for line in lines:
        taken.append(line)
        if (size := size + len(line)) > (limit or encodings.MAX_RECORD_CHARACTERS):
            raise lines.too_long(1, limit)
    yield _document("".join(taken), 1)


def _document(raw: str, line: int) -> Record:
    start = int(line == 1 and raw.startswith(BOM))
    return Record(raw, line, line, [FieldText(None, raw[start:], start)])


def lines_of(document: Record) -> Iterator[tuple[int, int, str]]:
    """Yield each line's number, its offset in the document's text, and its text."""
    offset = 0
    for number, line in enumerate(io.StringIO(document.cells[0].text, newline=""), start=document.line):
        yield number, offset, line
        offset += len(line)


def edits_by_line(document: Record, edits: list[Edit]) -> Iterator[tuple[Record, list[list[Edit]]]]:
    """Yield each line that changes as a record, with its edits. No edit may hold a line end."""
    text = document.cells[0].text.rstrip("\r\n")
    if "\n" not in text and "\r" not in text:
        yield document, [edits]
        return
    remaining = Lookahead(edits)
    for number, offset, line in lines_of(document):
        in_line = []
        while (edit := remaining.peek(0)) and edit.start < offset + len(line):
            in_line.append(replace(edit, start=edit.start - offset, end=edit.end - offset) if offset else edit)
            next(remaining)
        if in_line:
            yield Record(line, number, number, [FieldText(None, line)]), [in_line]
