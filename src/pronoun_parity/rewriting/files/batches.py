"""A shard's records in batches of documents, and writing them back."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from pronoun_parity.errors import ParityError, require
from pronoun_parity.formats.encodings import Lines, open_bytes, open_lines
from pronoun_parity.formats.lookahead import Lookahead
from pronoun_parity.formats.reading import format_of, read_records
from pronoun_parity.formats.records import Record, edited
from pronoun_parity.formats.wrapping import is_wrapped
from pronoun_parity.rewriting.edits import Edit, apply_edits
from pronoun_parity.rewriting.files.settings import RewriteSettings
from pronoun_parity.rewriting.files.shards import Shard
from pronoun_parity.rewriting.grammar.protected import closes_fence, opening_fence
from pronoun_parity.storage import atomic_file

_BATCH_CHARACTERS = 1 << 19
_MOST_LINES_TOGETHER, _MOST_LINES_OF_CODE = 400, 5000

# For each record, for each of its cells, the edits.
RecordEdits = list[list[list[Edit]]]


@dataclass
class RecordBatch:
    records: list[Record] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)  # what the rewriter sees
    places: list[list[tuple[int, int]]] = field(default_factory=list)  # each text's (record, cell) indices
    context: Any = None  # what writing needs: the encoding, or Parquet's batch of rows

    def add(self, document: list[Record], settings: RewriteSettings) -> None:
        """A document is one record, or the lines of a text file that belong together."""
        first = len(self.records)
        self.records += document
        head = document[0]
        if not head.cells or not settings.chooses(head.number, " ".join(cell.text[:1000] for cell in head.cells)):
            return
        if len(document) > 1:
            self.texts.append("".join(record.cells[0].text for record in document))
            self.places.append([(first + index, 0) for index in range(len(document))])
            return
        for index, cell in enumerate(head.cells):
            self.texts.append(cell.text)
            self.places.append([(first, index)])

    def by_record(self, text_edits: list[list[Edit]]) -> RecordEdits:
        result: RecordEdits = [[[] for _ in record.cells] for record in self.records]
        for places, edits in zip(self.places, text_edits, strict=True):
            remaining, start, end = iter(places), 0, 0
            for edit in edits:
                while edit.start >= end:
                    record, cell = next(remaining)
                    start, end = end, end + len(self.records[record].cells[cell].text)
                result[record][cell].append(
                    replace(edit, start=edit.start - start, end=edit.end - start) if start else edit
                )
        return result


def read_batches(shard: Shard, settings: RewriteSettings) -> Iterator[RecordBatch]:
    file_format = format_of(shard.source, settings.format)
    if file_format == "parquet":
        for rows, records in _parquet(shard, settings).batches():
            batch = RecordBatch(context=rows)
            for record in records:
                batch.add([record], settings)
            yield batch
        return
    require(
        file_format != "text" or not settings.fields,
        f"{shard.name} is read as plain text, which has no fields. Give its --format, or leave out --field.",
    )
    with ExitStack() as stack:
        if shard.source:
            lines = stack.enter_context(open_lines(shard.source, settings.encoding))
        else:
            lines = Lines(sys.stdin.buffer, shard.name, settings.encoding)
        records_read = read_records(lines, file_format, settings.fields)
        batch, size = RecordBatch(context=lines.encoding), 0
        for document in _text_documents(records_read) if file_format == "text" else ([r] for r in records_read):
            batch.add(document, settings)
            size += sum(len(record.raw) + 64 for record in document)
            if size >= _BATCH_CHARACTERS:
                yield batch
                batch, size = RecordBatch(context=lines.encoding), 0
        yield batch


def _text_documents(records: Iterable[Record]) -> Iterator[list[Record]]:
    """A line is a document, unless it was wrapped in mid-sentence or is part of a block of code."""
    remaining = Lookahead(records)

    def peek(index: int) -> str | None:
        record = remaining.peek(index)
        return record.cells[0].text if record else None

    while (line := peek(0)) is not None:
        count = 1
        if fence := opening_fence(line):
            closing = (n for n in range(1, _MOST_LINES_OF_CODE) if closes_fence(peek(n) or "", fence))
            count += next(closing, 0)
        else:
            while count < _MOST_LINES_TOGETHER and (following := peek(count)) and is_wrapped(line, following):
                if opening_fence(following):
                    break
                line, count = following, count + 1
        yield list(islice(remaining, count))


@contextmanager
def batch_writer(shard: Shard, settings: RewriteSettings) -> Iterator[Callable[[RecordBatch, RecordEdits], None]]:
    """The output appears only when the block ends well."""
    with ExitStack() as stack:
        path = stack.enter_context(atomic_file(shard.target)) if shard.target else None
        if format_of(shard.source, settings.format) == "parquet":
            require(path, f"{shard.name} is Parquet, which cannot go to standard output. Give -o.")
            write_rows = stack.enter_context(_parquet(shard, settings).copy_to(path))
            yield lambda batch, edits: write_rows(batch.context, _new_texts(batch, edits))
            return
        stream = stack.enter_context(open_bytes(path, "wb", named_as=shard.target)) if path else sys.stdout.buffer

        def write(batch: RecordBatch, edits: RecordEdits) -> None:
            pairs = zip(batch.records, edits, strict=True)
            text = "".join(edited(record, own) if any(own) else record.raw for record, own in pairs)
            try:
                stream.write(text.encode(batch.context))
            except UnicodeEncodeError as error:
                character = text[error.start]
                raise ParityError(
                    f"{shard.name} is {batch.context}, which has no {character!r}. Save it as UTF-8."
                ) from error

        yield write
        stream.flush()


def _new_texts(batch: RecordBatch, edits: RecordEdits) -> dict[tuple[int, str | None], str]:
    return {
        (record.number, cell.field): apply_edits(cell.text, cell_edits)
        for record, own in zip(batch.records, edits, strict=True)
        for cell, cell_edits in zip(record.cells, own, strict=True)
    }


def _parquet(shard: Shard, settings: RewriteSettings) -> Any:
    from pronoun_parity.formats.parquet import ParquetText

    assert shard.source
    return ParquetText(shard.source, settings.fields)
