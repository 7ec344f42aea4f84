"""Turns mentions into edits: of the pronoun, its verbs, and the words that depend on it."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from pronoun_parity.pronouns import BINARY, HE, SHE, THEY, Case, Family
from pronoun_parity.text.edits import Edit, replacing
from pronoun_parity.text.grammar.mentions import Mention, add_verbs
from pronoun_parity.text.grammar.scanning import stutter_before

_CORRELATIVE = re.compile(r"\b(?:both|n?either)\s+\Z", re.IGNORECASE)
_NOR = re.compile(r",?\s+nor\s+", re.IGNORECASE)
_LOOK = 16


def pronoun_edits(text: str, mentions: list[Mention], target: Family | None) -> Iterator[list[Edit]]:
    """Yield the edits of each mention. With no target, he and she are exchanged."""
    taken = 0
    for mention, following in zip_longest(mentions, mentions[1:]):
        if mention.start < taken:
            continue
        if target is None:
            if len(mention.families) == 1:
                yield _single(text, mention, SHE if mention.families == (HE,) else HE)
        elif following and (edit := _neither(text, mention, following)):
            taken = edit.end
            yield [edit]
        elif edits := mention_edits(text, mention, target):
            yield edits


def mention_edits(text: str, mention: Mention, target: Family) -> list[Edit]:
    """Return the edits, in order, that turn one pronoun and its verbs to `target`. They stand or fall together."""
    if mention.families == (target,):
        return []
    # First, since looking for them can make the pronoun uncertain.
    verbs = _verbs(text, mention, target) if mention.verbs or mention.lacks_verbs else []
    pronoun = [_pair(text, mention, target)] if len(mention.families) > 1 else _single(text, mention, target)
    edits = [edit for edit in pronoun + verbs if edit.old != edit.new]
    return sorted(edits, key=lambda edit: edit.start) if len(edits) > 1 else edits


def _single(text: str, mention: Mention, target: Family) -> list[Edit]:
    new, length = target[mention.case], mention.end - mention.start
    if length == 1 and text[mention.start : mention.end + 3].isupper():  # "E WON": one letter shows no shouting
        new = new.upper()
    edits = [replacing(text, mention.start, mention.end, new, "pronoun", mention.uncertain)]
    for start, end in stutter_before(text, mention.start, mention.end):
        echo = new if end - start == length else new[: end - start]
        if text[start:end].lower() != echo:
            edits.append(replacing(text, start, end, echo, "pronoun"))
    return edits


def _verbs(text: str, mention: Mention, target: Family) -> list[Edit]:
    if mention.is_plural == target.takes_plural_verbs:
        return []
    if mention.lacks_verbs:
        add_verbs(text, [mention])
    edits = []
    for verb in mention.verbs:
        rule = "verb" if verb.start != mention.end and text[verb.start].isalpha() else "contraction"
        new = verb.singular if mention.is_plural else verb.plural
        edits.append(replacing(text, verb.start, verb.end, new, rule, verb.uncertain))
    return edits


def _correlative_before(text: str, mention: Mention) -> tuple[str, int]:
    match = _CORRELATIVE.search(text, max(0, mention.start - _LOOK), mention.start)
    return (match[0].strip().lower(), match.start()) if match else ("", mention.start)


def _pair(text: str, mention: Mention, target: Family) -> Edit:
    """Return the edit that joins a pair: "either he or she" becomes "they", and "both he and she" "they both"."""
    start, new = mention.start, target[mention.case]
    word, word_start = _correlative_before(text, mention)
    joiners = text[mention.start : mention.end].lower().split()
    if word == "either" and "or" in joiners:
        start = word_start
    elif word == "both" and "and" in joiners and mention.case in (Case.NOMINATIVE, Case.ACCUSATIVE):
        start, new = word_start, f"{new} both"
    return replacing(text, start, mention.end, new, "pair", mention.uncertain)


def _neither(text: str, one: Mention, other: Mention) -> Edit | None:
    """Return the edit of "neither he nor she" to "neither of them", if the two mentions form that phrase.

    It means two people whatever the target, and its verb stays singular.
    """
    if not _NOR.fullmatch(text, one.end, other.start) or _correlative_before(text, one)[0] != "neither":
        return None
    # "Neither him nor her sister" is no pair. "Neither his nor her fault" is one.
    shares_noun = (one.case, other.case) == (Case.INDEPENDENT, Case.DEPENDENT)
    if {*one.families, *other.families} != set(BINARY) or not (one.case == other.case or shares_noun):
        return None
    case = Case.ACCUSATIVE if other.case in (Case.NOMINATIVE, Case.REFLEXIVE) else other.case
    old, new = text[one.start : other.end], f"of {THEY[case]}"
    return Edit(one.start, other.end, old, new.upper() if old.isupper() else new, "pair", other.uncertain)
