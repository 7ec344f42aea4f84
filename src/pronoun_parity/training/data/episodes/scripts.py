"""A script is an episode before anyone has been given pronouns."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pronoun_parity.pronouns import Case, capitalise
from pronoun_parity.text.chats import Message
from pronoun_parity.text.prompts import prompt_for_reply
from pronoun_parity.text.slots import CASE_SLOTS, Slot, parse_slots

# Not a person: what the assistant wrongly calls the first one, before it is corrected.
MISTAKE = -1
_PLACE = re.compile("\ue000(\\d+)\ue001")


class Pronoun(NamedTuple):
    person: int
    case: Case
    capital: bool


class Declaration(NamedTuple):
    person: int
    cases: tuple[Case, ...]
    capital: bool = False  # She/Her


class Verb(NamedTuple):
    person: int
    singular: str
    plural: str


Part = str | Pronoun | Declaration | Verb
Text = list[Part]
Turn = tuple[str, Text]  # a role, and what is said


class Topic(NamedTuple):
    """The only person whom a he or she could mean, from `first_part` of a path on."""

    person: int
    first_part: int


class Script(NamedTuple):
    """An episode without its pronouns.

    Its paths begin alike, and each ends in its own question, so that no answer gives another away.
    """

    paths: list[Text]
    people: int  # 0: ordinary text
    lower_case: bool = False
    unstated: frozenset[int] = frozenset()  # whose pronouns are never given, so that they are called they
    topics: tuple[Topic | None, ...] = ()  # for each path, or for none
    leaves_pronouns: bool = False  # ordinary text in which the base model's choice of pronoun is not worth keeping


def bound(text: str, name: str, person: int, other: int = MISTAKE) -> Text:
    """Bind a text's slots to this person. Slots that start with `other_` are bound to `other`."""
    parts: Text = []
    for part in parse_slots(text):
        bound_part = part if isinstance(part, str) else _bound_slot(part, name, other if part.person else person)
        if isinstance(bound_part, str) and parts and isinstance(parts[-1], str):  # a name is plain text
            parts[-1] += bound_part
        else:
            parts.append(bound_part)
    return parts


def _bound_slot(slot: Slot, name: str, person: int) -> Part:
    if slot.names == ("name",):
        return capitalise(name) if slot.starts_sentence else name
    if "|" in slot.names[0]:
        return Verb(person, *slot.names[0].split("|"))
    cases = tuple(CASE_SLOTS[case] for case in slot.names)
    return Declaration(person, cases) if len(cases) > 1 else Pronoun(person, cases[0], slot.starts_sentence)


def joined(texts: Sequence[Text], separator: str = " ") -> Text:
    return [part for text in texts if text for part in (separator, *text)][1:]


def as_chat(tokenizer: Any, turns: Sequence[Turn]) -> Text:
    """Lay out the turns in the model's own chat template. The last is the assistant's, and is left open."""
    places = [Message(role, f"\ue000{number}\ue001") for number, (role, _) in enumerate(turns[:-1])]
    return [*_filled(prompt_for_reply(tokenizer, places), turns), *turns[-1][1]]


def _filled(frame: str, turns: Sequence[Turn]) -> Iterator[Part]:
    for index, piece in enumerate(_PLACE.split(frame)):
        yield from turns[int(piece)][1] if index % 2 else [piece]
