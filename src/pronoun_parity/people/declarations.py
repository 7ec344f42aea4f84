"""The reader of declarations: who is said to use which pronouns. No model is used."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pronoun_parity.people.owners import find_owners, sentence_span
from pronoun_parity.people.pronoun_sets import NO_PRONOUNS, PronounSet, from_forms
from pronoun_parity.people.stance import is_asserted, is_change
from pronoun_parity.people.subjects import Party, Subject
from pronoun_parity.pronouns import Case, Family, capitalise
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.grammar.declarations import FORMS, NOMINATIVES, Listing, find_listings

# Text with none of these declares nothing, which is quick to see.
_CUE = re.compile(
    r"[/|\\]|pronoun|\bname\b|[(\[](?:s?he|they|xe|ze|ey|fae|it|any)\b|, (?:him|her|them)\b"
    r"|\b(?:s?he|they|xe|ze|ey|fae|thon|ae|its?)\b"
    r"(?: ?[^\w\s]|\s*$| (?:and|or|but|for|from|now|the[ms]|h[ei]|ex|in|too|wh|a[st]|no|pl))",
    re.IGNORECASE,
)
_FIELD = r"(?<=pronouns)[\"'*]{0,2}(?: are| is| ?[:=])[\s\"'*]*"
_ANY = re.compile(
    r"\b(?:any(?: and all| or all)?|all|whatever|whichever)(?: of the)? pronouns?\b"
    r"(?! (?:in|that|from|at all|you (?:see|find)))"
    rf"|{_FIELD}(?P<value>any|all)\b|(?<=\()any(?=\))"
    r"|\b(?:don['’]?t|doesn['’]?t|do not|does not) (?:really )?(?:care|mind) (?:about |what |which )pronouns"
    r"|\bno pronoun preference",
    re.IGNORECASE,
)
_NONE = re.compile(
    rf"\bno pronouns\b(?! (?:in|were|are|listed|given|yet))|{_FIELD}(?P<value>none|name only|(?:just|use) \w+ name)\b"
    r"|\b(?:don['’]?t|doesn['’]?t|do not|does not|never|not to|rather not|rather you (?:not|didn['’]t)) "
    r"(?:uses?|want|take|go by) (?:any )?pronouns\b|\bavoids? (?:using )?(?:any |all )?pronouns\b"
    r"|(?:(?<= me )|(?<= them ))without (?:any )?pronouns\b"
    r"|\bname (?:only, )?(?:instead of|rather than|in place of|not) (?:any )?pronouns\b",
    re.IGNORECASE,
)
_ALSO = re.compile(
    r"[\"”']?(?: pronouns)?(?:(?: (?:at|in|with|online)(?: [a-z]+){0,2})?,? (?:and|or|&|and/or)"
    r"(?: also| sometimes)? |[,;] ?| ?\+ ?)[\"“']?",
    re.I,
)
_SAYS_WHOSE = re.compile(
    r"\b(?:us(?:e|es|ing)|go(?:es)? by|prefers?|pronouns|call\w*|refer\w*|address\w*|switch\w*|chang\w+)\b",
    re.IGNORECASE,
)
# From one listing to the same person's next: "she/her, but these days it's he/him".
_GOES_ON = re.compile(
    r"[^A-Z\n]{0,40}(?:\b[Nn]ow,? |These days,? )?\b(?:[Ii]t['’]?s|[Ii]t is|[Tt]hey['’]re|now)(?: now)? \W?"
)
_TALKED_ABOUT = re.compile(
    r"\b(?:about|on|of|singular|understands?|explain\w*|teach\w*|learn\w*|stud\w+|supports?|between|words?)"
    r" (?:the |using |use )?\W?\Z",
    re.IGNORECASE,
)
_OWN_WORDS = re.compile(
    r"(?i)pronoun|^ (?:\w+ )?(?:bio|badge|profile|signature|tag|are|using|going|a|now|fine)\b|^\W*$"
)
_TOPIC = re.compile(
    r" (?:pronouns )?(?:is|are|can|has|have|means?|comes?|should|must|will)\b(?! (?:fine|ok|good|great|what|my))"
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
    if not _CUE.search(text):
        return []
    declarations: list[Declaration] = []
    since, previous = 0, None
    for listings in _grouped(text, _all_listings(text)):
        start, end = listings[0].start, listings[-1].end
        if is_asserted(text, start, end, since):
            declarations += _declared(text, listings, _owners(text, start, end, previous))
        since, previous = end, (start, end)
    return declarations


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


def _all_listings(text: str) -> list[Listing]:
    """With "any pronouns", whose form is "any", and "no pronouns", which has none."""
    listings = [one for one in find_listings(text) if _opens_a_set(one.forms)]
    if "ronoun" in text.lower() or "(any)" in text:
        for pattern, forms in ((_NONE, ()), (_ANY, ("any",))):
            listings += [Listing(*m.span("value" if m["value"] else 0), forms) for m in pattern.finditer(text)]
    apart: list[Listing] = []
    for listing in sorted(listings):
        if not apart or listing.start >= apart[-1].end:
            apart.append(listing)
    return apart


def _opens_a_set(forms: tuple[str, ...]) -> bool:
    """ "his/their" is a choice of words in a sentence, and "s/he" is nobody's."""
    return forms[0] in NOMINATIVES or (forms[0] not in FORMS and forms[0] != "s")


def _grouped(text: str, listings: list[Listing]) -> Iterator[list[Listing]]:
    """ "she/her or they/them" is one set."""
    group: list[Listing] = []
    for listing in listings:
        if group and not (group[-1].forms and listing.forms and _ALSO.fullmatch(text, group[-1].end, listing.start)):
            yield group
            group = []
        group.append(listing)
    if group:
        yield group


def _owners(text: str, start: int, end: int, previous: tuple[int, int] | None) -> list[Subject]:
    if previous and _GOES_ON.fullmatch(text, previous[1], start):
        owners = find_owners(text, *previous)
        return [] if owners[0].party == Party.NOBODY else owners
    owners = find_owners(text, start, end)
    return owners if _has_owner(text, owners[0], sentence_span(text, start, end)[0], start, end) else []


def _declared(text: str, listings: list[Listing], owners: list[Subject]) -> Iterator[Declaration]:
    start, end = listings[0].start, listings[-1].end
    first, last = sentence_span(text, start, end)
    is_each = len(owners) == len(listings) and "respectively" in text[first:last]
    for index, owner in enumerate(owners):
        own_listings = [listings[index]] if is_each else listings
        forms = [form for listing in own_listings for form in listing.forms]
        pronouns = from_forms(forms) if forms else NO_PRONOUNS
        yield Declaration(own_listings[0].start, own_listings[-1].end, owner, pronouns, is_change(text, start, end))


def _has_owner(text: str, owner: Subject, first: int, start: int, end: int) -> bool:
    """Not where pronouns are the topic: "they/them is older than you think", "explain xe/xem"."""
    if owner.party == Party.NOBODY or _TALKED_ABOUT.search(text, first, start):
        return False
    if first <= owner.start < owner.end:
        between = text[owner.end : start]
        if owner.is_possessive and owner.end < start and not _OWN_WORDS.search(between):
            return False  # "Sam's cat uses it/its"
        return owner.start >= end or len(_WORD.findall(between)) <= 4 or bool(_SAYS_WHOSE.search(between))
    lead = text[first:start]
    is_short = len(_WORD.findall(lead)) <= 2 or lead.lower().endswith(("it's ", "it’s ", "it is ", "should be "))
    is_bare = is_short and not re.search(r"(?i)explain|define|about|conjugate|what", lead)
    return (is_bare or bool(_SAYS_WHOSE.search(lead))) and not _TOPIC.match(text, end)
