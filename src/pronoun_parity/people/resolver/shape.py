"""The networks' sizes, and the encoder that they are built on."""

import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from pronoun_parity.errors import ParityError, first_line, require

ENCODER, REVISION = "FacebookAI/roberta-base", "e2da8e2f811d1448a5b465c236feacd80ffbac7b"
ENCODER_CREDIT = "RoBERTa, by Liu et al. 2019; MIT"
_ENCODER_FILES = ("config.json", "tokenizer.json", "model.safetensors")

LONGEST_WINDOW = 512  # tokens
ADAPTER_SCALE = 2
LARGEST_LOG_ODDS = 12.0  # of a link to a person's names
STEPS_PER_DOUBLING = 3  # of the distance between two tokens
LINKER, ASKER = NETWORKS = ("linker", "asker")


@dataclass(frozen=True, kw_only=True)
class Shape:
    layers: int  # of the encoder, from the bottom
    adapted_layers: int  # of those, from the top. The cues are added before the first
    rank: int  # of the adapter
    width: int  # of the pointer


@cache
def distance_steps() -> np.ndarray:
    """For each pair of tokens, which of a pointer's biases applies. Token 0 has its own."""
    apart = np.arange(LONGEST_WINDOW)[:, None] - np.arange(LONGEST_WINDOW)
    steps = np.sign(apart) * np.rint(STEPS_PER_DOUBLING * np.log2(np.abs(apart) + 1)).astype(np.int64)
    steps += steps.max() + 1
    steps[:, 0] = 0
    return steps


def find_encoder(folder: str | os.PathLike[str] | None = None) -> Path:
    """The folder that is named here or by PARITY_ENCODER, or else the hub's copy, downloaded once."""
    if named := folder or os.environ.get("PARITY_ENCODER"):
        missing = [name for name in _ENCODER_FILES if not Path(named, name).is_file()]
        require(not missing, f"{named} lacks {', '.join(missing)}. Name a folder with the files of {ENCODER}.")
        return Path(named)
    from huggingface_hub import hf_hub_download

    try:
        paths = [hf_hub_download(ENCODER, name, revision=REVISION) for name in _ENCODER_FILES]
    except Exception as error:  # the hub and httpx each raise their own kinds
        raise ParityError(
            f"Cannot download the resolver's encoder, {ENCODER}: {first_line(error)[:200]}\n"
            "Run `parity fetch encoder` when the network is back, or set PARITY_ENCODER to a folder that holds it."
        ) from error
    return Path(paths[0]).parent


@cache
def load_tokenizer(encoder: Path) -> Any:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(encoder / "tokenizer.json"))
    tokenizer.encode_special_tokens = True  # a text's own "<s>" is text
    return tokenizer
