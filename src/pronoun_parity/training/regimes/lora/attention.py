"""Attention over a pack on a CPU, which skips the many pairs of nodes that cannot see each other."""

from typing import Any, NamedTuple

import torch
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel
from transformers.integrations.sdpa_attention import sdpa_attention_forward
from transformers.masking_utils import sdpa_mask

from pronoun_parity.models.scoring.prefix_tree import tree_mask

_NAME = "parity_packed_sdpa"
_QUERIES = 64  # in a block


class _Blocks(NamedTuple):
    keys: torch.Tensor  # the nodes that each block sees, one block after another
    masks: list[torch.Tensor]


def use_blocks(model: PreTrainedModel) -> None:
    """Switch a model on a CPU to attention by blocks. Only masks from `blocked_mask` are treated differently."""
    if model.device.type == "cpu" and model.config._attn_implementation == "sdpa" and model.is_backend_compatible():
        AttentionInterface.register(_NAME, _attention)
        AttentionMaskInterface.register(_NAME, sdpa_mask)
        model.set_attn_implementation(_NAME)


def stop_using_blocks(model: PreTrainedModel) -> None:
    if model.config._attn_implementation == _NAME:
        model.set_attn_implementation("sdpa")


def blocked_mask(ends: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Return a tree's mask with its blocks attached, since only the mask reaches every model's attention."""
    mask = tree_mask(ends, dtype)
    if mask.is_cpu:
        rows = mask.split(_QUERIES, dim=2)
        seen = [(block[0, 0] == 0).any(dim=0).nonzero()[:, 0] for block in rows]
        masks = [block[..., keys].float() for block, keys in zip(rows, seen, strict=True)]
        vars(mask)["blocks"] = _Blocks(torch.cat(seen), masks)
    return mask


def _attention(
    module: torch.nn.Module, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, mask: Any, **options: Any
) -> tuple[torch.Tensor, None]:
    blocks = getattr(mask, "blocks", None)
    if blocks is None:
        return sdpa_attention_forward(module, query, key, value, mask, **options)
    sizes = [block.shape[-1] for block in blocks.masks]
    keys, values = (whole.float().index_select(2, blocks.keys).split(sizes, dim=2) for whole in (key, value))
    # PyTorch's kernel for a CPU is slower in bfloat16 than in float32.
    with torch.autocast("cpu", enabled=False):
        parts = [
            scaled_dot_product_attention(*block, scale=options.get("scaling"), enable_gqa=True).transpose(1, 2)
            for block in zip(query.float().split(_QUERIES, dim=2), keys, values, blocks.masks, strict=True)
        ]
    return torch.cat(parts, dim=1).to(value.dtype), None
