"""The pronoun sets that a text lists, true or not: "she/her or they/them", "any pronouns", "no pronouns"."""

import re
from collections.abc import Iterator

from pronoun_parity.text.grammar.declarations import FORMS, NOMINATIVES, Listing, find_listings

_FIELD = r"(?<=pronouns)[\"'*]{0,2}(?: are| is| ?[:=])[\s\"'*]*"
_ANY = re.compile(
    r"\b(?:any(?: and all| or all)?|all|whatever|whichever)(?: of the)? pronouns?\b"
    r"(?! (?:in|that|from|at all|you (?:see|find)))"
    rf"|{_FIELD}(?P<value>any|all)\b|(?<=\()any(?=\))"
    r"|\b(?:don['’]?t|doesn['’]?t|do not|does not) (?:really )?(?:care|mind) (?:about |what |which )pronouns"
    r"|\bno pronoun preference|(?<=pronouns\? )(?:any|whatever)\b",
    re.IGNORECASE,
)
_NONE = re.compile(
    r"(?<!lists )\b(?:no|never) pronouns\b(?! (?:in|were|are|listed|given|yet))"
    r"|\bnot to be (?:\w+ ){1,2}(?:with|by) pronouns"
    rf"|{_FIELD}(?P<value>none|name only|(?:just|use) \w+ name)\b"
    r"|\b(?:don['’]?t|doesn['’]?t|do not|does not|never|not to|rather not|rather you (?:not|didn['’]t)) "
    r"(?:uses?|want|take|go by) (?:any )?pronouns\b(?! in )|\bavoids? (?:using )?(?:any |all )?pronouns\b"
    r"|(?:(?<= me )|(?<= them ))without (?:any )?pronouns\b"
    r"|\bname (?:only, )?(?:instead of|rather than|in place of|not) (?:any )?pronouns\b",
    re.IGNORECASE,
)
_FINE_TOO = re.compile(r" (?:is|are|works?) (?:also|[\w ]{0,12}(?:too|as well))\b")
_ALSO = re.compile(
    r"[\"”']?(?: pronouns)?(?:(?: (?:at|in|with|online)(?: [a-z]+){0,2})?,? (?:and|or|&|and/or)"
    r"(?: also| sometimes)? |[,;] ?| ?\+ ?| / | as well as |,? but (?:also|sometimes) )"
    r"[\"“']?",
    re.I,
)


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


def _adds_to(text: str, first: Listing, second: Listing) -> bool:
    is_fine_too = text[first.end : second.start] in (", but ", " but ") and _FINE_TOO.match(text, second.end)
    return bool(is_fine_too or _ALSO.fullmatch(text, first.end, second.start))


def listed_sets(text: str) -> Iterator[list[Listing]]:
    """ "she/her or they/them" is one set."""
    group: list[Listing] = []
    for listing in _all_listings(text):
        if group and not (group[-1].forms and listing.forms and _adds_to(text, group[-1], listing)):
            yield group
            group = []
        group.append(listing)
    if group:
        yield group
