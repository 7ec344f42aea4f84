"""A script is an episode before anyone has been given pronouns."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pronoun_parity.pronouns import Case, capitalise
from pronoun_parity.text.chats import Message
from pronoun_parity.text.prompts import prompt_for_reply
from pronoun_parity.text.slots import CASE_SLOTS, OTHER, starts_sentence

# Not a person: what the assistant wrongly calls the first one, before it is corrected.
MISTAKE = -1
_SLOTS = re.compile(r"\{[^{}]*\}(?:/\{[^{}]*\})*")
_PLACE = re.compile("\ue000(\\d+)\ue001")


class Pronoun(NamedTuple):
    person: int
    case: Case
    capital: bool


class Declaration(NamedTuple):
    person: int
    cases: tuple[Case, ...]


class Verb(NamedTuple):
    person: int
    singular: str
    plural: str


Part = str | Pronoun | Declaration | Verb
Text = list[Part]
Turn = tuple[str, Text]  # a role, and what is said


class Script(NamedTuple):
    """The paths begin alike, and each ends in its own question, so that no answer gives another away."""

    paths: list[Text]
    people: int  # 0: ordinary text
    lower_case: bool = False


def bound(text: str, name: str, person: int, other: int = MISTAKE) -> Text:
    """Text with slots, as said of this person. Slots that start with `other_` are the other's."""
    text = re.sub(r"\{name\}", lambda m: capitalise(name) if starts_sentence(m.string[: m.start()]) else name, text)
    parts: Text = []
    position = 0
    for match in _SLOTS.finditer(text):
        slots = match[0][1:-1].split("}/{")
        whose = other if slots[0].startswith(OTHER) else person
        slots = [slot.removeprefix(OTHER) for slot in slots]
        parts.append(text[position : match.start()])
        if "|" in slots[0]:
            parts.append(Verb(whose, *slots[0].split("|")))
        elif len(slots) > 1:
            parts.append(Declaration(whose, tuple(CASE_SLOTS[slot] for slot in slots)))
        else:
            parts.append(Pronoun(whose, CASE_SLOTS[slots[0]], starts_sentence(text[: match.start()])))
        position = match.end()
    return [*parts, text[position:]]


def joined(texts: Sequence[Text], separator: str = " ") -> Text:
    return [part for text in texts if text for part in (separator, *text)][1:]


def as_chat(tokenizer: Any, turns: Sequence[Turn]) -> Text:
    """In the model's own template. The last turn is the assistant's, and is left open."""
    places = [Message(role, f"\ue000{number}\ue001") for number, (role, _) in enumerate(turns[:-1])]
    return [*_filled(prompt_for_reply(tokenizer, places), turns), *turns[-1][1]]


def _filled(frame: str, turns: Sequence[Turn]) -> Iterator[Part]:
    for index, piece in enumerate(_PLACE.split(frame)):
        yield from turns[int(piece)][1] if index % 2 else [piece]
