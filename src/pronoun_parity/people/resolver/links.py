"""What the network says of each pronoun, and of the descriptions that those point to."""

import os
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from pronoun_parity.machine import cores
from pronoun_parity.people.resolver.answers import Span
from pronoun_parity.people.resolver.encoders import Encode
from pronoun_parity.people.resolver.script import Script
from pronoun_parity.people.resolver.shape import LONGEST_WINDOW, distance_steps
from pronoun_parity.people.resolver.tokens import Tokens, listed_pronouns, tokenize
from pronoun_parity.progress import progress
from pronoun_parity.pronouns import Case, Family

NOTHING = -1  # where a link leads if there is none to make

_LEAST_CHANCE, _WORTH_FOLLOWING = 0.001, 0.01
_WINDOWS_PER_THREAD, _WINDOWS_WORTH_A_BAR = 8, 30
_AS_WRITTEN = ("they", "it")


class Links(NamedTuple):
    """The chance of each link from a word, by where its other end starts."""

    to_words: dict[int, float]
    to_pronouns: dict[int, float]
    kinds: tuple[float, ...]


@dataclass(frozen=True)
class Linker:
    tokenizer: Any
    encode: Encode
    heads: dict[str, np.ndarray]

    def link(self, script: Script, is_name: Callable[[int], bool], families: Iterable[Family]) -> dict[int, Links]:
        """By where each word starts. A word in two windows keeps the links of the first, which saw more before it."""
        links: dict[int, Links] = {}
        pronouns = {mention.start for mention in script.mentions}
        asked = [start for start, _ in script.asked if start in pronouns or not is_name(start)]
        nouns, windows = set(asked) - pronouns, self._windows(script, asked, tuple(families))
        threads = int(os.environ.get("OMP_NUM_THREADS") or cores())
        with ThreadPoolExecutor(threads) as pool:
            while batch := list(islice(windows, _WINDOWS_PER_THREAD * threads)):
                for tokens, states in zip(batch, pool.map(self.encode, batch), strict=True):
                    self._read(tokens, states, pronouns, nouns, is_name, links)
        return links

    def _windows(self, script: Script, asked: list[int], families: tuple[Family, ...]) -> Iterator[Tokens]:
        """Their tokens' starts are places in the script."""
        starts = [mention.start for mention in script.mentions]
        for first, last in _counted(list(script.windows(asked))):
            text = script.text[first:last]
            hidden = listed_pronouns(text, families)
            for mention in script.mentions[bisect_left(starts, first) : bisect_left(starts, last)]:
                if len(mention.families) == 1 and mention.families[0][Case.NOMINATIVE] not in _AS_WRITTEN:
                    hidden[mention.start - first, mention.end - first] = mention.case
            for tokens in self._fitting(text, hidden):
                yield replace(tokens, starts=[NOTHING, *(start + first for start in tokens.starts[1:-1]), NOTHING])

    def _fitting(self, text: str, hidden: dict[Span, Case]) -> Iterator[Tokens]:
        """One window, unless the text is in a script that takes many tokens a character."""
        tokens, length = tokenize(self.tokenizer, text, hidden), LONGEST_WINDOW - 2
        for first in range(0, max(1, len(tokens.ids) - length // 2), length // 2):
            yield tokens.window(first, first + length, self.tokenizer)
            if first + length >= len(tokens.ids):
                return

    def _read(
        self,
        tokens: Tokens,
        states: np.ndarray,
        pronouns: set[int],
        nouns: set[int],
        is_name: Callable[[int], bool],
        links: dict[int, Links],
    ) -> None:
        places = tokens.starts
        words = [index for index, begins in enumerate(tokens.begins_word) if begins]
        own_pronouns = [index for index in words if places[index] in pronouns]
        targets = [0, *(index for index in words if places[index] not in pronouns)]
        to_words = _Pointer(self.heads, "to_words", states, targets)
        to_pronouns = _Pointer(self.heads, "to_pronouns", states, [0, *own_pronouns])
        # Each with the chance that an answer rests on it.
        waiting = [(index, 1.0) for index in words if places[index] in pronouns or places[index] in nouns]
        while waiting:
            token, reach = waiting.pop()
            if places[token] in links:
                continue
            is_pronoun = places[token] in pronouns
            # A description points on to a name, or back to an earlier description, so that none goes in a circle.
            offered = [index < token or is_pronoun or is_name(places[index]) for index in targets]
            found = to_words.chances(token, offered)
            earlier = to_pronouns.chances(token, [index < token for index in to_pronouns.targets])
            kinds = _softmax(self.heads["kinds.weight"] @ states[token] + self.heads["kinds.bias"])
            links[places[token]] = Links(
                {places[index]: chance for index, chance in found.items()},
                {places[index]: chance for index, chance in earlier.items()},
                tuple(kinds.tolist()),
            )
            for index, chance in found.items():
                if index and chance * reach > _WORTH_FOLLOWING and not is_name(places[index]):
                    waiting.append((index, chance * reach))


def _counted(windows: list[Span]) -> Iterator[Span]:
    if len(windows) < _WINDOWS_WORTH_A_BAR:
        yield from windows
        return
    with progress("Reading", len(windows)) as advance:
        for window in windows:
            yield window
            advance(1)


class _Pointer:
    """`network.Pointer`, for just the tokens that are asked about."""

    def __init__(self, heads: dict[str, np.ndarray], name: str, states: np.ndarray, targets: list[int]) -> None:
        self.targets, self._states = targets, states
        self._weight, self._bias = heads[f"{name}.source.weight"], heads[f"{name}.source.bias"]
        self._by_distance = heads[f"{name}.by_distance"]
        self._keys = states[targets] @ heads[f"{name}.target.weight"].T + heads[f"{name}.target.bias"]

    def chances(self, token: int, offered: list[bool]) -> dict[int, float]:
        query = self._weight @ self._states[token] + self._bias
        logits = self._keys @ query / len(query) ** 0.5 + self._by_distance[distance_steps()[token, self.targets]]
        chances = _softmax(np.where(offered, logits, -np.inf))
        return {self.targets[index]: float(chances[index]) for index in np.flatnonzero(chances > _LEAST_CHANCE)}


def _softmax(logits: np.ndarray) -> np.ndarray:
    raised = np.exp(logits - logits.max())
    return raised / raised.sum()
