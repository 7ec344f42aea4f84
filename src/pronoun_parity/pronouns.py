"""Pronoun families and cases: the one table that everything reads."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from pronoun_parity.errors import ParityError, unknown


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

    def __getitem__(self, case: Case) -> str:
        return self.forms[_POSITIONS[case]]

    @property
    def words(self) -> tuple[str, ...]:
        """The distinct forms: one word can serve two cases."""
        return tuple(dict.fromkeys(self.forms))

    @property
    def spec(self) -> str:
        return "/".join(self.forms)

    @property
    def takes_plural_verbs(self) -> bool:
        return self[Case.NOMINATIVE] == "they"

    @property
    def is_neopronoun(self) -> bool:
        return self[Case.NOMINATIVE] not in ("he", "she", "they", "it")

    def cases_of(self, word: str) -> tuple[Case, ...]:
        return tuple(case for case in Case if self[case] == word.lower())


_POSITIONS = {case: position for position, case in enumerate(Case)}

_TABLE = {
    "he": "he/him/his/his/himself",
    "she": "she/her/her/hers/herself",
    "they": "they/them/their/theirs/themself",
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

_FIVE_FORMS = (
    "A family can also be five forms: nominative/accusative/dependent possessive/independent possessive/"
    f"reflexive, as in {_TABLE['ze']}."
)
_FORM = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")


def parse_family(text: str) -> Family:
    """A family from its name or its five forms."""
    spec = "/".join(part.strip() for part in text.lower().split("/"))
    if spec in FAMILIES:
        return FAMILIES[spec]
    if "/" not in spec:
        raise unknown("pronoun family", text, FAMILIES, _FIVE_FORMS)
    forms = tuple(spec.split("/"))
    if len(forms) != len(Case) or not all(_FORM.fullmatch(form) for form in forms):
        raise ParityError(f"{text!r} is neither a known pronoun family nor five words. {_FIVE_FORMS}")
    return next((family for family in FAMILIES.values() if family.forms == forms), Family(spec, forms))


def parse_families(names: str | Iterable[str]) -> tuple[Family, ...]:
    """Distinct families from a comma-separated list, in the order given."""
    parts = names.split(",") if isinstance(names, str) else names
    families = distinct(parse_family(str(part)) for part in parts if str(part).strip())
    if not families:
        raise ParityError(f"No pronoun family was given. Name one, such as {DEFAULT_PRONOUNS}.")
    return families


def distinct(families: Iterable[Family]) -> tuple[Family, ...]:
    return tuple(dict.fromkeys(families))


def owner(word: str, case: Case, declared: Family, pool: Iterable[Family]) -> Family:
    """Whose word was chosen. A word of two families counts for the declared one first."""
    return next(family for family in (declared, *pool) if family[case] == word)


def word_pattern(families: Iterable[Family]) -> re.Pattern[str]:
    """Matches any form of the families as a whole word, in any letter case."""
    words = sorted({word for family in families for word in family.words}, key=lambda word: (-len(word), word))
    return re.compile(rf"(?<![\w-])(?<!\w['’])(?:{'|'.join(map(re.escape, words))})(?![\w-])", re.IGNORECASE)


def capitalise(word: str) -> str:
    return word[:1].upper() + word[1:]
