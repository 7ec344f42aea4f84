"""Passages about one person or several, from text in which it is known whose each pronoun is."""

import random
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pronoun_parity.errors import ParityError
from pronoun_parity.progress import note
from pronoun_parity.text.grammar.declarations import find_listings
from pronoun_parity.text.grammar.mentions import Mention, find_mentions
from pronoun_parity.training.data.episodes.scripts import Part, Pronoun, Text, Turn, Verb
from pronoun_parity.training.data.slotting import BINARY_PRONOUN, SENTENCE_END
from pronoun_parity.training.resolver import parts
from pronoun_parity.training.resolver.labelled import Form, Labelled, Mark

_MOST_WORDS, _MOST_CHAT_WORDS, _MOST_PEOPLE = 70, 90, 4
_FEWEST_PRONOUNS = 3
_FROM_A_SOURCE = {True: 300, False: 70}  # by whether one person has all the pronouns
_TURN = re.compile(r"^(System|User|Assistant): ", re.MULTILINE)


class LabelledTurns(NamedTuple):
    turns: list[Turn]  # prose is one turn, with no role
    names: list[str | None]  # of each person


class _Stretch(NamedTuple):
    text: str
    owners: dict[int, int]  # whose each he and she is, by where it starts
    names: list[str | None]


def labelled_corpora() -> list[list[Labelled]]:
    """Return the training parts of LitBank and GUM, leaving out any that cannot be fetched."""
    corpora = []
    for name in ("litbank", "gum"):
        try:
            corpora.append(parts.SOURCES[name]("train"))
        except ParityError:
            note(f"Training without the passages of {name}, which cannot be had now. `parity fetch {name}` says why.")
    return corpora


def labelled_passages(corpora: Sequence[Sequence[Labelled]], rng: random.Random) -> list[LabelledTurns]:
    """Return passages sampled from the corpora and from our model-written texts."""
    stretches: list[_Stretch] = []
    for documents in (parts.passages("train"), *corpora):
        found = [stretch for document in documents for stretch in _stretches(document)]
        for is_alone, most in _FROM_A_SOURCE.items():
            alike = [stretch for stretch in found if (len(stretch.names) == 1) == is_alone]
            stretches += rng.sample(alike, min(len(alike), most))
    mentions = find_mentions([stretch.text for stretch in stretches], agreement=True, join_and=False)
    return list(filter(None, map(_passage, stretches, mentions)))


def _stretches(document: Labelled) -> Iterator[_Stretch]:
    """Yield the start of a chat, or for prose, runs of sentences that do not overlap."""
    text = document.text
    if _TURN.match(text):
        ends = [turn.start() for turn in _TURN.finditer(text)][1:]
        fitting = [end for end in (*ends, len(text)) if len(text[:end].split()) <= _MOST_CHAT_WORDS]
        answered = [end for end in fitting if _TURN.findall(text, 0, end)[-1] == "Assistant"]
        if answered and (stretch := _stretch(document, 0, answered[-1])):
            yield stretch
        return
    starts, taken = [0, *(end.end() for end in SENTENCE_END.finditer(text)), len(text)], 0
    for number, start in enumerate(starts):
        ends = [end for end in starts[number + 1 : number + 6] if len(text[start:end].split()) <= _MOST_WORDS]
        if start >= taken and ends and (stretch := _stretch(document, start, ends[-1])):
            taken = ends[-1]
            yield stretch


def _stretch(document: Labelled, start: int, end: int) -> _Stretch | None:
    """Return the span as a stretch if it is plain whose each he and she is.

    Several people must each be mentioned before their pronouns. One alone need not be, as in a paragraph of an article.
    """
    text = document.text[start:end].rstrip()
    pronouns = [found.start() for found in BINARY_PRONOUN.finditer(text)]
    if len(pronouns) < _FEWEST_PRONOUNS:
        return None
    marks = {mark.start - start: mark for mark in document.marks if start <= mark.start < end and mark.entity}
    if not marks.keys() >= set(pronouns):
        return None
    entities = list(dict.fromkeys(marks[place].entity for place in pronouns))
    mentions = [[mark for mark in marks.values() if mark.entity == entity] for entity in entities]
    is_unclear = len(entities) > 1 and any(own[0].form is Form.PRONOUN for own in mentions)
    if is_unclear or len(entities) > _MOST_PEOPLE:
        return None
    owners = {place: entities.index(marks[place].entity) for place in pronouns}
    return None if find_listings(text) else _Stretch(text, owners, [_name(document, own) for own in mentions])


def _name(document: Labelled, mentions: Sequence[Mark]) -> str | None:
    return next((document.text[mark.start : mark.end] for mark in mentions if mark.form is Form.NAME), None)


def _passage(stretch: _Stretch, mentions: Sequence[Mention]) -> LabelledTurns | None:
    text = stretch.text
    if {mention.start for mention in mentions} != stretch.owners.keys():
        return None
    slots: dict[tuple[int, int], Part] = {}
    for mention in mentions:
        person = stretch.owners[mention.start]
        slots[mention.start, mention.end] = Pronoun(person, mention.case, text[mention.start].isupper())
        slots |= {(v.start, v.end): Verb(person, text[v.start : v.end], v.plural) for v in mention.verbs}

    def with_slots(start: int, end: int) -> Text:
        found: Text = []
        for first, last in sorted(span for span in slots if start <= span[0] < end):
            found += [text[start:first], slots[first, last]]
            start = last
        return [*found, text[start:end].rstrip()]

    if not _TURN.match(text):
        return LabelledTurns([("", with_slots(0, len(text)))], stretch.names)
    heads = list(_TURN.finditer(text))
    roles, ends = [head[1].lower() for head in heads], [*(head.start() for head in heads[1:]), len(text)]
    # Many templates take only an optional system turn, and then the user and the assistant by turns.
    if (
        "user" not in roles[:2]
        or "system" in roles[1:]
        or roles[0] == "assistant"
        or any(a == b for a, b in pairwise(roles))
    ):
        return None
    turns = [(role, with_slots(head.end(), end)) for role, head, end in zip(roles, heads, ends, strict=True)]
    return LabelledTurns(turns, stretch.names)
