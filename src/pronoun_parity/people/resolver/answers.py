"""What the resolver is asked, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from pronoun_parity.pronouns import Family
from pronoun_parity.text.grammar.mentions import Mention

Span = tuple[int, int]


@dataclass(frozen=True)
class Passage:
    """A whole document's prose, or one turn of a chat.

    `mentions` are its pronouns of every family, in order. `asked` are the spans that need an answer: pronouns, or
    words such as "daughter". The encoder reads only the text near them. With None, every mention is asked.
    """

    text: str
    mentions: Sequence[Mention]
    speaker: str | None = None
    asked: Sequence[Span] | None = None


@dataclass(frozen=True)
class KnownPerson:
    """Someone whom the caller knows of. A name may be a role, such as "my sister"."""

    names: tuple[str, ...]
    pronouns: tuple[Family, ...] = ()  # every family that is right for them, or none if that is not known
    speaker: str | None = None  # the role in whose turns this person is "I"


class Kind(StrEnum):
    NAME = "name"
    ROLE = "role"  # someone in particular who has no name: "my sister"
    SPEAKER = "speaker"
    GROUP = "group"
    THING = "thing"
    NOBODY = "nobody"  # nobody in particular: "the user opens his editor"


class Referent(NamedTuple):
    """Equal for every pronoun of one person. `known` is their index among the known people, if they are one."""

    kind: Kind
    name: str = ""
    known: int | None = None
    first_at: int = 0  # tells apart two people who have the same description

    @property
    def is_person(self) -> bool:
        return self.kind in (Kind.NAME, Kind.ROLE, Kind.SPEAKER)


@dataclass(frozen=True)
class Answer:
    """The chance of each referent that the word could have."""

    chances: Mapping[Referent, float]

    @property
    def referent(self) -> Referent:
        return max(self.chances, key=self.chances.__getitem__)

    @property
    def confidence(self) -> float:
        return self.chances[self.referent]

    def chance_of(self, known: int) -> float:
        """That the word means the known person with this index."""
        return sum(chance for referent, chance in self.chances.items() if referent.known == known)
