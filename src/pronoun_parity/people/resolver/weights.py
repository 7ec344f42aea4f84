"""A trained resolver on disk: its adapter and heads, their shape, and how its links are weighed."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from pronoun_parity.people.resolver.settings import Weighing
from pronoun_parity.people.resolver.shape import Shape
from pronoun_parity.storage import file_hash, read_manifest

KIND, FILE = "resolver", "weights.safetensors"
# Before a linear layer's name: the largest size of each of its inputs, by which it is fitted to 8 bits.
RANGES = "ranges."
SHIPPED = Path(__file__).parent / "trained"


@dataclass(frozen=True)
class Weights:
    tensors: dict[str, np.ndarray]
    shape: Shape
    weighing: Weighing
    checksum: str


def read_weights(folder: Path | None = None) -> Weights:
    """By default those that PARITY_RESOLVER names, or else those that ship."""
    folder = folder or Path(os.environ.get("PARITY_RESOLVER") or SHIPPED)
    manifest = read_manifest(folder, KIND)
    tensors = {name: tensor.astype(np.float32) for name, tensor in load_file(folder / FILE).items()}
    weighing = Weighing(**manifest["weighing"])
    return Weights(tensors, Shape(**manifest["shape"]), weighing, file_hash(folder / FILE))
