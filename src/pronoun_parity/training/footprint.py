"""How much of a device's memory training takes, by arithmetic, and settings with which it fits."""

from collections.abc import Iterator
from dataclasses import dataclass

import torch

from pronoun_parity.models.loading import ModelSource
from pronoun_parity.training.fit import precision_for, uses_gpu
from pronoun_parity.training.settings import TrainingSettings

# The first paper's cards. A dry run on a machine with no GPU plans for these.
_ASSUMED_GPU_BYTES = 40e9
# The rest is for CUDA's context and fragmentation.
_USABLE_SHARE = 0.75
# What a layer keeps for the backward pass, in hidden states for each token.
_KEPT_BY_A_LAYER = 22
_LOSS_BYTES = 0.5e9  # of a chunk of logits, with its copies
_FEWEST_AT_ONCE = 4  # examples, below which a GPU idles


@dataclass(frozen=True)
class Shape:
    parameters: int
    layers: int
    width: int
    vocabulary: int
    stored_dtype: str

    @classmethod
    def of(cls, source: ModelSource, parameters: int | None = None) -> "Shape":
        config = source.load_config().get_text_config()
        sizes = config.num_hidden_layers, config.hidden_size, config.vocab_size
        return cls(parameters or source.count_parameters(), *sizes, source.stored_dtype())


def activation_bytes(settings: TrainingSettings, shape: Shape) -> float:
    """Estimate what one device keeps of a micro-batch for the backward pass."""
    tokens = settings.examples_at_once * (settings.data.source.typical_tokens or settings.data.window)
    layers = _KEPT_BY_A_LAYER * shape.layers
    kept = _KEPT_BY_A_LAYER + 2 * shape.layers if settings.hardware.gradient_checkpointing else layers
    return tokens * shape.width * kept * (2 if _is_mixed(settings, shape) else 4)


def training_bytes(settings: TrainingSettings, shape: Shape) -> float:
    """Estimate the peak on one device. A regime that freezes the body is taken to train both embedding matrices."""
    regime, hardware, is_mixed = settings.regime_class, settings.hardware, _is_mixed(settings, shape)
    if not regime.trains:
        return 0
    embeddings = min(shape.parameters, 2 * shape.vocabulary * shape.width)
    trained = shape.parameters if regime.trains_everything else embeddings
    # A trained weight has a gradient and Adam's two moments.
    state: float = 16 * trained + (2 if is_mixed and shape.stored_dtype != "float32" else 4) * (
        shape.parameters - trained
    )
    if hardware.is_sharded:
        gathered = embeddings + 2 * (shape.parameters - embeddings) / shape.layers
        state = state / hardware.ranks + 8 * gathered
    else:
        state += (4 * (hardware.ranks > 1) + 2 * is_mixed) * trained  # DDP's buckets, and autocast's copies
    return state + activation_bytes(settings, shape) + _LOSS_BYTES


def gpu_bytes() -> float:
    return torch.cuda.get_device_properties().total_memory if torch.cuda.is_available() else _ASSUMED_GPU_BYTES


def fitted(settings: TrainingSettings, shape: Shape, room: float) -> TrainingSettings:
    """Return the fastest settings that fit a device with so many bytes, or else the smallest. The batch is kept."""
    options = list(_ever_smaller(settings))
    return next((one for one in options if training_bytes(one, shape) <= _USABLE_SHARE * room), options[-1])


def needs_fitting(settings: TrainingSettings) -> bool:
    return uses_gpu(settings) and settings.regime_class.trains and not settings.data.source.is_endless


def _ever_smaller(settings: TrainingSettings) -> Iterator[TrainingSettings]:
    hardware = settings.hardware
    may_shard = hardware.strategy == "auto" and hardware.ranks > 1 and settings.regime_class.shards
    may_shard &= hardware.precision != "16-mixed"  # Lightning scales no loss for FSDP
    for strategy in [hardware.strategy, *["fsdp"] * may_shard]:
        size = hardware.micro_batch_size
        yield (smaller := settings.changed(strategy=strategy))
        while (size := size // 2) >= _FEWEST_AT_ONCE:
            yield (smaller := smaller.changed(micro_batch_size=size))
    yield smaller.changed(gradient_checkpointing=True)


def _is_mixed(settings: TrainingSettings, shape: Shape) -> bool:
    return not precision_for(settings, shape.stored_dtype).startswith(("32", "64"))
