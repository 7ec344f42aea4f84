"""Text in which it is known whom each name, description and pronoun means."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from pronoun_parity.people.resolver.interface import Kind
from pronoun_parity.pronouns import BINARY, FAMILIES, THEY, word_pattern
from pronoun_parity.text.grammar.mentions import Mention

BINARY_PRONOUN = word_pattern(BINARY)
ANY_PRONOUN = re.compile(rf"{word_pattern([*BINARY, THEY, FAMILIES['it']]).pattern}|\bthemselves\b", re.IGNORECASE)
FIRST_PERSON = ("i", "me", "my", "mine", "myself")
USER_ENTITY = "u"


class Form(Enum):
    NAME = auto()
    NOUN = auto()  # the head of a description, or "I"
    PRONOUN = auto()
    STATEMENT = auto()  # declared, refused or only mentioned


@dataclass(frozen=True)
class Mark:
    """A labelled word. With no `entity`, all that may be known is whom it does not mean."""

    start: int
    end: int
    form: Form
    entity: str | None
    kinds: tuple[Kind, ...] = (Kind.PERSON, Kind.GROUP, Kind.THING, Kind.NOBODY)  # those that it may be of
    excluded: tuple[str, ...] = ()
    weight: float = 1.0
    others: tuple[str, ...] = ()  # who share a declaration with `entity`


@dataclass(frozen=True)
class Labelled:
    """A text with its marks. `mentions` are its pronouns as the grammar finds them, with their verbs."""

    name: str
    text: str
    marks: list[Mark]
    has_all_pronouns: bool = True
    has_all_words: bool = False  # so that a word with no mark is no name, declaration or particular person
    has_all_names: bool = False
    mentions: list[Mention] = field(default_factory=list)

    def written(self, mark: Mark) -> str:
        return self.text[mark.start : mark.end]


def possible_kinds(*, is_human: bool, is_singular: bool, is_named: bool) -> tuple[Kind, ...]:
    """LitBank and GUM do not say whether "a man" is anyone in particular, nor we whether a firm is a group."""
    if not is_human:
        return (Kind.THING, Kind.GROUP)
    if not is_singular:
        return (Kind.GROUP, Kind.NOBODY)
    return (Kind.PERSON,) if is_named else (Kind.PERSON, Kind.NOBODY)
