"""From labelled texts to windows of tokens, with the links that are right."""

import random
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pronoun_parity.people.resolver.shape import KINDS, THING
from pronoun_parity.people.resolver.tokens import Tokens, listed_pronouns, tokenize
from pronoun_parity.pronouns import FAMILIES, THEY, Family, parse_family
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.grammar.mentions import Mention
from pronoun_parity.training.resolver.labelled import Form, Labelled, Mark
from pronoun_parity.training.resolver.recasting import recast

_SENTENCE_END = re.compile(r"[.!?][\"”’']?\s+(?=[\"“‘']?[A-Z])|\n")
_THEYS = (THEY, parse_family("they/them/their/theirs/themselves"))
_CHANCE_OF_IT, _CHANCE_OF_MIXING = 0.015, 0.3
_FEWEST_PRONOUNS = 2
# Beside a person's pronoun, these matter less.
_WEIGHT_OF_NOUN, _WEIGHT_OF_IT = 0.3, 0.15


@dataclass
class Question:
    """About one token. Token 0 among the right ones means that there is no link to make."""

    token: int
    words: list[int]  # the right ones, or none if they are not known
    descriptions: list[int]  # which are right too, since they link on to the name
    same_pronouns: list[int]
    other_pronouns: list[int]  # earlier ones that are known to mean someone else
    kinds: tuple[int, ...]
    weight: float


@dataclass
class Example:
    tokens: Tokens
    questions: list[Question]


def examples_of(
    labelled: Labelled,
    mentions: list[Mention],
    tokenizer: Any,
    chance: random.Random,
    *,
    window: int,
    they: float,
    new_names: Sequence[Edit] = (),
) -> Iterator[Example]:
    """One pass over a text. Each person is called they with the chance `they`."""
    targets = _draw_targets(labelled, mentions, chance, they)
    changed = recast(labelled, mentions, targets, new_names)
    text, marks = changed.labelled.text, changed.labelled.marks
    singular = {changed.moved((one.start, one.end)): one for one in mentions if one.start not in targets}
    tokens = tokenize(tokenizer, text, listed_pronouns(text) | {span: one.case for span, one in singular.items()})
    for first, last in _windows(text, tokens, chance, window):
        own = tokens.window(first, last, tokenizer)
        inside = [mark for mark in marks if own.starts[1] <= mark.start <= own.starts[-2]]
        of_people = sum(mark.form is Form.PRONOUN and THING not in mark.kinds for mark in inside)
        if of_people >= _FEWEST_PRONOUNS or last - first == len(tokens.ids):
            yield Example(own, list(_questions(text, own, inside, complete=labelled.complete)))


def _draw_targets(labelled: Labelled, mentions: list[Mention], chance: random.Random, they: float) -> dict[int, Family]:
    """Where the labels do not say whose each pronoun is, a family changes as a whole."""
    entities = {mark.start: mark.entity for mark in labelled.marks if mark.form is Form.PRONOUN and labelled.complete}
    by_person: dict[object, list[Mention]] = defaultdict(list)
    for mention in mentions:
        by_person[entities.get(mention.start) or mention.families].append(mention)
    targets: dict[int, Family] = {}
    for own in by_person.values():
        if (draw := chance.random()) < they:
            family = FAMILIES["it"] if draw < _CHANCE_OF_IT else chance.choice(_THEYS)
            share = chance.uniform(0.3, 0.8) if labelled.complete and chance.random() < _CHANCE_OF_MIXING else 1
            targets |= {mention.start: family for mention in own if chance.random() < share}
    return targets


def _windows(text: str, tokens: Tokens, chance: random.Random, longest: int) -> Iterator[tuple[int, int]]:
    """Whole sentences where they fit, cut at other places in each pass."""
    cuts = [bisect_left(tokens.starts, end.end()) for end in _SENTENCE_END.finditer(text)]
    first, total = 0, len(tokens.ids)
    while first < total:
        reach = first + (longest if total <= longest else chance.randint(longest * 2 // 3, longest))
        last = total if reach >= total else max((cut for cut in cuts if first + 32 < cut <= reach), default=reach)
        yield first, last
        first = last


def _questions(text: str, tokens: Tokens, marks: Sequence[Mark], *, complete: bool) -> Iterator[Question]:
    all_words = [index for index, begins in enumerate(tokens.begins_word) if begins]
    placed = [
        (mark, own) for mark in marks if (own := [i for i in all_words if mark.start <= tokens.starts[i] < mark.end])
    ]
    words: dict[tuple[str | None, Form], list[int]] = defaultdict(list)
    for mark, own in placed:
        words[mark.entity, mark.form] += own
    pronouns = [(mark, own[0]) for mark, own in placed if mark.form is Form.PRONOUN]
    for mark, own in placed:
        token, is_pronoun = own[-1], mark.form is Form.PRONOUN
        if mark.form is Form.NAME or (not is_pronoun and THING in mark.kinds):
            continue
        nouns = [index for index in words[mark.entity, Form.NOUN] if is_pronoun or index < own[0]]
        if mark.entity is None:
            wrong = {index for entity in mark.excluded for form in Form for index in words[entity, form]}
            right = [index for index in (0, *all_words) if index not in wrong and index != token]
        else:
            right = words[mark.entity, Form.NAME] or nouns or [0] * complete
        earlier = [(other, index) for other, index in pronouns if index < token]
        same = [index for other, index in earlier if mark.entity and other.entity == mark.entity]
        others = [index for other, index in earlier if index not in same and _differ(mark, other)]
        weight = mark.weight * (_WEIGHT_OF_NOUN if not is_pronoun else 1)
        if text[mark.start : mark.end].lower().startswith("it") and THING in mark.kinds:
            weight *= _WEIGHT_OF_IT
        # A corpus shows someone to be one person by their pronouns, which a noun may never get.
        kinds = mark.kinds if is_pronoun or len(mark.kinds) == 1 else tuple(KINDS)
        same = same or [0] * (complete and bool(mark.entity))
        yield Question(token, right, nouns if is_pronoun else [], same, others, kinds, weight)


def _differ(one: Mark, other: Mark) -> bool:
    return bool(one.entity and other.entity) or one.entity in other.excluded or other.entity in one.excluded
