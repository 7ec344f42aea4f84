"""Runs a network's frozen layers in 8 bits, forward and backward, which halves the time of training on a CPU."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import torch

from pronoun_parity.people.resolver.network import Network
from pronoun_parity.people.resolver.weights import RANGES, input_sizes


class _Whole(NamedTuple):
    """A matrix as whole numbers, with the step of each column."""

    numbers: torch.Tensor
    steps: torch.Tensor

    @classmethod
    def of(cls, matrix: torch.Tensor) -> "_Whole":
        steps = matrix.abs().amax(dim=0).clamp_min(1e-12) / 127
        return cls((matrix / steps).round().to(torch.int8).contiguous(), steps)

    def times(self, rows: torch.Tensor) -> torch.Tensor:
        """Return `rows @ matrix`. Each row gets a step of its own."""
        flat = rows.reshape(-1, rows.shape[-1])
        steps = torch.maximum(flat.amax(dim=1), -flat.amin(dim=1)).clamp_min(1e-20)[:, None] / 127
        product = torch._int_mm((flat / steps).round_().to(torch.int8), self.numbers)
        return (product * steps).mul_(self.steps).view(*rows.shape[:-1], -1)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: torch.Tensor, parts: tuple[torch.Tensor, _Whole, _Whole, torch.Tensor]) -> Any:
        scales, weight, context.back, bias = parts
        return weight.times(inputs * scales).add_(bias)

    @staticmethod
    def backward(context: Any, gradient: torch.Tensor) -> Any:
        return context.back.times(gradient), None


def use_eight_bits(network: Network, ranges: Mapping[str, torch.Tensor]) -> None:
    """Change the network for good. `ranges` has the largest size of each input of each linear layer."""
    for name, layer in network.encoder.named_modules():
        if isinstance(layer, torch.nn.Linear) and not layer.weight.requires_grad:
            measured = name.removesuffix(".base_layer").replace(".key", ".query").replace(".value", ".query")
            sizes = torch.from_numpy(input_sizes(ranges[RANGES + measured].numpy()))
            parts = 1 / sizes, _Whole.of((layer.weight * sizes).T), _Whole.of(layer.weight), layer.bias
            vars(layer)["forward"] = partial(_forward, parts)


def _forward(parts: Any, inputs: torch.Tensor) -> torch.Tensor:
    return _Linear.apply(inputs, parts)
