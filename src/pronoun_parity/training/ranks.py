"""Values that are spread over the ranks of a run."""

import os
from collections.abc import Mapping
from typing import Any

import torch
from lightning import Trainer
from torch.distributed.tensor import DTensor, distribute_tensor

from pronoun_parity.machine import torchrun
from pronoun_parity.training.settings import TrainingSettings


def is_first(settings: TrainingSettings) -> bool:
    """Whether this process is the first rank, which Lightning knows only once it has started."""
    rank = torchrun()
    return settings.hardware.ranks == 1 or (rank.number if rank else int(os.environ.get("LOCAL_RANK", 0))) == 0


def gathered(tensors: Mapping[str, torch.Tensor], trainer: Trainer) -> dict[str, torch.Tensor]:
    """Return the tensors whole and on the CPU to the first rank, and nothing to the others.

    Every rank must call this, since FSDP has a shard on each.
    """
    found = {}
    for name, tensor in tensors.items():
        shard = tensor.detach()
        whole = shard.full_tensor() if isinstance(shard, DTensor) else shard
        if trainer.is_global_zero:
            found[name] = whole.cpu()
    return found


def like(weight: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    """Return a whole value sharded as `weight` is."""
    return distribute_tensor(value, weight.device_mesh, weight.placements) if isinstance(weight, DTensor) else value


def from_every_rank(value: Any, trainer: Trainer) -> list[Any]:
    values = [value] * trainer.world_size
    if trainer.world_size > 1:
        torch.distributed.all_gather_object(values, value)
    return values
