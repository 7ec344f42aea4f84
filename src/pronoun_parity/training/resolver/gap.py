"""GAP (Webster et al. 2018): passages of Wikipedia, each with one pronoun and two names that it could mean."""

import csv
from dataclasses import dataclass
from pathlib import Path

from pronoun_parity.people.names import could_be_same, find_names
from pronoun_parity.people.resolver.interface import Kind
from pronoun_parity.text.sentences import Span
from pronoun_parity.training.resolver.labelled import Form, Labelled, Mark

# Its pronouns were chosen for being hard, and there is only one in each passage.
_WEIGHT = 4.0


@dataclass(frozen=True)
class GapItem:
    name: str
    text: str
    pronoun: Span
    candidates: tuple[Span, Span]
    truth: tuple[bool, bool]

    def labelled(self) -> Labelled:
        marks = [Mark(*span, Form.NAME, entity) for entity, span in zip("AB", self.candidates, strict=True)]
        for name in find_names(self.text):
            fitting = [mark.entity for mark in marks[:2] if could_be_same(name.text, self.text[mark.start : mark.end])]
            if len(fitting) == 1 and not any(name.start < end and start < name.end for start, end in self.candidates):
                marks.append(Mark(name.start, name.end, Form.NAME, fitting[0]))
        entity = "AB"[self.truth.index(True)] if any(self.truth) else None
        marks.append(Mark(*self.pronoun, Form.PRONOUN, entity, (Kind.PERSON,), ("A", "B"), _WEIGHT))
        return Labelled(self.name, self.text, sorted(marks, key=lambda mark: mark.start), has_all_pronouns=False)


def read_gap(path: Path) -> list[GapItem]:
    def span(row: dict[str, str], column: str) -> Span:
        start = int(row[f"{column}-offset"])
        return start, start + len(row[column])

    with path.open(encoding="utf-8", newline="") as file:
        return [
            GapItem(
                row["ID"],
                row["Text"],
                span(row, "Pronoun"),
                (span(row, "A"), span(row, "B")),
                (row["A-coref"] == "TRUE", row["B-coref"] == "TRUE"),
            )
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        ]
