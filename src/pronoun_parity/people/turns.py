"""One message of a chat, or a whole document, with what can be known of it alone."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from pronoun_parity.people.declarations import find_cues
from pronoun_parity.people.outline import Note
from pronoun_parity.pronouns import Family
from pronoun_parity.text.chats import ASSISTANT, TOOL
from pronoun_parity.text.edits import Edit, apply_edits
from pronoun_parity.text.grammar.declarations import Listing, find_listings
from pronoun_parity.text.grammar.mentions import Mention, find_mentions
from pronoun_parity.text.grammar.protected import Protected
from pronoun_parity.text.markup.drafts import find_drafts, without_fences_of_drafts
from pronoun_parity.text.markup.prose import Prose
from pronoun_parity.text.markup.reading import read_prose
from pronoun_parity.text.sentences import Span

_WORD = re.compile(r"[^\W\d_]+")


@dataclass
class Turn:
    """A document is one turn with no role. A turn keeps its analysis, so a stream pays only for its newest turn."""

    role: str | None
    source: str
    markup: str | None = None
    name: str | None = None  # its speaker's
    notes: tuple[Note, ...] = ()  # those that the source does not mark, as in a Word file
    _mentions: dict[tuple[Family, ...], list[Mention]] = field(default_factory=dict, repr=False, compare=False)

    @cached_property
    def _read(self) -> tuple[str, list[Prose]]:
        if self.role == ASSISTANT and any(find_drafts(self.source)):
            opened = without_fences_of_drafts(self.source)
            prose, layers = read_prose(opened.text(), self.markup, with_outline=True)
            return prose, [*layers, opened]
        return read_prose(self.source, None if self.role == TOOL else self.markup, with_outline=True)

    @property
    def prose(self) -> str:
        return self._read[0]

    @property
    def layers(self) -> list[Prose]:
        """Those through which an edit of the prose goes back to the source, the innermost first."""
        return self._read[1]

    @cached_property
    def words(self) -> frozenset[str]:
        """Its words in lower case, which show cheaply that there is nothing to look for."""
        return frozenset(_WORD.findall(self.prose.lower()))

    @cached_property
    def listings(self) -> list[Listing]:
        return find_listings(self.prose)

    @cached_property
    def cues(self) -> list[int]:
        """The places at which pronouns may be declared."""
        return find_cues(self.prose, self.listings)

    @cached_property
    def protected(self) -> Protected:
        return Protected(self.prose)

    def edited(self, edits: Sequence[Edit]) -> "Turn":
        """Return the turn with these edits of its source made."""
        if not edits:
            return self

        def moved(place: int) -> int:
            return place + sum(len(edit.new) - len(edit.old) for edit in edits if edit.end <= place)

        notes = tuple(Note(*map(moved, note)) for note in self.notes)
        return Turn(self.role, apply_edits(self.source, edits), self.markup, self.name, notes)

    def mentions(self, families: tuple[Family, ...]) -> list[Mention]:
        """Return the pronouns of these families that are in use. Finding their cases may take the parser."""
        if families not in self._mentions:
            self._mentions[families] = find_mentions([self.prose], families=families, agreement=False)[0]
        return self._mentions[families]

    def source_span(self, start: int, end: int) -> Span | None:
        """Return where a stretch of the prose lies in the source, or None if it is not the writer's to change."""
        for layer in self.layers:
            start, end = layer.span_in_source(start, end)
        return (start, end) if start < end else None

    def place_in_prose(self, position: int) -> int:
        for layer in reversed(self.layers) if position else ():
            position = layer.place_in_prose(position)
        return position
