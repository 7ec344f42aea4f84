"""What rewriting one person's pronouns would do to a document."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

from pronoun_parity.errors import ParityError
from pronoun_parity.rewriting.groups import in_order
from pronoun_parity.text.edits import Edit

SURE = 0.9  # the chance that a word is the person's, from which there is no doubt
_SIMILAR, _MOST_SUGGESTIONS = 0.6, 3


@dataclass(frozen=True)
class Change:
    """The edits of one pronoun and its verbs, or of a declaration."""

    edits: tuple[Edit, ...]
    chance: float  # that the words are the person's
    is_made: bool = True  # False for a near miss, which is worth a question and no edit
    is_quoted: bool = False

    @property
    def is_doubtful(self) -> bool:
        return self.chance < SURE or any(edit.uncertain for edit in self.edits)


class Title(NamedTuple):
    """A word for the person that pronouns do not settle, and so is left to the user: "Ms.", "actress"."""

    start: int
    end: int
    word: str


@dataclass(frozen=True)
class PersonEdits:
    """What would change for one person in a document. `changes` and `titles` have a list for each of its texts."""

    changes: list[list[Change]]
    titles: list[list[Title]]
    is_named: bool = True
    similar_names: list[str] = field(default_factory=list)

    def edits(self, accept: Callable[[Change], bool] = lambda change: change.is_made) -> list[list[Edit]]:
        return [in_order(change.edits for change in changes if accept(change)) for changes in self.changes]


def split_names(person: str) -> tuple[str, ...]:
    """Split a person's names at commas, and drop a suffix such as the one in "Sam Ito, Jr."."""
    names: list[str] = []
    for part in filter(None, (" ".join(part.split()) for part in person.split(","))):
        is_suffix = part.rstrip(".").lower() in ("jr", "sr", "ii", "iii", "phd", "md")
        if not (names and is_suffix):
            names.append(part)
    return tuple(dict.fromkeys(names))


def nearest_names(names: Sequence[str], found: Iterable[str]) -> list[str]:
    def likeness(other: str) -> float:
        return max(SequenceMatcher(None, name.lower(), other.lower()).ratio() for name in names)

    ranked = sorted((-likeness(other), other) for other in set(found))
    return [other for score, other in ranked[:_MOST_SUGGESTIONS] if -score >= _SIMILAR]


def never_named(person: str, similar_names: Iterable[str]) -> ParityError:
    names = split_names(person)
    nearest = nearest_names(names, similar_names)
    advice = (
        f"Did you mean {nearest[0]!r}?" if nearest else "Give the name as the text has it, and others after commas."
    )
    return ParityError(f"The name {' or '.join(map(repr, names))} never occurs, so nothing was changed. {advice}")
