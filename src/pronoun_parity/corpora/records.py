"""Text, JSON Lines, CSV and TSV as records that can be edited in place, with every other byte kept."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from pronoun_parity.corpora.encodings import BOM, MAX_RECORD_CHARACTERS, Lines, format_suffix
from pronoun_parity.corpora.tables import DELIMITERS, HEADER_SEARCH_LINES, column_key, find_header
from pronoun_parity.errors import ParityError, unknown

FORMATS = ("text", "jsonl", "csv", "tsv", "parquet")
SUFFIXES = {
    ".txt": "text",
    ".text": "text",
    ".md": "text",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
}
SUFFIXES |= {".csv": "csv", ".tsv": "tsv", ".parquet": "parquet"}
DEFAULT_FIELD = "text"


class Span(Protocol):
    @property
    def start(self) -> int: ...
    @property
    def end(self) -> int: ...
    @property
    def new(self) -> str: ...


@dataclass(frozen=True, slots=True)
class Cell:
    """A field's decoded text, and where it is spelled in its record."""

    field: str | None
    text: str
    start: int = 0
    quoting: str = ""  # a key of _QUOTINGS
    delimiter: str = ""  # of a table cell that has no quotes


@dataclass(frozen=True, slots=True)
class Record:
    raw: str
    line: int
    number: int = 0  # from 1. Headers and empty rows have none, and no cells
    cells: list[Cell] = field(default_factory=list)


# For each kind of quoting: what stands for one character, and how new text is written.
_QUOTINGS: dict[str, tuple[re.Pattern[str], Callable[[str], str]]] = {
    "json": (
        re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\."),
        lambda text: json.dumps(text)[1:-1],
    ),
    "csv": (re.compile('""'), lambda text: text.replace('"', '""')),
}


def format_of(path: Path | None, chosen: str | None) -> str:
    if chosen and chosen not in FORMATS:
        raise unknown("format", chosen, FORMATS)
    return chosen or (SUFFIXES.get(format_suffix(path), "text") if path else "text")


def edited(record: Record, edits: Sequence[Sequence[Span]]) -> str:
    """The record's own spelling, with each cell's edits made."""
    parts: list[str] = []
    position = 0
    for cell, cell_edits in sorted(zip(record.cells, edits, strict=True), key=lambda pair: pair[0].start):
        for start, end, new in _raw_edits(record.raw, cell, cell_edits):
            parts += (record.raw[position:start], new)
            position = end
    return "".join([*parts, record.raw[position:]])


def _raw_edits(raw: str, cell: Cell, edits: Sequence[Span]) -> Iterator[tuple[int, int, str]]:
    if not cell.quoting:
        needs_quotes = cell.delimiter and any(cell.delimiter in edit.new for edit in edits)
        if needs_quotes:
            yield cell.start, cell.start, '"'
        yield from ((cell.start + edit.start, cell.start + edit.end, edit.new) for edit in edits)
        if needs_quotes:
            yield cell.start + len(cell.text), cell.start + len(cell.text), '"'
        return
    pattern, spell = _QUOTINGS[cell.quoting]
    escapes = pattern.finditer(raw, cell.start)
    shift, escape = cell.start, next(escapes, None) if edits else None

    def in_raw(offset: int) -> int:
        nonlocal shift, escape
        while escape and escape.start() < offset + shift:
            shift += len(escape[0]) - 1
            escape = next(escapes, None)
        return offset + shift

    for edit in edits:
        yield in_raw(edit.start), in_raw(edit.end), spell(edit.new)


def read_records(lines: Lines, file_format: str, fields: Sequence[str]) -> Iterator[Record]:
    if file_format == "text":
        return _text_records(lines)
    fields = list(dict.fromkeys(fields)) or [DEFAULT_FIELD]
    return _json_records(lines, fields) if file_format == "jsonl" else _table_records(lines, fields, file_format)


def _text_records(lines: Lines) -> Iterator[Record]:
    for line in lines:
        start = int(lines.number == 1 and line.startswith(BOM))
        yield Record(line, lines.number, lines.number, [Cell(None, line[start:], start)])


_JSON = json.JSONDecoder(strict=False)
_SPACE = re.compile(rf"[ \t\r\n{BOM}]*")


def _json_records(lines: Lines, fields: Sequence[str]) -> Iterator[Record]:
    number, missing, seen = 0, set(fields), dict[str, None]()
    for line in lines:
        start = _skip(line, 0)
        if start == len(line):
            yield Record(line, lines.number)
            continue
        try:
            value = _JSON.decode(line[start:])
        except (ValueError, RecursionError) as error:
            cause = f"not valid JSON ({getattr(error, 'msg', 'nested too deeply')})"
            raise lines.error(f"{cause}. JSON Lines needs one whole object on each line") from error
        if not isinstance(value, dict):
            raise lines.error('not a JSON object. Each line must look like {"text": "..."}')
        number += 1
        cells = []
        for path, at in _json_leaves(line, start, "", fields):
            missing.discard(path)
            text = _JSON.raw_decode(line, at)[0]
            if isinstance(text, str):
                cells.append(Cell(path, text, at + 1, "json"))
            elif isinstance(text, dict):
                raise lines.error(
                    f"{path!r} is an object. Name a field inside it, such as {path}.{next(iter(text), 'text')}"
                )
        if missing and len(seen) < 50:
            seen |= dict.fromkeys(value)
        yield Record(line, lines.number, number, cells)
    if number and missing:
        raise no_such_field(f"{lines.name}, lines 1 to {lines.number}", min(missing), list(seen))


def _skip(line: str, position: int) -> int:
    match = _SPACE.match(line, position)
    return match.end() if match else position


def _json_leaves(line: str, at: int, path: str, fields: Sequence[str]) -> Iterator[tuple[str, int]]:
    """Where the fields' values start in valid JSON. Dots go into objects, and every item of a list counts."""
    opener = line[at]
    if opener != "[" and path in fields:
        yield path, at
        return
    if opener not in "[{":
        return
    at = _skip(line, at + 1)
    while line[at] not in "]}":
        inner = path
        if opener == "{":
            key, at = _JSON.raw_decode(line, at)
            inner, at = f"{path}.{key}" if path else key, _skip(line, _skip(line, at) + 1)
        if any(name == inner or name.startswith(f"{inner}.") for name in fields):
            yield from _json_leaves(line, at, inner, fields)
        at = _skip(line, _JSON.raw_decode(line, at)[1])
        at = _skip(line, at + (line[at] == ","))


def no_such_field(place: str, name: str, present: Sequence[str]) -> ParityError:
    return ParityError(f"{place}: " + str(unknown("field", name, present, "Name the text's field with --field.")))


def _table_records(lines: Lines, fields: Sequence[str], file_format: str) -> Iterator[Record]:
    remaining = iter(lines)
    above: list[Record] = []
    for line in remaining:
        above.append(Record(line, lines.number))
        header = find_header(line, fields, "\t" + DELIMITERS if file_format == "tsv" else DELIMITERS)
        if header or len(above) == HEADER_SEARCH_LINES:
            break
    if not any(record.raw.strip(BOM).strip() for record in above):
        yield from above
        return
    if not header:
        present = [name.strip(f' "\r\n{BOM}') for name in re.split(f"[{DELIMITERS}]", above[0].raw[:500])]
        absent = next((name for name in fields if column_key(name) not in map(column_key, present)), fields[0])
        raise no_such_field(f"{lines.name}, line 1", absent, present)
    yield from above
    delimiter, columns = header
    wanted = {index: name for name in fields for index, column in enumerate(columns) if column == column_key(name)}
    number = 0
    for line in remaining:
        first_line = lines.number
        raw, cells = _split_row(line, delimiter, remaining, lines)
        if any(cell.text.strip() for cell in cells[len(columns) :]):
            cause = f"{len(cells)} cells, and the header has {len(columns)}. Put quotes around a cell that holds {delimiter!r}"
            raise lines.error(cause, first_line)
        if not any(cell.text.strip() for cell in cells):
            yield Record(raw, first_line)
            continue
        number += 1
        chosen = [Cell(wanted[i], c.text, c.start, c.quoting, c.delimiter) for i, c in enumerate(cells) if i in wanted]
        yield Record(raw, first_line, number, chosen)


_OPENING_QUOTE = re.compile(r' *"')
_QUOTED = re.compile(r'(?:[^"]++|"")*+"')


def _split_row(raw: str, delimiter: str, remaining: Iterator[str], lines: Lines) -> tuple[str, list[Cell]]:
    """A row's cells, with further lines taken while a quote is open."""
    cells, at, first_line = [], 0, lines.number
    bare = re.compile(rf"[^{re.escape(delimiter)}\r\n]*")
    while True:
        opening = _OPENING_QUOTE.match(raw, at)
        # Many TSV files have no quoting, and their text may start with a quotation mark.
        if opening and delimiter != "\t" and not _QUOTED.match(raw, opening.end()):
            raw = _until_quote_closes(raw, remaining, lines, first_line)
        quoted = opening and _QUOTED.match(raw, opening.end())
        rest = bare.match(raw, quoted.end() if quoted else at)
        assert rest
        if quoted and not rest[0].strip():
            cells.append(Cell(None, quoted[0][:-1].replace('""', '"'), quoted.start(), "csv"))
        elif quoted and delimiter != "\t":
            raise lines.error('text follows a closing quote. Write a quote inside a cell as ""', first_line)
        else:
            rest = bare.match(raw, at)
            assert rest
            cells.append(Cell(None, rest[0], at, delimiter=delimiter))
        if raw[rest.end() : rest.end() + 1] != delimiter:
            return raw, cells
        at = rest.end() + 1


def _until_quote_closes(raw: str, remaining: Iterator[str], lines: Lines, first_line: int) -> str:
    parts, size = [raw], len(raw)
    for line in remaining:
        parts.append(line)
        size += len(line)
        if size > MAX_RECORD_CHARACTERS:
            raise lines.too_long(first_line)
        if _QUOTED.match(line):
            return "".join(parts)
    raise lines.error("a quote opens here and never closes", first_line)
