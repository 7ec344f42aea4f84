"""Reads a shard's records in batches."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pronoun_parity.documents import kinds, tally
from pronoun_parity.documents.options import ReadOptions
from pronoun_parity.documents.plain_text import line_documents, whole_document
from pronoun_parity.documents.shapes import arrange, columns_to_read, search_for
from pronoun_parity.documents.shards import Shard
from pronoun_parity.documents.speakers import Speakers
from pronoun_parity.errors import require
from pronoun_parity.formats.delimited import table_records
from pronoun_parity.formats.encodings import Lines, is_text, open_bytes
from pronoun_parity.formats.json_arrays import any_json_records
from pronoun_parity.formats.json_lines import json_records
from pronoun_parity.formats.records import Record
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.markup.reading import MARKUPS

MOST_WHOLE_CHARACTERS = 40_000_000  # of a document in which people are followed

_BATCH_CHARACTERS = 1 << 19
_SMALL_BATCH_CHARACTERS = 1 << 16  # for slow work, so that progress shows and the workers share it evenly

# By the number of each record that changes: the edits of each of its cells, in order and apart.
RecordEdits = dict[int, list[list[Edit]]]
Stamp = tuple[int, int, int]


@dataclass(kw_only=True)
class Batch:
    format: str
    markup: str | None = None
    encoding: str | None = None
    stamp: Stamp | None = None  # of its file, just before that was opened
    folder: Path | None = None  # of its file
    stored: Any = None  # the rows that PyArrow read, or the WordFile
    records: list[Record] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, record: Record, options: ReadOptions, speakers: Speakers) -> None:
        self.records.append(record)
        if record.number and not record.cells:
            self.counts[tally.passed_over(record.fault or "record(s) with no text in the field")] += 1
        if record.cells and record.cells[0].field and len(options.fields) != 1:
            arrange(record.cells, are_named=bool(options.fields))
        for cell in record.cells:
            if not cell.field:
                continue
            if reason := speakers.objection(cell.speaker):
                cell.is_context = True
                self.counts[tally.passed_over(reason)] += 1
            elif not options.fields:
                self.counts[tally.FIELD + cell.field] = 1


def read_batches(shard: Shard, options: ReadOptions) -> Iterator[Batch]:
    stamp = stamp_of(shard.source) if shard.source and shard.is_in_place else None
    for batch in _batches(shard, options):
        batch.stamp, batch.folder = stamp, shard.source and shard.source.parent
        yield batch


def stamp_of(path: Path) -> Stamp:
    """Return what changes whenever a file is written to or replaced."""
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _batches(shard: Shard, options: ReadOptions) -> Iterator[Batch]:
    speakers = Speakers(options.roles)
    if shard.format in kinds.COLUMNAR:
        for rows, records in columnar(shard, options).batches():
            batch = Batch(format=shard.format, stored=rows, markup=options.markup)
            for record in records:
                batch.add(record, options, speakers)
            batch.counts[tally.RECORDS] = len(records)
            yield batch
    elif shard.format in (kinds.WORD, kinds.WORD_RUNS):
        yield _word_batch(shard, options)
    else:
        path = shard.copy or shard.source
        with open_bytes(path, named_as=shard.source) if path else nullcontext(sys.stdin.buffer) as stream:
            lines = Lines(stream, shard.name, options.encoding)
            lines.keeps_bad = options.skip_bad_records
            yield from _text_batches(lines, _format_of(shard, lines, options), options, speakers)
    speakers.check(shard.name)


def columnar(shard: Shard, options: ReadOptions) -> Any:
    from pronoun_parity.formats.parquet import ArrowText, ParquetText

    assert shard.source
    return (ParquetText if shard.format == "parquet" else ArrowText)(
        shard.source, options.fields, search_for(options.fields, is_json=False)
    )


def _word_batch(shard: Shard, options: ReadOptions) -> Batch:
    from pronoun_parity.documents.word import WordFile

    assert shard.source and shard.format
    _check_has_fields(shard, shard.format, options)
    file = WordFile(shard.source)
    records = [file.as_document()] if shard.format == kinds.WORD else file.as_runs()
    require(
        not records or len(records[0].raw) <= MOST_WHOLE_CHARACTERS,
        f"{shard.name} is over the limit of {MOST_WHOLE_CHARACTERS:,} characters. Split it.",
    )
    counts = Counter({tally.RECORDS: len(file.paragraphs)})
    return Batch(format=shard.format, stored=file, records=records, counts=counts)


def _format_of(shard: Shard, lines: Lines, options: ReadOptions) -> str:
    name = shard.format or kinds.by_content(lines, kinds.by_suffix(shard.source))
    _check_has_fields(shard, name, options)
    return options.markup or name if name == "text" else name


def _check_has_fields(shard: Shard, name: str, options: ReadOptions) -> None:
    require(
        name in kinds.OF_RECORDS or shard.is_beside_records or not (options.fields or options.roles),
        f"{shard.name} is read as {name}, which has no fields. Give its --format, or leave out --field and --role.",
    )


def _records(lines: Lines, name: str, options: ReadOptions) -> Iterable[Record]:
    if name == "text" and not options.whole_text:
        return line_documents(lines)
    if name == "text" or name in MARKUPS:
        return whole_document(lines, MOST_WHOLE_CHARACTERS if options.whole_text else None)
    if name in ("csv", "tsv"):
        return table_records(lines, list(dict.fromkeys(options.fields)) or columns_to_read(lines.head), name)
    return (any_json_records if name == "json" else json_records)(lines, search_for(options.fields))


def _text_batches(lines: Lines, name: str, options: ReadOptions, speakers: Speakers) -> Iterator[Batch]:
    has_records, markup = name in kinds.OF_RECORDS, name if name in MARKUPS else options.markup
    full_size = _SMALL_BATCH_CHARACTERS if options.whole_text else _BATCH_CHARACTERS
    batch, size, count = Batch(format=name, encoding=lines.encoding, markup=markup), 0, 0
    for record in _records(lines, name, options):
        if options.whole_text and len(record.raw) > MOST_WHOLE_CHARACTERS:
            raise lines.too_long(record.line, MOST_WHOLE_CHARACTERS)
        if lines.keeps_bad and not is_text(record.raw):
            record = replace(record, cells=[], fault=tally.bad(f"not {lines.encoding} text"))
        elif record.fault:
            record = replace(record, fault=tally.bad(record.fault))
        if record.cells and not has_records:  # it has no fields and no speakers to see to
            batch.records.append(record)
        else:
            batch.add(record, options, speakers)
        count = record.number or count
        size += len(record.raw) + 64
        if size >= full_size:
            yield batch
            batch, size = Batch(format=name, encoding=lines.encoding, markup=markup), 0
    batch.counts[tally.RECORDS] = count if has_records else lines.number
    yield batch
