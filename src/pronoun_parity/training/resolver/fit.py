"""Trains the resolver's network, going on from where a killed run stopped."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightning
import torch
from lightning.pytorch.callbacks import Callback
from safetensors.torch import load_file, save_file

from pronoun_parity.errors import require, unknown
from pronoun_parity.people.resolver.network import Network
from pronoun_parity.people.resolver.shape import LONGEST_WINDOW, Shape, load_tokenizer
from pronoun_parity.progress import note, progress
from pronoun_parity.storage import atomic_file
from pronoun_parity.training.resolver.batches import Batch, draw_batches
from pronoun_parity.training.resolver.module import ResolverModule
from pronoun_parity.training.resolver.parts import SOURCES

Report = Callable[[int, Mapping[str, float]], None]

_UPDATES_BETWEEN_SAVES, _VALIDATIONS = 25, 6


@dataclass(frozen=True, kw_only=True)
class FitSettings:
    seed: int
    tokens: dict  # from each source
    validation_tokens: int  # from each source that training uses
    window: int
    batch_tokens: int
    they: float
    renamed: float
    rate: float
    names_alone: int
    accelerator: str
    precision: str

    def __post_init__(self) -> None:
        for name in self.tokens.keys() - SOURCES.keys():
            raise unknown("source", name, SOURCES)
        require(any(self.tokens.values()), "There is nothing to train on. Give some source a number of `tokens`.")
        require(64 <= self.window <= LONGEST_WINDOW - 2, f"`window` must be from 64 to {LONGEST_WINDOW - 2} tokens.")


def fit(
    encoder: Path,
    shape: Shape,
    settings: FitSettings,
    *,
    start: Path | None,
    weights: Path,
    state: Path,
    report: Report,
) -> None:
    """Goes on from the weights in `start`, and writes its own in half precision. `state` is for resuming."""
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    lightning.seed_everything(settings.seed, verbose=False)
    network, tokenizer = Network(encoder, shape), load_tokenizer(encoder)
    if start:
        network.load_state_dict(load_file(start), strict=False)
    drawing = {name: getattr(settings, name) for name in ("seed", "window", "they", "batch_tokens")}
    batches = draw_batches("train", settings.tokens, tokenizer, renamed=settings.renamed, **drawing)
    held_out = {name: settings.validation_tokens for name, tokens in settings.tokens.items() if tokens}
    validation = draw_batches("dev", held_out, tokenizer, **drawing)
    with ExitStack() as stack:
        trainer = lightning.Trainer(
            accelerator=settings.accelerator,
            devices=1,
            precision=settings.precision,  # type: ignore[arg-type]
            max_steps=len(batches),
            val_check_interval=max(1, len(batches) // _VALIDATIONS),
            gradient_clip_val=1.0,
            callbacks=[_Bookkeeper(state, report, stack)],
            num_sanity_val_steps=0,
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
        module = ResolverModule(network, rate=settings.rate, updates=len(batches), names_alone=settings.names_alone)
        remaining = _Remaining(batches, lambda: trainer.global_step)
        resumed = state if state.exists() else None
        trainer.fit(module, remaining, _Remaining(validation, lambda: 0), ckpt_path=resumed, weights_only=True)
    with atomic_file(weights) as temporary:
        save_file({name: weight.detach().half().cpu() for name, weight in network.trained().items()}, temporary)


@dataclass
class _Remaining:
    """Lightning would start a resumed run's batches from the first."""

    batches: list[Batch]
    done: Callable[[], int]

    def __iter__(self) -> Iterator[Batch]:
        yield from self.batches[self.done() :]


@dataclass
class _Bookkeeper(Callback):
    path: Path
    report: Report
    stack: ExitStack

    def on_train_start(self, trainer: lightning.Trainer, module: Any) -> None:
        left = trainer.max_steps - trainer.global_step
        self.advance = self.stack.enter_context(progress("Training the resolver", left))

    def on_train_batch_end(self, trainer: lightning.Trainer, module: Any, outputs: Any, *_: Any) -> None:
        require(torch.isfinite(outputs["loss"]), "The loss is no longer a number. Lower the `rate`.")
        self.report(trainer.global_step, {"train_loss": outputs["loss"].item()})
        self.advance(1)
        if trainer.global_step % _UPDATES_BETWEEN_SAVES == 0:
            with atomic_file(self.path) as temporary:
                trainer.save_checkpoint(temporary)

    def on_validation_end(self, trainer: lightning.Trainer, module: Any) -> None:
        loss = trainer.callback_metrics["validation_loss"].item()
        self.report(trainer.global_step, {"validation_loss": loss})
        note(f"Update {trainer.global_step}: validation loss {loss:.3f}")
