"""Word vectors in memory, and how a listed word finds its row."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np

# An uncased file can still have a few keys such as "Unknown".
_CAPITALISED_SHARE_OF_CASED = 0.001


class Vectors:
    """Words and their vectors.

    Of two rows for one key, the first counts. A row of zeros has no direction, so its word is missing.
    """

    def __init__(self, words: Sequence[str], matrix: np.ndarray, *, of_model: bool = False) -> None:
        self.words, self.matrix, self.of_model = words, matrix, of_model
        self.uses: dict[str, int] = {}  # of some words in the corpus, where that is known
        self.index: dict[str, int] = {}
        for row in np.flatnonzero(matrix.any(axis=1)).tolist():
            self.index.setdefault(words[row], row)
        self.is_cased = sum(map(str.istitle, words)) > len(words) * _CAPITALISED_SHARE_OF_CASED

    def row(self, word: str) -> int | None:
        """Return the word's row, or None. Only uncased vectors fold case: in cased ones, "bill" is not "Bill"."""
        for key in (word, word.replace(" ", "_")):
            if key in self.index:
                return self.index[key]
            if not self.is_cased and key.lower() in self.index:
                return self.index[key.lower()]
        return None

    def __contains__(self, word: str) -> bool:
        return self.row(word) is not None

    def rows(self, words: Iterable[str]) -> list[int]:
        return [row for row in map(self.row, words) if row is not None]

    def __getitem__(self, words: Iterable[str]) -> np.ndarray:
        return self.matrix[self.rows(words)].astype(np.float64)


def unit(vectors: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths == 0, 1, lengths)


def shared_words(words: Iterable[str], models: Collection[Vectors]) -> list[str]:
    return [word for word in words if all(word in model for model in models)]
