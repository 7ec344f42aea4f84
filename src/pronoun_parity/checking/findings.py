"""What the checker reports."""

from collections.abc import Iterable
from dataclasses import dataclass

from pronoun_parity.people.person import Person
from pronoun_parity.people.pronoun_sets import PronounSet
from pronoun_parity.rewriting.groups import in_order
from pronoun_parity.text.edits import Edit


@dataclass(frozen=True)
class Fix:
    """Edits that stand or fall together, such as a pronoun's and its verbs'. If not confident, it is only suggested."""

    edits: tuple[Edit, ...]
    is_confident: bool


@dataclass(frozen=True)
class Finding:
    """`text` stands at `start:end` of the document, or of the message whose index is `message`.

    `person` is a name or a role, "user" for a user who gave no name, or empty for nobody in particular.
    """

    start: int
    end: int
    rule: str
    person: str
    confidence: float
    fix: Fix | None = None
    message: int | None = None
    text: str = ""
    explanation: str = ""
    pronouns: PronounSet | None = None  # the person's, if they are known
    is_user: bool = False
    is_quoted: bool = False

    def is_fixed_by(self, edits: Iterable[Edit]) -> bool:
        """Whether its fix is among the edits of its text."""
        return self.fix is not None and {edit.start for edit in self.fix.edits} <= {edit.start for edit in edits}


@dataclass(frozen=True)
class Review:
    """All that one reading gives. `edits` has a list for each message, and `remaining` is in the mended text."""

    findings: list[Finding]
    people: list[Person]  # whose pronouns are known at the end
    edits: list[list[Edit]]
    remaining: list[Finding]


def confident_edits(findings: Iterable[Finding]) -> list[Edit]:
    """Of one text, in order and apart. Two subjects can claim one verb, and then it changes once."""
    return in_order(finding.fix.edits for finding in findings if finding.fix and finding.fix.is_confident)
