"""Trains one of the resolver's networks, going on from where a killed run stopped."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import Callback
from safetensors.torch import load_file, save_file

from pronoun_parity.errors import require
from pronoun_parity.people.resolver.network import Network
from pronoun_parity.people.resolver.shape import ASKER, LINKER, Shape, load_tokenizer
from pronoun_parity.people.resolver.weights import RANGES, SHIPPED, weights_file
from pronoun_parity.progress import note, progress
from pronoun_parity.storage import atomic_file
from pronoun_parity.training.resolver.batches import Batches, Group
from pronoun_parity.training.resolver.eight_bits import use_eight_bits
from pronoun_parity.training.resolver.labelled import Labelled
from pronoun_parity.training.resolver.module import ResolverModule

Corpus = Mapping[str, list[Labelled]]
Report = Callable[[int, Mapping[str, float]], None]

SECONDS_BETWEEN_SAVES = 120
_VALIDATIONS, _RANGE_SAMPLES = 4, 8


@dataclass(frozen=True, kw_only=True)
class FitSettings:
    seed: int
    start: str | None  # a file of weights to go on from, or "shipped"
    tokens: dict  # from each source
    validation_tokens: int
    batch_tokens: int
    rate: float
    dropout: float
    workers: int
    accelerator: str
    precision: str

    def __post_init__(self) -> None:
        require(any(self.tokens.values()), "There is nothing to train on. Give some source a number of `tokens`.")


def fit(
    encoder: Path,
    shape: Shape,
    settings: FitSettings,
    corpora: tuple[Corpus, Corpus],
    *,
    asks: bool,
    weights: Path,
    state: Path,
    report: Report,
) -> None:
    """Train the asker or the linker on the first corpus, and write its weights. `state` is a file for resuming."""
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    lightning.seed_everything(settings.seed, verbose=False)
    network, tokenizer = Network(encoder, shape, settings.dropout), load_tokenizer(encoder)
    shares, size = {name: tokens for name, tokens in settings.tokens.items() if tokens}, settings.batch_tokens
    has_gpu = settings.accelerator != "cpu" and torch.cuda.is_available()
    # Padding is nearly free on a GPU, where each group has a cost of its own.
    drawing = partial(
        Batches,
        shares=shares,
        tokenizer=tokenizer,
        batch_tokens=size,
        asks=asks,
        padding=size // (5 if has_gpu else 40),
    )
    training = drawing(corpora[0], updates=max(1, sum(shares.values()) // size), seed=settings.seed)
    validation = drawing(corpora[1], updates=max(1, settings.validation_tokens // size), seed=0)
    held_out = list(_Remaining(validation, settings.workers, lambda: 0))
    samples = [batch[-1] for batch in held_out[:_RANGE_SAMPLES]]
    if settings.start:
        shipped = weights_file(SHIPPED, ASKER if asks else LINKER)
        _start_from(network, shipped if settings.start == "shipped" else Path(settings.start))
    if not has_gpu:
        use_eight_bits(network, _input_ranges(network, samples))
    with ExitStack() as stack:
        trainer = lightning.Trainer(
            accelerator=settings.accelerator,
            devices=1,
            precision=settings.precision if has_gpu else "32-true",  # type: ignore[arg-type]
            max_steps=len(training),
            val_check_interval=max(1, len(training) // _VALIDATIONS),
            gradient_clip_val=1.0,
            callbacks=[_Bookkeeper(state, report, stack)],
            num_sanity_val_steps=0,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        module = ResolverModule(network, rate=settings.rate, updates=len(training), asks=asks)
        remaining = _Remaining(training, settings.workers, lambda: trainer.global_step)
        resumed = state if state.exists() else None
        trainer.fit(module, remaining, _Again(held_out), ckpt_path=resumed, weights_only=True)
    tensors = dict(network.trained()) | _input_ranges(network.cpu(), samples)
    with atomic_file(weights) as temporary:
        save_file({name: tensor.detach().half().cpu() for name, tensor in tensors.items()}, temporary)


@torch.no_grad()
def _start_from(network: Network, path: Path) -> None:
    """Take over those weights of a network, or of a resolver of format 1, that this one has a place for."""
    own = network.trained()
    require(path.is_file(), f"There is no file {path} to start from.")
    for name, stored in load_file(path).items():
        if (weight := own.get(name.replace("to_words.", "pointer."))) is not None:
            fits = all(size <= room for size, room in zip(stored.shape, weight.shape, strict=True))
            require(fits, f"The network in {path} is larger than this one. Set `training.start=null`.")
            if name.startswith("kinds."):  # format 1 has only the first four
                weight.fill_(-3.0 if name.endswith("bias") else 0.0)
            weight[tuple(map(slice, stored.shape))] = stored.float()


@torch.no_grad()
def _input_ranges(network: Network, samples: list[Group]) -> dict[str, torch.Tensor]:
    """Measure the largest size of each input of each linear layer, by which it is fitted to 8 bits."""
    ranges: dict[str, torch.Tensor] = {}

    def record(name: str, _layer: Any, inputs: Any) -> None:
        largest = inputs[0][0].abs().amax(dim=0)
        ranges[RANGES + name] = torch.maximum(ranges.get(RANGES + name, largest), largest)

    layers = [(name, layer) for name, layer in network.encoder.named_modules() if name.endswith(("query", "dense"))]
    hooks = [layer.register_forward_pre_hook(partial(record, name)) for name, layer in layers]
    for group in samples:
        network.eval()(group.ids[-1:], group.partners[-1:], group.cues[-1:])
    for hook in hooks:
        hook.remove()
    return ranges


@dataclass
class _Remaining:
    """The batches from the first that is not done. Lightning would start a resumed run's from the beginning."""

    batches: Batches
    workers: int
    done: Callable[[], int]

    def __iter__(self) -> Iterator[list[Group]]:
        updates = range(self.done(), len(self.batches))
        yield from torch.utils.data.DataLoader(self.batches, None, sampler=updates, num_workers=self.workers)


@dataclass
class _Again:
    """Batches that can be read many times. Lightning would take a list for several loaders."""

    batches: list[list[Group]]

    def __iter__(self) -> Iterator[list[Group]]:
        return iter(self.batches)


@dataclass
class _Bookkeeper(Callback):
    path: Path
    report: Report
    stack: ExitStack

    def on_train_start(self, trainer: lightning.Trainer, module: Any) -> None:
        left = trainer.max_steps - trainer.global_step
        self.advance, self.saved_at = self.stack.enter_context(progress("Training", left)), time.monotonic()

    def on_train_batch_end(self, trainer: lightning.Trainer, module: Any, outputs: Any, *_: Any) -> None:
        require(torch.isfinite(outputs["loss"]), "The loss is no longer a number. Lower the `rate`.")
        self.report(trainer.global_step, {"train_loss": outputs["loss"].item()})
        self.advance(1)
        if time.monotonic() - self.saved_at >= SECONDS_BETWEEN_SAVES:
            with atomic_file(self.path) as temporary:
                trainer.save_checkpoint(temporary)
            self.saved_at = time.monotonic()

    def on_validation_end(self, trainer: lightning.Trainer, module: Any) -> None:
        losses = {name: value.item() for name, value in trainer.callback_metrics.items()}
        self.report(trainer.global_step, losses)
        note(f"Update {trainer.global_step}: validation loss {losses['validation_loss']:.3f}")
