"""Rewrites shards: streaming, atomically, and skipping those that an earlier run finished."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from pronoun_parity.documents import kinds
from pronoun_parity.documents.batches import Batch
from pronoun_parity.documents.editing import Edited, changed_records, list_edits
from pronoun_parity.documents.journal import Journal, open_journal
from pronoun_parity.documents.locations import Locator
from pronoun_parity.documents.running import deliver, run_shards
from pronoun_parity.documents.shards import Shard, rereadable
from pronoun_parity.documents.writing import replacing_file
from pronoun_parity.errors import require
from pronoun_parity.formats.records import FieldText, Record
from pronoun_parity.rewriting.changes import split_names
from pronoun_parity.rewriting.files import summary
from pronoun_parity.rewriting.files.one_person import check_is_named
from pronoun_parity.rewriting.files.review import Review
from pronoun_parity.rewriting.files.settings import RewriteSettings
from pronoun_parity.rewriting.files.work import DocumentEditor, Done
from pronoun_parity.rewriting.rewriter import is_swap
from pronoun_parity.storage import file_hash
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.markup.anchors import moved_anchors, with_links_kept
from pronoun_parity.text.markup.reading import MARKUPS

# Sees each cell that changes, with the name of its file.
Show = Callable[[str, Record, FieldText, list[Edit]], None]


def rewrite_shards(
    shards: Sequence[Shard],
    settings: RewriteSettings,
    *,
    workers: int = 1,
    edits: Path | None = None,
    show: Show | None = None,
    as_patch: bool = False,
) -> Counter[str]:
    """Rewrite the shards, and return the counts that `summary` describes.

    With `show` or `as_patch`, the rewritten text itself does not go to standard output.
    """
    settings.build()  # a bad family or lexicon fails before anything is written
    copies = [shard for shard in shards if shard.format == kinds.COPY]
    shards = [shard for shard in shards if shard.format != kinds.COPY]
    with ExitStack() as stack:
        if settings.person:
            shards = stack.enter_context(rereadable(shards))
            check_is_named(settings.person, shards, settings.reading)
        person = settings.person and split_names(settings.person)[0]
        run = _Run(settings, show, as_patch, Review(person) if settings.is_interactive else None)
        if any(shard.is_in_place for shard in shards):
            run.journal = stack.enter_context(open_journal(edits, settings.fingerprint())) if edits else None
            if is_swap(settings.to):
                _check_no_swap_back(shards, run.journal, edits)
        elif edits:
            run.log = _open_log(edits, stack)
        totals = run.rewrite(shards, workers)
    for shard in copies:
        assert shard.source and shard.target
        with replacing_file(shard.target) as temporary:
            shutil.copyfile(shard.source, temporary)
    return totals


def _check_no_swap_back(shards: Sequence[Shard], journal: Journal | None, edits: Path | None) -> None:
    for shard in shards:
        require(
            not (journal and journal.has_changed_since(Path(shard.name))),
            f"{shard.name} was swapped and has changed since, so another swap would turn its old text back. "
            f"Run `parity rewrite --undo --edits {edits}` first. To swap it all the same, give a new --edits file.",
        )


def _open_log(path: Path, stack: ExitStack) -> IO[str]:
    return stack.enter_context(stack.enter_context(replacing_file(path)).open("w", encoding="utf-8", newline="\n"))


@dataclass
class _Run:
    settings: RewriteSettings
    show: Show | None
    as_patch: bool
    review: Review | None
    journal: Journal | None = None  # the list of edits, of a rewrite in place
    log: IO[str] | None = None  # and of any other

    def rewrite(self, shards: Sequence[Shard], workers: int) -> Counter[str]:
        fingerprint, totals = self.settings.fingerprint(), Counter[str]()
        identities = {
            shard: {"settings": fingerprint, "file": shard.name, "input": file_hash(shard.copy or shard.source)}
            for shard in shards
            if shard.state and shard.source
        }
        earlier = {shard: self._earlier_counts(shard, identities.get(shard)) for shard in shards}
        finished = {shard: counts for shard, counts in earlier.items() if counts is not None}

        def handle(shard: Shard, results: Iterator[tuple[Batch, Done]]) -> None:
            counts = finished.get(shard, Counter())
            if shard in finished:
                totals[summary.FINISHED] += 1
            else:
                self._write(shard, self._edited(shard, results, counts))
                shard.mark_finished(identities.get(shard, {}), counts, has_edits=bool(self.log))
            if self.log and shard.stored_edits:
                with shard.stored_edits.open(encoding="utf-8") as stored:
                    shutil.copyfileobj(stored, self.log)
            totals.update(counts)

        editor = DocumentEditor(self.settings)
        run_shards(
            shards,
            self.settings.reading,
            lambda shard: editor,
            handle,
            send=editor.work_of,
            workers=workers,
            skipped=finished,
            shows_progress=not self.review,
        )
        return +totals

    def _earlier_counts(self, shard: Shard, identity: dict[str, str] | None) -> Counter[str] | None:
        """Return the counts of an earlier run that finished the shard, or None if there was none."""
        asks_again = self.review and not is_swap(self.settings.to)  # about what was left the last time
        if self.journal and not asks_again and self.journal.has_finished(Path(shard.name)):
            return Counter()
        return shard.finished_counts(identity, needs_edits=bool(self.log)) if identity and not self.show else None

    def _edited(self, shard: Shard, results: Iterator[tuple[Batch, Done]], counts: Counter[str]) -> Edited:
        for batch, done in results:
            locator = Locator(shard.name, batch)
            if self.review:
                self.review.ask(batch, done.outcomes, locator)
            edits = {record: outcome.edits for record, outcome in done.outcomes.items() if any(outcome.edits)}
            if self.settings.person and batch.format in MARKUPS and edits:
                text = batch.records[0].cells[0].text
                summary.count_anchors(counts, shard.name, moved_anchors(text, edits[1][0], batch.markup))
                edits = {1: [with_links_kept(text, edits[1][0], batch.markup)]}
            changed = list(changed_records(batch, edits))
            counts.update(batch.counts)
            summary.count_edits(counts, changed)
            summary.count_outcomes(counts, done, locator)
            for record, by_cell in changed if self.show else ():
                for cell, cell_edits in zip(record.cells, by_cell, strict=True):
                    if self.show and cell_edits:
                        self.show(shard.name, record, cell, cell_edits)
            yield batch, edits

    def _write(self, shard: Shard, edited: Edited) -> None:
        with ExitStack() as stack:
            log = _open_log(shard.stored_edits, stack) if self.log and shard.stored_edits else self.log
            if self.as_patch or shard.target or not self.show:
                deliver(shard, self.settings.reading, edited, as_patch=self.as_patch, journal=self.journal, log=log)
            else:
                for batch, edits in edited:
                    if log:
                        list_edits(shard, batch, edits, log)
