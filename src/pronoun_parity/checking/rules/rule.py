"""What a rule is. Each has a file of its own, whose docstring is its manual."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from pronoun_parity.checking.scene import Answers, Scene, Word
from pronoun_parity.people.person import Person
from pronoun_parity.text.edits import Edit

# A fix is applied unasked only where the checker is this sure whose the word is.
CONFIDENT = 0.8


@dataclass(frozen=True)
class Fault:
    """A finding in the prose's offsets. `mend` is called only if it is reported, since it may take a parse."""

    word: Word
    person: Person | None
    confidence: float
    explanation: str
    mend: Callable[[], Sequence[Edit]] | None = None
    may_apply: bool = True


@dataclass(frozen=True)
class Rule:
    """`questions` gives the words whose person the resolver must find. With none, the model is never loaded."""

    name: str
    is_default: bool
    manual: str
    questions: Callable[[Scene], Iterable[Word]]
    faults: Callable[[Scene, Answers], Iterable[Fault]]

    @property
    def summary(self) -> str:
        return self.manual.partition("\n")[0]
