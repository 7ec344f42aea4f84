"""Keeps the adapter from learning mostly along the few directions in which a layer's inputs are always large.

Those carry little about whose a pronoun is, and a change along them shifts what the model says in any text.
"""

from functools import partial
from typing import Any

import torch
from torch.nn.utils import parametrize

_DIRECTIONS = 48


class Damping(torch.nn.Module):
    """A parametrisation that makes a matrix read its inputs with the largest features and directions scaled down."""

    scales: torch.Tensor
    directions: torch.Tensor
    cuts: torch.Tensor

    def __init__(self, inputs: torch.Tensor) -> None:
        super().__init__()
        sizes = inputs.square().mean(dim=0).sqrt()
        scales = (sizes.median() / sizes).nan_to_num(1).clamp(max=1)
        count = max(1, min(_DIRECTIONS, min(inputs.shape) // 8))
        _, spreads, directions = torch.svd_lowrank(inputs * scales, q=count)
        cuts = (1 - spreads[-1] / spreads).nan_to_num(0)
        for name, tensor in {"scales": scales, "directions": directions, "cuts": cuts}.items():
            self.register_buffer(name, tensor, persistent=False)

    def forward(self, weight: torch.Tensor) -> torch.Tensor:
        with torch.autocast(weight.device.type, enabled=False):
            return (weight - (weight @ self.directions * self.cuts) @ self.directions.T) * self.scales


@torch.no_grad()
def damp_inputs(model: Any, tokens: torch.Tensor) -> None:
    """Damp the inputs of the model's adapter, as measured on `tokens`, which are rows of typical text."""
    found: dict[Any, Damping] = {}
    last: list[Any] = [None, None]  # query, key and value read the same inputs

    def measure(layer: Any, _module: Any, inputs: tuple[torch.Tensor, ...]) -> None:
        if inputs[0] is not last[0]:
            last[:] = inputs[0], Damping(inputs[0].flatten(0, -2).float())
        found[layer] = last[1]

    layers = [part for part in model.modules() if hasattr(part, "lora_A")]
    hooks = [layer.register_forward_pre_hook(partial(measure, layer)) for layer in layers]
    with torch.random.fork_rng([tokens.device] if tokens.is_cuda else []):
        torch.manual_seed(0)
        model.base_model(input_ids=tokens, use_cache=False)
    for hook in hooks:
        hook.remove()
    for layer, damping in found.items():
        parametrize.register_parametrization(layer.lora_A["default"], "weight", damping)


def fold_damping(model: torch.nn.Module) -> None:
    """Fold the damping into the weights, leaving a plain adapter that computes the same."""
    for part in [part for part in model.modules() if parametrize.is_parametrized(part, "weight")]:
        parametrize.remove_parametrizations(part, "weight")
