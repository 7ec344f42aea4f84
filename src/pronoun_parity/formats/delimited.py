"""CSV and TSV as records. The csv module cannot say where a cell is, or write a row back as it was."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pronoun_parity.formats.encodings import BOM, MAX_RECORD_CHARACTERS, Lines
from pronoun_parity.formats.lookahead import Lookahead
from pronoun_parity.formats.records import SPEAKER_KEYS, FieldText, Record, bad_record, no_such_field
from pronoun_parity.formats.tables import DELIMITERS, HEADER_SEARCH_LINES, column_key, find_header

_OPENING_QUOTE = re.compile(r' *"')
_QUOTED = re.compile(r'(?:[^"]++|"")*+"')
_MOST_LINES_IN_A_TSV_CELL = 10_000


def table_records(lines: Lines, fields: Sequence[str], file_format: str) -> Iterator[Record]:
    remaining = Lookahead(lines)
    first_lines = [line for index in range(HEADER_SEARCH_LINES) if (line := remaining.peek(index))]
    if not "".join(first_lines).strip(BOM).strip():
        yield from (Record(line, remaining.taken) for line in remaining)
        return
    above, delimiter, columns = _header(first_lines, fields, file_format, lines.name)
    yield from (Record(next(remaining), remaining.taken) for _ in range(above + 1))
    wanted = {index: name for name in fields for index, column in enumerate(columns) if column == column_key(name)}
    speaker_at = next((columns.index(key) for key in SPEAKER_KEYS if key in columns), len(columns))
    number = 0
    for line in remaining:
        first_line = remaining.taken
        raw, cells, fault = _split_row(line, delimiter, remaining, lines)
        if any(cell.text.strip() for cell in cells[len(columns) :]):
            fault = f"{len(cells)} cells, not {len(columns)}. Put quotes around a cell with {delimiter!r}"
        if not fault and not any(cell.text.strip() for cell in cells):
            yield Record(raw, first_line)
            continue
        number += 1
        speaker = cells[speaker_at].text if speaker_at < len(cells) else None
        chosen = [replace(cell, field=wanted[at], speaker=speaker) for at, cell in enumerate(cells) if at in wanted]
        record = Record(raw, first_line, number, chosen)
        yield bad_record(lines, record, fault) if fault else record


def _header(lines: list[str], fields: Sequence[str], file_format: str, name: str) -> tuple[int, str, list[str]]:
    """Return the header's index, delimiter and columns. A title or a row that names the field is not the header."""
    delimiters = "\t" + DELIMITERS if file_format == "tsv" else DELIMITERS
    found = [(at, *header) for at, line in enumerate(lines) if (header := find_header(line, fields, delimiters))]
    if not found:
        present = [cell.strip(f' "\r\n{BOM}') for cell in re.split(f"[{DELIMITERS}]", lines[0][:500])]
        absent = next((field for field in fields if column_key(field) not in map(column_key, present)), fields[0])
        raise no_such_field(f"{name}, line 1", absent, present)
    first, *later = found
    if later and not "".join(lines[first[0] + 1 : later[0][0]]).strip():
        (at, _, columns), (next_at, _, next_columns) = first, later[0]
        # A title fills one cell, or stands apart from a wider table.
        is_title = not any(columns[1:]) or (next_at > at + 1 and len(next_columns) > len(columns))
        return later[0] if is_title and any(next_columns[1:]) else first
    return first


def _split_row(raw: str, delimiter: str, remaining: Lookahead[str], lines: Lines) -> tuple[str, list[FieldText], str]:
    """Return a row's text, its cells and any fault. Further lines are taken while a quote is open."""
    cells, at, first_line = [], 0, remaining.taken
    bare = re.compile(rf"[^{re.escape(delimiter)}\r\n]*")
    while True:
        opening = _OPENING_QUOTE.match(raw, at)
        is_open = opening and not _QUOTED.match(raw, opening.end())
        if is_open and (delimiter != "\t" or ("\t" not in raw[at:] and _tsv_cell_goes_on(remaining))):
            raw = _until_quote_closes(raw, remaining, lines, first_line)
        quoted = opening and _QUOTED.match(raw, opening.end())
        rest = bare.match(raw, quoted.end() if quoted else at)
        assert rest
        if quoted and not rest[0].strip():
            cells.append(FieldText(None, quoted[0][:-1].replace('""', '"'), quoted.start(), "csv"))
        elif quoted and delimiter != "\t":
            return raw, [], 'text follows a closing quote. Write a quote inside a cell as ""'
        else:
            rest = bare.match(raw, at)
            assert rest
            cells.append(FieldText(None, rest[0], at, delimiter=delimiter))
        if raw[rest.end() : rest.end() + 1] != delimiter:
            return raw, cells, ""
        at = rest.end() + 1


def _tsv_cell_goes_on(remaining: Lookahead[str]) -> bool:
    """Whether an open quote closes on a later line before any tab. In many TSV files a quote is only text."""
    for index in range(_MOST_LINES_IN_A_TSV_CELL):
        line = remaining.peek(index)
        closed = _QUOTED.match(line or "")
        if line is None or "\t" in (closed[0] if closed else line):
            return False
        if closed:
            return line[closed.end() :][:1] in ("", "\t", "\r", "\n")
    return False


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
