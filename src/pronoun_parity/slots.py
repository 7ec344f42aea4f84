"""Text with slots for people: `{name}`, a case such as `{acc}`, and verbs such as `{is|are}`.

A second person's slots start with `other_`.
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from pronoun_parity.pronouns import Case, Family, capitalise

SLOT = re.compile(r"\{([^{}]*)\}")
OTHER = "other_"
CASE_SLOTS = {case.value: case for case in Case} | {"pos_indep": Case.INDEPENDENT}

_SENTENCE_START = re.compile(r"(?:^|[.!?][\"”’')]*\s)\s*[\"“‘'(]*$")


class Person(NamedTuple):
    name: str
    family: Family


def starts_sentence(before: str) -> bool:
    return bool(_SENTENCE_START.search(before))


def about_other(text: str) -> str:
    return text.replace("{", "{" + OTHER)


def filled_pieces(text: str, person: Person, other: Person | None = None) -> Iterator[tuple[str | None, str]]:
    """Each stretch of the filled text, with the slot that it came from. Unknown slots stay as they are."""
    values = _values(person, "") | (_values(other, OTHER) if other else {})
    position = 0
    for match in SLOT.finditer(text):
        slot = match[1]
        subject = other if other and slot.startswith(OTHER) else person
        verbs = slot.removeprefix(OTHER).split("|")
        word = verbs[subject.family.takes_plural_verbs] if "|" in slot else values.get(slot, match[0])
        yield None, text[position : match.start()]
        yield slot, capitalise(word) if starts_sentence(text[: match.start()]) else word
        position = match.end()
    yield None, text[position:]


def fill(text: str, person: Person, other: Person | None = None) -> str:
    return "".join(piece for _, piece in filled_pieces(text, person, other))


def _values(person: Person, prefix: str) -> dict[str, str]:
    forms: Mapping[str, str] = {slot: person.family[case] for slot, case in CASE_SLOTS.items()}
    return {prefix + slot: value for slot, value in {"name": person.name, **forms}.items()}
