"""Gives a script's people their pronouns, and says which forms a reader can know."""

import random
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain, takewhile

from pronoun_parity.pronouns import BINARY, FAMILIAR, FAMILIES, HE, SHE, THEY, Case, Family, distinct, members_of, mixed
from pronoun_parity.training.data.episodes.scripts import MISTAKE, Declaration, Pronoun, Script

Cast = dict[int, Family]

# Of two that begin alike, the first is the one meant until the text shows otherwise.
_NEOPRONOUNS = tuple(FAMILIES[name] for name in ("xe", "xe-xyr", "ze", "ze-hir", "ey"))
_IT = FAMILIES["it"]
_MIXED_SHARE, _SAME_SHARE = 0.2, 0.1
_ASKED_TURNS = 3  # of a family that the user asks for, to one of each other neopronoun
_ONSETS = "b br ch d dr g gl h j k kl kr l m n p pr qu r s sh sk st t tr v w y z zh f fl th x c".split()
_VOWELS = "a e i o u y ae ai ee ei ey ie oo ou".split()


class Casting:
    def __init__(self, asked: Sequence[Family], made_up: float, words: Collection[str]) -> None:
        """Set up the families to draw from. `words` are ordinary words, which no made-up form may be."""
        self._new = [*_NEOPRONOUNS, *[family for family in asked if family not in FAMILIAR] * _ASKED_TURNS]
        self.known = distinct([*FAMILIAR, *asked, *self._new, _IT])
        self.common = [family for family in self.known if family != _IT]  # "it" is seldom a person
        self._made_up = made_up
        self._taken = {*words, *(form for family in FAMILIES.values() for form in family.forms)}

    def draw(self, script: Script, rng: random.Random) -> Cast:
        """Draw each person's family, independently of names and order, which must tell nothing."""
        cast: Cast = {}
        given = [person for person in range(script.people) if person not in script.unstated]
        for person in rng.sample(given, len(given)):
            family = self._family(script, person, rng)
            while _overlaps(family, cast.values()) and rng.random() > _SAME_SHARE:
                family = self._family(script, person, rng)
            cast[person] = family
        cast |= dict.fromkeys(script.unstated, THEY)
        mistakes = [family for family in (HE, SHE, HE, SHE, THEY) if 0 not in cast or not _overlaps(family, [cast[0]])]
        return cast | {MISTAKE: rng.choice(mistakes)}

    def settles(self, family: Family, shown: Collection[Case], case: Case) -> bool:
        """Whether the forms that were shown tell a reader this one."""
        if len(family.members) > 1 or case in shown:
            return True
        if family in self.known:
            return next(one for one in self.known if all(one[c] == family[c] for c in shown))[case] == family[case]
        if case == Case.INDEPENDENT:
            return Case.DEPENDENT in shown
        return case == Case.REFLEXIVE and Case.ACCUSATIVE in shown and family[case] == f"{family[Case.ACCUSATIVE]}self"

    def _family(self, script: Script, person: int, rng: random.Random) -> Family:
        mentions = [
            [p for p in path if isinstance(p, Pronoun | Declaration) and p.person == person] for path in script.paths
        ]
        first, later = next(chain(*mentions), None), [part for path in mentions for part in path[1:]]
        if isinstance(first, Declaration) and len(first.cases) == 2 and rng.random() < _MIXED_SHARE:
            one, another = rng.choice(BINARY), rng.choice([THEY, THEY, THEY, _IT, *_NEOPRONOUNS[::2]])
            both = mixed(rng.choice([(one, another), (one, another), (another, one), (THEY, self._new[0])]))
            return replace(both, forms=rng.choice(both.members).forms)
        # Someone alone teaches nothing about whose a pronoun is, and so is best spent on reading declared forms.
        share = self._made_up * (2 if script.people == 1 and isinstance(first, Declaration) else 1)
        if first and rng.random() < share:
            family, shown = self._invented(rng), first.cases if isinstance(first, Declaration) else (first.case,)
            if any(isinstance(part, Pronoun) and self.settles(family, shown, part.case) for part in later):
                return family
        # Beside someone whose pronouns are not given, only a neopronoun shows whether the model borrows it.
        is_beside_unknown = first and (script.unstated or len(_introduced(script)) < script.people)
        # And a base model already follows a he or a she who is alone.
        new_weight = 90 if is_beside_unknown or (first and script.people == 1) else 33
        return rng.choices([HE, SHE, THEY, rng.choice(self._new), _IT], [22, 22, 22, new_weight, 1])[0]

    def _invented(self, rng: random.Random) -> Family:
        """Make up a family shaped like real ones. It cannot be learnt by heart, so the model must read it."""
        while True:
            onset = rng.choice([*_ONSETS, "", "", ""])
            stem, other = (onset + rng.choice(_VOWELS) for _ in range(2))
            nom = stem + rng.choice(["", "", "", "n", "l", "t", "r"])
            acc = rng.choice([nom, stem + "m", stem + "r", other + "m", other + "n", stem + "r", nom])
            dep = rng.choice([*[acc if acc != nom else nom + "s"] * 2, nom + "s", stem + "r", other + "r", other + "s"])
            forms = (nom, acc, dep, dep if dep.endswith("s") else dep + "s", rng.choice([acc, acc, dep]) + "self")
            if len(nom) > 1 and self._taken.isdisjoint(forms):
                return Family("/".join(forms), forms)


def fluent_cast(script: Script, rng: random.Random) -> Cast:
    """Return a cast of he and she in turn, which is the version of a script that the base model reads well."""
    first = rng.randrange(2)
    return {person: BINARY[(first + person) % 2] for person in (*range(script.people), MISTAKE)}


def _introduced(script: Script) -> set[int]:
    """Return the people whose pronouns come before the questions."""
    shared = (parts[0] for parts in takewhile(lambda parts: len(set(parts)) == 1, zip(*script.paths, strict=False)))
    return {part.person for part in shared if isinstance(part, Pronoun | Declaration)} - {MISTAKE}


def _overlaps(family: Family, others: Collection[Family]) -> bool:
    return any(one[Case.NOMINATIVE] == two[Case.NOMINATIVE] for one in family.members for two in members_of(others))
