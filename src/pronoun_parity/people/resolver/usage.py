"""How likely each person is to be called by each family."""

from collections import defaultdict
from collections.abc import Sequence

from pronoun_parity.people.resolver.answers import Kind, KnownPerson, Referent
from pronoun_parity.people.resolver.cast import Cast, Chances, family_of_word
from pronoun_parity.people.resolver.settings import Weighing
from pronoun_parity.pronouns import Case, Family

SOMEONE = Referent(Kind.ROLE, "someone", first_at=-1)  # who was never mentioned

_MAIN_PEOPLE = 8
# How often training called a person so, which the encoder's own guess between one and many already reflects.
_IN_TRAINING = {"they": 0.3, "it": 0.015}
_SINGULAR_IN_TRAINING = 0.7
_USUAL = {"he": 0.45, "she": 0.45, "it": 0.001}
_USUAL_NEOPRONOUN = 0.02


class Usage:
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
            start: {one: chance**2 for one, chance in chances.items() if one.is_person}
            for start, chances in answers.items()
            if len(families[start]) == 1
        }
        self._counts = defaultdict(lambda: defaultdict(float))
        for start, chances in self._own.items():
            for referent, amount in chances.items():
                self._counts[referent][families[start][0][Case.NOMINATIVE]] += amount
        totals = {referent: sum(counts.values()) for referent, counts in self._counts.items()}
        whole = sum(totals.values()) + _MAIN_PEOPLE  # a short text has no main person
        self.shares = {one: totals[one] / whole for one in sorted(totals, key=totals.__getitem__)[-_MAIN_PEOPLE:]}

    def odds(self, referent: Referent, family: Family, start: int) -> float:
        """How much likelier this family is for the referent than the encoder supposed."""
        subject, weighing = family[Case.NOMINATIVE], self.weighing
        if not referent.is_person or referent == SOMEONE:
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
