"""Logits in float32, whatever the model's dtype. Half precision would round Pythia's, near 1,000, by a whole nat."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from transformers import PreTrainedModel

_ROWS_AT_ONCE = 8192


def linear_in_float32(states: torch.Tensor, matrix: torch.Tensor, bias: torch.Tensor | None = None) -> torch.Tensor:
    """Apply a linear layer in float32, widening a half-precision matrix a part at a time."""
    with torch.autocast(states.device.type, enabled=False):
        states, parts = states.float(), [matrix] if matrix.dtype == torch.float32 else matrix.split(_ROWS_AT_ONCE)
        products = [torch.nn.functional.linear(states, rows.float()) for rows in parts]
        logits = products[0] if len(products) == 1 else torch.cat(products, dim=-1)
        return logits if bias is None else logits + bias.float()


@contextmanager
def float32_logits(model: PreTrainedModel) -> Iterator[None]:
    """Make a model in half precision, or under autocast, compute its logits in float32 inside this block."""
    head = model.get_output_embeddings()
    # A quantised head, or one whose weights wait on another device, must run as it was made.
    is_plain = type(head) is torch.nn.Linear and not hasattr(head, "_hf_hook")
    if not is_plain or (head.weight.dtype.itemsize > 2 and not torch.is_autocast_enabled(head.weight.device.type)):
        yield
        return
    earlier = vars(head).get("forward")  # that of `faster_layers`, during training
    vars(head)["forward"] = lambda states: linear_in_float32(states, head.weight, head.bias)
    try:
        yield
    finally:
        del vars(head)["forward"]
        if earlier:
            vars(head)["forward"] = earlier
