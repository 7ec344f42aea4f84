"""Runs the Lightning module."""

import logging
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import torch
from lightning import Callback, Trainer, seed_everything
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.callbacks import EarlyStopping

from pronoun_parity.errors import ParityError, first_line
from pronoun_parity.progress import progress
from pronoun_parity.training.callbacks import CheckMidway, KeepBest, Logger, ValidateLastUpdate, Watch
from pronoun_parity.training.memory import PeakMemory
from pronoun_parity.training.module import PronounModule
from pronoun_parity.training.settings import TrainingSettings

_GRADIENT_NORM = 1.0


@dataclass(frozen=True, kw_only=True)
class Summary:
    updates: int = 0
    best_update: int = 0
    best_validation_loss: float | None = None
    trained_parameters: int = 0
    tokens: int = 0
    runtime_seconds: float = 0.0
    tokens_per_second: float = 0.0
    gpu_hours: float = 0.0
    peak_memory_gb: float = 0.0
    peak_gpu_memory_gb: float = 0.0


def uses_gpu(settings: TrainingSettings) -> bool:
    return settings.accelerator in ("gpu", "cuda") or (settings.accelerator == "auto" and torch.cuda.is_available())


def fit(module: PronounModule, log: Logger | None = None, check: Callable[[int], None] | None = None) -> Summary:
    """Trains, and leaves the best weights in `module.model`."""
    settings, best = module.settings, KeepBest()
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    seed_everything(settings.seed, verbose=False)
    if uses_gpu(settings) and torch.cuda.is_initialized():
        torch.cuda.reset_peak_memory_stats()
    # The output rows of unlikely tokens get gradients so small that a CPU slows tenfold on them.
    torch.set_flush_denormal(True)
    with progress("Training", len(module.updates)) as advance, warnings.catch_warnings(), PeakMemory() as memory:
        warnings.filterwarnings("ignore", module="lightning")

        def report(update: int, metrics: dict[str, float]) -> None:
            if trainer.is_global_zero:
                advance("train_loss" in metrics)
                if log:
                    log(update, metrics)

        stopping = EarlyStopping("validation_loss", patience=settings.patience, check_on_train_epoch_end=False)
        trainer = _trainer(module, [Watch(report), best, stopping, *([CheckMidway(check)] if check else [])])
        started = time.monotonic()
        try:
            trainer.fit(module)
        finally:
            torch.set_flush_denormal(False)
        seconds = time.monotonic() - started
    if module.rows:
        module.rows.write_into(module.model)
    module.model.eval()
    tokens, on_gpu = module.tokens_seen(trainer.global_step), uses_gpu(settings)
    return Summary(
        updates=trainer.global_step,
        best_update=best.update,
        best_validation_loss=best.loss,
        trained_parameters=sum(weight.numel() for weight in module.parameters() if weight.requires_grad),
        tokens=tokens,
        runtime_seconds=seconds,
        tokens_per_second=tokens / seconds,
        gpu_hours=on_gpu * settings.devices * seconds / 3600,
        peak_memory_gb=memory.gigabytes,
        peak_gpu_memory_gb=torch.cuda.max_memory_allocated() / 1e9 if on_gpu else 0.0,
    )


def _trainer(module: PronounModule, callbacks: list[Callback]) -> Trainer:
    settings, total = module.settings, len(module.updates)
    between_checks = -(-total // settings.validations) if settings.validations else module.updates_an_epoch
    # On a CPU, Lightning would turn 16-mixed into bfloat16.
    automatic = "16-mixed" if uses_gpu(settings) else "32-true"
    try:
        return Trainer(
            accelerator="cpu" if settings.accelerator == "auto" and not uses_gpu(settings) else settings.accelerator,
            devices=settings.devices,
            strategy="ddp" if settings.devices > 1 else "auto",
            precision=automatic if settings.precision == "auto" else settings.precision,  # type: ignore[arg-type]
            # The whole run is one Lightning epoch: the module has laid out every update.
            max_epochs=1,
            max_steps=total,
            use_distributed_sampler=False,
            accumulate_grad_batches=settings.accumulation,
            val_check_interval=min(between_checks, total) * settings.accumulation,
            gradient_clip_val=_GRADIENT_NORM,
            num_sanity_val_steps=0,
            callbacks=[ValidateLastUpdate(), *callbacks],
            logger=False,
            enable_checkpointing=False,
            enable_progress_bar=False,
            enable_model_summary=False,
        )
    except (MisconfigurationException, ValueError) as error:
        raise ParityError(
            f"Cannot train as asked: {first_line(error)} Check trainer.accelerator, devices and precision."
        ) from error
