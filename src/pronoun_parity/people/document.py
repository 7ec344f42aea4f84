"""A document or a chat as one text, with its turns, pronouns and structure."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from pronoun_parity.people.declarations import may_correct
from pronoun_parity.people.outline import Note, Outline, Window
from pronoun_parity.people.pronoun_sets import from_forms
from pronoun_parity.people.resolver.interface import WORD
from pronoun_parity.people.showing import Pronoun
from pronoun_parity.people.turns import Turn
from pronoun_parity.people.words import GENDERED_PARTS, GENDERED_WORD
from pronoun_parity.pronouns import FAMILIAR, FAMILIES, Family, distinct
from pronoun_parity.text.chats import ASSISTANT, ROLES, USER
from pronoun_parity.text.grammar.declarations import Listing
from pronoun_parity.text.grammar.mentions import Mention
from pronoun_parity.text.sentences import Span

# Others are looked for only where someone uses them, since they are ordinary words too: it, e, co.
ALWAYS_SOUGHT = (*FAMILIAR, *(FAMILIES[name] for name in ("xe", "xe-xyr", "ze", "ze-hir", "ey", "fae")))


class Document:
    """Its `text` is the prose of its turns, each after a label such as "User: ". All offsets are in that text.

    Pronouns are looked for in the usual families, those that the text lists, and `families`.
    """

    def __init__(self, turns: Sequence[Turn], families: Iterable[Family] = ()) -> None:
        self.turns, self.is_chat = turns, any(turn.role for turn in turns)
        self.offsets: list[int] = []
        self.speakers: dict[Span, int] = {}  # the names of messages, each with its turn
        self._labels: list[Span] = []
        self._starts: list[int] = []  # of the turns, with their labels
        parts, position = [], 0
        for index, turn in enumerate(turns):
            label = f"{turn.role.capitalize()}: " if turn.role and (turn.prose or index == len(turns) - 1) else ""
            if name := label and _speakers_name(turn):
                label = f"User: {name}: "
                self.speakers[position + len("User: "), position + len(label) - len(": ")] = index
            self._labels += [(position, position + len(label))] * bool(label)
            self._starts.append(position)
            self.offsets.append(position + len(label))
            parts.append(label + turn.prose + "\n\n\n" * bool(turn.prose and index < len(turns) - 1))
            position += len(parts[-1])
        self.text = "".join(parts)
        listed = (from_forms(listing.forms).accepted for turn in turns for listing in turn.listings)
        self.families = distinct([*FAMILIAR, *families, *(one for own in listed for one in own), *ALWAYS_SOUGHT])
        self._mentions: dict[int, list[Mention]] = {}

    @cached_property
    def outline(self) -> Outline:
        turns = zip(self.turns, self.offsets, strict=True)
        notes = (
            Note(*(at + turn.place_in_prose(place) for place in note)) for turn, at in turns for note in turn.notes
        )
        return Outline(self.text, self._labels, notes)

    @cached_property
    def only_speaker(self) -> str | None:
        """The `name` of every message by a user, if they share one."""
        names = {turn.name for turn in self.turns if turn.role == USER}
        return names.pop() if len(names) == 1 else None

    @property
    def cues(self) -> Iterator[int]:
        """The places at which pronouns may be declared."""
        for index, (turn, at) in enumerate(zip(self.turns, self.offsets, strict=True)):
            yield from (at + cue for cue in turn.cues)
            earlier = self.turns[index - 1]
            if index and (earlier.role, turn.role) == (ASSISTANT, USER) and may_correct(turn.prose, earlier.prose):
                yield at

    @property
    def listings(self) -> Iterator[Listing]:
        for turn, at in zip(self.turns, self.offsets, strict=True):
            yield from (Listing(at + one.start, at + one.end, one.forms) for one in turn.listings)

    def turn_at(self, position: int) -> int:
        """Return the index of the turn whose label or prose holds this place."""
        return max(0, bisect_right(self._starts, position) - 1)

    def role_at(self, position: int) -> str | None:
        return self.turns[self.turn_at(position)].role

    def span_of(self, turn: int) -> Span:
        return self.offsets[turn], self.offsets[turn] + len(self.turns[turn].prose)

    def source_span(self, start: int, end: int) -> Span | None:
        """Return where a word lies in its turn's source, or None if it is not the writer's to change."""
        index = self.turn_at(start)
        at = self.offsets[index]
        return self.turns[index].source_span(start - at, end - at) if start >= at else None

    def word_at(self, start: int) -> str:
        word = GENDERED_WORD.match(self.text, start) or WORD.match(self.text, start)
        return word[0] if word else ""

    def gendered_words(self, start: int, end: int) -> Iterator[Span]:
        """Yield the gendered nouns, titles and forms of address in a stretch of one turn, but for those in code."""
        index = self.turn_at(start)
        turn, at = self.turns[index], self.offsets[index]
        for word in () if turn.words.isdisjoint(GENDERED_PARTS) else GENDERED_WORD.finditer(self.text, start, end):
            if not turn.protected.covers(word.start() - at, word.end() - at):
                yield word.span()

    def mentions(self, turn: int) -> list[Mention]:
        """Return a turn's pronouns in use."""
        if turn not in self._mentions:
            self._mentions[turn] = [one.moved(self.offsets[turn]) for one in self.turns[turn].mentions(self.families)]
        return self._mentions[turn]

    def pronouns_in(self, window: Window) -> Iterator[Pronoun]:
        for start, end in window.spans:
            for turn in range(self.turn_at(start), self.turn_at(end - 1) + 1):
                mentions = self.mentions(turn)
                first, last = (bisect_left(mentions, place, key=lambda one: one.start) for place in (start, end))
                single = (one for one in mentions[first:last] if len(one.families) == 1)
                yield from (Pronoun(one.start, one.end, one.families[0], one.case) for one in single)


def _speakers_name(turn: Turn) -> str:
    """Return the name of a person who speaks: a user's `name`, or a role that is none of the usual ones."""
    name = (turn.name if turn.role == USER else None) or (turn.role if turn.role not in ROLES else None)
    name = " ".join((name or "").split())[:80]
    return name.capitalize() if name.isalpha() and name.islower() else name
