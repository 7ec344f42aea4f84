"""What rewriting would do to a document, and what its user should know."""

from dataclasses import dataclass, field
from typing import NamedTuple

from pronoun_parity.rewriting.changes import Change, Title
from pronoun_parity.rewriting.groups import in_order
from pronoun_parity.text.edits import Edit


class Place(NamedTuple):
    part: int
    offset: int


@dataclass(slots=True)
class Outcome:
    """What rewriting would do to one document. Each list has an item for each of its parts."""

    edits: list[list[Edit]]
    changes: list[list[Change]] = field(default_factory=list)  # the same edits in groups, and the near misses
    titles: list[list[Title]] = field(default_factory=list)
    contradicted: Place | None = None  # a declaration that is at odds with the edits
    is_left_whole: bool = False  # for that reason
    disagreeing: Place | None = None  # a pronoun that --role keeps, while the same one changes in another turn

    def add(self, part: int, edits: list[Edit]) -> None:
        self.edits[part] = in_order([self.edits[part], edits])
        if self.changes and edits:
            self.changes[part].append(Change(tuple(edits), 1.0))

    def leave_whole(self) -> None:
        self.edits, self.changes, self.titles = [[] for _ in self.edits], [], []
        self.is_left_whole, self.disagreeing = True, None
