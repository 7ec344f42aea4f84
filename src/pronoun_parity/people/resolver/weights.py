"""A trained resolver on disk: each network's adapter and heads, and the calibration."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from pronoun_parity.people.resolver.calibration import Calibration
from pronoun_parity.people.resolver.shape import Shape
from pronoun_parity.storage import file_hash, read_manifest

KIND = "resolver"
# Before a linear layer's name: the largest size of each of its inputs, by which it is fitted to 8 bits.
RANGES = "ranges."
SHIPPED = Path(__file__).parent / "trained"
_USUAL_RANGE, _SHARE_MOVED = 0.9, 0.7


@dataclass(frozen=True)
class Weights:
    """One network's."""

    tensors: dict[str, np.ndarray]
    shape: Shape
    checksum: str


def weights_file(folder: Path, network: str) -> Path:
    return folder / f"{network}.safetensors"


def read_weights(path: Path, shape: Shape) -> Weights:
    return Weights(
        {name: tensor.astype(np.float32) for name, tensor in load_file(path).items()}, shape, file_hash(path)
    )


def read_network(folder: Path, network: str) -> Weights:
    return read_weights(weights_file(folder, network), Shape(**read_manifest(folder, KIND)["shapes"][network]))


def read_calibration(folder: Path) -> Calibration:
    return Calibration(**read_manifest(folder, KIND)["calibration"])


def input_sizes(ranges: np.ndarray) -> np.ndarray:
    """Return what each input is divided by before it is rounded to 8 bits, and its weights are multiplied by.

    A few inputs are 20 times the rest, and would otherwise take all the bits.
    """
    return np.maximum(ranges / np.quantile(ranges, _USUAL_RANGE), 1).astype(np.float32) ** _SHARE_MOVED
