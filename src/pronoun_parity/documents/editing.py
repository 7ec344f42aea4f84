"""Makes edits in a file, atomically, and lists them."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

from pronoun_parity.documents import kinds
from pronoun_parity.documents.batches import Batch, RecordEdits, Stamp, read_batches, stamp_of
from pronoun_parity.documents.edit_lists import edit_lines
from pronoun_parity.documents.journal import Journal
from pronoun_parity.documents.options import ReadOptions
from pronoun_parity.documents.originals import kept_original
from pronoun_parity.documents.plain_text import edits_by_line
from pronoun_parity.documents.shards import Shard
from pronoun_parity.documents.writing import batch_writer, replacing_file
from pronoun_parity.errors import ParityError, require
from pronoun_parity.formats.records import Record
from pronoun_parity.text.edits import Edit, within_lines

Edited = Iterable[tuple[Batch, RecordEdits]]

CHANGED = "{} changed while it was being read, and is left as it is. Run the command again."


class NotReplaced(ParityError):
    """One file is left as it is, which is no reason to leave the others."""


class _UnchangedError(Exception):
    """Raised to leave a file alone when its replacement would be the same."""


def write_edited(
    shard: Shard, options: ReadOptions, edited: Edited, *, journal: Journal | None = None, log: IO[str] | None = None
) -> None:
    """Write the edited text to the shard's target, whole or not at all. `journal` is for a file edited in place."""
    reading, is_changed, stamp = dict[str, Any](), False, None
    with suppress(_UnchangedError), ExitStack() as stack:
        path = stack.enter_context(replacing_file(shard.target)) if shard.target else None
        if journal:
            log = stack.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n"))
        with batch_writer(shard, options, path) as write:
            for batch, edits in edited:
                write(batch, edits)
                is_changed, stamp = is_changed or bool(edits), batch.stamp
                reading = {"format": batch.format, "encoding": batch.encoding, "fields": options.fields}
                if log:
                    list_edits(shard, batch, edits, log)
        if shard.is_in_place and not is_changed:
            raise _UnchangedError
        _check_replaceable(shard, stamp)
        if journal and log and path:
            if batch.format == kinds.WORD and batch.stored.is_revised:
                reading |= kept_original(Path(shard.name), path)
                if not log.tell():  # only comments were added, and a list needs a line
                    log.writelines(
                        edit_lines(shard.name, batch.records[0], [[Edit(0, 0, "", "", "comment")]], can_be_undone=False)
                    )
            journal.add(log, Path(shard.name), path, reading)
            _check_replaceable(shard, stamp)  # listing a large file's edits takes time


def _check_replaceable(shard: Shard, stamp: Stamp | None) -> None:
    if shard.source and stamp and stamp_of(shard.source) != stamp:
        raise NotReplaced(CHANGED.format(shard.name))
    if shard.source and stamp and shard.source.stat().st_nlink > 1:
        raise NotReplaced(
            f"{shard.name} has another name, a hard link, which would keep the old text. It is left as it is. "
            "Replace it by a copy of itself, or --exclude it."
        )


def with_edits(shard: Shard, options: ReadOptions, edits: RecordEdits) -> Edited:
    """Read the file again, and yield each batch with its edits from an earlier reading with the same options."""
    remaining = {number: by_cell for number, by_cell in edits.items() if any(by_cell)}
    changed = CHANGED.format(shard.name)
    for batch in read_batches(shard, options):
        taken: RecordEdits = {}
        for record in batch.records:
            if by_cell := remaining.pop(record.number, None):
                require(_fits(record, by_cell), changed)
                if batch.format not in kinds.OF_RECORDS:
                    by_cell = [[part for edit in by_cell[0] for part in within_lines(edit, record.cells[0].text)]]
                taken[record.number] = by_cell
        yield batch, taken
    require(not remaining, changed)


def _fits(record: Record, by_cell: list[list[Edit]]) -> bool:
    return len(by_cell) == len(record.cells) and all(
        cell.text[edit.start : edit.end] == edit.old
        for cell, cell_edits in zip(record.cells, by_cell, strict=True)
        for edit in cell_edits
    )


def list_edits(shard: Shard, batch: Batch, edits: RecordEdits, log: IO[str]) -> None:
    is_word = batch.format == kinds.WORD and edits
    for record, by_cell in batch.stored.edits_by_run(edits[1][0]) if is_word else changed_records(batch, edits):
        log.writelines(edit_lines(shard.name, record, by_cell, can_be_undone=shard.is_in_place))


def changed_records(batch: Batch, edits: RecordEdits) -> Iterator[tuple[Record, list[list[Edit]]]]:
    """Yield each changed record with its cells' edits. In a file with no records, these are lines or paragraphs."""
    for record in batch.records:
        if record.number not in edits:
            continue
        if batch.format in kinds.OF_RECORDS:
            yield record, edits[record.number]
        elif batch.format == kinds.WORD:
            yield from batch.stored.edits_by_paragraph(edits[record.number][0])
        else:
            yield from edits_by_line(record, edits[record.number][0])
