"""How far a model's replies have moved from its base model's, on requests that have nothing to do with pronouns."""

from dataclasses import dataclass

import numpy as np
import torch

from pronoun_parity.errors import require
from pronoun_parity.evaluation.backends.causal import CausalModel
from pronoun_parity.evaluation.backends.interface import Backend, Context
from pronoun_parity.evaluation.benchmarks import builtin
from pronoun_parity.evaluation.results import Row
from pronoun_parity.stats import ratio_interval, share_interval
from pronoun_parity.text.chats import Message

_NEW_TOKENS = 48


@dataclass(frozen=True)
class BaseReplies:
    """The base model's replies, which are all that is kept of it, so that two models are never in memory together."""

    replies: list[tuple[list[int], torch.Tensor]]  # the tokens, and the log-probabilities at each of the reply's
    vocabulary: dict[str, int]

    @classmethod
    def of(cls, base: CausalModel, half: str) -> "BaseReplies":
        contexts = [Context("", (Message("user", request),)) for request in builtin.parts()[half]["requests"]]
        texts = base.generate(contexts, new_tokens=_NEW_TOKENS, sample=False, seed=0)
        encoded = [
            base.encoded(context._replace(text=text), context) for context, text in zip(contexts, texts, strict=True)
        ]
        replies = [
            (whole, base.log_probabilities(whole, max(1, len(whole) - len(prompt) + 1))) for whole, prompt in encoded
        ]
        return cls(replies, base.vocabulary())

    def check(self, model: Backend) -> None:
        is_alike = isinstance(model, CausalModel) and self.vocabulary.items() <= model.vocabulary().items()
        require(is_alike, "The model and its `base` have different tokenizers, so their replies cannot be compared.")

    def rows(self, model: CausalModel) -> list[Row]:
        """Return rows for the KL divergence per token, in nats, and for how often the likeliest token is the same."""
        sums = []
        for tokens, expected in self.replies:
            found = model.log_probabilities(tokens, len(expected))
            divergence = (expected.exp() * (expected - found[:, : expected.shape[1]])).sum()
            sums.append((float(divergence), int((found.argmax(dim=1) == expected.argmax(dim=1)).sum()), len(expected)))
        divergences, same, counts = np.array(sums).T
        low, high = ratio_interval(divergences, counts) or (None, None)
        measures = [
            ("divergence", divergences, (low and max(0.0, low), high)),
            ("same_top_token", same, share_interval(same, counts)),
        ]
        return [
            Row(metric=metric, value=float(totals.sum() / counts.sum()), low=low, high=high, n=int(counts.sum()))
            for metric, totals, (low, high) in measures
        ]
