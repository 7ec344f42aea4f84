"""Packs token sequences into rows in which a shared prefix stands once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import torch


class Request(NamedTuple):
    """A request for the log-probability of `tokens[start:]` after `tokens[:start]`."""

    tokens: list[int]
    start: int


@dataclass
class Pack:
    """A prefix tree in depth-first order: node j is an ancestor of the nodes from j to `ends[j]`."""

    tokens: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    ends: list[int] = field(default_factory=list)
    # One entry a scored token: the node before it, the token, and the index of the request that wants it.
    nodes: list[int] = field(default_factory=list)
    targets: list[int] = field(default_factory=list)
    owners: list[int] = field(default_factory=list)


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    shorter = min(len(first), len(second))
    if first[:shorter] == second[:shorter]:  # the usual case, and no loop in Python
        return shorter
    return next((length for length in range(shorter) if first[length] != second[length]), shorter)


def pack_requests(requests: Sequence[Request], capacity: int) -> Iterator[Pack]:
    """Yield packs of the requests, sorted to share prefixes. A sequence over `capacity` gets its own pack."""
    pack = Pack()
    path: list[int] = []  # the nodes of the previous sequence
    previous: Sequence[int] = ()

    def leave_path(depth: int) -> None:
        for node in path[depth:]:
            pack.ends[node] = len(pack.tokens)
        del path[depth:]

    for owner in sorted(range(len(requests)), key=lambda index: requests[index].tokens[:-1]):
        tokens, start = requests[owner]
        if start >= len(tokens):
            continue
        inputs = tokens[:-1]  # nothing follows the last token, so it needs no node
        shared = shared_length(previous, inputs)
        if pack.tokens and len(pack.tokens) + len(inputs) - shared > capacity:
            leave_path(0)
            yield pack
            pack, shared = Pack(), 0
        leave_path(shared)
        path += range(len(pack.tokens), len(pack.tokens) + len(inputs) - shared)
        pack.tokens += inputs[shared:]
        pack.positions += range(shared, len(inputs))
        pack.ends += [0] * (len(inputs) - shared)
        pack.nodes += path[start - 1 :]
        pack.targets += tokens[start:]
        pack.owners += [owner] * (len(tokens) - start)
        previous = inputs
    if pack.tokens:
        leave_path(0)
        yield pack


def tree_mask(ends: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    """Return a mask in which each node sees its ancestors. It is additive: eager attention misreads booleans."""
    index = torch.arange(ends.shape[-1], device=ends.device)
    hidden = (index[None, :] > index[:, None]) | (index[:, None] >= ends[:, None, :])
    return torch.zeros_like(hidden, dtype=dtype).masked_fill_(hidden, torch.finfo(dtype).min)[:, None]
