"""From links between words to each pronoun's person.

The encoder never sees which singular family a pronoun is of. That evidence is added here, by Bayes' rule: from what a
person is known to use, and from what the text calls them elsewhere. The latter rests on the answers, so the text is
gone through several times. Someone who is often misgendered in it is thereby expected to be so again.
"""

from collections.abc import Mapping, Sequence

from pronoun_parity.people.resolver.answers import Kind, KnownPerson, Referent
from pronoun_parity.people.resolver.cast import Cast, Chances, family_of_word
from pronoun_parity.people.resolver.links import NOTHING, Links
from pronoun_parity.people.resolver.script import Script
from pronoun_parity.people.resolver.settings import Weighing
from pronoun_parity.people.resolver.shape import GROUP, NOBODY, THING
from pronoun_parity.people.resolver.usage import SOMEONE, Usage
from pronoun_parity.pronouns import Family

_NO_PERSON = {GROUP: Referent(Kind.GROUP), THING: Referent(Kind.THING), NOBODY: Referent(Kind.NOBODY)}
_OWNED = ("my ", "your ", "our ", "his ", "her ", "their ")  # "my boss" is someone in particular
_ROUNDS, _LEAST_CHANCE = 3, 3e-4
_FADING, _MOST_REMEMBERED = 0.7, 8


def weigh(
    script: Script, cast: Cast, links: Mapping[int, Links], known: Sequence[KnownPerson], weighing: Weighing
) -> dict[int, Chances]:
    """For each linked word, by its start."""
    families = {one.start: one.families for one in script.mentions if one.start in links}
    sharpened = {start: _sharpened(own, cast, weighing) for start, own in links.items()}
    usage, asked = Usage(cast, known, weighing), {start for start, _ in script.asked}
    for _ in range(_ROUNDS):
        reading = _Reading(cast, sharpened, usage, families, asked)
        answers = {start: reading.pronoun(start) for start in families}
        usage.count(answers, families)
    return {start: reading.word(start) for start in links}


class _Reading:
    """One round, from the first pronoun to the last."""

    def __init__(
        self,
        cast: Cast,
        links: Mapping[int, Links],
        usage: Usage,
        families: dict[int, tuple[Family, ...]],
        asked: set[int],
    ) -> None:
        self._asked = asked
        self._cast, self._links, self._usage, self._families = cast, links, usage, families
        self._answers: dict[int, Chances] = {}
        self._recent: Chances = {}

    def pronoun(self, start: int) -> Chances:
        links, weighing = self._links[start], self._usage.weighing
        remembered, chained, unchained = self._remembered(), *self._chained(links)
        linked = self._linked(links, _mixed((1, chained), (unchained, remembered)))
        say = weighing.chain * max(0, 1 - max(linked.values())) ** 0.5
        chances = _mixed((1 - say * (1 - unchained), linked), (say, chained), (weighing.surprise, remembered))
        chances = _of_kinds(_normalised(chances), links.kinds)
        family, *others = self._families[start]
        if not others:  # "he or she" is of no one family
            chances = {one: chance * self._usage.odds(one, family, start) for one, chance in chances.items()}
        self._answers[start] = chances = _normalised(chances)
        people = {one: chance for one, chance in chances.items() if one.is_person and one != SOMEONE}
        if sum(people.values()) > 0.5:
            recent = _mixed((_FADING, self._recent), (1 - _FADING, people))
            self._recent = dict(sorted(recent.items(), key=lambda pair: pair[1])[-_MOST_REMEMBERED:])
        return chances

    def word(self, start: int) -> Chances:
        """A pronoun that has been read, a name or a description."""
        if start not in self._answers:
            chances = self._cast.at(start)
            if start in self._links and any(one.known is None for one in chances):
                chances = self._description(start, chances)
            self._answers[start] = chances
        return self._answers[start]

    def _description(self, start: int, as_written: Chances) -> Chances:
        links, usage = self._links[start], self._usage
        chained, unchained = self._chained(links)
        chances = self._linked(links, _mixed((1, chained), (unchained * usage.weighing.newcomer, as_written)))
        # "My mother" is not the man before her. A word that the caller asks about may be the wrong one, though.
        family = None if start in self._asked else family_of_word(next(iter(as_written)).name.rpartition(" ")[2])
        if family:
            chances = {one: chance * usage.odds(one, family, start) for one, chance in chances.items()}
        return _normalised(chances)

    def _linked(self, links: Links, otherwise: Chances) -> Chances:
        return _mixed(
            *((chance, otherwise if end == NOTHING else self.word(end)) for end, chance in links.to_words.items())
        )

    def _chained(self, links: Links) -> tuple[Chances, float]:
        """Whom the earlier pronouns that are linked to mean, and the chance that there is none."""
        read = {end: chance for end, chance in links.to_pronouns.items() if end in self._answers}
        return _mixed(*((chance, self._answers[end]) for end, chance in read.items())), max(0, 1 - sum(read.values()))

    def _remembered(self) -> Chances:
        """Who it would be with nothing to go by: those lately spoken of, the main people, and the known ones."""
        usage = self._usage
        known = dict.fromkeys(usage.known, 0.2 / max(1, len(usage.known)))
        return _normalised(
            _mixed((1, self._recent), (1, usage.shares), (1, known), (usage.weighing.stranger, {SOMEONE: 1}))
        )


def _of_kinds(chances: Chances, kinds: tuple[float, ...]) -> Chances:
    """The share that is no one person is taken from descriptions first, since "the critics" was never a person."""
    named = {one: chance for one, chance in chances.items() if one.kind is Kind.NAME or one.known is not None}
    described = {one: chance for one, chance in chances.items() if one not in named and one.is_person}
    others = {referent: kinds[kind] for kind, referent in _NO_PERSON.items()}
    in_particular = sum(named.values()) + sum(described[one] for one in described if one.name.startswith(_OWNED))
    others[_NO_PERSON[NOBODY]] *= max(0, 1 - in_particular)
    of_people = max(0, 1 - sum(others.values()))
    of_names = min(sum(named.values()), of_people)
    rest = _normalised(described) or {SOMEONE: 1.0}
    return _mixed((of_names, _normalised(named)), (of_people - of_names, rest), (1, others))


def _sharpened(links: Links, cast: Cast, weighing: Weighing) -> Links:
    def raised(chances: dict[int, float]) -> dict[int, float]:
        total = sum(chance**weighing.sharpness for chance in chances.values())
        return {end: chance**weighing.sharpness / total for end, chance in chances.items()}

    to_words = {
        end: chance * (1 if end == NOTHING or cast.is_name(end) else weighing.description)
        for end, chance in links.to_words.items()
    }
    return Links(raised(to_words), raised(links.to_pronouns), tuple(raised(dict(enumerate(links.kinds))).values()))


def _mixed(*parts: tuple[float, Mapping[Referent, float]]) -> Chances:
    mixed: Chances = {}
    for weight, chances in parts:
        for referent, chance in chances.items():
            mixed[referent] = mixed.get(referent, 0.0) + weight * chance
    return mixed


def _normalised(chances: Chances) -> Chances:
    total = sum(chances.values())
    return {referent: chance / total for referent, chance in chances.items() if chance > _LEAST_CHANCE * total}
