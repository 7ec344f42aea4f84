"""What the checker reports."""

from collections.abc import Iterable
from dataclasses import dataclass

from pronoun_parity.people.person import Person
from pronoun_parity.people.pronoun_sets import PronounSet
from pronoun_parity.rewriting.groups import in_order
from pronoun_parity.text.edits import Edit

FORMER_NAME = "former-name"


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

    @property
    def is_private(self) -> bool:
        """Whether its `text` is a former name, which no message or log may repeat."""
        return self.rule == FORMER_NAME

    def is_fixed_by(self, edits: Iterable[Edit]) -> bool:
        """Whether its fix is among the edits of its text, or it is in a link that follows a heading."""
        if self.fix is None:
            return any(edit.rule == "link" and edit.start <= self.start < edit.end for edit in edits)
        return {edit.start for edit in self.fix.edits} <= {edit.start for edit in edits}


@dataclass(frozen=True)
class Review:
    """All that one reading gives. `edits` has a list for each message, and `remaining` is in the mended text."""

    findings: list[Finding]
    people: list[Person]  # whose pronouns are known at the end
    edits: list[list[Edit]]
    remaining: list[Finding]
    doubts: list[Finding]  # in the mended text too: those about the given people that are not sure enough to report


def confident_edits(findings: Iterable[Finding]) -> list[Edit]:
    """Of one text, in order and apart. Two subjects can claim one verb, and then it changes once."""
    return in_order(finding.fix.edits for finding in findings if finding.fix and finding.fix.is_confident)
