"""How a window is shown to each of the two networks. Training and reading share this."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

from pronoun_parity.people.outline import Window
from pronoun_parity.people.pronoun_sets import PronounSet
from pronoun_parity.people.resolver.interface import Cue, Excerpt
from pronoun_parity.pronouns import Case, Family
from pronoun_parity.text.sentences import Span

Value = TypeVar("Value")

_CUES = {"he": Cue.USES_HE, "she": Cue.USES_SHE, "they": Cue.USES_THEY}


class Pronoun(NamedTuple):
    """A pronoun in use, of one family."""

    start: int
    end: int
    family: Family
    case: Case


def blind(text: str, window: Window, pronouns: Iterable[Pronoun]) -> Excerpt:
    """Show the window with no way to tell he, she and neopronouns apart."""
    hidden = ((one.start, one.end, one.case) for one in pronouns if one.family[Case.NOMINATIVE] not in ("they", "it"))
    return Excerpt(window.excerpt(text), _placed(window, hidden))


def about_person(
    text: str, window: Window, pronouns: list[Pronoun], names: Iterable[Span], uses: PronounSet | None, is_user: bool
) -> Excerpt:
    """Show the window with he, she and they as written, one person's names, and which pronouns fit that person."""
    cue = Cue.USES_UNKNOWN if uses is None else _CUES.get(uses.name, Cue.USES_OTHERS)
    cues = [(start, end, cue) for start, end in names]
    if uses is not None:
        cues += [
            (one.start, one.end, Cue.FITS if uses.accepts(one.family[one.case]) else Cue.MISFITS) for one in pronouns
        ]
    hidden = ((one.start, one.end, one.case) for one in pronouns if one.family.is_neopronoun)
    return Excerpt(window.excerpt(text), _placed(window, hidden), _placed(window, cues), cue if is_user else Cue.PLAIN)


def _placed(window: Window, words: Iterable[tuple[int, int, Value]]) -> tuple[tuple[int, int, Value], ...]:
    offsets = ((window.in_excerpt(start), end - start, value) for start, end, value in words)
    return tuple((offset, offset + length, value) for offset, length, value in offsets if offset is not None)
