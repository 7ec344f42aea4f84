"""Rewrites shards: streaming, atomically, and skipping those that an earlier run finished."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import IO

from pronoun_parity.formats.records import FieldText, Record
from pronoun_parity.progress import progress
from pronoun_parity.rewriting.files import kinds, summary
from pronoun_parity.rewriting.files.batches import RecordBatch, RecordEdits, read_batches
from pronoun_parity.rewriting.files.documents import edits_by_line
from pronoun_parity.rewriting.files.edit_lists import Journal, edit_lines
from pronoun_parity.rewriting.files.pool import Edited, edit_batches
from pronoun_parity.rewriting.files.settings import RewriteSettings
from pronoun_parity.rewriting.files.shards import Shard
from pronoun_parity.rewriting.files.writing import batch_writer, only_writer, replacing_file
from pronoun_parity.storage import file_hash
from pronoun_parity.text.edits import Edit

# Sees each cell that changes, with the name of its file.
Show = Callable[[str, Record, FieldText, list[Edit]], None]


def rewrite_shards(
    shards: Sequence[Shard],
    settings: RewriteSettings,
    *,
    workers: int = 1,
    edits: Path | None = None,
    show: Show | None = None,
) -> Counter[str]:
    """Returns the counts that `summary` describes. With `show`, no text goes to standard output."""
    settings.build()  # a bad family or lexicon fails before anything is written
    fingerprint, totals = settings.fingerprint(), Counter[str]()
    copies = [shard for shard in shards if shard.format == kinds.COPY]
    shards = [shard for shard in shards if shard.format != kinds.COPY]
    identities = {
        shard: {"settings": fingerprint, "file": shard.name, "input": file_hash(shard.source)}
        for shard in shards
        if shard.state and shard.source
    }
    finished = {
        shard: counts
        for shard, identity in identities.items()
        if not show and (counts := shard.finished_counts(identity, needs_edits=bool(edits))) is not None
    }

    def batches() -> Iterator[RecordBatch | None]:
        for shard in shards:
            if shard not in finished:
                yield from read_batches(shard, settings)
                yield None

    with ExitStack() as stack:
        log = journal = None
        if edits and any(shard.is_in_place for shard in shards):
            stack.enter_context(only_writer(edits))
            journal = Journal(edits, fingerprint)
            finished |= {shard: Counter() for shard in shards if journal.has_finished(Path(shard.name))}
        elif edits:
            log = _open_log(edits, stack)
        is_one = len(shards) == 1
        advance = stack.enter_context(progress("Records" if is_one else "Files", None if is_one else len(shards)))
        writer = _Writer(
            settings, edit_batches(batches(), settings, workers), journal, show, advance if is_one else None
        )
        for shard in shards:
            counts = finished.get(shard)
            if counts is None:
                with ExitStack() as own:
                    own_log = _open_log(shard.stored_edits, own) if log and shard.stored_edits else log
                    counts = writer.write(shard, own_log)
                shard.mark_finished(identities.get(shard, {}), counts, has_edits=bool(log))
            if log and shard.stored_edits:
                with shard.stored_edits.open(encoding="utf-8") as stored:
                    shutil.copyfileobj(stored, log)
            totals += counts + Counter({summary.FINISHED: int(shard in finished)})
            advance(not is_one)
    for shard in copies:
        assert shard.source and shard.target
        with replacing_file(shard.target) as temporary:
            shutil.copyfile(shard.source, temporary)
    return totals


def _open_log(path: Path, stack: ExitStack) -> IO[str]:
    return stack.enter_context(stack.enter_context(replacing_file(path)).open("w", encoding="utf-8", newline="\n"))


@dataclass
class _Writer:
    """Takes one shard after another from the stream of edited batches."""

    settings: RewriteSettings
    edited: Iterator[Edited[RecordBatch]]
    journal: Journal | None
    show: Show | None
    advance: Callable[[int], None] | None

    def write(self, shard: Shard, log: IO[str] | None) -> Counter[str]:
        counts, reading = Counter[str](), {}
        with ExitStack() as output:
            path = output.enter_context(replacing_file(shard.target)) if shard.target else None
            if self.journal:
                log = output.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n"))
            with ExitStack() as stack:
                write = stack.enter_context(batch_writer(shard, self.settings, path)) if path or not self.show else None
                for batch, text_edits in takewhile(lambda pair: pair[0] is not None, self.edited):
                    assert batch
                    edits, reading = batch.by_record(text_edits), {"format": batch.format, "encoding": batch.encoding}
                    if write:
                        write(batch, edits)
                    counts += batch.counts
                    self._report(shard, batch, edits, log, counts)
            if self.journal and log and path:
                self.journal.add(log, Path(shard.name), path, reading)
        return counts

    def _report(
        self, shard: Shard, batch: RecordBatch, edits: RecordEdits, log: IO[str] | None, counts: Counter[str]
    ) -> None:
        changed = [(batch.records[index], own) for index, own in edits.items()]
        if batch.format not in kinds.OF_RECORDS:
            changed = [line for document, (own,) in changed for line in edits_by_line(document, own)]
        every_edit = [edit for _, own in changed for cell_edits in own for edit in cell_edits]
        counts.update(edit.rule for edit in every_edit)
        counts.update({summary.CHANGED: len(changed), summary.UNCERTAIN: sum(edit.uncertain for edit in every_edit)})
        for record, own in changed:
            if log:
                log.writelines(edit_lines(shard.name, record, own))
            for cell, cell_edits in zip(record.cells, own, strict=True):
                if self.show and cell_edits:
                    self.show(shard.name, record, cell, cell_edits)
        if self.advance:
            self.advance(len(batch.records))
