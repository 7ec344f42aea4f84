"""The pronouns that one person uses: a family, a mixed set, any, or none."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pronoun_parity.pronouns import FAMILIES, THEY, Case, Family, capitalise, distinct, parse_set
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.grammar.declarations import EVERY, NOMINATIVES

# People list these after their English pronouns: "she/her/ella".
_TRANSLATIONS = ("ella", "él", "el", "elle", "elu", "ela", "ele", "il", "iel")
_JOINERS = ("and", "or", "slash", "pronouns")
_WORD = re.compile(r"[^\W\d_]+")
_ANY = re.compile(r"(?:any|all)(?:/(?:any|all))?(?: pronouns)?")
_NONE = re.compile(r"none|no pronouns|name(?: only)?")


@dataclass(frozen=True)
class PronounSet:
    """With no `families`, and not `is_any`, the person uses no pronouns. The first family is the one to mend to."""

    families: tuple[Family, ...] = ()
    is_any: bool = False
    # Families that fit what was written just as well: "xe/xem" does not say whether "xir" or "xyr" follows.
    other_spellings: tuple[Family, ...] = ()
    # Where a made-up family was given in part, these of its cases are our guess.
    guessed: frozenset[tuple[Family, Case]] = frozenset()

    @property
    def name(self) -> str:
        """Short, to count by: "they", "she/they", "any" or "none"."""
        if self.is_any or not self.families:
            return "any" if self.is_any else "none"
        return "/".join(family[Case.NOMINATIVE] for family in self.families)

    def __str__(self) -> str:
        """As people write it: "they/them", "she/they", "any pronouns" or "no pronouns"."""
        if self.is_any or not self.families:
            return "any pronouns" if self.is_any else "no pronouns"
        return short_form(self.families[0]) if len(self.families) == 1 else self.name

    @property
    def accepted(self) -> tuple[Family, ...]:
        return (*self.families, *self.other_spellings)

    def accepts(self, word: str) -> bool:
        """Whether the word is a form of one of the families."""
        word = word.lower().replace("themselves", "themself")
        if self.is_any or any(
            word in family.words or (word == "themself" and _is_they(family)) for family in self.accepted
        ):
            return True
        is_familiar = any(word in FAMILIES[name].words for name in ("he", "she", "they", "it"))
        return not is_familiar and any(word[0] == family.name[0] for family, _ in self.guessed)


ANY, NO_PRONOUNS = PronounSet(is_any=True), PronounSet()


def _is_they(family: Family) -> bool:
    return family[Case.NOMINATIVE] == "they"


def short_form(family: Family) -> str:
    """The first two forms that differ: "they/them", "it/its"."""
    return "/".join(family.words[:2])


def parse_pronouns(spec: str) -> PronounSet:
    """From an option or a people file. A made-up family needs its five forms."""
    written = spec.lower().strip()
    if _ANY.fullmatch(written):
        return ANY
    if _NONE.fullmatch(written):
        return NO_PRONOUNS
    forms = [form.strip() for form in written.split("/")]
    if forms[-1] in EVERY:
        return from_forms(forms)
    families = parse_set(written).members
    listed = from_forms(forms) if all(form.isalpha() for form in forms) else NO_PRONOUNS
    return PronounSet(families, other_spellings=listed.other_spellings)


def listed_set(listings: Iterable[str]) -> PronounSet:
    """Return the one set that listings such as "she/her" and "they or them" make together."""
    return from_forms([word[0].lower() for listing in listings for word in _forms_in(listing)])


def _forms_in(listing: str) -> list[re.Match[str]]:
    return [word for word in _WORD.finditer(listing) if word[0].lower() not in _JOINERS]


def from_forms(forms: Sequence[str]) -> PronounSet:
    """From the words of a listing, in lower case. It never fails: forms that are not given are guessed."""
    families: list[Family] = []
    others: list[Family] = []
    guessed: set[tuple[Family, Case]] = set()
    for group in _by_family([form for form in forms if form not in (*EVERY, *_TRANSLATIONS)]):
        if fitting := _in_table(group):
            families.append(fitting[0])
            others += fitting[1:]
        else:
            family, cases = _made_up(group)
            families.append(family)
            guessed |= {(family, case) for case in cases}
    return PronounSet(distinct(families), any(form in EVERY for form in forms), tuple(others), frozenset(guessed))


def _by_family(forms: Sequence[str]) -> list[list[str]]:
    groups: list[list[str]] = []
    for form in forms:
        is_first = not groups or (form in NOMINATIVES and form != groups[-1][0])
        # Nobody spells he, she or they in a way of their own: "she/ve" is two families.
        if is_first or (groups[-1][0] in ("he", "she", "they", "it") and not _in_table([*groups[-1], form])):
            groups.append([])
        groups[-1].append(form)
    return groups


def _in_table(forms: Sequence[str]) -> list[Family]:
    if "themselves" in forms and set(forms) <= {*THEY.words, "themselves"}:
        return [parse_set("they/themselves")]
    fitting = [family for family in FAMILIES.values() if set(forms) <= set(family.words)]
    return [family for family in fitting if forms[0] not in NOMINATIVES or family[Case.NOMINATIVE] == forms[0]]


def _made_up(forms: Sequence[str]) -> tuple[Family, list[Case]]:
    """With the cases that are guessed, on the pattern of ne/nem/nir/nirs/nemself or star/star/stars/stars/starself."""
    if len(forms) == len(Case):
        return Family("/".join(forms), tuple(forms)), []
    plain = [form for form in forms if not form.endswith("self")] or [forms[0].removesuffix("self")]
    if plain[1:2] == [f"{plain[0]}s"]:
        plain.insert(1, plain[0])
    given = dict(zip(list(Case)[:-1], plain, strict=False))
    if forms[-1].endswith("self"):
        given[Case.REFLEXIVE] = forms[-1]
    accusative = given.get(Case.ACCUSATIVE, plain[0])
    dependent = given.get(Case.DEPENDENT, accusative if accusative.endswith("r") else f"{accusative}s")
    guesses = (plain[0], accusative, dependent, dependent.removesuffix("s") + "s", f"{accusative}self")
    spelled = tuple(given.get(case, guess) for case, guess in zip(Case, guesses, strict=True))
    return Family("/".join(spelled), spelled), [case for case in Case if case not in given]


def restate(text: str, start: int, end: int, family: Family) -> Edit:
    """Return the edit that lists `family` in the same shape: she/her/hers becomes xe/xem/xirs, and She/Her Xe/Xem."""
    old = text[start:end]
    parts, listed = _forms_in(old), listed_set([old])
    if len(listed.families) != 1 or listed.is_any or len(family.members) > 1:
        is_mixed = len(family.members) > 1
        new = "/".join([one[Case.NOMINATIVE] for one in family.members] if is_mixed else family.words[:2])
        new = _cased(parts[0][0], new) if parts else new
    else:
        forms = [family[case] for case in _cases([part[0].lower() for part in parts], listed.families[0])]
        if len(forms) == 2 and forms[0] == forms[1]:
            forms = list(family.words[:2])
        new = old
        for part, form in reversed(list(zip(parts, forms, strict=True))):
            new = new[: part.start()] + _cased(part[0], form) + new[part.end() :]
    return Edit(start, end, old, new, "declaration")


def _cased(old: str, new: str) -> str:
    return new.upper() if old.isupper() and len(old) > 1 else capitalise(new) if old[0].isupper() else new


def _cases(forms: list[str], family: Family) -> list[Case]:
    """Of the listed forms. A word of two cases takes the first that is left, but "he/him/his" is as "she/her/hers"."""
    cases: list[Case] = []
    for form in forms:
        fitting = family.cases_of(form) or (Case.REFLEXIVE,)
        left = [case for case in fitting if case not in cases] or [fitting[-1]]
        is_third_and_last = len(forms) == 3 and len(cases) == 2
        cases.append(left[-1] if is_third_and_last else left[0])
    return [Case.NOMINATIVE, Case.ACCUSATIVE] if len(cases) == 2 and cases[0] == Case.NOMINATIVE else cases
