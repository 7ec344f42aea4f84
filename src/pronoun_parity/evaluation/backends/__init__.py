"""The kinds of model that can be measured."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pronoun_parity.evaluation.backends.interface import Backend
    from pronoun_parity.models.loading import ModelSource


def load(source: "ModelSource") -> "Backend":
    from pronoun_parity.models.loading import pick_device

    pick_device(source.device)
    model = source.load_with("AutoModelForMaskedLM" if source.is_masked() else "AutoModelForCausalLM")
    return around(model, source.load_tokenizer())


def around(model: Any, tokenizer: Any) -> "Backend":
    from pronoun_parity.evaluation.backends.causal import CausalModel
    from pronoun_parity.evaluation.backends.masked import MaskedModel
    from pronoun_parity.models.loading import is_masked

    return (MaskedModel if is_masked(model.config) else CausalModel)(model, tokenizer)
