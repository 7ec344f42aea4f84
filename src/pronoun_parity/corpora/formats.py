"""Which format a file has, and its records."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from pronoun_parity.corpora.delimited import table_records
from pronoun_parity.corpora.encodings import BOM, Lines, format_suffix
from pronoun_parity.corpora.json_lines import json_records
from pronoun_parity.corpora.records import DEFAULT_FIELD, Cell, Record
from pronoun_parity.errors import unknown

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
    fields = list(dict.fromkeys(fields)) or [DEFAULT_FIELD]
    return json_records(lines, fields) if file_format == "jsonl" else table_records(lines, fields, file_format)


def _text_records(lines: Lines) -> Iterator[Record]:
    for line in lines:
        start = int(lines.number == 1 and line.startswith(BOM))
        yield Record(line, lines.number, lines.number, [Cell(None, line[start:], start)])
