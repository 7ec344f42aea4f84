"""Checks shards, and fixes them or writes their patch."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from pronoun_parity.checking.files.settings import CheckSettings
from pronoun_parity.checking.files.totals import Totals
from pronoun_parity.checking.files.verdicts import Found, Judge, Verdict
from pronoun_parity.checking.findings import Finding
from pronoun_parity.documents.batches import Batch, RecordEdits, read_batches
from pronoun_parity.documents.editing import Edited, with_edits
from pronoun_parity.documents.journal import Journal, open_journal
from pronoun_parity.documents.locations import Location, Locator
from pronoun_parity.documents.parts import Document, documents_of
from pronoun_parity.documents.running import deliver, run_shards
from pronoun_parity.documents.shards import Shard
from pronoun_parity.text.chats import ASSISTANT, usual_role

Results = Iterator[tuple[Batch, list[Verdict]]]


class Action(Enum):
    REPORT = auto()
    FIX = auto()
    DIFF = auto()


class Located(NamedTuple):
    """A finding with its place in the file. `last` is the place of its last character."""

    finding: Finding
    part: int
    first: Location
    last: Location


# Sees each document that has findings, in order.
Show = Callable[[Document, list[Located]], None]


def check_shards(
    shards: Sequence[Shard],
    settings: CheckSettings,
    show: Show,
    *,
    action: Action = Action.REPORT,
    edit_list: Path | None = None,
    workers: int = 1,
) -> Totals:
    """With a fix or a patch, only the findings that remain are shown. `edit_list` is made at the first fix."""
    files = {shard: settings.people_file_for(shard) for shard in shards}
    # All are made now, so that a bad people file fails before anything is fixed.
    options = {"fix": action != Action.REPORT, "with_rejected": bool(settings.reading.fields)}
    judges = {file: Judge(settings.checker(file), **options) for file in dict.fromkeys(files.values())}
    totals = Totals(set(map(usual_role, settings.reading.roles or [ASSISTANT])), list(settings.people), len(shards))
    totals.people_files = [file for file in judges if file]
    # A bar would run into a patch or a fixed text on the same screen.
    prints_text = action == Action.DIFF or (action == Action.FIX and len(shards) == 1 and shards[0].source is None)
    with ExitStack() as stack:
        run = _Run(settings, show, totals, edit_list, stack)
        run_shards(
            sorted(shards, key=lambda shard: list(judges).index(files[shard])),
            settings.reading,
            lambda shard: judges[files[shard]],
            {Action.REPORT: run.report, Action.FIX: run.fix, Action.DIFF: run.diff}[action],
            send=documents_of,
            workers=workers,
            shows_progress=not (prints_text and sys.stdout.isatty()),
        )
    return totals


@dataclass
class _Run:
    settings: CheckSettings
    show: Show
    totals: Totals
    edit_list: Path | None
    stack: ExitStack
    journal: Journal | None = None

    def report(self, shard: Shard, results: Results) -> None:
        for batch, verdicts in self._counted(results):
            self._show(shard, batch, {record: verdict.found for record, verdict in verdicts.items()})

    def diff(self, shard: Shard, results: Results) -> None:
        fixed_before = self.totals.fixed
        deliver(shard, self.settings.reading, self._edited(shard, results), as_patch=True)
        self.totals.fixed_files += self.totals.fixed > fixed_before

    def fix(self, shard: Shard, results: Results) -> None:
        options = self.settings.reading
        if shard.source is None:
            deliver(shard, options, self._edited(shard, results), as_patch=False)
            self.totals.fixed_files += bool(self.totals.fixed)
            return
        edits: RecordEdits = {}
        remaining: dict[int, list[Found]] = {}
        for _, verdicts in self._counted(results):
            edits |= {record: verdict.edits for record, verdict in verdicts.items() if any(verdict.edits)}
            remaining |= {record: verdict.remaining for record, verdict in verdicts.items() if verdict.remaining}
        if edits:
            if self.edit_list and not self.journal:
                self.journal = self.stack.enter_context(open_journal(self.edit_list, "check"))
            # A check can take minutes, so the file is read again, in case it was saved meanwhile.
            deliver(shard, options, with_edits(shard, options, edits), as_patch=False, journal=self.journal)
            self.totals.fixed_files += 1
        for batch in read_batches(shard, options) if remaining else ():
            self._show(shard, batch, remaining)

    def _edited(self, shard: Shard, results: Results) -> Edited:
        """For an input that stays as it is, so that what remains is shown at its places there."""
        for batch, verdicts in self._counted(results):
            self._show(shard, batch, {record: verdict.unfixed for record, verdict in verdicts.items()})
            yield batch, {record: verdict.edits for record, verdict in verdicts.items() if any(verdict.edits)}

    def _counted(self, results: Results) -> Iterator[tuple[Batch, dict[int, Verdict]]]:
        """Each batch, with the verdicts on those of its records that have findings."""
        for batch, verdicts in results:
            pairs = list(zip(documents_of(batch), verdicts, strict=True))
            for document, verdict in pairs:
                self.totals.add_document(document, verdict)
            self.totals.reading += batch.counts
            yield batch, {document.record: verdict for document, verdict in pairs if verdict.found}

    def _show(self, shard: Shard, batch: Batch, by_record: dict[int, list[Found]]) -> None:
        locator = Locator(shard.name, batch)
        for document in documents_of(batch) if by_record else ():
            if found := by_record.get(document.record):
                self.totals.add_reported(found)
                self.show(document, [_located(locator, document, *one) for one in found])


def _located(locator: Locator, document: Document, part: int, finding: Finding) -> Located:
    end = min(finding.end, len(document.parts[part].text))
    first, last = (locator.locate(document.record, part, offset) for offset in (finding.start, end - 1))
    return Located(finding, part, first, last)
