"""From last hidden states to logits, as the model itself does it, for any few tokens."""

import torch
from transformers import PreTrainedModel

from pronoun_parity.errors import require


class Head:
    """A model's output layer, with the scale (Granite, Cohere) or the cap (Gemma 2) that it puts on logits."""

    def __init__(self, model: PreTrainedModel) -> None:
        config, self._model = model.config.get_text_config(), model
        self.scale = (getattr(config, "logit_scale", None) or 1) / (getattr(config, "logits_scaling", None) or 1)
        self.cap: float | None = getattr(config, "final_logit_softcapping", None)

    @property
    def linear(self) -> torch.nn.Linear:
        return self._model.get_output_embeddings()

    def finished(self, products: torch.Tensor, tokens: torch.Tensor | slice = slice(None)) -> torch.Tensor:
        """Turn the products of states with those tokens' rows into logits, applying any bias, scale and cap."""
        logits = products if self.linear.bias is None else products + self.linear.bias[tokens]
        logits = logits if self.scale == 1 else logits * self.scale
        return self.cap * torch.tanh(logits / self.cap) if self.cap else logits


@torch.no_grad()
def embedding_scale(model: PreTrainedModel) -> float:
    """Return what the embedding module multiplies a row by: √width in Gemma, and 1 in most models."""
    embedding = model.get_input_embeddings()
    token = embedding.weight[:256].abs().sum(dim=1).argmax()[None]
    return float(getattr(embedding, "embed_scale", None) or embedding(token).norm() / embedding.weight[token].norm())


def require_own_logits(model: PreTrainedModel, found: torch.Tensor, expected: torch.Tensor) -> None:
    found, expected = (logits.float().log_softmax(dim=-1) for logits in (found, expected))
    tolerance = 0.02 if model.dtype == torch.float32 else 0.25
    require(
        (found - expected).abs().mean() < tolerance * expected.std(dim=-1).mean(),
        f"Training cannot reproduce the logits of {type(model).__name__}, so it would learn the wrong thing. "
        "The model can still be evaluated.",
    )
