"""Watching a run: its losses, its progress and its best weights."""

import math
from collections.abc import Callable
from typing import Any

import torch
from lightning import Callback, LightningModule, Trainer

from pronoun_parity.errors import ParityError

# Takes the update's number and its metrics.
Logger = Callable[[int, dict[str, float]], None]


class DivergedError(ParityError):
    """The loss is no longer a number."""


class Watch(Callback):
    """Reports each update's loss, and stops a run whose loss is no longer a number."""

    def __init__(self, log: Logger) -> None:
        self._log = log
        self._total = 0.0

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, batch: Any, index: int
    ) -> None:
        self._total += float(trainer.strategy.reduce(outputs["loss"].detach()))
        _check_finite(self._total, trainer)
        if (index + 1) % trainer.accumulate_grad_batches == 0:
            self._log(trainer.global_step, {"train_loss": self._total})
            self._total = 0.0

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        loss = float(trainer.callback_metrics["validation_loss"])
        _check_finite(loss, trainer)
        self._log(trainer.global_step, {"validation_loss": loss})


def _check_finite(loss: float, trainer: Trainer) -> None:
    if not math.isfinite(loss):
        raise DivergedError(
            f"The loss became {loss} at update {trainer.global_step}, so training stopped and saved nothing. "
            "Lower regime.learning_rate, or set trainer.precision=32-true."
        )


class KeepBest(Callback):
    """Ends a run with the trained weights that had the lowest validation loss."""

    def __init__(self) -> None:
        self.loss = math.inf
        self.update = 0
        self._weights: dict[str, torch.Tensor] = {}

    def on_validation_end(self, trainer: Trainer, module: LightningModule) -> None:
        loss = float(trainer.callback_metrics["validation_loss"])
        if loss < self.loss:
            self.loss, self.update = loss, trainer.global_step
            trained = ((name, weight) for name, weight in module.named_parameters() if weight.requires_grad)
            self._weights = {name: weight.detach().to("cpu", copy=True) for name, weight in trained}

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        module.load_state_dict(self._weights, strict=False)


class ValidateLastUpdate(Callback):
    """Without this, the updates after the last regular check could never be kept."""

    def on_train_batch_end(self, trainer: Trainer, *_: object) -> None:
        if trainer.global_step == trainer.max_steps:
            trainer.val_check_batch = 1


class CheckMidway(Callback):
    """Calls `check` at each validation but the last, with the model as it then is."""

    def __init__(self, check: Callable[[int], None]) -> None:
        self._check = check

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        if trainer.global_step < trainer.max_steps:
            if module.rows:
                module.rows.write_into(module.model)
            self._check(trainer.global_step)
