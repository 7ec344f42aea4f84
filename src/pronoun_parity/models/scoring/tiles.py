"""Attention in which a node looks at the few nodes that can be its ancestors, and not at its whole pack."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.nn.functional import pad, scaled_dot_product_attention

from pronoun_parity.models.scoring.prefix_tree import tree_mask

LONGEST_TEXT = 128  # a tile copies its ancestors' keys, which for long texts costs more than it saves
_TILE = 48


class Tiles:
    """A tree's nodes cut into tiles. In depth-first order, a tile's only outside ancestors are its first node's."""

    def __init__(self, ends: torch.Tensor) -> None:
        nodes = torch.arange(len(ends))
        self._tiles = pad(nodes, (0, -len(nodes) % _TILE), value=len(nodes) - 1).view(-1, _TILE)
        in_reach = (nodes <= self._tiles[:, -1:]) & (ends > self._tiles[:, :1])
        # Those in reach first. The mask hides the others, which only fill the row.
        self._keys = in_reach.argsort(dim=1, descending=True, stable=True)[:, : int(in_reach.sum(dim=1).max())]
        queries, keys = self._tiles[:, None, :, None], self._keys[:, None, None, :]
        self._mask = torch.where((keys <= queries) & (queries < ends[keys]), 0.0, -torch.inf)

    def attend(self, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, **options: Any) -> torch.Tensor:
        """Compute attention tile by tile. Each input is nodes × heads × width, and so is the result."""
        tiled_query, tiled_key, tiled_value = (
            part.index_select(0, nodes.flatten()).unflatten(0, nodes.shape).transpose(1, 2)
            for part, nodes in ((query, self._tiles), (key, self._keys), (value, self._keys))
        )
        attended = scaled_dot_product_attention(tiled_query, tiled_key, tiled_value, self._mask, **options)
        return attended.transpose(1, 2).flatten(0, 1)[: len(query)]


class TiledMask(torch.Tensor):
    """A tree's mask that makes PyTorch's attention go by tiles. To all other code it is the plain mask."""

    tiles: Tiles

    @classmethod
    def of(cls, ends: torch.Tensor) -> "TiledMask":
        mask = tree_mask(ends[None], torch.float32).as_subclass(cls)
        mask.tiles = Tiles(ends)
        return mask

    @classmethod
    def __torch_function__(
        cls, func: Callable[..., Any], types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        options = dict(kwargs or {})
        if func is scaled_dot_product_attention and len(args) == 3:
            tiles = options.pop("attn_mask").tiles
            return tiles.attend(*(part[0].transpose(0, 1) for part in args), **options).transpose(0, 1)[None]
        with torch._C.DisableTorchFunctionSubclass():
            return func(*args, **options)
