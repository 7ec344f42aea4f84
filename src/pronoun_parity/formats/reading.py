"""Which format a file has, and its records."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pronoun_parity.errors import unknown
from pronoun_parity.formats.delimited import table_records
from pronoun_parity.formats.encodings import BOM, Lines, format_suffix
from pronoun_parity.formats.json_lines import json_records
from pronoun_parity.formats.nested import FieldSearch
from pronoun_parity.formats.records import DEFAULT_FIELD, FieldText, Record

FORMATS = ("text", "jsonl", "csv", "tsv", "parquet")
SUFFIXES = {".txt": "text", ".text": "text", ".md": "text", ".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl"}
SUFFIXES |= {".csv": "csv", ".tsv": "tsv", ".parquet": "parquet"}


def format_of(path: Path | None, chosen: str | None) -> str:
    if chosen and chosen not in FORMATS:
        raise unknown("format", chosen, FORMATS)
    return chosen or (SUFFIXES.get(format_suffix(path), "text") if path else "text")


def read_records(lines: Lines, file_format: str, fields: Sequence[str]) -> Iterator[Record]:
    if file_format == "text":
        return _text_records(lines)
    if file_format == "jsonl":
        return json_records(lines, FieldSearch(fields))
    return table_records(lines, list(dict.fromkeys(fields)) or [DEFAULT_FIELD], file_format)


def _text_records(lines: Lines) -> Iterator[Record]:
    for line in lines:
        start = int(lines.number == 1 and line.startswith(BOM))
        yield Record(line, lines.number, lines.number, [FieldText(None, line[start:], start)])
