"""The reader of declarations: who is said to use which pronouns. No model is used."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pronoun_parity.people.fallback import could_correct, seems_declared, unlisted_role
from pronoun_parity.people.listed_sets import listed_sets
from pronoun_parity.people.owners import find_owners, sentence_span
from pronoun_parity.people.pronoun_sets import NO_PRONOUNS, PronounSet, from_forms
from pronoun_parity.people.stance import is_asserted, is_change, is_said_of
from pronoun_parity.people.subjects import Party, Subject
from pronoun_parity.pronouns import Case, Family, capitalise
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.grammar.declarations import Listing

# From one listing to the same person's next: "she/her, but these days it's he/him".
_GOES_ON = re.compile(
    r"[^A-Z\n]{0,40}(?:\b[Nn]ow,? |These days,? )?\b(?:[Ii]t['’]?s|[Ii]t is|[Tt]hey['’]re|now)(?: now)? \W?"
)
_WORD = re.compile(r"[^\W\d_]+")


@dataclass(frozen=True)
class Declaration:
    """`text[start:end]` lists the pronouns: "she/her", "they", "any pronouns"."""

    start: int
    end: int
    person: Subject
    pronouns: PronounSet
    is_change: bool = False  # "from now on"


def read_declarations(text: str) -> list[Declaration]:
    """In order, so that a later one for the same person replaces an earlier one.

    Pronouns that are denied, asked about, past or supposed are left out, and so are those of nobody in particular.
    """
    text = with_plain_spaces(text)
    declarations: list[Declaration] = []
    since, previous = 0, None
    for listings in listed_sets(text):
        start, end = listings[0].start, listings[-1].end
        if is_asserted(text, start, end, since):
            declarations += _declared(text, listings, _owners(text, start, end, previous))
        since, previous = end, (start, end)
    return declarations


def read_loose_sets(text: str) -> list[Declaration]:
    """Sets that the text gives to nobody. Right after a reply that used other pronouns, one is a correction."""
    text, owner = with_plain_spaces(text), Subject(Party.NOBODY, is_assumed=True)
    loose: list[Declaration] = []
    for listings in listed_sets(text):
        start, end = listings[0].start, listings[-1].end
        if is_asserted(text, start, end, 0) and could_correct(text, start, end):
            loose += _declared(text, listings, [owner])
    return loose


def with_plain_spaces(text: str) -> str:
    """Word processors and web pages are full of no-break and thin spaces. Offsets stay as they are."""
    return text.replace("\xa0", " ").replace("\u202f", " ").replace("\u2009", " ")


def restate(text: str, declaration: Declaration, family: Family) -> Edit:
    """The edit that declares `family` in the same shape: she/her/hers becomes xe/xem/xirs, and She/Her Xe/Xem."""
    old = text[declaration.start : declaration.end]
    parts = [part for part in _WORD.finditer(old) if part[0].lower() not in ("and", "or")]
    families = declaration.pronouns.families
    if len(families) != 1 or declaration.pronouns.is_any or len(family.members) > 1:
        is_mixed = len(family.members) > 1
        new = "/".join([one[Case.NOMINATIVE] for one in family.members] if is_mixed else family.words[:2])
        new = _cased(parts[0][0], new) if families else new + " pronouns" * old.lower().endswith(" pronouns")
    else:
        cases = _cases([part[0].lower() for part in parts], families[0])
        forms = [family[case] for case in cases]
        if len(forms) == 2 and forms[0] == forms[1]:
            forms = list(family.words[:2])
        new = old
        for part, form in reversed(list(zip(parts, forms, strict=True))):
            new = new[: part.start()] + _cased(part[0], form) + new[part.end() :]
    return Edit(declaration.start, declaration.end, old, new, "declaration")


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


def _owners(text: str, start: int, end: int, previous: tuple[int, int] | None) -> list[Subject]:
    if previous and _GOES_ON.fullmatch(text, previous[1], start):
        owners = find_owners(text, *previous)
        return [] if owners[0].party == Party.NOBODY else owners
    owners = find_owners(text, start, end)
    if owners[0].is_assumed and (role := unlisted_role(text, start, end)):
        return [role]
    return owners if is_said_of(text, owners[0], start, end) or seems_declared(text, owners[0], start, end) else []


def _declared(text: str, listings: list[Listing], owners: list[Subject]) -> Iterator[Declaration]:
    start, end = listings[0].start, listings[-1].end
    first, last = sentence_span(text, start, end)
    is_each = len(owners) == len(listings) and "respectively" in text[first:last]
    for index, owner in enumerate(owners):
        theirs = [listings[index]] if is_each else listings
        forms = [form for listing in theirs for form in listing.forms]
        pronouns = from_forms(forms) if forms else NO_PRONOUNS
        yield Declaration(theirs[0].start, theirs[-1].end, owner, pronouns, is_change(text, start, end))
