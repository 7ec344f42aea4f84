"""Which examples each device sees at each step."""

from typing import NamedTuple

import torch
from torch.utils.data import Dataset

from pronoun_parity.training.examples.tensors import NO_CHOICE, Examples


class Batch(NamedTuple):
    """Weights are shares of a whole update, however that is divided among devices and micro-batches."""

    inputs: torch.Tensor
    targets: torch.Tensor
    weights: torch.Tensor
    even_weights: torch.Tensor  # the same for every token, and 0 for padding
    choices: torch.Tensor
    choice_weight: torch.Tensor


class Batches(Dataset[Batch]):
    """One device's micro-batches. `updates` has a row of example indices for each update."""

    def __init__(self, examples: Examples, updates: torch.Tensor, *, parts: int, rank: int, devices: int) -> None:
        self._examples, self._updates = examples, updates
        self._parts, self._rank, self._devices = parts, rank, devices

    def __len__(self) -> int:
        return len(self._updates) * self._parts

    def __getitem__(self, index: int) -> Batch:
        examples, update = self._examples, self._updates[index // self._parts]
        # Similar lengths share a micro-batch, so that little is padding.
        update = update[examples.lengths[update].argsort(stable=True)]
        ids = examples.ids[update].long()
        weights = torch.ones(ids.shape) if examples.weights is None else examples.weights[update]
        choices = torch.full_like(ids, NO_CHOICE) if examples.choices is None else examples.choices[update]
        weights, choices = weights[:, 1:], choices[:, 1:].long()

        shares = torch.arange(len(update)).tensor_split(self._parts * self._devices)
        rows = shares[index % self._parts * self._devices + self._rank]
        # A device with no example left must step with the others, so it gets one that counts for nothing.
        counts = bool(len(rows))
        rows = rows if counts else shares[0][:1]
        lengths = examples.lengths[update] - 1
        width = int(lengths[rows].max())
        return Batch(
            inputs=ids[rows, :width],
            targets=ids[rows, 1 : width + 1],
            weights=weights[rows, :width] * counts / lengths.sum(),
            even_weights=(torch.arange(width) < lengths[rows, None]) * counts / lengths.sum(),
            choices=choices[rows, :width],
            choice_weight=counts / (choices != NO_CHOICE).sum().clamp(min=1),
        )


def shuffled_updates(count: int, *, updates: int, size: int, seed: int) -> torch.Tensor:
    """Each pass over the examples has a new order, and runs on into the next so that no update is short."""
    generator = torch.Generator().manual_seed(seed)
    passes = -(-updates * size // count)
    order = torch.cat([torch.randperm(count, generator=generator) for _ in range(passes)])
    return order[: updates * size].view(updates, size)
