"""The one policy that says which changes are made unasked. `check`, the guard and `rewrite --person` all follow it."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from pronoun_parity.people.cast import Member
from pronoun_parity.people.reading import Reading, Whose

# A pronoun is part of a run if it is at least this likely to be the person's.
_IN_RUN = 0.5


class Claim(NamedTuple):
    """That the pronoun at `start`, of the family named `family`, means a member of the cast and has to change."""

    start: int
    family: str
    member: Member
    whose: Whose


def applied(reading: Reading, claims: Sequence[Claim]) -> set[int]:
    """Return the starts of the pronouns to change. The others are only suggested.

    A run is changed whole or not at all, since half of it would read as two people.
    """
    found = runs(reading, claims)
    return {one.start for run in found if sureness(run) >= reading.resolver.calibration.applied_from for one in run}


def runs(reading: Reading, claims: Sequence[Claim]) -> list[list[Claim]]:
    """Group one person's pronouns of one family in each block, and again in each turn or document.

    A pronoun is in no run unless both networks agree that it is theirs, and the person is no possible namesake.
    """
    found: dict[tuple[Member, str, str, int], list[Claim]] = defaultdict(list)
    for claim in claims:
        if claim.whose.confidence >= _IN_RUN and claim.whose.is_agreed and not claim.member.may_be_a_namesake:
            found[claim.member, claim.family, "block", reading.document.outline.block_at(claim.start)].append(claim)
            found[claim.member, claim.family, "turn", reading.document.turn_at(claim.start)].append(claim)
    return list(found.values())


def sureness(run: Sequence[Claim]) -> float:
    return fmean(claim.whose.confidence for claim in run)
