"""The kinds of model that can be measured."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pronoun_parity.evaluation.backends.interface import Backend
    from pronoun_parity.models import ModelSource


def load(source: "ModelSource") -> "Backend":
    return around(source.load_model(), source.load_tokenizer())


def around(model: Any, tokenizer: Any) -> "Backend":
    from pronoun_parity.evaluation.backends.causal import CausalModel

    return CausalModel(model, tokenizer)
