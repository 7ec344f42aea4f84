"""A prefix tree through GPT-NeoX (Pythia) on a CPU, leaving out the arithmetic that no score needs.

The first layer runs once for each distinct token, and the last only where a score is read.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from transformers import PreTrainedModel

from pronoun_parity.models.matmul import faster_layers, linear
from pronoun_parity.models.scoring.cpu import FEWEST_ROWS, cores_for, even_packs, log_probabilities
from pronoun_parity.models.scoring.prefix_tree import Pack, Request
from pronoun_parity.models.scoring.tiles import Tiles

_PACK_NODES = 1024  # larger tensors would be fresh memory each time, with a fault for each page


def fits(model: PreTrainedModel) -> bool:
    return type(model).__name__ == "GPTNeoXForCausalLM" and model.config.use_parallel_residual


def score_packs(model: PreTrainedModel, requests: Sequence[Request]) -> list[tuple[Pack, torch.Tensor]]:
    """Each pack, with the log-probabilities of its targets."""
    packs = even_packs(requests, _PACK_NODES)
    if not packs:
        return []
    tokens = torch.tensor(sorted({token for pack in packs for token in pack.tokens}))
    with faster_layers(model), cores_for(len(packs)) as pool:
        parts = pool.map(partial(_before_any_context, model), tokens.split(FEWEST_ROWS))
        first = _FirstLayer(tokens, *map(torch.cat, zip(*parts, strict=True)))
        return list(zip(packs, pool.map(partial(_run_pack, model, first), packs), strict=True))


class _FirstLayer(NamedTuple):
    """What depends on a token alone: a row for each of the sorted `tokens`."""

    tokens: torch.Tensor
    mixed: torch.Tensor
    states: torch.Tensor


@torch.inference_mode()
def _before_any_context(model: PreTrainedModel, tokens: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    layer, states = model.base_model.layers[0], model.get_input_embeddings()(tokens)
    return _mixed(model, layer, states), _with_mlp(layer, states)


@torch.inference_mode()
def _run_pack(model: PreTrainedModel, first: _FirstLayer, pack: Pack) -> torch.Tensor:
    body = model.base_model
    tokens, positions, ends = torch.tensor([pack.tokens, pack.positions, pack.ends])
    projected, rows = torch.tensor(pack.nodes).unique(return_inverse=True)
    mixed, states = (table.index_select(0, torch.searchsorted(first.tokens, tokens)) for table in first[1:])
    attention = _TreeAttention(ends, *body.rotary_emb(states, positions[None]))
    for layer in body.layers:
        is_first, kept = layer is body.layers[0], projected if layer is body.layers[-1] else slice(None)
        attended = attention(mixed if is_first else _mixed(model, layer, states))[kept]
        states = states[kept] if is_first else _with_mlp(layer, states[kept])
        states += layer.attention.dense(attended)
    return log_probabilities(model, body.final_layer_norm(states), rows, torch.tensor(pack.targets))


def _mixed(model: PreTrainedModel, layer: Any, states: torch.Tensor) -> torch.Tensor:
    """All queries, then keys, then values. Two numbers that rotate together are side by side, as a complex number."""
    layout, pairs = (model.config.num_attention_heads, 3, -1), len(model.base_model.rotary_emb.inv_freq)
    projection = layer.attention.query_key_value
    order = torch.arange(projection.out_features).view(layout).transpose(0, 1).contiguous()
    order[:2, :, : 2 * pairs] = order[:2, :, : 2 * pairs].unflatten(2, (2, pairs)).mT.flatten(2).clone()
    bias = None if projection.bias is None else projection.bias[order.flatten()]
    mixed = linear(layer.input_layernorm(states), projection.weight.index_select(0, order.flatten()), bias)
    return mixed.unflatten(1, order.shape)


def _with_mlp(layer: Any, states: torch.Tensor) -> torch.Tensor:
    wide = layer.mlp.act(layer.mlp.dense_h_to_4h(layer.post_attention_layernorm(states)))
    return layer.mlp.dense_4h_to_h(wide).add_(states)


class _TreeAttention:
    def __init__(self, ends: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor) -> None:
        self._turns = torch.complex(cos, sin)[0, :, None, None, : cos.shape[-1] // 2]
        self._tiles = Tiles(ends)

    def __call__(self, mixed: torch.Tensor) -> torch.Tensor:
        """Uses up `mixed`."""
        torch.view_as_complex(mixed.unflatten(-1, (-1, 2)))[:, :2, :, : self._turns.shape[-1]].mul_(self._turns)
        return self._tiles.attend(*mixed.unbind(1)).flatten(1)
