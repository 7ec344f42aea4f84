"""A shard's records in batches of texts."""

import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from typing import Any

from pronoun_parity.errors import require
from pronoun_parity.formats.encodings import Lines, is_text, open_lines
from pronoun_parity.formats.json_arrays import any_json_records
from pronoun_parity.formats.reading import read_records
from pronoun_parity.formats.records import Record
from pronoun_parity.rewriting.files import kinds, summary
from pronoun_parity.rewriting.files.documents import text_documents, whole_document
from pronoun_parity.rewriting.files.pool import Texts
from pronoun_parity.rewriting.files.settings import RewriteSettings
from pronoun_parity.rewriting.files.shards import Shard
from pronoun_parity.rewriting.files.speakers import Speakers
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.markup.reading import MARKUPS

_BATCH_CHARACTERS = 1 << 19

# By the index of each record that changes: the edits of each of its cells.
RecordEdits = dict[int, list[list[Edit]]]


@dataclass(kw_only=True)
class RecordBatch(Texts):
    format: str
    encoding: str | None = None
    rows: Any = None  # the batch that PyArrow read
    records: list[Record] = field(default_factory=list)
    places: list[tuple[int, int]] = field(default_factory=list)  # each text's (record, cell) indices
    counts: Counter[str] = field(default_factory=Counter)

    def add(self, record: Record, settings: RewriteSettings, speakers: Speakers) -> None:
        self.records.append(record)
        if not record.cells:
            if record.number:
                self.counts[summary.passed_over(record.fault or "record(s) with no text in the field")] += 1
            return
        key = self._key(record) if settings.draws else ""
        if not settings.chooses(key):
            self.counts[summary.passed_over("document(s) outside the --fraction")] += 1
            return
        for index, cell in enumerate(record.cells):
            if cell.field and not speakers.include(cell.speaker):
                self.counts[summary.passed_over("text(s) of other speakers")] += 1
                continue
            self.texts.append(cell.text)
            self.keys.append(key)
            self.places.append((len(self.records) - 1, index))
            if cell.field and not settings.fields:
                self.counts[summary.FIELD + cell.field] = 1

    def _key(self, record: Record) -> str:
        """What a document's draws rest on. File names, formats and workers play no part."""
        text = " ".join(cell.text[:1000] for cell in record.cells)[:1000]
        opening = re.split("[\r\n]", text)[0] if self.format == "text" else text
        return f"{record.number}:{' '.join(opening.split())}"

    def by_record(self, text_edits: list[list[Edit]]) -> RecordEdits:
        result: RecordEdits = {}
        for (record, cell), edits in zip(self.places, text_edits, strict=True):
            if edits:
                if record not in result:
                    result[record] = [[] for _ in self.records[record].cells]
                result[record][cell] = edits
        return result


def read_batches(shard: Shard, settings: RewriteSettings) -> Iterator[RecordBatch]:
    speakers = Speakers(settings.roles)
    if shard.format in kinds.COLUMNAR:
        for rows, records in columnar(shard, settings).batches():
            batch = RecordBatch(format=shard.format, rows=rows, markup=settings.markup)
            for record in records:
                batch.add(record, settings, speakers)
            batch.counts[summary.RECORDS] = len(records)
            yield batch
    else:
        with ExitStack() as stack:
            if shard.source:
                lines = stack.enter_context(open_lines(shard.source, settings.encoding))
            else:
                lines = Lines(sys.stdin.buffer, shard.name, settings.encoding)
            lines.keeps_bad = settings.skip_bad_records
            yield from _text_batches(lines, _format_of(shard, lines, settings), settings, speakers)
    speakers.check(shard.name)


def columnar(shard: Shard, settings: RewriteSettings) -> Any:
    from pronoun_parity.formats.parquet import ArrowText, ParquetText

    assert shard.source
    return (ParquetText if shard.format == "parquet" else ArrowText)(shard.source, settings.fields)


def _format_of(shard: Shard, lines: Lines, settings: RewriteSettings) -> str:
    name = shard.format or kinds.by_content(lines, kinds.by_suffix(shard.source))
    require(
        name in kinds.OF_RECORDS or shard.is_beside_records or not (settings.fields or settings.roles),
        f"{shard.name} is read as {name}, which has no fields. Give its --format, or leave out --field and --role.",
    )
    return settings.markup or name if name == "text" else name


def _records(lines: Lines, name: str, settings: RewriteSettings) -> Iterable[Record]:
    if name == "text":
        return text_documents(lines)
    if name in MARKUPS:
        return whole_document(lines)
    return any_json_records(lines, settings.fields) if name == "json" else read_records(lines, name, settings.fields)


def _text_batches(lines: Lines, name: str, settings: RewriteSettings, speakers: Speakers) -> Iterator[RecordBatch]:
    has_records = name in kinds.OF_RECORDS
    markup = name if name in MARKUPS else settings.markup
    batch, size, count = RecordBatch(format=name, encoding=lines.encoding, markup=markup), 0, 0
    for record in _records(lines, name, settings):
        if lines.keeps_bad and not is_text(record.raw):
            record = replace(record, cells=[], fault=summary.bad(f"not {lines.encoding} text"))
        elif record.fault:
            record = replace(record, fault=summary.bad(record.fault))
        batch.add(record, settings, speakers)
        count = record.number or count
        size += len(record.raw) + 64
        if size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = RecordBatch(format=name, encoding=lines.encoding, markup=markup), 0
    batch.counts[summary.RECORDS] = count if has_records else lines.number
    yield batch
