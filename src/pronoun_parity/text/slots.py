"""Text with slots for people: `{name}`, a case such as `{acc}`, `{pronouns}`, and verbs such as `{is|are}`.

Other people's slots start with `other_` and `third_`. Those of `wrong_` are pronouns that someone uses by mistake.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pronoun_parity.pronouns import Case, Family, capitalise

SLOT = re.compile(r"\{([^{}]*)\}")
OTHER = "other_"
PREFIXES = ("", OTHER, "third_", "wrong_")
CASE_SLOTS = {case.value: case for case in Case} | {"pos_indep": Case.INDEPENDENT}
DECLARATION = "pronouns"

_SENTENCE_START = re.compile(r"(?:^|\n|[.!?][\"”’')]*\s)\s*[\"“‘'(]*$")


class Person(NamedTuple):
    name: str
    family: Family


def starts_sentence(before: str) -> bool:
    return bool(_SENTENCE_START.search(before))


def about_other(text: str) -> str:
    return text.replace("{", "{" + OTHER)


def whose(slot: str) -> tuple[int, str]:
    """The person's number, and the slot without its prefix."""
    number = max(number for number, prefix in enumerate(PREFIXES) if slot.startswith(prefix))
    return number, slot.removeprefix(PREFIXES[number])


def pronoun_owners(text: str) -> list[int]:
    """Whose each pronoun or declaration is, in order."""
    return [number for number, slot in map(whose, SLOT.findall(text)) if slot in CASE_SLOTS or slot == DECLARATION]


def filled_pieces(text: str, *people: Person | None) -> Iterator[tuple[str | None, str]]:
    """Each stretch of the filled text, with the slot that it came from. Unknown slots stay as they are."""
    for prefix, person in zip(PREFIXES, people, strict=False):
        if person and len(person.family.members) > 1:  # she/they is not declared by one family's forms
            form = rf"\{{{prefix}(?:{'|'.join(CASE_SLOTS)})\}}"
            text = re.sub(rf"{form}(?:/{form})+", f"{{{prefix}{DECLARATION}}}", text)
    position = 0
    for match in SLOT.finditer(text):
        number, slot = whose(match[1])
        person = people[number] if number < len(people) else None
        word = _word(slot, person) if person else None
        word = match[0] if word is None else word
        yield None, text[position : match.start()]
        yield match[1], capitalise(word) if starts_sentence(text[: match.start()]) else word
        position = match.end()
    yield None, text[position:]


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
