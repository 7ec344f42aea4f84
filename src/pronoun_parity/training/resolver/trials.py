"""Held-out labelled texts as users would give them, with the truth about each pronoun."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from pronoun_parity.people.document import Document
from pronoun_parity.people.names import could_be_same
from pronoun_parity.people.person import Person
from pronoun_parity.people.resolver.interface import DECLARING
from pronoun_parity.people.turns import Turn
from pronoun_parity.training.resolver.labelled import USER_ENTITY, Form, Labelled
from pronoun_parity.training.resolver.planting import Planter, Variant, turn_labels
from pronoun_parity.training.resolver.renaming import NameStock


@dataclass(frozen=True)
class Trial:
    """A variant of a text, with or without planted faults."""

    variant: Variant
    has_faults: bool

    @cached_property
    def person(self) -> Person:
        labelled, entity = self.variant.labelled, self.variant.entity
        return Person(given_names(labelled, entity), self.variant.pronouns, is_user=entity == USER_ENTITY)

    @property
    def is_declared(self) -> bool:
        """Whether the text itself says which pronouns the person uses."""
        marks = self.variant.labelled.marks
        return any(mark.entity == self.variant.entity and mark.kinds[0] in DECLARING for mark in marks)

    @cached_property
    def turns(self) -> list[Turn]:
        text, labels = self.variant.labelled.text, turn_labels(self.variant.labelled.text)
        ends = [*(start for start, _ in labels[1:]), len(text)]
        spoken = [
            Turn(text[start : end - 2].lower(), text[end:last])
            for (start, end), last in zip(labels, ends, strict=False)
        ]
        return spoken or [Turn(None, text)]

    def is_theirs(self, document: Document, start: int) -> bool:
        """Whether the labels give the word at this place of the document to the person."""
        turn, labelled = document.turn_at(start), self.variant.labelled
        span = document.source_span(start, start + 1) or (0, 0)
        place = span[0] + (turn_labels(labelled.text) or [(0, 0)])[turn][1]
        return any(mark.entity == self.variant.entity and mark.start <= place < mark.end for mark in labelled.marks)


def given_names(labelled: Labelled, entity: str | None) -> tuple[str, ...]:
    """Return what a user would give: the longest name, and any other that is not a form of it."""
    marks = (mark for mark in labelled.marks if mark.entity == entity and mark.form is Form.NAME)
    names: list[str] = []
    for name in sorted(set(map(labelled.written, marks)), key=lambda one: (-len(one), one)):
        if not any(could_be_same(name, other) for other in names):
            names.append(name)
    return tuple(names)


def draw_trials(texts: Iterable[Labelled], stock: NameStock, seed: int) -> Iterator[Trial]:
    """Yield a right and a wrong variant of each text, where it has someone whom a user could give."""
    for labelled in texts:
        for has_faults in (False, True):
            chance = random.Random(f"{seed}:{labelled.name}:{has_faults}")
            trial = Trial(Planter(labelled, stock, chance).variant(has_faults=has_faults), has_faults)
            if trial.variant.pronouns and (trial.person.names or trial.is_declared):
                yield trial
