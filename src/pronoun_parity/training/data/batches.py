"""Which examples each device sees at each step."""

from typing import Any, NamedTuple, Protocol

import torch
from torch.utils.data import Dataset


class Batch(NamedTuple):
    """One device's micro-batch. Its weights are shares of a whole update, however that is divided."""

    inputs: torch.Tensor
    targets: torch.Tensor
    weights: torch.Tensor
    even_weights: torch.Tensor  # the same for every token, and 0 for padding
    choices: torch.Tensor
    choice_weight: torch.Tensor


class Batchable(Protocol):
    @property
    def lengths(self) -> torch.Tensor: ...

    def batch(self, update: torch.Tensor, rows: torch.Tensor, counts: bool) -> Any:
        """Return a batch of those rows of the update's examples. Unless `counts`, it has no weight."""


class Batches(Dataset[Any]):
    """One device's micro-batches. `updates` has a row of example indices for each update."""

    def __init__(self, examples: Batchable, updates: torch.Tensor, *, parts: int, rank: int, devices: int) -> None:
        self._examples, self._updates = examples, updates
        self._parts, self._rank, self._devices = parts, rank, devices

    def __len__(self) -> int:
        return len(self._updates) * self._parts

    def __getitem__(self, index: int) -> Any:
        update = self._updates[index // self._parts]
        # Similar lengths share a micro-batch, so that little is padding.
        update = update[self._examples.lengths[update].argsort(stable=True)]
        shares = torch.arange(len(update)).tensor_split(self._parts * self._devices)
        rows = shares[index % self._parts * self._devices + self._rank]
        # A device with no example left must step with the others, so it gets one that counts for nothing.
        return self._examples.batch(update, rows if len(rows) else shares[0][:1], counts=bool(len(rows)))


def shuffled_updates(count: int, *, updates: int, size: int, seed: int) -> torch.Tensor:
    """Return a row of example indices for each update.

    Each pass over the examples has a new order, and runs on into the next so that no update is short.
    """
    generator = torch.Generator().manual_seed(seed)
    passes = -(-updates * size // count)
    order = torch.cat([torch.randperm(count, generator=generator) for _ in range(passes)])
    return order[: updates * size].view(updates, size)
