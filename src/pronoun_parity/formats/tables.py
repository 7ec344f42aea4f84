"""Small tables (templates, lexicons) as spreadsheets and editors save them."""

import csv
import re
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path

from pronoun_parity.errors import ParityError
from pronoun_parity.formats.encodings import BOM, open_lines

DELIMITERS = ",;\t|"
HEADER_SEARCH_LINES = 20


def column_key(name: str) -> str:
    """Return the key by which columns are matched, so that 'Template ID ' and 'template_id' are one column."""
    return re.sub(r"[\s_-]+", "_", name.strip(BOM).strip().lower())


def find_header(line: str, required: Collection[str], delimiters: str = DELIMITERS) -> tuple[str, list[str]] | None:
    """Return the delimiter and the column keys, if `line` is a header with the required columns."""
    wanted = set(map(column_key, required))
    for delimiter in delimiters:
        try:
            cells = next(csv.reader([line.lstrip(BOM)], delimiter=delimiter, skipinitialspace=True), [])
        except csv.Error:
            continue
        columns = [column_key(cell) for cell in cells]
        if wanted <= set(columns):
            return delimiter, columns
    return None


def read_table(path: Path, required: Collection[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each row with its line number. Lines above the header, and empty rows, are skipped."""
    with open_lines(path) as file:
        lines = [unicodedata.normalize("NFC", line).replace("\xa0", " ") for line in file]
    for above, line in enumerate(lines[:HEADER_SEARCH_LINES], start=1):  # noqa: B007
        if header := find_header(line, required):
            break
    else:
        raise ParityError(f"{path}, line 1: expected a header with the columns {', '.join(required)}.")
    delimiter, columns = header
    reader = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=True, strict=True)
    number = above + 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells[len(columns) :]):
                raise csv.Error(f"more cells than the header's {len(columns)}")
            if any(cells) and list(map(column_key, cells)) != columns:
                yield number, dict.fromkeys(columns, "") | dict(zip(columns, cells, strict=False))
            number = above + reader.line_num + 1
    except csv.Error as error:
        raise ParityError(
            f"{path}, line {number}: {error}. Put quotes around a cell that holds {delimiter!r}, and close them."
        ) from error
