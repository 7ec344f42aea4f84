"""What the resolver is shown, and what it answers. A test can hand in anything of this shape."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Protocol

from pronoun_parity.people.resolver.calibration import Calibration
from pronoun_parity.pronouns import Case

WORD = re.compile(r"(?:[^\W_][\u0300-\u036f]*)+")
# Where a link leads if it leads to no word.
NOTHING, USER = -1, -2


class Kind(IntEnum):
    """What a word is."""

    PERSON = 0  # a pronoun or a noun for someone in particular
    GROUP = 1
    THING = 2
    NOBODY = 3  # nobody in particular: "the user opens his editor"
    NAME = 4
    MENTIONED = 5  # spoken of and not used, as are denied pronouns and the words of a song's title
    DECLARED = 6
    SHARED = 7  # declared for several people
    PASTED = 8  # declared in something that the user pasted
    ANY = 9
    NONE = 10
    REFUSED = 11  # the "sir" of "stop calling me sir"


NO_PERSON = (Kind.GROUP, Kind.THING, Kind.NOBODY)
DECLARING = (Kind.DECLARED, Kind.SHARED, Kind.PASTED, Kind.ANY, Kind.NONE)


class Cue(IntEnum):
    """What is added to a word when the question is about one person. The last five go on the person's names."""

    PLAIN = 0
    FITS = 1
    MISFITS = 2
    USES_HE = 3
    USES_SHE = 4
    USES_THEY = 5
    USES_OTHERS = 6
    USES_UNKNOWN = 7


@dataclass(frozen=True)
class Excerpt:
    """A text as a network is to see it. `hidden` has the pronouns whose family must not show."""

    text: str
    hidden: tuple[tuple[int, int, Case], ...] = ()
    cues: tuple[tuple[int, int, Cue], ...] = ()
    user_cue: Cue = Cue.PLAIN


class Link(NamedTuple):
    """The chance of each kind for a word, and of each word that it could point to, by where that word starts."""

    kinds: tuple[float, ...]
    targets: dict[int, float]


class Resolver(Protocol):
    """Both methods answer for each excerpt, by where its words start."""

    @property
    def calibration(self) -> Calibration: ...

    def load(self) -> None:
        """Load now whatever would be loaded at the first excerpt."""

    def link(self, excerpts: Sequence[Excerpt]) -> list[dict[int, Link]]:
        """Link each word that may stand for someone, or declare something, to another that means the same."""

    def ask(self, excerpts: Sequence[Excerpt]) -> list[dict[int, float]]:
        """Give each word's chance of meaning the person whose names have a cue."""
