"""Perplexity on ordinary text."""

from collections.abc import Iterable, Sequence

import numpy as np

from pronoun_parity.evaluation.backends.interface import Backend
from pronoun_parity.evaluation.results import Row
from pronoun_parity.pronouns import THEY, Case, Family, members_of, word_pattern
from pronoun_parity.stats import ratio_interval


def perplexity(backend: Backend, documents: Iterable[str], pool: Sequence[Family], max_tokens: int) -> Row:
    """Return the perplexity per token, over documents that the original and the parity tokenizer split alike."""
    retokenised = [family for family in members_of(pool) if family.is_neopronoun]
    pattern = word_pattern([*retokenised, Family("themself", (THEY[Case.REFLEXIVE],))])
    stretches = backend.losses((document for document in documents if not pattern.search(document)), max_tokens)
    if not stretches:
        return Row(metric="perplexity", reason="the ordinary text has no document without a neopronoun")
    losses, counts = map(np.array, zip(*stretches, strict=True))
    value, *bounds = np.exp([sum(losses) / counts.sum(), *(ratio_interval(losses, counts) or ())]).tolist()
    if not np.isfinite([value, *bounds]).all():
        return Row(metric="perplexity", reason="the model's loss is not finite")
    low, high = bounds or (None, None)
    return Row(metric="perplexity", value=value, low=low, high=high, n=int(counts.sum()))
