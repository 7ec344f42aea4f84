"""CSV and TSV as records. The csv module cannot say where a cell is, or write a row back as it was."""

import re
from collections.abc import Iterator, Sequence

from pronoun_parity.corpora.encodings import BOM, MAX_RECORD_CHARACTERS, Lines
from pronoun_parity.corpora.records import Cell, Record, no_such_field
from pronoun_parity.corpora.tables import DELIMITERS, HEADER_SEARCH_LINES, column_key, find_header


def table_records(lines: Lines, fields: Sequence[str], file_format: str) -> Iterator[Record]:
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
            cause = f"{len(cells)} cells, not {len(columns)}. Put quotes around a cell with {delimiter!r}"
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
