"""Runs one trained network over excerpts, and reads its heads."""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from typing import TypeVar

import numpy as np

from pronoun_parity.machine import threads
from pronoun_parity.people.resolver.encoders import Encode, best_encoder
from pronoun_parity.people.resolver.interface import NO_PERSON, Cue, Excerpt, Kind, Link
from pronoun_parity.people.resolver.shape import LARGEST_LOG_ODDS, distance_steps, load_tokenizer
from pronoun_parity.people.resolver.tokens import Tokens, tokenize
from pronoun_parity.people.resolver.weights import Weights
from pronoun_parity.progress import progress

Answer = TypeVar("Answer")
MakeEncoder = Callable[[Path, Weights], Encode]

_LEAST_CHANCE, _WORTH_LINKING = 0.002, 0.02
_EXCERPTS_WORTH_A_BAR = 30


class Runner:
    """It loads its encoder at the first excerpt, and keeps nothing between calls, so threads can share it."""

    def __init__(self, encoder: Callable[[], Path], weights: Callable[[], Weights], make: MakeEncoder = best_encoder):
        self._sources, self._loading = (encoder, weights, make), threading.Lock()
        self.heads: dict[str, np.ndarray] = {}

    def load(self) -> None:
        with self._loading:
            if not self.heads:
                encoder, weights = self._sources[0](), self._sources[1]()
                self._tokenizer, self._encode = load_tokenizer(encoder), self._sources[2](encoder, weights)
                self.heads = {name: one for name, one in weights.tensors.items() if not name.startswith("encoder.")}

    def run(
        self, excerpts: Sequence[Excerpt], read: Callable[["Runner", Tokens, np.ndarray], dict[int, Answer]]
    ) -> list[dict[int, Answer]]:
        """Return what `read` makes of each excerpt's states. A word that is encoded twice keeps its first answer."""
        if not excerpts:
            return []
        self.load()

        def answer(excerpt: Excerpt) -> dict[int, Answer]:
            parts = [read(self, tokens, self._encode(tokens)) for tokens in tokenize(self._tokenizer, excerpt)]
            return {start: one for part in reversed(parts) for start, one in part.items()}

        is_long = len(excerpts) >= _EXCERPTS_WORTH_A_BAR
        with progress("Reading", len(excerpts)) if is_long else nullcontext(int) as advance:
            answers = []
            for answered in _in_threads(answer, excerpts):
                answers.append(answered)
                advance(1)
        return answers

    def linear(self, head: str, states: np.ndarray) -> np.ndarray:
        # BLAS would start threads of its own, which take the cores from the encoder.
        return np.einsum("th,oh->to", states, self.heads[f"{head}.weight"]) + self.heads[f"{head}.bias"]

    def pointed(self, head: str, states: np.ndarray, sources: np.ndarray, offered: np.ndarray) -> np.ndarray:
        """Return, for each source token, the chance of each offered token but itself. This is `network.Pointer`."""
        queries, keys = self.linear(f"{head}.source", states[sources]), self.linear(f"{head}.target", states[offered])
        logits = np.einsum("qw,kw->qk", queries, keys) / queries.shape[1] ** 0.5
        logits += self.heads[f"{head}.by_distance"][distance_steps()[np.ix_(sources, offered)]]
        return softmax(np.where(sources[:, None] == offered, -np.inf, logits))


def _in_threads(work: Callable[[Excerpt], Answer], excerpts: Sequence[Excerpt]) -> Iterator[Answer]:
    pool = ThreadPoolExecutor(threads())
    try:
        yield from pool.map(work, excerpts)
    finally:
        pool.shutdown(cancel_futures=True)


def read_links(runner: Runner, tokens: Tokens, states: np.ndarray) -> dict[int, Link]:
    """Link the words that may be, or be said of, a person."""
    offered = np.flatnonzero(tokens.is_target)
    kinds = softmax(runner.linear("kinds", states[offered[1:-1]]))
    is_wanted = (kinds[:, NO_PERSON].sum(axis=1) < 1 - _WORTH_LINKING) | (kinds[:, Kind.NOBODY] > _WORTH_LINKING)
    sources, starts = offered[1:-1][is_wanted], tokens.starts[offered]
    links = zip(
        tokens.starts[sources], kinds[is_wanted], runner.pointed("pointer", states, sources, offered), strict=True
    )
    return {int(start): Link(tuple(own.tolist()), likely(starts, chances)) for start, own, chances in links}


def read_own(runner: Runner, tokens: Tokens, states: np.ndarray) -> dict[int, float]:
    """Give each word's chance of meaning the person who is asked about. This is `Network.own_logits`."""
    offered = np.flatnonzero(tokens.is_target)
    words, is_named = offered[1:-1], tokens.cues[offered] > Cue.MISFITS
    links = runner.pointed("pointer", states, words, offered)
    to_person, to_others = (np.log(links[:, one].sum(axis=1) + 1e-30) for one in (is_named, ~is_named))
    odds = np.clip(to_person - to_others, -LARGEST_LOG_ODDS, LARGEST_LOG_ODDS)
    chances = 1 / (1 + np.exp(-runner.heads["link_scale"] * odds - runner.linear("own", states[words])[:, 0]))
    return dict(zip(tokens.starts[words].tolist(), chances.tolist(), strict=True))


def likely(starts: np.ndarray, chances: np.ndarray) -> dict[int, float]:
    kept = chances > _LEAST_CHANCE
    return dict(zip(starts[kept].tolist(), chances[kept].tolist(), strict=True))


def softmax(logits: np.ndarray) -> np.ndarray:
    raised = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return raised / raised.sum(axis=-1, keepdims=True)
