"""The Word Embedding Association Test (Caliskan, Bryson and Narayanan 2017)."""

from math import comb
from typing import NamedTuple

import numpy as np

from pronoun_parity.embeddings.vectors import unit

MOST_WORDS_COUNTED = 40
SAMPLES = 100_000
# Float32 vectors hold no finer difference. After debiasing, this rounding is all that is left.
_ROUNDING = 1e-6
_TIE = 1e-12


class Weat(NamedTuple):
    statistic: float
    effect_size: float | None  # None if every target word has the same association
    p_value: float
    is_exact: bool


def weat(x: np.ndarray, y: np.ndarray, a: np.ndarray, b: np.ndarray, seed: int = 0) -> Weat:
    """Test whether targets x, more than targets y, are nearer to attributes a than to b."""
    scores = leanings(np.concatenate([x, y]), a, b)
    of_x, of_y = scores[: len(x)], scores[len(x) :]
    statistic, deviation = float(of_x.sum() - of_y.sum()), scores.std(ddof=1)
    if deviation < _ROUNDING:
        return Weat(statistic, None, 1.0, True)
    is_exact = len(scores) <= MOST_WORDS_COUNTED
    p_value = exact_p_value(scores, len(x)) if is_exact else sampled_p_value(scores, len(x), seed)
    return Weat(statistic, float((of_x.mean() - of_y.mean()) / deviation), p_value, is_exact)


def leanings(words: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return each word's mean cosine to a, less its mean cosine to b."""
    return unit(words) @ (unit(a).mean(axis=0) - unit(b).mean(axis=0))


def exact_p_value(scores: np.ndarray, size: int) -> float:
    """Return the share of all choices of `size` scores whose sum is at least that of the first `size`.

    The statistic rises with that sum. Each choice is a subset of one half of the scores joined to a subset of the
    other, so sorting 2^(n/2) sums counts all of them.
    """
    least = scores[:size].sum() - _TIE
    left, right = map(_subset_sums, np.array_split(scores, 2))
    count = 0
    for taken, sums in enumerate(left):
        if 0 <= size - taken < len(right):
            partners = right[size - taken]
            count += int((len(partners) - np.searchsorted(partners, least - sums)).sum())
    return count / comb(len(scores), size)


def _subset_sums(scores: np.ndarray) -> list[np.ndarray]:
    """Return the sorted sums of the subsets of each size."""
    sums, sizes = np.zeros(1), np.zeros(1, dtype=np.int8)
    for score in scores:
        sums, sizes = np.concatenate([sums, sums + score]), np.concatenate([sizes, sizes + 1])
    return [np.sort(sums[sizes == size]) for size in range(len(scores) + 1)]


def sampled_p_value(scores: np.ndarray, size: int, seed: int) -> float:
    """Estimate the p-value from random splits. The observed split counts as one, so the result is never 0."""
    rng, least, at_once = np.random.default_rng(seed), scores[:size].sum() - _TIE, 5000
    count = sum(
        int((rng.permuted(np.tile(scores, (at_once, 1)), axis=1)[:, :size].sum(axis=1) >= least).sum())
        for _ in range(SAMPLES // at_once)
    )
    return (count + 1) / (SAMPLES + 1)
