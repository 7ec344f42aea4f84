"""Makes edits in a file, atomically, and lists them."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

from pronoun_parity.documents import kinds
from pronoun_parity.documents.batches import Batch, RecordEdits
from pronoun_parity.documents.edit_lists import Journal, edit_lines
from pronoun_parity.documents.options import ReadOptions
from pronoun_parity.documents.plain_text import edits_by_line
from pronoun_parity.documents.shards import Shard
from pronoun_parity.documents.writing import batch_writer, replacing_file
from pronoun_parity.formats.records import Record
from pronoun_parity.text.edits import Edit

Edited = Iterable[tuple[Batch, RecordEdits]]


def write_edited(
    shard: Shard, options: ReadOptions, edited: Edited, *, journal: Journal | None = None, log: IO[str] | None = None
) -> None:
    """To the shard's target, which appears whole or not at all. `journal` is for a file that is edited in place."""
    reading = {}
    with ExitStack() as stack:
        path = stack.enter_context(replacing_file(shard.target)) if shard.target else None
        if journal:
            log = stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n"))
        with batch_writer(shard, options, path) as write:
            for batch, edits in edited:
                write(batch, edits)
                reading = {"format": batch.format, "encoding": batch.encoding}
                if log:
                    list_edits(shard, batch, edits, log)
        if journal and log and path:
            journal.add(log, Path(shard.name), path, reading)


def list_edits(shard: Shard, batch: Batch, edits: RecordEdits, log: IO[str]) -> None:
    for record, cell_edits in changed_records(batch, edits):
        log.writelines(edit_lines(shard.name, record, cell_edits))


def changed_records(batch: Batch, edits: RecordEdits) -> Iterator[tuple[Record, list[list[Edit]]]]:
    """With the edits of each cell. Of a file that has no records of its own, these are its lines."""
    for record in batch.records:
        if record.number not in edits:
            continue
        if batch.format in kinds.OF_RECORDS:
            yield record, edits[record.number]
        else:
            yield from edits_by_line(record, edits[record.number][0])
