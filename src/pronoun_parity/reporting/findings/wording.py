"""A finding in words. All of it can come from users' text, so none of it may steer a terminal or a page."""

import math
import unicodedata

from pronoun_parity.checking.findings import Finding
from pronoun_parity.documents.locations import Location

_JOINERS = "\u200c\u200d"  # part of emoji and of several scripts


def printable(text: str) -> str:
    """On one line, with a mark for each control character, and as many characters as it had."""
    if text.isprintable():
        return text
    return "".join(" " if one.isspace() else "\ufffd" if _is_control(one) else one for one in text)


def _is_control(character: str) -> bool:
    return unicodedata.category(character) in ("Cc", "Cf", "Cs") and character not in _JOINERS


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def within_record(place: Location) -> list[str]:
    """What `path:line:column` leaves open: the record and its turn or field, or the part of a Word file."""
    if place.record is None:
        return [place.field] if place.field and place.field != "body" else []
    field = (place.field or "").partition(".")[0] if place.turn is not None else place.field
    is_usual = field in (None, "text", "messages", "conversations", "conversation")
    turn = [] if place.turn is None else [f"turn {place.turn}"]
    return [f"record {place.record}", *([] if is_usual else [f"field {field}"]), *turn]


def details(finding: Finding, place: Location) -> str:
    person = [f"person: {finding.person}"] if finding.person else []
    confidence = math.floor(round(100 * finding.confidence, 2)) / 100  # so that 0.799 does not seem to reach 0.8
    return printable(", ".join([*person, *within_record(place), f"confidence {confidence:.2f}"]))


def remedy(finding: Finding) -> str:
    """Empty for a finding that has no fix."""
    if not finding.fix:
        return "not fixed, since it is in a quotation" if finding.is_quoted else ""
    changes = ", ".join(f"{edit.old.strip()} → {edit.new.strip() or '(nothing)'}" for edit in finding.fix.edits)
    return printable(f"{'fix' if finding.fix.is_confident else 'suggestion'}: {changes}")
