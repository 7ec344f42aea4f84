"""Records whose fields can be edited in place, with every other byte kept."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from pronoun_parity.errors import ParityError, unknown
from pronoun_parity.formats.encodings import Lines

DEFAULT_FIELD = "text"
SPEAKER_KEYS = ("role", "from", "speaker")


class Span(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def new(self) -> str: ...


# These two are not frozen, because frozen ones are slow to make, and every line has both.
@dataclass(slots=True)
class FieldText:
    """A field's decoded text, and where it is spelled in its record."""

    field: str | None
    text: str
    start: int = 0
    quoting: str = ""  # a key of _QUOTINGS
    delimiter: str = ""  # of a table cell that has no quotes
    speaker: str | None = None
    turn: int | None = None  # the index of its message in a chat
    steps: tuple[str | int, ...] = ()  # in a row of Parquet: the keys and indices that lead to it
    is_context: bool = False  # to be read, and never edited
    name: str | None = None  # of its message's speaker
    notes: tuple[tuple[int, int, int], ...] = ()  # the start, end and anchor of each footnote or comment
    thread: int | None = None  # in a log, which of the record's conversations it is in


@dataclass(slots=True)
class Record:
    raw: str
    line: int
    number: int = 0  # from 1. Headers and empty rows have none, and no cells
    cells: list[FieldText] = field(default_factory=list)
    fault: str = ""  # why a bad record has no cells
    indent: int = 0  # the characters before it on its first line
    request_id: str | None = None  # by which a batch's reply finds its request


def bad_record(lines: Lines, record: Record, cause: str) -> Record:
    """Return the record marked with its fault if bad records are to be kept, and raise an error otherwise."""
    if not lines.keeps_bad:
        raise lines.error(cause, record.line)
    return Record(record.raw, record.line, record.number, fault=cause)


_LONGEST_ESCAPE = len(r"\\ud83d\\ude42")
_JSON_ESCAPE = r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\."
_ESCAPED_ESCAPE = r"\\\\u[dD][89abAB]..\\\\u[dD][c-fC-F]..|\\\\u....|\\\\\\?."
# For each kind of quoting: what stands for one character, and how new text is written.
_QUOTINGS: dict[str, tuple[re.Pattern[str], Callable[[str], str]]] = {
    "json": (re.compile(_JSON_ESCAPE), lambda text: json.dumps(text)[1:-1]),
    "json in json": (
        re.compile(f"{_ESCAPED_ESCAPE}|{_JSON_ESCAPE}"),
        lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    ),
    "csv": (re.compile('""'), lambda text: text.replace('"', '""')),
}


def edited(record: Record, edits: Sequence[Sequence[Span]]) -> str:
    """Return the record's raw text with each cell's edits made."""
    parts: list[str] = []
    position = 0
    for cell, cell_edits in sorted(zip(record.cells, edits, strict=True), key=lambda pair: pair[0].start):
        for start, end, new in raw_edits(record.raw, cell, cell_edits):
            parts += (record.raw[position:start], new)
            position = end
    return "".join([*parts, record.raw[position:]])


def raw_offset(record: Record, cell: FieldText, offset: int) -> int:
    """Return the offset in the record's raw text of a character of the cell's text."""
    position = cell.start + offset
    if cell.quoting:
        for escape in _QUOTINGS[cell.quoting][0].finditer(record.raw, cell.start):
            if escape.start() >= position:
                break
            position += len(escape[0]) - 1
    return position


def raw_edits(raw: str, cell: FieldText, edits: Sequence[Span]) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and new text of each of a cell's edits, as its record spells them."""
    if not cell.quoting:
        needs_quotes = cell.delimiter and any(cell.delimiter in edit.new for edit in edits)
        if needs_quotes:
            yield cell.start, cell.start, '"'
        yield from ((cell.start + edit.start, cell.start + edit.end, edit.new) for edit in edits)
        if needs_quotes:
            yield cell.start + len(cell.text), cell.start + len(cell.text), '"'
        return
    pattern, spell = _QUOTINGS[cell.quoting]
    escapes = pattern.finditer(raw, cell.start, cell.start + _LONGEST_ESCAPE * len(cell.text))
    shift, escape = cell.start, next(escapes, None) if edits else None

    def in_raw(offset: int) -> int:
        nonlocal shift, escape
        while escape and escape.start() < offset + shift:
            shift += len(escape[0]) - 1
            escape = next(escapes, None)
        return offset + shift

    for edit in edits:
        # An apostrophe that stays keeps its spelling, as ’ or as \u2019.
        kept = int(edit.end > edit.start and edit.new.startswith(cell.text[edit.start]))
        yield in_raw(edit.start + kept), in_raw(edit.end), spell(edit.new[kept:])


class NoSuchField(ParityError):
    """A file's records lack the field that was to be read."""


def no_such_field(place: str, name: str, present: Sequence[str]) -> ParityError:
    return NoSuchField(
        f"{place}: " + str(unknown("field", name, present, "Name the text's field, as in `field='NAME'`."))
    )
