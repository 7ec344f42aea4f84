"""Two names that a text says are one person's: "Imogen Brill (born 1994), known professionally as Marrow"."""

import re
from collections.abc import Iterable, Iterator, Sequence

from pronoun_parity.people.names import Name, could_be_same, find_names, parse_name

_A_NAME = r"\w+ (?:(?:stage|pen|ring|drag|screen|nick|online) ?)?(?:name|alias|moniker|pseudonym|mononym)(?: of)?"
_LINKS = (
    rf"(?:known|credited|billed) (?:\w+ly |online |on ?stage |to \w+ )?(?:as|by {_A_NAME})",
    rf"(?:goes|went|going) by(?: {_A_NAME})?",
    rf"(?:performs|performing|writes|writing|records|recording) under {_A_NAME}",
    r"nicknamed|a\.k\.a\.|aka|born|née|né",
)
_LINK = re.compile(rf"\b(?:{'|'.join(_LINKS)}) [\"“]?(?=[^\W\d_])")
# From the end of the first name: its dates, a footnote, and words such as "who is better".
_BEFORE_LINK = re.compile(
    r"(?: \([^()]{0,160}\))?,?(?:\[\w+\])*,? \(?(?:(?:who|is|was|also|now|better|best|more|\w+ly) )*"
)
_NOT_A_PERSON_AFTER = re.compile(r"['’]s\b|,? \d|/")  # "known as Britain's best", "born May 1994", "goes by Xe/Xem"
_REACH = 260  # characters

Alias = tuple[Name, Name]


def find_aliases(texts: Iterable[str]) -> list[Alias]:
    return [alias for text in texts for alias in _in_text(text)]


def _in_text(text: str) -> Iterator[Alias]:
    for link in _LINK.finditer(text):
        before, after = text[max(0, link.start() - _REACH) : link.start()], text[link.end() : link.end() + _REACH]
        first = next((name for name in find_names(before) if _BEFORE_LINK.fullmatch(before, name.end)), None)
        second = next((name for name in find_names(after) if name.start == 0), None)
        if not first or not second or _NOT_A_PERSON_AFTER.match(after, second.end):
            continue
        if len(second.words) > 1 or not link[0].startswith("born"):  # "born Catholic"
            yield first, second


def other_names(names: Sequence[str], aliases: Iterable[Alias]) -> list[str]:
    """What else the person with these names is called."""
    found: list[str] = []
    for pair in aliases:
        if any(_is_theirs(written, name) for written in pair for name in (*names, *found)):
            found += (written.text for written in pair if written.text not in (*names, *found))
    return found


def _is_theirs(written: Name, name: str) -> bool:
    """A surname alone will not do, since a relative has it too."""
    words = parse_name(name).words
    return written.words == words or (min(len(words), len(written.words)) > 1 and could_be_same(written.text, name))
