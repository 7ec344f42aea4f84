"""Real text with slots in place of he and she, so that it can be told of anyone."""

import re
from collections.abc import Sequence

from pronoun_parity.pronouns import BINARY, Case, Family, word_pattern
from pronoun_parity.text.edits import Edit, apply_edits
from pronoun_parity.text.grammar.declarations import find_listings
from pronoun_parity.text.grammar.mentions import Mention, find_mentions
from pronoun_parity.text.slots import OTHER

SENTENCE_END = re.compile(r"(?<=[\w)\"” ][a-z\d)\"”][.!?]) +(?=[A-Z])|(?<= [.!?]) +|\n+")
SLOT_SYNTAX = re.compile("[{}|]")  # a text that has any cannot take slots
BINARY_PRONOUN = word_pattern(BINARY)
PRONOUN_SLOT = re.compile(rf"\{{({'|'.join(Case)})\}}")

_AS_NAME = {Case.NOMINATIVE: "{name}", Case.ACCUSATIVE: "{name}", Case.DEPENDENT: "{name}'s"}


def slotted(text: str, mentions: Sequence[Mention], *, first: Family | None = None, name_first: bool = False) -> str:
    """Return the text with slots in place of its pronouns and the verbs that agree with them.

    The family `first`, or else that of the first mention, gets plain slots, and the other family `other_` ones.
    With `name_first`, the first of several pronouns becomes the name, which ties the text to a person.
    """
    slots: dict[tuple[int, int], str] = {}
    for mention in mentions:
        if name_first and mention is mentions[0] and len(mentions) > 1 and mention.case in _AS_NAME:
            slots[mention.start, mention.end] = _AS_NAME[mention.case]
            continue
        prefix = "" if mention.families[0] == (first or mentions[0].families[0]) else OTHER
        slots[mention.start, mention.end] = f"{{{prefix}{mention.case}}}"
        for verb in mention.verbs:
            slots[verb.start, verb.end] = f"{{{prefix}{text[verb.start : verb.end]}|{verb.plural}}}"
    return _replaced(text, slots)


def with_slots(texts: Sequence[str], first: Family | None = None) -> list[str | None]:
    """Return each text with slots, or None for one that cannot take them or would keep a he or a she in use."""
    results: list[str | None] = []
    for text, mentions in zip(texts, find_mentions(texts, agreement=True), strict=True):
        if SLOT_SYNTAX.search(text) or any(len(mention.families) > 1 for mention in mentions):
            results.append(None)
            continue
        result = slotted(text, mentions, first=first)
        results.append(None if BINARY_PRONOUN.search(_with_listings_as(result, "")) else result)
    return results


def with_declaration_slots(text: str) -> str:
    """Replace any pronouns that the text lists ("she/her") with slots for the first person's."""
    return _with_listings_as(text, "{nom}/{acc}")


def named(text: str) -> str | None:
    """Put the name in place of a slotted text's first pronoun. Return None unless it fits and another follows."""
    first = PRONOUN_SLOT.search(text)
    if not first or not PRONOUN_SLOT.search(text, first.end()) or Case(first[1]) not in _AS_NAME:
        return None
    clause, *rest = re.split(r"(?=\{nom\})", text[first.end() :], maxsplit=1)
    singular = re.sub(r"\{([^{}|]*)\|[^{}]*\}", r"\1", clause)
    return text[: first.start()] + _AS_NAME[Case(first[1])] + singular + "".join(rest)


def _with_listings_as(text: str, new: str) -> str:
    return _replaced(text, {(listing.start, listing.end): new for listing in find_listings(text)})


def _replaced(text: str, spans: dict[tuple[int, int], str]) -> str:
    edits = (Edit(start, end, text[start:end], new, "slot") for (start, end), new in sorted(spans.items()))
    return apply_edits(text, edits)
