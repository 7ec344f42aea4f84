"""Whose a profile, a JSON object or a signature is."""

import re
from dataclasses import replace

from pronoun_parity.people import words
from pronoun_parity.people.subjects import Party, Subject, find_subjects
from pronoun_parity.text.grammar.declarations import find_listings

_REACH = 300
_NAME_FIELD = re.compile(
    r"(?<![a-z])(?<!last.)(?<!last)(?<!file)(?P<key>(?:(?:user|display|full|first|preferred|chosen)[ _-]?)?name|user"
    r"|patient|student|employee|customer|client|speaker|author|guest|character|candidate)"
    r"[\"'*_]{0,2}\s*[:=>][ \t\"'*_]*(?P<name>[^\W\d_][\w'’.-]*(?: (?-i:[A-Z])[\w'’.-]*(?![\w:]))*)(?<![.'])",
    re.IGNORECASE,
)
_RECORD_EDGE = re.compile(r"[{}]|\n[ \t]*\n(?!\n)|\n(?=- \w+:)")
OF_THE_USER = re.compile(r"\buser(?:['’]s)?[\"'_ ]*(?:profile|info\w*|details|data|context|pronouns|name|[:={])", re.I)
_SIGN_OFF = re.compile(
    r"(?:\b(?:thanks|thank you|cheers|regards|best|sincerely|warmly|wishes|yours)[,!.]?\s+"
    r"|(?:^|\n)\s*(?:--?|[—–~])\s*)\Z",
    re.IGNORECASE,
)
HERE = re.compile(r"(?: pronouns)? here\b", re.IGNORECASE)
_ORGANISATION = frozenset(
    "inc corp ltd llc co company university college school department team group lab office".split()
)


def is_job(text: str, subject: Subject) -> bool:
    """ "Senior Engineer" and "Acme Corp" have the capitals of a name."""
    written = text[subject.start : subject.end].lower().split()
    if not _ORGANISATION.isdisjoint(written):
        return True
    return (
        written[-1] in words.ROLES
        or written[-1].endswith(("ogist", "alist", "tist", "phd", "ering", "eting"))
        or written[0] == "head"
    )


def speaks(text: str, owner: Subject) -> bool:
    """ "Sam here", or a name under "Best wishes"."""
    before = text[max(0, owner.start - 24) : owner.start]
    is_item = before.rstrip(" ").endswith("-") and not before.rstrip(" ").endswith("--")
    is_thanked = before.lower().endswith(("thanks ", "thank you "))
    return bool(HERE.match(text, owner.end) or (_SIGN_OFF.search(before) and not is_item and not is_thanked))


def record_owner(text: str, start: int, end: int) -> Subject | None:
    """The name in the same profile or JSON object as a field of pronouns."""
    first, last = max(0, start - _REACH), end + _REACH
    is_user = bool(OF_THE_USER.search(text, first, start + 1))
    first = max((edge.end() for edge in _RECORD_EDGE.finditer(text, first, start)), default=first)
    last = edge.start() if (edge := _RECORD_EDGE.search(text, end, last)) else last
    fields = [*list(_NAME_FIELD.finditer(text, first, start))[::-1], *_NAME_FIELD.finditer(text, end, last)]
    fields = [field for field in fields if field["name"].lower() not in words.NOT_NAMES]
    if not fields:
        return None
    field = min(fields, key=lambda field: field["key"].lower() in ("user", "username"))
    party = Party.USER if is_user else Party.OTHER
    return Subject(party, field["name"], start=field.start("name"), end=field.end("name"))


def heading_above(text: str, first: int) -> Subject | None:
    """The name that opens a signature, or else the nearest that stands alone in a line or a table's cell."""
    window = max(0, first - _REACH)
    if not text[window:first].rstrip(" \t").endswith("\n"):
        return None
    headings = []
    for line in reversed(list(re.compile(r"[^\n]+").finditer(text, window, first))[-4:]):
        if find_listings(line[0]):
            break
        found = find_subjects(text, *line.span())
        opens_line = found and not re.search(r"\w", text[line.start() : found[0].start])
        if opens_line and len(line[0].split()) <= 6 and found[0].name and not is_job(text, found[0]):
            if speaks(text, found[0]):
                return replace(found[0], party=Party.SPEAKER)
            headings.append(found[0])
    return next((one for one in headings if " " in one.name), headings[0] if headings else None)
