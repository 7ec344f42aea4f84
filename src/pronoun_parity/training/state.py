"""Saving a run's state as it goes, so that a killed run goes on to the same weights."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, Trainer

from pronoun_parity.errors import ParityError, first_line
from pronoun_parity.storage import FORMAT_VERSION, atomic_file, check_format, remove_leftovers
from pronoun_parity.training.module import PronounModule
from pronoun_parity.training.ranks import from_every_rank, gathered, like
from pronoun_parity.training.settings import ResumeSettings

_KIND = "training state"
_MOST_TIME_SAVING = 0.05


class SavedState(Callback):
    """A callback that saves a run's state, and restores it on resuming.

    Lightning's own checkpoints hold the frozen weights too, and replay data and validation within an epoch.
    """

    def __init__(self, path: Path | None, settings: ResumeSettings, callbacks: Mapping[str, Callback]) -> None:
        self._path, self._settings, self._callbacks = path, settings, callbacks
        self._state = _read(path) if path and path.exists() else {}
        self.first_update: int = self._state.get("update", 0)
        self._started = time.monotonic() - self._state.get("seconds", 0.0)
        self._due = time.monotonic() + settings.seconds

    @property
    def seconds(self) -> float:
        """Return the seconds spent training, including those before a kill."""
        return time.monotonic() - self._started

    @contextmanager
    def not_counted(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        self._started += time.monotonic() - began

    def on_train_batch_start(self, trainer: Trainer, module: Any, batch: Any, index: int) -> None:
        """Restore the state, or save it if due. Here the previous update and its validation are both over."""
        if self._state:
            self._restore(trainer, module)
        elif self._path and index and index % trainer.accumulate_grad_batches == 0 and self._is_due(trainer, module):
            began = time.monotonic()
            self._save(trainer, module, self._path)
            self._due = time.monotonic() + max(self._settings.seconds, (time.monotonic() - began) / _MOST_TIME_SAVING)

    def _is_due(self, trainer: Trainer, module: PronounModule) -> bool:
        if self._settings.updates:
            return module.update % self._settings.updates == 0
        return trainer.strategy.broadcast(time.monotonic() >= self._due)

    def _parts(self, trainer: Trainer) -> dict[str, Any]:
        schedule = trainer.lr_scheduler_configs[0].scheduler
        return {"schedule": schedule, "loss_scale": trainer.precision_plugin, **self._callbacks}

    def _save(self, trainer: Trainer, module: PronounModule, path: Path) -> None:
        optimizer = trainer.optimizers[0].state_dict()
        moments = {n: gathered(moments_of_weight, trainer) for n, moments_of_weight in optimizer["state"].items()}
        on_gpu = module.device.type == "cuda"
        state = {
            "format_version": FORMAT_VERSION,
            "kind": _KIND,
            "update": module.update,
            "seconds": self.seconds,
            "weights": gathered(module.trained_weights(), trainer),
            "optimizer": optimizer | {"state": moments},
            "chance": from_every_rank(torch.cuda.get_rng_state() if on_gpu else torch.get_rng_state(), trainer),
            "parts": {name: part.state_dict() for name, part in self._parts(trainer).items()},
        }
        if trainer.is_global_zero:
            remove_leftovers(path)
            with atomic_file(path) as temporary, temporary.open("wb") as file:
                torch.save(state, file)

    @torch.no_grad()
    def _restore(self, trainer: Trainer, module: PronounModule) -> None:
        state, self._state = self._state, {}
        for name, weight in module.trained_weights().items():
            weight.copy_(like(weight, state["weights"][name]))
        optimizer = trainer.optimizers[0]
        weights = [weight for group in optimizer.param_groups for weight in group["params"]]
        for number, moments_of_weight in state["optimizer"]["state"].items():
            moments_of_weight |= {
                key: like(weights[number], value) for key, value in moments_of_weight.items() if value.ndim
            }
        optimizer.load_state_dict(state["optimizer"])
        for name, part in self._parts(trainer).items():
            part.load_state_dict(state["parts"][name])
        set_rng = torch.cuda.set_rng_state if module.device.type == "cuda" else torch.set_rng_state
        set_rng(state["chance"][trainer.global_rank])


def _read(path: Path) -> dict[str, Any]:
    try:
        state = torch.load(path, map_location="cpu", weights_only=True, mmap=True)
    except Exception as error:  # the archive and the unpickler each raise their own kinds
        raise ParityError(f"Cannot resume from {path}: {first_line(error)[:200]} Delete it to start afresh.") from error
    check_format(state, _KIND, path)
    return state
