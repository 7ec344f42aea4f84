"""Asks about each doubtful edit of a rewrite: a pronoun and its verbs together."""

from dataclasses import replace

from pronoun_parity.documents.batches import Batch
from pronoun_parity.documents.locations import Locator
from pronoun_parity.rewriting.changes import SURE, Change
from pronoun_parity.rewriting.files.asking import Answer, Asker
from pronoun_parity.rewriting.files.outcomes import Outcome
from pronoun_parity.rewriting.groups import in_order


class Review:
    def __init__(self, person: str | None) -> None:
        self._person, self._asker = person, Asker()

    def ask(self, batch: Batch, outcomes: dict[int, Outcome], locator: Locator) -> None:
        """Ask about each doubtful change, and put the edits that the user wants in each outcome."""
        cells = {record.number: record.cells for record in batch.records}
        for record, outcome in outcomes.items():
            for part, changes in enumerate(outcome.changes):
                wanted = []
                for change in sorted(changes, key=lambda change: change.edits[0].start):
                    if change.is_made and not change.is_doubtful:
                        wanted.append(change.edits)
                        continue
                    place = "{}:{}:{}".format(*locator.locate(record, part, change.edits[0].start))
                    heading, text = f"{place}: {self._doubt(change)}", cells[record][part].text
                    answer = self._asker.ask(heading, text, batch.markup, in_order([change.edits]), is_sure=False)
                    if answer == Answer.YES:
                        wanted.append(tuple(replace(edit, uncertain=False) for edit in change.edits))
                    elif answer == Answer.ALL and change.is_made:
                        wanted.append(change.edits)
                outcome.edits[part] = in_order(wanted)

    def _doubt(self, change: Change) -> str:
        if not self._person:
            return "the grammar is unsure"
        why = (
            ", in a quotation"
            if change.is_quoted
            else ", but the grammar is unsure" * (change.chance >= SURE and change.is_made)
        )
        return f"{int(100 * change.chance)}% likely to mean {self._person}{why}"
