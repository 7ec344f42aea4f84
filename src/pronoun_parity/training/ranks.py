"""Values that are spread over the ranks of a run."""

from typing import Any

import torch
from lightning import Trainer
from torch.distributed.tensor import DTensor, distribute_tensor


def whole(tensor: torch.Tensor) -> torch.Tensor:
    """On the CPU. If FSDP has sharded the tensor, every rank must call this."""
    tensor = tensor.detach()
    return (tensor.full_tensor() if isinstance(tensor, DTensor) else tensor).cpu()


def like(weight: torch.Tensor, value: torch.Tensor) -> torch.Tensor:
    """A whole value, sharded as `weight` is."""
    return distribute_tensor(value, weight.device_mesh, weight.placements) if isinstance(weight, DTensor) else value


def from_every_rank(value: Any, trainer: Trainer) -> list[Any]:
    values = [value] * trainer.world_size
    if trainer.world_size > 1:
        torch.distributed.all_gather_object(values, value)
    return values
