"""Rewrites shards: streaming, atomically, and skipping those that an earlier run finished."""

import re
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import IO

from pronoun_parity.documents import kinds, tally
from pronoun_parity.documents.batches import Batch, RecordEdits
from pronoun_parity.documents.editing import Edited, changed_records, list_edits, write_edited
from pronoun_parity.documents.journal import open_journal
from pronoun_parity.documents.shards import Shard
from pronoun_parity.documents.workers import map_shards
from pronoun_parity.documents.writing import replacing_file
from pronoun_parity.formats.records import FieldText, Record
from pronoun_parity.progress import progress
from pronoun_parity.rewriting.files import summary
from pronoun_parity.rewriting.files.settings import RewriteSettings
from pronoun_parity.rewriting.files.texts import TextEditor, Texts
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
    fingerprint, totals, options = settings.fingerprint(), Counter[str](), settings.reading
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

    def chosen(batch: Batch) -> Iterator[tuple[Record, int, str]]:
        for record in batch.records:
            key = _key(record, batch.format) if settings.draws else ""
            if settings.chooses(key):
                yield from ((record, at, key) for at, cell in enumerate(record.cells) if not cell.is_context)

    def send(batch: Batch) -> Texts:
        cells = list(chosen(batch))
        return Texts([record.cells[at].text for record, at, _ in cells], batch.markup, [key for *_, key in cells])

    def counted(shard: Shard, results: Iterator[tuple[Batch, list[list[Edit]]]], counts: Counter[str]) -> Edited:
        for batch, text_edits in results:
            by_record: RecordEdits = {}
            for (record, at, _), found in zip(chosen(batch), text_edits, strict=True):
                if found:
                    by_record.setdefault(record.number, [[] for _ in record.cells])[at] = found
            if settings.fraction < 1:
                keys = (_key(record, batch.format) for record in batch.records if record.cells)
                counts[tally.passed_over("document(s) outside the --fraction")] += sum(
                    not settings.chooses(key) for key in keys
                )
            counts += batch.counts
            _report(shard, batch, by_record, counts, show)
            advance(len(batch.records) * is_one)
            yield batch, by_record

    with ExitStack() as stack:
        log = journal = None
        if edits and any(shard.is_in_place for shard in shards):
            journal = stack.enter_context(open_journal(edits, fingerprint))
            finished |= {shard: Counter() for shard in shards if journal.has_finished(Path(shard.name))}
        elif edits:
            log = _open_log(edits, stack)
        is_one = len(shards) == 1
        advance = stack.enter_context(progress("Records" if is_one else "Files", None if is_one else len(shards)))
        to_do = [shard for shard in shards if shard not in finished]
        results = map_shards(TextEditor(settings), to_do, options, workers=workers, send=send)
        stack.enter_context(closing(results))  # type: ignore[type-var]
        for shard in shards:
            counts = finished.get(shard)
            if counts is None:
                counts = Counter()
                edited = counted(shard, next(results), counts)
                with ExitStack() as logs:
                    shard_log = _open_log(shard.stored_edits, logs) if log and shard.stored_edits else log
                    if shard.target or not show:
                        write_edited(shard, options, edited, journal=journal, log=shard_log)
                    else:
                        for batch, by_record in edited:
                            if shard_log:
                                list_edits(shard, batch, by_record, shard_log)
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


def _key(record: Record, file_format: str) -> str:
    """What a document's draws rest on. File names, formats and workers play no part."""
    text = " ".join(cell.text[:1000] for cell in record.cells)[:1000]
    opening = re.split("[\r\n]", text)[0] if file_format == "text" else text
    return f"{record.number}:{' '.join(opening.split())}"


def _report(shard: Shard, batch: Batch, edits: RecordEdits, counts: Counter[str], show: Show | None) -> None:
    changed = list(changed_records(batch, edits))
    every_edit = [edit for _, by_cell in changed for cell_edits in by_cell for edit in cell_edits]
    counts.update(edit.rule for edit in every_edit)
    counts.update({summary.CHANGED: len(changed), summary.UNCERTAIN: sum(edit.uncertain for edit in every_edit)})
    for record, by_cell in changed:
        for cell, cell_edits in zip(record.cells, by_cell, strict=True):
            if show and cell_edits:
                show(shard.name, record, cell, cell_edits)
