"""A float32 model whose matrix products run in bfloat16. Sums, norms and attention keep all their digits."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import torch
from transformers import PreTrainedModel
from transformers.pytorch_utils import Conv1D

from pronoun_parity.errors import require

_ROWS_AT_ONCE = 8192
# Pythia's queries and keys are so large that rounding them changes where it attends.
_NEVER_ROUNDED = "query_key_value"


class CentredHead(NamedTuple):
    """An output matrix split into its mean row, which softmax ignores, and the rest.

    Pythia's rows share 1,500 nats, which bfloat16 would round by several.
    """

    mean: torch.Tensor
    rows: torch.Tensor  # less their mean, in bfloat16


_heads: dict[PreTrainedModel, CentredHead] = {}


def has_bfloat16(device: torch.device) -> bool:
    """Whether the device has bfloat16 in hardware. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16", "bf16")))


@contextmanager
def bfloat16_products(model: PreTrainedModel) -> Iterator[None]:
    """Run the linear layers on bfloat16 copies inside this block. The model's weights and logits stay float32."""
    require(
        model.dtype == torch.float32,
        f"`precision='bf16-mixed'` is for a model in float32, and this one is in {model.dtype}. Leave out one of "
        "`precision` and `dtype`.",
    )
    require(
        has_bfloat16(model.device),
        f"This {model.device.type.upper()} has no bfloat16 instructions, so bf16-mixed would be slower than float32. "
        "Leave out `precision`.",
    )
    layers = _layers_to_round(model)
    try:
        for layer in layers:
            weight = layer.weight.T if isinstance(layer, Conv1D) else layer.weight
            vars(layer)["forward"] = partial(_forward, weight.detach().bfloat16().contiguous(), layer.bias)
        if model.device.type == "cpu":
            _heads[model] = _centred(model.get_output_embeddings().weight.detach())
        yield
    finally:
        _heads.pop(model, None)
        for layer in layers:
            vars(layer).pop("forward", None)


@contextmanager
def float32_attention(model: torch.nn.Module) -> Iterator[None]:
    """Keep CPU autocast, inside this block, away from the attention that bfloat16 would change."""
    blocks = [
        block
        for block in model.modules()
        if hasattr(block, _NEVER_ROUNDED) and "forward" not in vars(block)
        if all(weight.dtype == torch.float32 for weight in block.parameters())
    ]
    for block in blocks:
        vars(block)["forward"] = torch.autocast("cpu", enabled=False)(block.forward)
    try:
        yield
    finally:
        for block in blocks:
            del vars(block)["forward"]


def centred_head(model: PreTrainedModel) -> CentredHead | None:
    """Return the model's centred head, which exists only inside `bfloat16_products` on a CPU."""
    return _heads.get(model)


def _layers_to_round(model: PreTrainedModel) -> list[torch.nn.Linear | Conv1D]:
    return [
        layer
        for name, layer in model.named_modules()
        if type(layer) in (torch.nn.Linear, Conv1D) and "forward" not in vars(layer)
        if layer is not model.get_output_embeddings() and not name.endswith(_NEVER_ROUNDED)
    ]


def _forward(weight: torch.Tensor, bias: torch.Tensor | None, inputs: torch.Tensor) -> torch.Tensor:
    outputs = torch.nn.functional.linear(inputs.bfloat16(), weight).float()
    return outputs if bias is None else outputs.add_(bias)


def _centred(matrix: torch.Tensor) -> CentredHead:
    mean = matrix.mean(dim=0)
    return CentredHead(mean, torch.cat([(rows - mean).bfloat16() for rows in matrix.split(_ROWS_AT_ONCE)]))
