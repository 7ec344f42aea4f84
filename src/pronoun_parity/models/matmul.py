"""Float32 matrix products, by the faster of PyTorch's two libraries for this CPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import torch

_TILE = 2048  # oneDNN writes only to new tensors, which at this size stay in the cache


def linear(inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    """Apply a linear layer with the faster library. The result may carry no gradient."""
    if _takes_onednn(inputs):
        return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")
    return torch.nn.functional.linear(inputs, weight, bias)


def write_product(out: torch.Tensor, left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    if not _takes_onednn(left):
        return torch.mm(left, right, out=out)
    for part, rows in zip(out.split(_TILE), left.split(_TILE), strict=True):
        part.copy_(linear(rows, right.T))
    return out


def add_product(total: torch.Tensor, left: torch.Tensor, right: torch.Tensor) -> None:
    if total.dtype == left.dtype and not _takes_onednn(left):
        total.addmm_(left, right)
    elif not total.is_cpu:
        total += left @ right
    elif len(left) >= len(right):
        for part, rows in zip(total.split(_TILE), left.split(_TILE), strict=True):
            part += linear(rows, right.T)
    else:
        for columns, rows in zip(left.split(_TILE, dim=1), right.split(_TILE), strict=True):
            total += linear(columns, rows.T)


@contextmanager
def faster_layers(model: torch.nn.Module) -> Iterator[None]:
    """Make the model's plain linear layers use the faster library inside this block, forward and backward."""
    layers = [
        layer
        for layer in model.modules()
        if type(layer) is torch.nn.Linear and "forward" not in vars(layer) and _takes_onednn(layer.weight)
    ]
    for layer in layers:
        vars(layer)["forward"] = partial(_forward, layer)
    try:
        yield
    finally:
        for layer in layers:
            del vars(layer)["forward"]


def _forward(layer: torch.nn.Linear, inputs: torch.Tensor) -> torch.Tensor:
    if torch.is_autocast_enabled("cpu") or not _takes_onednn(inputs):
        return torch.nn.functional.linear(inputs, layer.weight, layer.bias)
    return _Linear.apply(inputs, layer.weight, layer.bias)


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor | None) -> torch.Tensor:
        context.save_for_backward(inputs if weight.requires_grad else None, weight)
        return linear(inputs, weight, bias)

    @staticmethod
    def backward(context: Any, upstream: torch.Tensor) -> Any:
        (inputs, weight), (to_inputs, to_weight, to_bias) = context.saved_tensors, context.needs_input_grad
        errors = upstream.flatten(0, -2)
        return (
            linear(upstream, weight.T) if to_inputs else None,
            _weight_gradient(errors, inputs.flatten(0, -2)) if to_weight else None,
            errors.sum(dim=0) if to_bias else None,
        )


def _weight_gradient(errors: torch.Tensor, inputs: torch.Tensor) -> torch.Tensor:
    """Return a weight's gradient. The narrower operand goes first, since oneDNN copies a transposed first one."""
    if errors.shape[1] <= inputs.shape[1]:
        return linear(errors.T, inputs.T)
    return linear(inputs.T, errors.T).T.contiguous()


def _takes_onednn(tensor: torch.Tensor) -> bool:
    is_plain = tensor.is_cpu and tensor.dtype == torch.float32 and tensor.numel() > 0
    return is_plain and bool(torch.backends.mkldnn.enabled) and _onednn_is_faster()


@cache
def _onednn_is_faster() -> bool:
    """Whether this is an AMD CPU with AVX-512, on which PyTorch's default, MKL, is up to twice as slow.

    This is decided by a rule and not by timing, so that scores repeat.
    """
    return (
        "AMD" in torch.cpu.get_capabilities().get("cpu_name", "")
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and hasattr(torch.ops.mkldnn, "_linear_pointwise")
    )
