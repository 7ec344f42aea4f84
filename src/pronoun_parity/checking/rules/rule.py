"""What a rule is. Each has a file of its own, whose docstring is its manual."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from pronoun_parity.checking.scene import Scene
from pronoun_parity.people.person import Person
from pronoun_parity.people.policy import Claim
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.sentences import Span


@dataclass(frozen=True)
class Fault:
    """A finding in the document's offsets. `mend` is called only if it is reported, since it may take a parse.

    If it `may_apply`, the policy decides on its `claim`. A fix with no claim rests on no network, and is applied.
    """

    start: int
    end: int
    person: Person | None
    confidence: float
    explanation: str
    mend: Callable[[], Sequence[Edit]] | None = None
    may_apply: bool = True
    claim: Claim | None = None
    in_source: Span | None = None  # its place in its turn's source, if the prose does not have it


@dataclass(frozen=True)
class Rule:
    """`questions` gives the starts of the words that must be read first. With none, no model is loaded for the rule."""

    name: str
    is_default: bool
    manual: str
    questions: Callable[[Scene], Iterable[int]]
    faults: Callable[[Scene], Iterable[Fault]]

    @property
    def summary(self) -> str:
        return self.manual.partition("\n")[0]
