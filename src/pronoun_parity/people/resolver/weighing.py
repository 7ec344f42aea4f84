"""From links between words to each pronoun's person.

The encoder never sees which singular family a pronoun is of. That evidence is added here, by Bayes' rule: from what a
person is known to use, and from what the text calls them elsewhere. The latter rests on the answers, so the text is
gone through several times. Someone who is often misgendered in it is thereby expected to be so again.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pronoun_parity.people.resolver.answers import Kind, KnownPerson, Referent
from pronoun_parity.people.resolver.cast import Cast, Chances, family_of_word
from pronoun_parity.people.resolver.script import Script
from pronoun_parity.people.resolver.shape import GROUP, NOBODY, THING
from pronoun_parity.pronouns import Case, Family

NOTHING = -1  # where a link leads if there is none to make
SOMEONE = Referent(Kind.ROLE, "someone", first_at=NOTHING)

_NO_PERSON = {GROUP: Referent(Kind.GROUP), THING: Referent(Kind.THING), NOBODY: Referent(Kind.NOBODY)}
_OWNED = ("my ", "your ", "our ", "his ", "her ", "their ")  # "my boss" is someone in particular
_ROUNDS, _LEAST_CHANCE = 3, 3e-4
_FADING, _MOST_REMEMBERED = 0.7, 8
# How often training called a person so, which the encoder's own guess between one and many already reflects.
_IN_TRAINING = {"they": 0.3, "it": 0.015}
_SINGULAR_IN_TRAINING = 0.7
_USUAL = {"he": 0.45, "she": 0.45, "it": 0.001}
_USUAL_NEOPRONOUN = 0.02


class Links(NamedTuple):
    """The chance of each link from a word, by where its other end starts."""

    to_words: dict[int, float]
    to_pronouns: dict[int, float]
    kinds: tuple[float, ...]


@dataclass(frozen=True, kw_only=True)
class Weighing:
    """Training fits these to the development documents."""

    sharpness: float = 1.0  # the power to which the network's chances are raised
    description: float = 1.5  # the odds of a link to a description, beside one to a name
    newcomer: float = 4.0  # the odds that a description brings in someone new
    chain: float = 0.3  # the say of earlier pronouns, where a name is in sight too
    surprise: float = 0.05  # the chance that a pronoun means someone to whom nothing links it
    stranger: float = 0.2  # and then, that it is nobody who was mentioned
    openness: float = 0.3  # how many pronouns' worth of doubt there is about a person's family
    consistency: float = 3.0  # how far the family that someone is mostly called by crowds out the others
    slip: float = 0.01  # how often anyone is called by another family
    misgendering: float = 0.15  # and someone whose pronouns the caller gave
    stated: float = 3.0  # how many pronouns a declaration, a title or "sister" is worth
    they: float = 0.1  # the share of unknown people who are called they


def weigh(
    script: Script, cast: Cast, links: Mapping[int, Links], known: Sequence[KnownPerson], weighing: Weighing
) -> dict[int, Chances]:
    """For each linked word, by its start."""
    families = {one.start: one.families for one in script.mentions if one.start in links}
    sharpened = {start: _sharpened(own, cast, weighing) for start, own in links.items()}
    usage, asked = _Usage(cast, known, weighing), {start for start, _ in script.asked}
    for _ in range(_ROUNDS):
        reading = _Reading(cast, sharpened, usage, families, asked)
        answers = {start: reading.pronoun(start) for start in families}
        usage.count(answers, families)
    return {start: reading.word(start) for start in links}


class _Usage:
    """What each person is called, by the last round's answers."""

    def __init__(self, cast: Cast, known: Sequence[KnownPerson], weighing: Weighing) -> None:
        self.weighing = weighing
        self.known = list(map(cast.known_referent, range(len(known))))
        self.shares: Chances = {}
        self._declared = {
            one: person.pronouns for one, person in zip(self.known, known, strict=True) if person.pronouns
        }
        self._titled = cast.stated()
        self._counts: dict[Referent, dict[str, float]] = {}
        self._own: dict[int, Chances] = {}

    def count(self, answers: dict[int, Chances], families: dict[int, tuple[Family, ...]]) -> None:
        # Squared, so that many faint chances do not add up to a habit.
        self._own = {
            start: {one: chance**2 for one, chance in chances.items() if _is_person(one)}
            for start, chances in answers.items()
            if len(families[start]) == 1
        }
        self._counts = defaultdict(lambda: defaultdict(float))
        for start, chances in self._own.items():
            for referent, amount in chances.items():
                self._counts[referent][families[start][0][Case.NOMINATIVE]] += amount
        totals = {referent: sum(counts.values()) for referent, counts in self._counts.items()}
        whole = sum(totals.values()) + _MOST_REMEMBERED  # a short text has no main person
        self.shares = {one: totals[one] / whole for one in sorted(totals, key=totals.__getitem__)[-_MOST_REMEMBERED:]}

    def odds(self, referent: Referent, family: Family, start: int) -> float:
        """How much likelier this family is for the referent than the encoder supposed."""
        subject, weighing = family[Case.NOMINATIVE], self.weighing
        if not _is_person(referent) or referent == SOMEONE:
            is_free = subject in _IN_TRAINING and referent != SOMEONE
            return 1.0 if is_free else self._usual(referent, subject) / self._supposed(subject)
        counts = defaultdict(float, self._counts.get(referent, {}))
        counts[subject] = max(0, counts[subject] - self._own.get(start, {}).get(referent, 0))  # no evidence for itself
        stated = self._stated(referent)
        for one in stated:
            counts[one[Case.NOMINATIVE]] += weighing.stated
        total, usual = sum(counts.values()), self._usual(referent, subject)
        # A run of another person's pronouns would otherwise pass for a habit of this one's.
        power = 1 if referent in self._declared else weighing.consistency
        same = total * counts[subject] ** power / (sum(count**power for count in counts.values()) or 1)
        habit = (same + weighing.openness * usual) / (total + weighing.openness)
        # A declaration is given because misgendering is feared. A long text soon shows whether there is any.
        fear = weighing.misgendering * weighing.stated / total if referent in self._declared else 0.0
        return (habit + (weighing.slip + fear) * usual) / self._supposed(subject)

    def _stated(self, referent: Referent) -> tuple[Family, ...]:
        by_noun = family_of_word(referent.name.rpartition(" ")[2]) if referent.kind is Kind.ROLE else None
        family = self._titled.get(referent) or by_noun
        return self._declared.get(referent) or ((family,) if family else ())

    def _usual(self, referent: Referent, subject: str) -> float:
        if subject != "they":
            return _USUAL.get(subject, _USUAL_NEOPRONOUN)
        # Someone whom the caller asks about is likelier than most to use they.
        is_open = referent.known is not None and referent not in self._declared
        return _IN_TRAINING["they"] if is_open else self.weighing.they

    def _supposed(self, subject: str) -> float:
        return _IN_TRAINING.get(subject, _SINGULAR_IN_TRAINING)


class _Reading:
    """One round, from the first pronoun to the last."""

    def __init__(
        self,
        cast: Cast,
        links: Mapping[int, Links],
        usage: _Usage,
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
        say = weighing.chain * (1 - unchained)
        chances = _mixed((1 - say, linked), (weighing.chain, chained), (weighing.surprise, remembered))
        chances = _of_kinds(_normalised(chances), links.kinds)
        family, *others = self._families[start]
        if not others:  # "he or she" is of no one family
            chances = {one: chance * self._usage.odds(one, family, start) for one, chance in chances.items()}
        self._answers[start] = chances = _normalised(chances)
        people = {one: chance for one, chance in chances.items() if _is_person(one) and one != SOMEONE}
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
    described = {one: chance for one, chance in chances.items() if one not in named and _is_person(one)}
    others = {referent: kinds[kind] for kind, referent in _NO_PERSON.items()}
    in_particular = sum(named.values()) + sum(described[one] for one in described if one.name.startswith(_OWNED))
    others[_NO_PERSON[NOBODY]] *= max(0, 1 - in_particular)
    of_people = max(0, 1 - sum(others.values()))
    of_names = min(sum(named.values()), of_people)
    rest = _normalised(described) or {SOMEONE: 1.0}
    return _mixed((of_names, _normalised(named)), (of_people - of_names, rest), (1, others))


def _is_person(referent: Referent) -> bool:
    return referent.kind in (Kind.NAME, Kind.ROLE, Kind.SPEAKER)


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
