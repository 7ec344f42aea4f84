"""Text with slots for people: `{name}`, a case such as `{acc}`, `{pronouns}`, and verbs such as `{is|are}`.

Other people's slots start with `other_` and `third_`. Those of `wrong_` are pronouns that someone uses by mistake.
JSON is not a slot, and `{{name}}` stands for the text `{name}`.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pronoun_parity.pronouns import Case, Family, capitalise

SLOT = re.compile(r'(?<!\{)\{([^{}":\n]+)\}')
OTHER = "other_"
PREFIXES = ("", OTHER, "third_", "wrong_")
CASE_SLOTS = {case.value: case for case in Case} | {"pos_indep": Case.INDEPENDENT}
DECLARATION = "pronouns"

_ESCAPED = re.compile(r'\{(\{[^{}":\n]+\})\}')
_SENTENCE_START = re.compile(r"(?:^|\n|[.!?][\"”’')]*\s)\s*[\"“‘'(]*$")


class Person(NamedTuple):
    name: str
    family: Family


class Slot(NamedTuple):
    person: int  # the index of its prefix
    names: tuple[str, ...]  # without the prefix; several for a declaration such as {nom}/{acc}
    starts_sentence: bool


def starts_sentence(before: str) -> bool:
    return bool(_SENTENCE_START.search(before))


def about_other(text: str) -> str:
    return SLOT.sub(rf"{{{OTHER}\1}}", text)


def whose(slot: str) -> tuple[int, str]:
    """Return the number of the slot's person, and the slot without its prefix."""
    number = max(number for number, prefix in enumerate(PREFIXES) if slot.startswith(prefix))
    return number, slot.removeprefix(PREFIXES[number])


def pronoun_owners(text: str) -> list[int]:
    """Return the person's number for each slot of a pronoun or a declaration, in order."""
    return [number for number, slot in map(whose, SLOT.findall(text)) if slot in CASE_SLOTS or slot == DECLARATION]


def parse_slots(text: str) -> list[str | Slot]:
    """Split a text into plain stretches and slots by turns, with a stretch, which may be empty, at each end."""
    parts: list[str | Slot] = []
    position = 0
    for match in SLOT.finditer(text):
        (person, name), between = whose(match[1]), text[position : match.start()]
        last = parts[-1] if parts and between == "/" else None
        if isinstance(last, Slot) and last.person == person and {last.names[-1], name} <= CASE_SLOTS.keys():
            parts[-1] = last._replace(names=(*last.names, name))
        else:
            parts += [_ESCAPED.sub(r"\1", between), Slot(person, (name,), starts_sentence(text[: match.start()]))]
        position = match.end()
    return [*parts, _ESCAPED.sub(r"\1", text[position:])]


def filled_pieces(text: str, *people: Person | None) -> Iterator[tuple[str | None, str]]:
    """Yield each stretch of the filled text, with the slot that it came from. Unknown slots stay as they are."""
    for part in parse_slots(text):
        if isinstance(part, str):
            yield None, part
            continue
        person, names = people[part.person] if part.person < len(people) else None, part.names
        if person and len(names) > 1 and len(person.family.members) > 1:  # she/they is not one family's forms
            names = (DECLARATION,)
        for index, name in enumerate(names):
            slot, word = PREFIXES[part.person] + name, _word(name, person) if person else None
            if index:
                yield None, "/"
            if word is None:
                yield slot, f"{{{slot}}}"
            else:
                yield slot, capitalise(word) if part.starts_sentence and not index else word


def fill(text: str, *people: Person | None) -> str:
    return "".join(piece for _, piece in filled_pieces(text, *people))


def _word(slot: str, person: Person) -> str | None:
    family = person.family
    if "|" in slot:
        return slot.split("|")[family.takes_plural_verbs]
    if slot == DECLARATION:
        second = family[Case.ACCUSATIVE if family[Case.NOMINATIVE] != "it" else Case.DEPENDENT]
        return family.name if len(family.members) > 1 else f"{family[Case.NOMINATIVE]}/{second}"
    return family[CASE_SLOTS[slot]] if slot in CASE_SLOTS else person.name if slot == "name" else None
