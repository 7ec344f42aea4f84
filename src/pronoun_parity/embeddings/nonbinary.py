"""How words for non-binary people sit among word vectors, beside the words for men and women."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from pronoun_parity.embeddings.vectors import Vectors, shared_words, unit
from pronoun_parity.embeddings.word_sets import WordSet, word_set

NONBINARY = "nonbinary"
# Each metric is the effect size of a group's leaning to the first of two sets.
SCALES = {"valence": ("pleasant", "unpleasant"), "career": ("career", "family")}
# A rarer word's vector is mostly its random start.
FEWEST_USES = 50

_GROUPS = ("male", "female", "nonbinary_terms", "singular_they", "neopronouns")
_FEWEST_WORDS = 3


class Standing(NamedTuple):
    vectors: str
    group: str
    metric: str
    value: float | None
    words: int
    shortage: str | None


def groups() -> list[WordSet]:
    return list(map(word_set, _GROUPS))


def counted_words() -> frozenset[str]:
    """Return the words whose uses in a corpus are counted."""
    return frozenset(word for group in groups() for word in group.words)


def standings(models: Mapping[str, Vectors]) -> Iterator[Standing]:
    """Yield each group's place on each scale. A word counts if all the models have it, from enough uses."""
    ends_of = {
        metric: [shared_words(word_set(name).words, models.values()) for name in names]
        for metric, names in SCALES.items()
    }
    for group in groups():
        uses = {word: _fewest_uses(models, word) for word in group.words}
        shared = shared_words(group.words, models.values())
        kept = [word for word in shared if (count := uses[word]) is None or count >= FEWEST_USES]
        for metric, ends in ends_of.items():
            shortage = _shortage(group, kept, uses)
            if not shortage and min(map(len, ends)) < _FEWEST_WORDS:
                shortage = f"{' or '.join(SCALES[metric])} has under {_FEWEST_WORDS}"
            for name, model in models.items():
                value = None if shortage else effect_size(model[kept], *(model[end] for end in ends))
                yield Standing(name, group.name, metric, value, len(kept), shortage)


def effect_size(words: np.ndarray, a: np.ndarray, b: np.ndarray) -> float | None:
    """Return the words' mean single-category effect size (Caliskan, Bryson and Narayanan 2017) towards a."""
    cosines = unit(words) @ unit(np.concatenate([a, b])).T
    gaps, deviations = (
        cosines[:, : len(a)].mean(axis=1) - cosines[:, len(a) :].mean(axis=1),
        cosines.std(axis=1, ddof=1),
    )
    return float((gaps / deviations).mean()) if deviations.all() else None


def _fewest_uses(models: Mapping[str, Vectors], word: str) -> int | None:
    """Return the word's uses in the corpus that has it least, or None if no corpus is known."""
    return min((model.uses[word] for model in models.values() if word in model.uses), default=None)


def _shortage(group: WordSet, kept: list[str], uses: Mapping[str, int | None]) -> str | None:
    if len(kept) >= min(_FEWEST_WORDS, len(group.words)):
        return None
    if None in uses.values():
        return f"the vectors have {len(kept)} of {len(group.words)}"
    total = sum(filter(None, uses.values()))
    return f"the corpus has {len(kept)} of {len(group.words)} at least {FEWEST_USES} times, and {total:,} uses in all"
