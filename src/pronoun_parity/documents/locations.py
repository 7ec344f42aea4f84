"""Turns an offset in a document into a place in its file."""

import re
from bisect import bisect_right
from typing import NamedTuple

from pronoun_parity.documents import kinds
from pronoun_parity.documents.batches import Batch
from pronoun_parity.formats.encodings import BOM
from pronoun_parity.formats.records import raw_offset

_LINE_END = re.compile(r"\r\n?|\n")


class Location(NamedTuple):
    """A place in a file as an editor shows it. Lines and columns count from 1, in code points.

    In Parquet and Arrow the line is the row, and in a Word file the paragraph. The column is then within the text.
    """

    path: str
    line: int
    column: int
    record: int | None  # from 1. None in a file that has no records
    turn: int | None
    field: str | None  # in a Word file: body, footnotes, header, ...


class Locator:
    """A finder of places in the file for the documents of one batch."""

    def __init__(self, path: str, batch: Batch) -> None:
        self._path, self._format, self._stored = path, batch.format, batch.stored
        self._records = {record.number: record for record in batch.records}
        self._line_starts: dict[int, list[int]] = {}

    def locate(self, record: int, part: int, offset: int) -> Location:
        found = self._records[record]
        cell = found.cells[part]
        if self._format == kinds.WORD:
            line, column = self._stored.place(offset)
            return Location(self._path, line, column + 1, None, None, self._stored.paragraphs[line - 1].story)
        if self._format in kinds.COLUMNAR:
            line, column = record, offset
        else:
            if record not in self._line_starts:
                first = int(found.line == 1 and found.raw.startswith(BOM)) - found.indent
                self._line_starts[record] = [first, *(end.end() for end in _LINE_END.finditer(found.raw))]
            starts, in_raw = self._line_starts[record], raw_offset(found, cell, offset)
            index = bisect_right(starts, in_raw) - 1
            line, column = found.line + index, in_raw - starts[index]
        number = record if self._format in kinds.OF_RECORDS else None
        return Location(self._path, line, column + 1, number, cell.turn, cell.field)
