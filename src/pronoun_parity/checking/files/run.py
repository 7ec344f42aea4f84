"""Checks shards, and fixes them or writes their patch."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from pronoun_parity.checking.files.choosing import choose
from pronoun_parity.checking.files.requests import Requests
from pronoun_parity.checking.files.settings import CheckSettings
from pronoun_parity.checking.files.totals import Totals
from pronoun_parity.checking.files.verdicts import Found, Judge, Verdict
from pronoun_parity.checking.findings import Finding
from pronoun_parity.documents import kinds
from pronoun_parity.documents.batches import Batch, read_batches
from pronoun_parity.documents.editing import CHANGED, Edited, NotReplaced, changed_records, with_edits
from pronoun_parity.documents.journal import Journal, open_journal
from pronoun_parity.documents.locations import Location, Locator
from pronoun_parity.documents.parts import Document, documents_of
from pronoun_parity.documents.running import deliver, run_shards
from pronoun_parity.documents.shards import Shard
from pronoun_parity.errors import require
from pronoun_parity.people.person import Directory
from pronoun_parity.rewriting.files.asking import Asker
from pronoun_parity.rewriting.files.marking import show_edits
from pronoun_parity.text.chats import ASSISTANT, usual_role
from pronoun_parity.text.markup.anchors import moved_anchors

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


@dataclass(frozen=True, kw_only=True)
class Fixing:
    """What becomes of the fixes."""

    action: Action = Action.REPORT
    edit_list: Path | None = None  # it is made at the first fix
    is_interactive: bool = False
    tracks_changes: bool = False  # in Word files
    only_word: bool = False  # other files are only reported on


def check_shards(
    shards: Sequence[Shard], settings: CheckSettings, show: Show, fixing: Fixing, *, workers: int = 1
) -> Totals:
    """With a fix or a patch, only the findings that remain are shown."""

    def action_for(shard: Shard) -> Action:
        return Action.REPORT if fixing.only_word and shard.format != kinds.WORD else fixing.action

    kinds_of = {shard: (settings.people_files_for(shard), action_for(shard) != Action.REPORT) for shard in shards}
    # All are made now, so that a bad people file fails before anything is fixed.
    judges = {
        (files, fix): Judge(settings.checker(files), fix, with_rejected=bool(settings.reading.fields))
        for files, fix in dict.fromkeys(kinds_of.values())
    }
    totals = Totals(set(map(usual_role, settings.reading.roles or [ASSISTANT])), list(settings.people), len(shards))
    totals.people_files = list(dict.fromkeys(file for files, _ in judges for file in files))
    totals.listed = Directory(person for judge in judges.values() for person in judge.checker.directory.people)
    # A bar would run into a patch or a fixed text on the same screen.
    prints_text = fixing.action == Action.DIFF or (fixing.action == Action.FIX and shards[0].source is None)
    with ExitStack() as stack:
        run = _Run(settings, show, totals, fixing, stack, Requests(shards, settings.reading))
        handlers = {Action.REPORT: run.report, Action.FIX: run.fix, Action.DIFF: run.diff}
        run_shards(
            sorted(shards, key=lambda shard: list(judges).index(kinds_of[shard])),
            settings.reading,
            lambda shard: judges[kinds_of[shard]],
            lambda shard, results: handlers[action_for(shard)](shard, results),
            send=run.requests.documents_of,
            workers=workers,
            shows_progress=not (fixing.is_interactive or (prints_text and sys.stdout.isatty())),
        )
    return totals


@dataclass
class _Run:
    settings: CheckSettings
    show: Show
    totals: Totals
    fixing: Fixing
    stack: ExitStack
    requests: Requests
    asker: Asker = field(default_factory=Asker)

    @cached_property
    def journal(self) -> Journal | None:
        edit_list = self.fixing.edit_list
        return self.stack.enter_context(open_journal(edit_list, "check")) if edit_list else None

    def report(self, shard: Shard, results: Results) -> None:
        for batch, verdicts in self._counted(shard, results):
            self._show_as_read(shard, batch, verdicts)

    def diff(self, shard: Shard, results: Results) -> None:
        fixed_before = self.totals.fixed
        if shard.format == kinds.WORD:  # its patch would be binary, which nobody can read
            for batch, edits in self._edited(shard, results):
                for paragraph, (inside,) in changed_records(batch, edits):
                    show_edits(shard.name, paragraph, paragraph.cells[0], inside)
        else:
            deliver(shard, self.settings.reading, self._edited(shard, results), as_patch=True)
        self.totals.fixed_files += self.totals.fixed > fixed_before

    def fix(self, shard: Shard, results: Results) -> None:
        options = self.settings.reading
        if shard.source is None:
            deliver(shard, options, self._edited(shard, results), as_patch=False)
            self.totals.fixed_files += bool(self.totals.fixed)
            return
        verdicts = {record: one for _, own in self._counted(shard, results) for record, one in own.items()}
        edits = {record: verdict.edits for record, verdict in verdicts.items() if any(verdict.edits)}
        # A check can take minutes, so the file is read again, in case it was saved meanwhile.
        edited = with_edits(shard, options, edits)
        if self.fixing.tracks_changes and shard.format == kinds.WORD and verdicts:
            edited = list(_tracked(edited, verdicts[1], shard.name))
        elif not edits:
            edited = []
        try:
            if edited:
                deliver(shard, options, edited, as_patch=False, journal=self.journal)
        except NotReplaced as refusal:
            self.totals.refusals.append(str(refusal))
            self.totals.fixed -= sum(len(one.found) - len(one.unfixed) for one in verdicts.values())
            self.totals.moved_anchors.pop(shard.source, None)
            return
        self.totals.fixed_files += bool(edits)
        left = {record: (one.remaining, one.doubts) for record, one in verdicts.items() if one.remaining or one.doubts}
        for batch in read_batches(shard, options) if left else ():
            self._show(shard, batch, left)

    def _edited(self, shard: Shard, results: Results) -> Edited:
        """For an input that stays as it is, so that what remains is shown at its places there."""
        for batch, verdicts in self._counted(shard, results):
            self._show_as_read(shard, batch, verdicts)
            yield batch, {record: verdict.edits for record, verdict in verdicts.items() if any(verdict.edits)}

    def _counted(self, shard: Shard, results: Results) -> Iterator[tuple[Batch, dict[int, Verdict]]]:
        """Each batch, with the verdicts on those of its records of which there is anything to say."""
        totals, has_records = self.totals, False
        before = totals.checked_documents + totals.requests
        for batch, verdicts in results:
            pairs = list(zip(self.requests.documents_of(batch), verdicts, strict=True))
            for document, verdict in pairs:
                if self.fixing.is_interactive and verdict.found:
                    choose(self.asker, document, verdict, Locator(shard.name, batch))
                totals.add_document(document, verdict)
                if shard.source and verdict.edits and not document.is_chat:
                    moved = moved_anchors(document.parts[0].text, verdict.edits[0], document.markup)
                    totals.moved_anchors |= {shard.source: moved} if moved else {}
            totals.reading += batch.counts
            has_records |= batch.format in kinds.OF_RECORDS and any(record.number for record in batch.records)
            yield batch, {document.record: verdict for document, verdict in pairs if verdict.found or verdict.doubts}
        if has_records and totals.checked_documents + totals.requests == before:
            totals.unchecked_files.append(shard.name)

    def _show_as_read(self, shard: Shard, batch: Batch, verdicts: dict[int, Verdict]) -> None:
        self._show(
            shard, batch, {record: (one.remaining_as_read, one.doubts_as_read) for record, one in verdicts.items()}
        )

    def _show(self, shard: Shard, batch: Batch, by_record: dict[int, tuple[list[Found], list[Found]]]) -> None:
        """Show each record's findings, and keep the places of its doubts for the summary."""
        locator = Locator(shard.name, batch)
        for document in documents_of(batch) if by_record else ():
            found, doubts = by_record.get(document.record, ([], []))
            for part, doubt in doubts:
                place = "{}:{}:{}".format(*locator.locate(document.record, part, doubt.start))
                self.totals.doubts.append(place if doubt.is_private else f'{place} "{doubt.text}"')
            if found:
                self.totals.add_reported(found)
                self.show(document, [_located(locator, document, *one) for one in found])


def _tracked(edited: Edited, verdict: Verdict, name: str) -> Edited:
    """Have a Word file track its edits, with a comment on each finding that they leave. Yield it if it changes."""
    from pronoun_parity.documents.word import Comment

    for batch, edits in edited:
        left = [finding for _, finding in verdict.remaining_as_read]
        text = batch.records[0].raw
        require(all(text.startswith(one.text, one.start) for one in left), CHANGED.format(name))
        if batch.stored.track(Comment(one.start, one.text, _remark(one)) for one in left) or edits:
            yield batch, edits or {1: [[]]}


def _remark(finding: Finding) -> str:
    suggested = ", ".join(edit.new for edit in finding.fix.edits if edit.new) if finding.fix else ""
    return finding.explanation + f" Suggested: {suggested}." * bool(suggested)


def _located(locator: Locator, document: Document, part: int, finding: Finding) -> Located:
    end = min(finding.end, len(document.parts[part].text))
    first, last = (locator.locate(document.record, part, offset) for offset in (finding.start, end - 1))
    return Located(finding, part, first, last)
