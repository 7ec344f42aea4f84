"""Asks in a terminal about each doubtful edit: a pronoun and its verbs together."""

import sys
from dataclasses import replace

from typer import echo

from pronoun_parity.documents.batches import Batch
from pronoun_parity.documents.locations import Locator
from pronoun_parity.errors import ParityError
from pronoun_parity.progress import note
from pronoun_parity.rewriting.changes import Change
from pronoun_parity.rewriting.files.marking import marked
from pronoun_parity.rewriting.files.outcomes import Outcome
from pronoun_parity.rewriting.groups import in_order

_CHARACTERS_BEFORE, _CHARACTERS_AFTER = 240, 80
_NEARLY_CERTAIN = 0.9
_ANSWERS = {"y": "yes", "n": "no", "a": "all", "q": "quit"}
_HELP = (
    "y: make this edit. n: leave it. Enter: the answer in capitals.\n"
    "a: take that answer for all the rest. q: leave all the rest, and write the edits so far.\n"
    "Ctrl-C: stop, and leave this file as it was."
)


class Review:
    def __init__(self) -> None:
        self._for_the_rest: str | None = None

    def ask(self, batch: Batch, outcomes: dict[int, Outcome], locator: Locator) -> None:
        """Puts the edits that the user wants in each outcome."""
        cells = {record.number: record.cells for record in batch.records}
        for record, outcome in outcomes.items():
            for part, changes in enumerate(outcome.changes):
                wanted = []
                for change in sorted(changes, key=lambda change: change.edits[0].start):
                    if change.is_made and not change.uncertain:
                        wanted.append(change.edits)
                        continue
                    place = "{}:{}:{}".format(*locator.locate(record, part, change.edits[0].start))
                    answer = self._for_the_rest or self._answer(place, cells[record][part].text, change)
                    if answer == "yes":
                        wanted.append(tuple(replace(edit, uncertain=False) for edit in change.edits))
                    elif answer == "all" and change.is_made:
                        wanted.append(change.edits)
                outcome.edits[part] = in_order(wanted)

    def _answer(self, place: str, text: str, change: Change) -> str:
        edits = in_order([change.edits])
        start, end = max(0, edits[0].start - _CHARACTERS_BEFORE), edits[-1].end + _CHARACTERS_AFTER
        doubt = (
            f"{int(100 * change.chance)}% likely to be theirs"
            if change.chance < _NEARLY_CERTAIN
            else "the grammar is unsure"
        )
        passage = "…" * (start > 0) + marked(text, edits, start, end) + "…" * (end < len(text))
        echo(f"\n{place}: {doubt}\n{passage}", err=True)
        while True:
            print(f"Change it? [{'Y/n' if change.is_made else 'y/N'}/a/q/?] ", end="", file=sys.stderr, flush=True)
            if not (line := sys.stdin.readline()):
                raise ParityError("The question got no answer, so this file is left as it was.")
            typed = line.strip().lower() or ("y" if change.is_made else "n")
            if (answer := _ANSWERS.get(typed, typed)) in _ANSWERS.values():
                self._for_the_rest = answer if answer in ("all", "quit") else None
                return answer
            note(_HELP)
