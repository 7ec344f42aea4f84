"""Text in which it is known whom each name, description and pronoun means."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from pronoun_parity.people.resolver.shape import GROUP, KINDS, NOBODY, PERSON, THING
from pronoun_parity.pronouns import BINARY, FAMILIES, THEY, word_pattern

BINARY_PRONOUN = word_pattern(BINARY)
ANY_PRONOUN = re.compile(rf"{word_pattern([*BINARY, THEY, FAMILIES['it']]).pattern}|\bthemselves\b", re.IGNORECASE)
FIRST_PERSON = ("i", "me", "my", "mine", "myself")


class Form(Enum):
    NAME = auto()
    NOUN = auto()  # the head of a description, or "I"
    PRONOUN = auto()


@dataclass(frozen=True)
class Mark:
    """With no `entity`, all that may be known is whom it does not mean."""

    start: int
    end: int
    form: Form
    entity: str | None
    kinds: tuple[int, ...] = tuple(KINDS)  # those that it may be of
    excluded: tuple[str, ...] = ()
    weight: float = 1.0


@dataclass(frozen=True)
class Labelled:
    """It is `complete` if every mention of each entity is marked."""

    name: str
    text: str
    marks: list[Mark]
    complete: bool = True


def possible_kinds(*, is_human: bool, is_singular: bool, is_named: bool) -> tuple[int, ...]:
    """LitBank and GUM do not say whether "a man" is anyone in particular, nor we whether a firm is a group."""
    if not is_human:
        return (THING, GROUP)
    if not is_singular:
        return (GROUP, NOBODY)
    return (PERSON,) if is_named else (PERSON, NOBODY)
