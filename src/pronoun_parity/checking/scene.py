"""A reading as the rules see it: with the part of the text that is to be checked."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

from pronoun_parity.people.cast import Member
from pronoun_parity.people.person import Person
from pronoun_parity.people.reading import Reading
from pronoun_parity.people.usage import recent_turns
from pronoun_parity.text.grammar.mentions import Mention
from pronoun_parity.text.sentences import Span


class Scene:
    """`checked_from` has, for each turn, the offset in its source from which findings are wanted, or None."""

    def __init__(self, reading: Reading, checked_from: Sequence[int | None]) -> None:
        self.reading, self.document, self.checked_from = reading, reading.document, checked_from
        self.checked = [index for index, start in enumerate(checked_from) if start is not None]
        self._likely: dict[int, dict[Member, list[Mention]]] = {}

    def checked_span(self, turn: int) -> Span:
        """Return the part of a checked turn in which findings are wanted."""
        start, end = self.document.span_of(turn)
        return start + self.document.turns[turn].place_in_prose(self.checked_from[turn] or 0), end

    def checked_mentions(self, wanted: Collection[str]) -> Iterator[Mention]:
        """Yield the checked pronouns that have one of the wanted forms."""
        for turn in self.checked:
            if not self.document.turns[turn].words.isdisjoint(wanted):
                start, _ = self.checked_span(turn)
                mentions = (mention for mention in self.document.mentions(turn) if mention.start >= start)
                yield from (one for one in mentions if any(family[one.case] in wanted for family in one.families))

    def gendered_words_before(self, turn: int) -> Iterator[int]:
        """Yield the starts of the gendered words that the user, the system prompt and tools have lately used."""
        spans = (self.document.span_of(earlier) for earlier in recent_turns(self.document, turn))
        return (start for span in spans for start, _ in self.document.gendered_words(*span))

    def likely_pronouns(self, turn: int) -> dict[Member, list[Mention]]:
        """Return a turn's pronouns that have been read, by whom they most likely mean."""
        if turn not in self._likely:
            self._likely[turn] = defaultdict(list)
            for mention in self.document.mentions(turn):
                for member, chance in self.reading.cast.whose(mention.start).items():
                    self._likely[turn][member] += [mention] * (chance > 0.5)
        return self._likely[turn]

    def written(self, word: Mention) -> str:
        return self.document.text[word.start : word.end]

    def person(self, member: Member, position: int) -> Person:
        """Return the person as they were known at that place."""
        return self.reading.roster.at(member, position)
