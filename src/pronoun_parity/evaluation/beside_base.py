"""Measures a base model, and the models that were trained from it, in the same way."""

import gc
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pronoun_parity.evaluation import backends
from pronoun_parity.evaluation.backends.interface import Backend
from pronoun_parity.evaluation.results import Results
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.models.loading import ModelSource


@dataclass
class BesideBase:
    evaluation: Evaluation
    base: ModelSource

    def measure(self, source: ModelSource, *, with_divergence: bool = True) -> Results:
        replies = self._base_replies if with_divergence else None
        return self.evaluation.run(_alone(source), replies)

    @cached_property
    def _base_replies(self) -> Any:
        """Return the base model's replies if it is an assistant or divergence was asked for by name, or else None."""
        is_wanted = self.base.load_tokenizer().chat_template or self.evaluation.settings.measures != "all"
        return self.evaluation.base_replies(lambda: _alone(self.base)) if is_wanted else None


def _alone(source: ModelSource) -> Backend:
    """Collect garbage, then load the model. An unused one can wait in a reference cycle, and two may not fit."""
    gc.collect()
    return backends.load(source)
