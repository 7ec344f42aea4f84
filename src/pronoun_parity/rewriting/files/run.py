"""Rewrites shards: streaming, atomically, and skipping those that an earlier run finished."""

import glob
import json
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import takewhile
from pathlib import Path
from typing import IO

from pronoun_parity.formats.records import FieldText, Record
from pronoun_parity.progress import progress
from pronoun_parity.rewriting.edits import Edit
from pronoun_parity.rewriting.files.batches import RecordBatch, batch_writer, read_batches
from pronoun_parity.rewriting.files.pool import Edited, edit_batches
from pronoun_parity.rewriting.files.settings import RewriteSettings
from pronoun_parity.rewriting.files.shards import Shard
from pronoun_parity.storage import FORMAT_VERSION, PARTIAL, atomic_file, check_writable, file_hash

# Sees each cell that changes, with the name of its file.
Show = Callable[[str, Record, FieldText, list[Edit]], None]

# Keys of the counts, beside the rules.
UNCERTAIN, RECORDS, CHANGED, SKIPPED = "uncertain", "records", "records changed", "files already finished"


def rewrite_shards(
    shards: Sequence[Shard],
    settings: RewriteSettings,
    *,
    workers: int = 1,
    edits: Path | None = None,
    show: Show | None = None,
) -> Counter[str]:
    """Returns the counts of edits by rule, and of records. With `show`, no text goes to standard output."""
    settings.build()  # a bad family or lexicon fails before anything is written
    fingerprint, totals = settings.fingerprint(), Counter[str]()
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
        if edits and any(shard.source and shard.source == shard.target for shard in shards):
            # The list is the only way back to an overwritten input, so it must outlast a failure.
            check_writable(edits)
            log: IO[str] | None = stack.enter_context(edits.open("w", 1, encoding="utf-8", newline="\n"))
        else:
            log = _open_log(edits, stack)
        is_one = len(shards) == 1
        advance = stack.enter_context(progress("Records" if is_one else "Files", None if is_one else len(shards)))
        edited = edit_batches(batches(), settings, workers)
        for shard in shards:
            counts = finished.get(shard)
            if counts is None:
                with ExitStack() as own:
                    own_log = _open_log(shard.stored_edits, own) if log and shard.stored_edits else log
                    counts = _write_shard(shard, edited, settings, own_log, show, advance if is_one else None)
                shard.mark_finished(identities.get(shard, {}), counts, has_edits=bool(log))
            if log and shard.stored_edits:
                with shard.stored_edits.open(encoding="utf-8") as stored:
                    shutil.copyfileobj(stored, log)
            totals += counts + Counter({SKIPPED: int(shard in finished)})
            advance(not is_one)
    return totals


def _open_log(path: Path | None, stack: ExitStack) -> IO[str] | None:
    if path is None:
        return None
    _remove_leftovers(path)
    return stack.enter_context(stack.enter_context(atomic_file(path)).open("w", encoding="utf-8", newline="\n"))


def _remove_leftovers(path: Path) -> None:
    """A killed run leaves its temporary file."""
    for leftover in path.parent.glob(f".{glob.escape(path.name)}.????????{PARTIAL}"):
        leftover.unlink(missing_ok=True)


def _write_shard(
    shard: Shard,
    edited: Iterator[Edited[RecordBatch]],
    settings: RewriteSettings,
    log: IO[str] | None,
    show: Show | None,
    advance: Callable[[int], None] | None,
) -> Counter[str]:
    counts = Counter[str]()
    if shard.target:
        _remove_leftovers(shard.target)
    with ExitStack() as stack:
        write = stack.enter_context(batch_writer(shard, settings)) if shard.target or not show else None
        for batch, text_edits in takewhile(lambda pair: pair[0] is not None, edited):
            assert batch
            record_edits = batch.by_record(text_edits)
            if write:
                write(batch, record_edits)
            counts[RECORDS] += len({record.number for record in batch.records} - {0})
            changed = [(record, own) for record, own in zip(batch.records, record_edits, strict=True) if any(own)]
            counts[CHANGED] += len({record.number for record, _ in changed})
            for record, own in changed:
                for cell, edits in zip(record.cells, own, strict=True):
                    counts.update(edit.rule for edit in edits)
                    counts[UNCERTAIN] += sum(edit.uncertain for edit in edits)
                    if log:
                        log.writelines(_edit_line(shard, record, cell, edit) for edit in edits)
                    if show and edits:
                        show(shard.name, record, cell, edits)
            if advance:
                advance(len(batch.records))
    return counts


def _edit_line(shard: Shard, record: Record, cell: FieldText, edit: Edit) -> str:
    place = {"file": shard.name, "record": record.number, "line": record.line, "field": cell.field}
    change = {name: getattr(edit, name) for name in ("start", "end", "old", "new", "rule", "uncertain")}
    return json.dumps({"format_version": FORMAT_VERSION, **place, **change}) + "\n"
