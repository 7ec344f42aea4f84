"""Watching a run: its losses, its progress and its best weights."""

import math
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import torch
from lightning import Callback, Trainer

from pronoun_parity.errors import ParityError, require
from pronoun_parity.training.ranks import from_every_rank, gathered

# Takes the update's number and its metrics.
Logger = Callable[[int, dict[str, float]], None]


class DivergedError(ParityError):
    """An error raised when the loss is no longer a finite number."""


class Agree(Callback):
    """A callback that stops ranks whose jobs differ, which would otherwise average their gradients in silence."""

    def __init__(self, identity: str) -> None:
        self._identity = identity

    def on_fit_start(self, trainer: Trainer, module: Any) -> None:
        require(
            len(set(from_every_rank((self._identity, module.update), trainer))) == 1,
            "The ranks differ in their settings, model, corpus or saved state. Run every node in one shared folder.",
        )


class Watch(Callback):
    """A callback that reports each update's loss, and stops a run whose loss is no longer a number."""

    def __init__(self, log: Logger) -> None:
        self._log = log
        self._total = 0.0
        self._history: list[tuple[int, dict[str, float]]] = []

    def on_train_batch_end(self, trainer: Trainer, module: Any, outputs: Any, batch: Any, index: int) -> None:
        self._total += float(trainer.strategy.reduce(outputs["loss"].detach()))
        _check_finite(self._total, module.update)
        if (index + 1) % trainer.accumulate_grad_batches == 0:
            self._report(module.update, {"train_loss": self._total})
            self._total = 0.0

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        loss = float(trainer.callback_metrics["validation_loss"])
        _check_finite(loss, module.update)
        self._report(module.update, {"validation_loss": loss})

    def state_dict(self) -> dict[str, Any]:
        return {"history": self._history}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Report the whole history again, because the last reports before a kill may not have been written."""
        for update, metrics in state["history"]:
            self._report(update, metrics)

    def _report(self, update: int, metrics: dict[str, float]) -> None:
        self._history.append((update, metrics))
        self._log(update, metrics)


def _check_finite(loss: float, update: int) -> None:
    if not math.isfinite(loss):
        raise DivergedError(
            f"The loss became {loss} at update {update}, so training stopped and saved nothing. "
            "Try a lower rate, such as `learning_rate=1e-5`. In half precision, try `precision='32-true'`."
        )


class KeepBest(Callback):
    """A callback that keeps the trained weights with the lowest validation loss, on the first rank only."""

    def __init__(self) -> None:
        self.loss = math.inf
        self.update = 0
        self.weights: dict[str, torch.Tensor] = {}

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        loss = float(trainer.callback_metrics["validation_loss"])
        if loss < self.loss:
            self.loss, self.update = loss, module.update
            self.weights.clear()  # first, so that two copies never exist
            self.weights |= {
                name: weight.clone() for name, weight in gathered(module.trained_weights(), trainer).items()
            }

    def state_dict(self) -> dict[str, Any]:
        return {"loss": self.loss, "update": self.update, "weights": self.weights}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.loss, self.update, self.weights = state["loss"], state["update"], state["weights"]


class ValidateEvery(Callback):
    """A callback that validates every so many updates, counted from the start of the whole run.

    It validates after the last update too, whose weights could otherwise not be kept.
    """

    def __init__(self, updates: int) -> None:
        self._updates = updates

    def on_train_batch_end(self, trainer: Trainer, module: Any, outputs: Any, batch: Any, index: int) -> None:
        ends_update = (index + 1) % trainer.accumulate_grad_batches == 0
        is_due = module.update % self._updates == 0 or module.update == len(module.updates)
        trainer.val_check_batch = 1 if ends_update and is_due else sys.maxsize


class CheckMidway(Callback):
    """A callback that calls `check` at each validation, with the model up to date and the run's clock stopped."""

    def __init__(self, check: Callable[[int], None], stopped_clock: Callable[[], AbstractContextManager[None]]) -> None:
        self._check, self._stopped_clock = check, stopped_clock

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        if trainer.is_global_zero:
            module.regime.update_model()
            # Only weights of mixed dtypes need autocast, under which Pythia cannot be scored in fast packs.
            is_float32 = all(weight.dtype == torch.float32 for weight in module.model.parameters())
            precision = nullcontext() if is_float32 else trainer.precision_plugin.forward_context()
            with self._stopped_clock(), torch.random.fork_rng(devices=[]), precision:
                self._check(module.update)
