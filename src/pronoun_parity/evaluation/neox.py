"""A prefix tree through GPT-NeoX (Pythia) on a CPU, leaving out the arithmetic that no score needs.

The first layer runs once for each distinct token, and the last only where a score is read. A node attends to the few
nodes that can be its ancestors, and not to its whole pack.
"""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import torch
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import PreTrainedModel

from pronoun_parity.evaluation.prefix_tree import Pack

PACK_NODES = 1024  # larger tensors would be fresh memory each time, with a fault for each page
LONGEST_TEXT = 128  # a tile copies its ancestors' keys, which for long texts costs more than it saves
_TILE = 64
_VOCABULARY_AT_ONCE = 2048  # the logits then stay in the cache


def fits(model: PreTrainedModel) -> bool:
    """Hooks, adapters and quantised layers must run as their owners made them."""
    return (
        type(model).__name__ == "GPTNeoXForCausalLM"
        and (model.device.type, model.dtype) == ("cpu", torch.float32)
        and model.config.use_parallel_residual
        and not torch.is_autocast_enabled("cpu")
        and all(
            type(part).__module__.startswith(("torch.nn.modules", "transformers."))
            and not (part._forward_hooks or part._forward_pre_hooks)
            for part in model.modules()
        )
    )


def run_packs(model: PreTrainedModel, packs: Sequence[Pack]) -> list[torch.Tensor]:
    """Each core takes packs of its own, which is faster than all of them sharing each small product."""
    threads = torch.get_num_threads()
    workers = min(threads, len(packs))
    if workers < 2:
        return [_run_pack(model, pack) for pack in packs]

    def take_share() -> None:
        torch.get_num_threads()  # a thread's first call would otherwise undo the next
        torch.set_num_threads(threads // workers)

    pool = ThreadPoolExecutor(workers, initializer=take_share)
    try:
        return list(pool.map(partial(_run_pack, model), packs))
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


@torch.inference_mode()
def _run_pack(model: PreTrainedModel, pack: Pack) -> torch.Tensor:
    """The log-probability of each of the pack's targets."""
    body, head = model.base_model, model.get_output_embeddings()
    tokens, positions, ends = torch.tensor([pack.tokens, pack.positions, pack.ends])
    projected, rows = torch.tensor(pack.nodes).unique(return_inverse=True)
    distinct, spread = tokens.unique(return_inverse=True)
    states = model.get_input_embeddings()(distinct)
    cos, sin = body.rotary_emb(states, positions[None])
    attention = _TreeAttention(ends, cos, sin, model.config.num_attention_heads)
    for layer in body.layers:
        is_first, kept = layer is body.layers[0], projected if layer is body.layers[-1] else slice(None)
        mixed = layer.attention.query_key_value(layer.input_layernorm(states))
        attended = attention(mixed[spread] if is_first else mixed)[kept]
        states = _with_mlp(layer, states)[spread][kept] if is_first else _with_mlp(layer, states[kept])
        states += layer.attention.dense(attended)
    states, targets = body.final_layer_norm(states), torch.tensor(pack.targets)
    picked = (states[rows] * head.weight[targets]).sum(dim=1, dtype=torch.float64)
    return (picked - _log_totals(states, head.weight)[rows]).clamp(max=0)


def _with_mlp(layer: Any, states: torch.Tensor) -> torch.Tensor:
    return layer.mlp(layer.post_attention_layernorm(states)).add_(states)


def _log_totals(states: torch.Tensor, matrix: torch.Tensor) -> torch.Tensor:
    parts = []
    for block in matrix.split(_VOCABULARY_AT_ONCE):
        logits = states @ block.T
        highest = logits.amax(dim=1, keepdim=True)
        parts.append(logits.sub_(highest).exp_().sum(dim=1).double().log() + highest[:, 0])
    return torch.stack(parts).logsumexp(dim=0)


class _TreeAttention:
    """In depth-first order, a tile of nodes has no ancestors outside it but those of its first node."""

    def __init__(self, ends: torch.Tensor, cos: torch.Tensor, sin: torch.Tensor, heads: int) -> None:
        self._cos, self._sin, self._heads = cos[0, :, None, None], sin[0, :, None, None], heads
        nodes = torch.arange(len(ends))
        self._tiles = pad(nodes, (0, -len(nodes) % _TILE), value=len(nodes) - 1).view(-1, _TILE)
        in_reach = (nodes <= self._tiles[:, -1:]) & (ends > self._tiles[:, :1])
        # Those in reach first. The mask hides the others, which only fill the row.
        self._keys = in_reach.argsort(dim=1, descending=True, stable=True)[:, : int(in_reach.sum(dim=1).max())]
        queries, keys = self._tiles[:, None, :, None], self._keys[:, None, None, :]
        self._mask = torch.where((keys <= queries) & (queries < ends[keys]), 0.0, -torch.inf)

    def __call__(self, mixed: torch.Tensor) -> torch.Tensor:
        """Uses up `mixed`, which has each head's query, key and value side by side."""
        mixed = mixed.view(len(mixed), self._heads, 3, -1)
        turned = mixed[:, :, :2, : self._cos.shape[-1]]
        first, second = turned.chunk(2, dim=-1)
        turned.copy_(turned * self._cos + torch.cat([-second, first], dim=-1) * self._sin)
        query, key, value = (
            mixed[:, :, part].index_select(0, nodes.flatten()).unflatten(0, nodes.shape).transpose(1, 2)
            for part, nodes in enumerate((self._tiles, self._keys, self._keys))
        )
        attended = scaled_dot_product_attention(query, key, value, self._mask)
        return attended.transpose(1, 2).flatten(2).flatten(0, 1)[: len(mixed)]
