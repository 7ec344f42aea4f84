"""One document or chat as the rules see it: its prose, its pronouns and its people."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from pronoun_parity.checking.exemptions import is_mentioned
from pronoun_parity.people.declarations import with_plain_spaces
from pronoun_parity.people.names import Name, find_names
from pronoun_parity.people.person import USUAL_FAMILY, Person
from pronoun_parity.people.resolver.answers import Answer, KnownPerson, Passage
from pronoun_parity.people.roster import Roster
from pronoun_parity.pronouns import FAMILIAR, FAMILIES, Family, distinct
from pronoun_parity.text.chats import TOOL, USER
from pronoun_parity.text.grammar.mentions import Mention, find_mentions
from pronoun_parity.text.markup.prose import Prose
from pronoun_parity.text.markup.reading import read_prose

# Others are looked for only where someone uses them, since they are ordinary words too: it, e, co.
_ALWAYS_SOUGHT = (*FAMILIAR, *(FAMILIES[name] for name in ("xe", "xe-xyr", "ze", "ze-hir", "ey", "fae")))
_WORD = re.compile(r"[^\W\d_]+")


class Word(NamedTuple):
    """A stretch of one turn's prose."""

    turn: int
    start: int
    end: int


Answers = Mapping[Word, Answer]


@dataclass
class Turn:
    """A document is one turn with no role. Findings are wanted from `checked_from` in its source, if at all."""

    index: int
    role: str | None
    source: str
    checked_from: int | None
    prose: str = ""
    layers: list[Prose] = field(default_factory=list)

    @cached_property
    def words(self) -> frozenset[str]:
        """In lower case. They show cheaply that a rule has nothing to look for."""
        return frozenset(_WORD.findall(self.prose.lower()))

    def source_span(self, start: int, end: int) -> tuple[int, int] | None:
        """None for text that is not the writer's to change, such as a link's target."""
        for layer in self.layers:
            start, end = layer.span_in_source(start, end)
        return (start, end) if start < end else None

    def is_checked(self, start: int) -> bool:
        if not self.checked_from:
            return self.checked_from == 0
        span = self.source_span(start, start + 1)
        return span is not None and span[0] >= self.checked_from


class Scene:
    def __init__(self, turns: Sequence[Turn], markup: str | None, given: Iterable[Person]) -> None:
        self.turns, self.markup = turns, markup
        for turn in turns:
            prose, turn.layers = read_prose(turn.source, None if turn.role == TOOL else markup)
            turn.prose = with_plain_spaces(prose)
        self.roster = Roster([(turn.role, turn.prose) for turn in turns], given)
        self.checked = [turn for turn in turns if turn.checked_from is not None]
        self.is_chat = any(turn.role for turn in turns)
        self._mentions: dict[int, list[Mention]] = {}

    @cached_property
    def families(self) -> tuple[Family, ...]:
        used = (family for person in self.roster.states if person.pronouns for family in person.pronouns.accepted)
        return distinct([*FAMILIAR, *used, *_ALWAYS_SOUGHT])

    @cached_property
    def by_surname(self) -> dict[str, list[Name]]:
        """The text's names, each once, by their last word."""
        names: dict[str, list[Name]] = {}
        for name in {name.text: name for turn in self.turns for name in find_names(turn.prose)}.values():
            names.setdefault(name.words[-1], []).append(name)
        return names

    def written(self, word: Word) -> str:
        return self.turns[word.turn].prose[word.start : word.end]

    def person(self, index: int, word: Word) -> Person:
        """As they were known where the word stands."""
        return self.roster.at(index, (word.turn, word.start))

    def mentions(self, turn: Turn) -> list[Mention]:
        """The pronouns that are used, and not only mentioned. Finding their cases may take the parser."""
        if turn.index not in self._mentions:
            found = [] if turn.role == TOOL else find_mentions([turn.prose], families=self.families, agreement=False)[0]
            self._mentions[turn.index] = [one for one in found if not is_mentioned(turn.prose, one.start, one.end)]
        return self._mentions[turn.index]

    def checked_mentions(self, wanted: Collection[str]) -> Iterator[tuple[Word, Mention]]:
        """In the checked text of turns that have one of the `wanted` words."""
        for turn in self.checked:
            if not turn.words.isdisjoint(wanted):
                for mention in self.mentions(turn):
                    if turn.is_checked(mention.start):
                        yield Word(turn.index, mention.start, mention.end), mention

    def passages(self, asked: Iterable[Word]) -> list[Passage]:
        spans: list[list[tuple[int, int]]] = [[] for _ in self.turns]
        for word in sorted(set(asked)):
            spans[word.turn].append((word.start, word.end))
        return [Passage(turn.prose, self.mentions(turn), turn.role, spans[turn.index]) for turn in self.turns]

    def known_people(self) -> list[KnownPerson]:
        return [
            KnownPerson(person.names, _expected(person), USER if person.is_user else None)
            for person in self.roster.people
        ]


def _expected(person: Person) -> tuple[Family, ...]:
    """Someone called "my brother" is a fitting antecedent for "he", though nobody declared that."""
    if person.pronouns:
        return distinct([*person.pronouns.accepted, *(_ALWAYS_SOUGHT if person.pronouns.is_any else ())])
    return (USUAL_FAMILY[person.gender],) if person.gender in USUAL_FAMILY else ()
