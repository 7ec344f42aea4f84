"""A shard's records, in batches."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any

from pronoun_parity.documents import kinds, tally
from pronoun_parity.documents.options import ReadOptions
from pronoun_parity.documents.plain_text import line_documents, whole_document
from pronoun_parity.documents.shards import Shard
from pronoun_parity.documents.speakers import Speakers
from pronoun_parity.errors import require
from pronoun_parity.formats.encodings import Lines, is_text, open_lines
from pronoun_parity.formats.json_arrays import any_json_records
from pronoun_parity.formats.reading import read_records
from pronoun_parity.formats.records import Record
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.markup.reading import MARKUPS

_BATCH_CHARACTERS = 1 << 19

# By the number of each record that changes: the edits of each of its cells, in order and apart.
RecordEdits = dict[int, list[list[Edit]]]


@dataclass(kw_only=True)
class Batch:
    format: str
    markup: str | None = None
    encoding: str | None = None
    rows: Any = None  # the batch that PyArrow read
    records: list[Record] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, record: Record, options: ReadOptions, speakers: Speakers) -> None:
        self.records.append(record)
        if record.number and not record.cells:
            self.counts[tally.passed_over(record.fault or "record(s) with no text in the field")] += 1
        for cell in record.cells:
            if not cell.field:
                continue
            if reason := speakers.objection(cell.speaker):
                cell.is_context = True
                self.counts[tally.passed_over(reason)] += 1
            elif not options.fields:
                self.counts[tally.FIELD + cell.field] = 1


def read_batches(shard: Shard, options: ReadOptions) -> Iterator[Batch]:
    speakers = Speakers(options.roles)
    if shard.format in kinds.COLUMNAR:
        for rows, records in columnar(shard, options).batches():
            batch = Batch(format=shard.format, rows=rows, markup=options.markup)
            for record in records:
                batch.add(record, options, speakers)
            batch.counts[tally.RECORDS] = len(records)
            yield batch
    else:
        with ExitStack() as stack:
            if shard.source:
                lines = stack.enter_context(open_lines(shard.source, options.encoding))
            else:
                lines = Lines(sys.stdin.buffer, shard.name, options.encoding)
            lines.keeps_bad = options.skip_bad_records
            yield from _text_batches(lines, _format_of(shard, lines, options), options, speakers)
    speakers.check(shard.name)


def columnar(shard: Shard, options: ReadOptions) -> Any:
    from pronoun_parity.formats.parquet import ArrowText, ParquetText

    assert shard.source
    return (ParquetText if shard.format == "parquet" else ArrowText)(shard.source, options.fields)


def _format_of(shard: Shard, lines: Lines, options: ReadOptions) -> str:
    name = shard.format or kinds.by_content(lines, kinds.by_suffix(shard.source))
    require(
        name in kinds.OF_RECORDS or shard.is_beside_records or not (options.fields or options.roles),
        f"{shard.name} is read as {name}, which has no fields. Give its --format, or leave out --field and --role.",
    )
    return options.markup or name if name == "text" else name


def _records(lines: Lines, name: str, options: ReadOptions) -> Iterable[Record]:
    if name == "text":
        return line_documents(lines)
    if name in MARKUPS:
        return whole_document(lines)
    return any_json_records(lines, options.fields) if name == "json" else read_records(lines, name, options.fields)


def _text_batches(lines: Lines, name: str, options: ReadOptions, speakers: Speakers) -> Iterator[Batch]:
    markup = name if name in MARKUPS else options.markup
    batch, size, count = Batch(format=name, encoding=lines.encoding, markup=markup), 0, 0
    for record in _records(lines, name, options):
        if lines.keeps_bad and not is_text(record.raw):
            record = replace(record, cells=[], fault=tally.bad(f"not {lines.encoding} text"))
        elif record.fault:
            record = replace(record, fault=tally.bad(record.fault))
        batch.add(record, options, speakers)
        count = record.number or count
        size += len(record.raw) + 64
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = Batch(format=name, encoding=lines.encoding, markup=markup), 0
    batch.counts[tally.RECORDS] = count if name in kinds.OF_RECORDS else lines.number
    yield batch
