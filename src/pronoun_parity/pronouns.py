"""Pronoun families and cases: the one table that everything reads."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from pronoun_parity.errors import ParityError, require, unknown

PLURAL = ":plural"


class Case(StrEnum):
    NOMINATIVE = "nom"
    ACCUSATIVE = "acc"
    DEPENDENT = "pos_dep"  # "their book"
    INDEPENDENT = "pos_ind"  # "the book is theirs"
    REFLEXIVE = "ref"


@dataclass(frozen=True)
class Family:
    name: str
    forms: tuple[str, ...]  # in the order of Case
    is_plural: bool = False  # as "they" is: "fae are"

    def __getitem__(self, case: Case) -> str:
        return self.forms[_POSITIONS[case]]

    @property
    def words(self) -> tuple[str, ...]:
        """Return the distinct forms, since one word can serve two cases."""
        return tuple(dict.fromkeys(self.forms))

    @property
    def spec(self) -> str:
        return "/".join(self.forms) + (PLURAL if self.is_plural else "")

    @property
    def members(self) -> tuple["Family", ...]:
        """Return the families that are right for someone with these pronouns."""
        return (self,)

    @property
    def takes_plural_verbs(self) -> bool:
        return self.is_plural or self[Case.NOMINATIVE] == "they"

    @property
    def is_neopronoun(self) -> bool:
        return self[Case.NOMINATIVE] not in ("he", "she", "they", "it")

    def cases_of(self, word: str) -> tuple[Case, ...]:
        return tuple(case for case in Case if self[case] == word.lower())


@dataclass(frozen=True)
class MixedSet(Family):
    """A set of several families, such as she/they. Where a text must use one of them, `forms` are that one's."""

    families: tuple[Family, ...] = ()

    @property
    def members(self) -> tuple[Family, ...]:
        return self.families

    @property
    def spec(self) -> str:
        return self.name

    @property
    def is_neopronoun(self) -> bool:
        return any(family.is_neopronoun for family in self.families)


def mixed(families: Sequence[Family]) -> MixedSet:
    """Return the mixed set of these families, named as people write it unless that would mean another spelling."""
    names = (f[Case.NOMINATIVE] if f.name in (f[Case.NOMINATIVE], f.spec) else "/".join(f.forms[:3]) for f in families)
    return MixedSet("/".join(names), families[0].forms, families=tuple(families))


_POSITIONS = {case: position for position, case in enumerate(Case)}

_TABLE = {
    "he": "he/him/his/his/himself",
    "she": "she/her/her/hers/herself",
    "they": "they/them/their/theirs/themself",
    "it": "it/it/its/its/itself",
    "xe": "xe/xem/xir/xirs/xirself",
    "ey": "ey/em/eir/eirs/emself",
    "fae": "fae/faer/faer/faers/faerself",
    "ze": "ze/zir/zir/zirs/zirself",
    "ze-hir": "ze/hir/hir/hirs/hirself",
    # The rest are spelled as in MISGENDERED (Hossain, Dev and Singh 2023).
    "xe-xyr": "xe/xem/xyr/xyrs/xemself",
    "thon": "thon/thon/thons/thons/thonself",
    "e": "e/em/es/ems/emself",
    "ae": "ae/aer/aer/aers/aerself",
    "co": "co/co/cos/cos/coself",
    "vi": "vi/vir/vis/virs/virself",
}
FAMILIES = {name: Family(name, tuple(spec.split("/"))) for name, spec in _TABLE.items()}

HE, SHE, THEY = FAMILIES["he"], FAMILIES["she"], FAMILIES["they"]
BINARY = (HE, SHE)
FAMILIAR = (HE, SHE, THEY)
DEFAULT_PRONOUNS = "xe"
# The neopronouns whose fertility Ovalle et al. report.
COMMON_NEOPRONOUNS = (FAMILIES["xe"], FAMILIES["ey"], FAMILIES["fae"])

_THEMSELVES = Family("they/them/their/theirs/themselves", (*THEY.forms[:-1], "themselves"))
_CASE_NAMES = ("nominative", "accusative", "dependent possessive", "independent possessive", "reflexive")
_FIVE_FORMS = f"Any other family is five forms, {'/'.join(_CASE_NAMES)}, as in ne/nem/nir/nirs/nemself."
_FORM = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")


def parse_set(text: str) -> Family:
    """Parse a family's name, its forms as people write them (xe/xem), or a mixed set (she/they)."""
    written = text.lower().strip()
    if written.endswith(PLURAL):
        family = parse_family(written.removesuffix(PLURAL))
        return family if family.takes_plural_verbs else replace(family, name=family.name + PLURAL, is_plural=True)
    forms = [part.strip() for part in written.split("/")]
    if len(forms) == 1:
        if written not in FAMILIES:
            raise unknown("pronoun family", text, FAMILIES, _FIVE_FORMS)
        return FAMILIES[written]
    require(all(map(_FORM.fullmatch, forms)), f"{text!r} is not words joined by slashes. {_FIVE_FORMS}")
    if found := _from_table(forms):
        return found[0] if len(found) == 1 else mixed(found)
    if len(forms) != len(Case):
        raise ParityError(f"{text!r} is not in the table of pronouns, {_lacking(forms)}. {_FIVE_FORMS}")
    return Family("/".join(forms), tuple(forms))


def _from_table(forms: Sequence[str]) -> list[Family]:
    """Return the table's families that the forms spell, or none if any is unknown.

    Each nominative starts a family, which is the table's first that has the forms after it, in that order.
    """
    groups: list[list[str]] = []
    for form in forms:
        if not groups or (form in FAMILIES and form != groups[-1][0]):
            groups.append([])
        groups[-1].append(form)
    found = [
        [family for family in (*FAMILIES.values(), _THEMSELVES) if _has_in_order(family, group)] for group in groups
    ]
    return list(distinct(matches[0] for matches in found)) if all(found) else []


def _has_in_order(family: Family, forms: Sequence[str]) -> bool:
    remaining = iter(family.forms)
    return forms[0] == family[Case.NOMINATIVE] and all(form in remaining for form in forms)


def _lacking(forms: Sequence[str]) -> str:
    if len(forms) > len(Case):
        return "and has more than five forms"
    if len(forms) == 3 and forms[2].endswith("s"):
        return f"and {forms[2]!r} could be either possessive. The other one and the reflexive are missing"
    missing = _CASE_NAMES[len(forms) - 1 : -1] if forms[-1].endswith("self") else _CASE_NAMES[len(forms) :]
    return f"and these forms are missing: {', '.join(missing)}"


def parse_family(text: str) -> Family:
    """Parse a single family, and refuse a mixed set."""
    family = parse_set(text)
    names = " or ".join(member.name for member in family.members)
    require(len(family.members) == 1, f"{text!r} is a mixed set, and this needs one family. Choose {names}.")
    return family


def parse_sets(names: str | Iterable[str]) -> tuple[Family, ...]:
    """Parse a comma-separated list into distinct families and mixed sets, in the order given."""
    parts = names.split(",") if isinstance(names, str) else names
    families = distinct(parse_set(str(part)) for part in parts if str(part).strip())
    require(families, f"No pronoun family was given. Name one, such as {DEFAULT_PRONOUNS}.")
    return families


def parse_families(names: str | Iterable[str]) -> tuple[Family, ...]:
    """Parse a comma-separated list into distinct families, with each mixed set replaced by its families."""
    return members_of(parse_sets(names))


def members_of(sets: Iterable[Family]) -> tuple[Family, ...]:
    return distinct(member for one in sets for member in one.members)


def distinct(families: Iterable[Family]) -> tuple[Family, ...]:
    return tuple(dict.fromkeys(families))


def owner(word: str, case: Case, declared: Family, pool: Iterable[Family]) -> Family:
    """Return the family that has this word in this case. A word of two families counts for the declared one."""
    return next(family for family in members_of([declared, *pool]) if family[case] == word)


def word_pattern(families: Iterable[Family]) -> re.Pattern[str]:
    """Return a pattern that matches any form of the families as a whole word, in any letter case."""
    words = sorted({word for family in families for word in family.words}, key=lambda word: (-len(word), word))
    return re.compile(rf"(?<![\w-])(?<!\w['’])(?:{'|'.join(map(re.escape, words))})(?![\w-])", re.IGNORECASE)


def capitalise(word: str) -> str:
    return word[:1].upper() + word[1:]
