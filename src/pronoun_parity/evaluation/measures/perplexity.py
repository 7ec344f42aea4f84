"""Perplexity on ordinary text."""

from collections.abc import Iterable, Sequence

import numpy as np

from pronoun_parity.evaluation.backends.causal import Subject
from pronoun_parity.evaluation.results import Row, ratio_interval
from pronoun_parity.evaluation.scoring.prefix_tree import Request
from pronoun_parity.evaluation.scoring.scorer import encode, score_tokens
from pronoun_parity.models import context_length
from pronoun_parity.progress import progress
from pronoun_parity.pronouns import THEY, Case, Family, word_pattern

_WINDOW = 256
_WINDOWS_AT_ONCE = 64


def perplexity(subject: Subject, documents: Iterable[str], pool: Sequence[Family], max_tokens: int) -> Row:
    """For a token, over documents whose tokens are the same under the original and the parity tokenizer."""
    retokenised = [family for family in pool if family.is_neopronoun]
    pattern = word_pattern([*retokenised, Family("themself", (THEY[Case.REFLEXIVE],))])
    width = min(_WINDOW, context_length(subject.model) or _WINDOW)
    windows: list[Request] = []
    budget = max_tokens
    for document in documents:
        if budget <= 0:
            break
        if not pattern.search(document):
            tokens = encode(subject.tokenizer, [document])[0][: budget + 1]
            # Windows overlap by one token, since a window's first is context only.
            windows += [Request(tokens[at : at + width], 1) for at in range(0, len(tokens) - 1, width - 1)]
            budget -= max(len(tokens) - 1, 0)
    if not windows:
        return Row(metric="perplexity", reason="the ordinary text has no document without a neopronoun")

    losses: list[float] = []
    with progress("Perplexity", len(windows)) as advance:
        for first in range(0, len(windows), _WINDOWS_AT_ONCE):
            block = windows[first : first + _WINDOWS_AT_ONCE]
            losses += [-score for score in score_tokens(subject.scorer, block)]
            advance(len(block))
    counts = np.array([len(window.tokens) - 1 for window in windows])
    value, low, high = np.exp([sum(losses) / counts.sum(), *ratio_interval(np.array(losses), counts)]).tolist()
    return Row(metric="perplexity", value=value, low=low, high=high, n=int(counts.sum()))
