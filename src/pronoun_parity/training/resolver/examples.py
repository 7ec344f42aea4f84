"""From a variant of a labelled text to windows of tokens, with the right answers."""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pronoun_parity.people.outline import ROOM, Outline, Window
from pronoun_parity.people.resolver.interface import DECLARING, NO_PERSON, Cue, Excerpt, Kind
from pronoun_parity.people.resolver.tokens import Tokens, tokenize
from pronoun_parity.people.showing import Pronoun, about_person, blind
from pronoun_parity.people.words import GENDERED_WORD
from pronoun_parity.training.resolver.labelled import USER_ENTITY, Form, Labelled, Mark
from pronoun_parity.training.resolver.planting import Variant, turn_labels

_SMALLER_ROOM, _SMALLEST_ROOM = 0.2, 700  # so that short texts teach what to do when a name is far away
_UNKNOWN_PRONOUNS = 0.2
_HISTORY_ALONE = 0.2  # the chance that the turns before a reply are also shown without it
# Beside a person's pronoun, these matter less.
_WEIGHT_OF_NOUN, _WEIGHT_OF_NAME, _WEIGHT_OF_IT, _WEIGHT_OF_PLAIN_WORD, _WEIGHT_OF_FIT = 0.4, 0.3, 0.1, 0.1, 0.3
_WEIGHT_OF_STATEMENT = 2.0


@dataclass
class Example:
    """A window's tokens with their labels. A weight of 0 means that the answer is not known."""

    tokens: Tokens
    kinds: np.ndarray  # for each token, the kinds that it may be of
    kind_weights: np.ndarray
    own: np.ndarray  # for each token, whether it means the person who is asked about
    own_weights: np.ndarray
    # A token, the tokens that it may point to, the best of those, and a weight.
    links: list[tuple[int, list[int], list[int], float]]


def examples_of(variant: Variant, tokenizer: Any, chance: random.Random, *, asks: bool) -> Iterator[Example]:
    """Yield a few windows of the text, as the asker or the linker is shown them."""
    labelled, entity = variant.labelled, variant.entity
    if asks and entity is None:
        return
    text, names = labelled.text, _naming(labelled, entity)
    pronouns = [Pronoun(one.start, one.end, one.families[0], one.case) for one in labelled.mentions]
    room = chance.randint(_SMALLEST_ROOM, ROOM) if chance.random() < _SMALLER_ROOM else ROOM
    asked = [mark.start for mark in labelled.marks if mark.form in (Form.PRONOUN, Form.STATEMENT)] or [0]
    outline = Outline(text, turn_labels(text))
    anchors = [[mark.start for mark in names]]
    windows = list(outline.windows(asked, anchors, room))
    if len(windows) > 2:  # each pass cuts the text at other places
        windows = [next(outline.windows(asked[chance.randrange(len(asked)) :], anchors, room))]
    elif len(windows[-1].spans) == 1 and windows[-1].spans[0][0] == 0 and (asks or chance.random() > _HISTORY_ALONE):
        windows = windows[-1:]
    uses = None if chance.random() < _UNKNOWN_PRONOUNS else variant.pronouns
    for window in windows:
        spans, is_user = [(mark.start, mark.end) for mark in names], entity == USER_ENTITY
        excerpt = about_person(text, window, pronouns, spans, uses, is_user) if asks else blind(text, window, pronouns)
        for tokens in tokenize(tokenizer, excerpt):
            yield _Labeller(labelled, window, excerpt, tokens).example(entity if asks else None)


def _naming(labelled: Labelled, entity: str | None) -> list[Mark]:
    """Return a person's names or, if they have none, each use of the first noun for them."""
    own = [mark for mark in labelled.marks if entity and mark.entity == entity]
    if (names := [mark for mark in own if mark.form is Form.NAME]) or entity == USER_ENTITY:
        return names
    nouns = [mark for mark in own if mark.form is Form.NOUN]
    return [mark for mark in nouns if labelled.written(mark).lower() == labelled.written(nouns[0]).lower()]


class _Labeller:
    def __init__(self, labelled: Labelled, window: Window, excerpt: Excerpt, tokens: Tokens) -> None:
        self._labelled, self._excerpt, self._tokens = labelled, excerpt, tokens
        self._last = len(tokens.ids) - 1
        self._words = np.flatnonzero(tokens.is_target)[1:-1]
        starts = tokens.starts[self._words]
        self._placed: list[tuple[Mark, list[int]]] = []
        self._of: dict[tuple[str | None, Form], list[int]] = defaultdict(list)
        for mark in labelled.marks:
            if (start := window.in_excerpt(mark.start)) is not None:
                own = self._words[(start <= starts) & (starts < start + mark.end - mark.start)].tolist()
                self._placed += [(mark, own)] * bool(own)
                self._of[mark.entity, mark.form] += own

    def example(self, asked_about: str | None) -> Example:
        length = len(self._tokens.ids)
        kinds, own = np.zeros((length, len(Kind)), dtype=bool), np.zeros(length, dtype=bool)
        kind_weights, own_weights = np.zeros(length, dtype=np.float32), np.zeros(length, dtype=np.float32)
        if self._labelled.has_all_names:
            kinds[:, [*NO_PERSON, *([] if self._labelled.has_all_words else [Kind.PERSON, Kind.MENTIONED])]] = True
            kind_weights[self._words] = _WEIGHT_OF_PLAIN_WORD
        if asked_about and self._labelled.has_all_words:
            gendered = [word.start() for word in GENDERED_WORD.finditer(self._excerpt.text)]
            own_weights[np.isin(self._tokens.starts, gendered) & self._tokens.is_target] = _WEIGHT_OF_NOUN
        links = []
        for mark, tokens in self._placed:
            weight = self._weight(mark) / len(tokens) ** 0.5
            kinds[tokens], kind_weights[tokens] = False, weight
            kinds[np.ix_(tokens, self._kinds(mark))] = True
            for entity in (mark.entity, *mark.others):
                right, best = self._targets(mark, entity, tokens[0])
                links += [(token, right, best, weight) for token in tokens if right]
            if asked_about:
                own[tokens] = mark.entity == asked_about and mark.form is not Form.STATEMENT
                own_weights[tokens] = self._own_weight(mark, tokens[0], asked_about)
        return Example(self._tokens, kinds, kind_weights, own, own_weights, links)

    def _weight(self, mark: Mark) -> float:
        if mark.form is Form.PRONOUN:
            return mark.weight * (_WEIGHT_OF_IT if self._labelled.written(mark).lower().startswith("it") else 1)
        return {Form.NOUN: _WEIGHT_OF_NOUN, Form.NAME: _WEIGHT_OF_NAME}.get(mark.form, _WEIGHT_OF_STATEMENT)

    def _kinds(self, mark: Mark) -> list[Kind]:
        if mark.form is Form.NAME:
            return [Kind.NAME]
        # A corpus shows someone to be one person by their pronouns, which a noun may never get.
        is_unsure = mark.form is Form.NOUN and Kind.NOBODY in mark.kinds and len(mark.kinds) > 1
        return [Kind.PERSON, Kind.GROUP, Kind.NOBODY] if is_unsure else list(mark.kinds)

    def _own_weight(self, mark: Mark, token: int, asked_about: str) -> float:
        is_known = mark.entity is not None or asked_about in mark.excluded or mark.form is Form.STATEMENT
        if not is_known or mark.form is Form.NAME or mark.kinds[0] in DECLARING:
            return 0.0
        fits = self._tokens.cues[token] == Cue.FITS
        return min(1.0, self._weight(mark)) * max(1.0, mark.weight) * (_WEIGHT_OF_FIT if fits else 1)

    def _targets(self, mark: Mark, entity: str | None, token: int) -> tuple[list[int], list[int]]:
        """Return the tokens that mean the same, and the best of them. Names and nouns only point back."""
        if entity is None:
            wrong = {one for excluded in mark.excluded for form in Form for one in self._of[excluded, form]}
            right = [one for one in (0, *self._words.tolist()) if one not in wrong] if mark.excluded else []
            return right, right
        looks_ahead = mark.form in (Form.PRONOUN, Form.STATEMENT)
        if not looks_ahead and Kind.PERSON not in mark.kinds and Kind.NOBODY not in mark.kinds:
            return [], []
        names, nouns = (
            [one for one in self._of[entity, form] if one < token or looks_ahead] for form in (Form.NAME, Form.NOUN)
        )
        pronouns = [one for one in self._of[entity, Form.PRONOUN] if one < token and mark.form is not Form.NAME]
        user = [self._last] if entity == USER_ENTITY else []
        best = names or user or [one for one in nouns if one < token] or pronouns or nouns
        is_complete = self._labelled.has_all_names if mark.form is Form.NAME else self._labelled.has_all_pronouns
        return ([*names, *user, *nouns, *pronouns], best) if best else ([0] * is_complete, [0])
