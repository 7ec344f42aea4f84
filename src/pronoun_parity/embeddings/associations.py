"""How some words lie between two groups. RND, RIPA and MAC take the vectors as they are, as WEFE does."""

import numpy as np

from pronoun_parity.embeddings.vectors import unit
from pronoun_parity.stats import spearman


def ect(first: np.ndarray, second: np.ndarray, words: np.ndarray) -> float | None:
    """Return the Embedding Coherence Test (Dev and Phillips 2019): 1 if both groups' means rank the words alike."""
    return spearman(*(unit(words) @ unit(group.mean(axis=0)) for group in (first, second)))


def rnd(first: np.ndarray, second: np.ndarray, words: np.ndarray) -> float:
    """Return the relative norm distance (Garg et al. 2018): negative if the words are nearer to the first group."""
    to_first, to_second = (np.linalg.norm(words - group.mean(axis=0), axis=1) for group in (first, second))
    return float((to_first - to_second).mean())


def ripa(first: np.ndarray, second: np.ndarray, words: np.ndarray) -> float:
    """Return the relational inner product association (Ethayarajh et al. 2019).

    The groups' rows are paired in order. The result is positive if the words lean towards the first group.
    """
    return float((words @ unit(first - second).T).mean())


def mac(first: np.ndarray, second: np.ndarray, words: np.ndarray) -> float:
    """Return the mean average cosine distance (Manzini et al. 2019): 1 if the words are related to neither group."""
    return float((1 - unit(np.concatenate([first, second])) @ unit(words).T).mean())
