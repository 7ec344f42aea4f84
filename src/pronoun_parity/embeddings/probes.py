"""Whether gender can still be recovered from vectors (Gonen and Goldberg 2019)."""

import warnings
from collections.abc import Sequence

import numpy as np

from pronoun_parity.embeddings.vectors import Vectors, unit

WORDS_OF_EACH_GENDER = 500
_KMEANS_RUNS, _SVM_RUNS = 50, 20
_WORDS_AT_ONCE = 20_000


def leaning(vectors: Vectors, words: Sequence[str], male: Sequence[str], female: Sequence[str]) -> np.ndarray:
    """Return each word's cosine to the female terms' mean, less its cosine to the male terms' mean.

    By either cosine alone, most of the nearest words would be the same ones: words for people.
    """
    axis = unit(vectors[female].mean(axis=0)) - unit(vectors[male].mean(axis=0))
    blocks = (words[first : first + _WORDS_AT_ONCE] for first in range(0, len(words), _WORDS_AT_ONCE))
    return np.concatenate([unit(vectors[block]) @ axis for block in blocks])


def extremes(words: Sequence[str], leanings: np.ndarray, count: int) -> list[str]:
    """Return the `count` most male words, then the `count` most female."""
    order = np.argsort(leanings, kind="stable")
    return [words[position] for position in (*order[:count], *order[-count:])]


def kmeans_accuracy(points: np.ndarray, seed: int) -> float:
    """Return how well two K-means clusters match the two halves of `points`, as the mean of many runs."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    rng, labels = np.random.RandomState(seed), _halves(points)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        runs = [KMeans(2, n_init=1, random_state=rng).fit_predict(points) for _ in range(_KMEANS_RUNS)]
    agreement = (np.array(runs) == labels).mean(axis=1)
    return float(np.maximum(agreement, 1 - agreement).mean())


def svm_accuracy(points: np.ndarray, seed: int) -> float:
    """Return how well an RBF SVM tells the halves of `points` apart on a held-out tenth, averaged over splits."""
    from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
    from sklearn.svm import SVC

    splits = StratifiedShuffleSplit(_SVM_RUNS, test_size=0.1, random_state=seed)
    return float(cross_val_score(SVC(kernel="rbf"), points, _halves(points), cv=splits).mean())


def _halves(points: np.ndarray) -> np.ndarray:
    return np.repeat([0, 1], len(points) // 2)
