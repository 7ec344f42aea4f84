"""An Optuna study on disk, in which a trial that was killed goes on."""

import gc
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import optuna
from filelock import FileLock, Timeout
from optuna.trial import FrozenTrial, TrialState

from pronoun_parity.errors import ParityError
from pronoun_parity.storage import value_hash
from pronoun_parity.training.callbacks import DivergedError

_STORAGE = Path("mlruns", "optuna.db")


class Trials:
    def __init__(self, name: str, *, seed: int, first: dict[str, float] | None, outputs: Path) -> None:
        """Open or create the study. `first` has the settings of a new study's first trial."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self._locks, self._scratch = _STORAGE.with_name(".trials"), outputs / ".trials"
        self._key = value_hash(name)[:16]
        # Jobs that start together would both create the tables, or take the same trial.
        self._turn = FileLock(self._locks / "turn")
        with self._turn:
            self._storage = optuna.storages.RDBStorage(f"sqlite:///{_STORAGE.resolve().as_posix()}")
            pruner = optuna.pruners.MedianPruner(n_startup_trials=2)
            self._study = optuna.create_study(
                storage=self._storage, pruner=pruner, study_name=name, direction="maximize", load_if_exists=True
            )
            # A resumed study must not draw its first settings again.
            self._study.sampler = optuna.samplers.TPESampler(seed=seed + len(self._study.trials), n_startup_trials=5)
            if first and not self._study.trials:
                self._study.enqueue_trial(first)

    def ended(self) -> list[FrozenTrial]:
        return self._study.get_trials(states=(TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL))

    def run_next(self, objective: Callable[[optuna.Trial, Path], float]) -> None:
        """Run one trial. The trial and the folder that `objective` gets outlive a kill, Ctrl-C or a full disk."""
        with self._next() as trial:
            scratch = self._scratch / f"{self._key}-{trial.number}"
            try:
                self._study.tell(trial, objective(trial, scratch))
            except optuna.TrialPruned:
                self._study.tell(trial, state=TrialState.PRUNED)
            except ParityError as error:  # these settings would fail again
                self._study.tell(trial, state=TrialState.FAIL)
                if not isinstance(error, DivergedError):
                    raise
            finally:
                if any(ended.number == trial.number for ended in self.ended()):
                    shutil.rmtree(scratch, ignore_errors=True)
        gc.collect()

    @contextmanager
    def _next(self) -> Iterator[optuna.Trial]:
        """Lock and yield the next trial: a running one whose process has died, or else a new one."""
        with self._turn:
            for running in self._study.get_trials(states=(TrialState.RUNNING,)):
                with suppress(Timeout):
                    (lock := self._lock(running.number)).acquire(blocking=False)
                    trial = self._reopened(running.number)
                    break
            else:
                trial = self._study.ask()
                (lock := self._lock(trial.number)).acquire()
        try:
            yield trial
        finally:
            with self._turn:  # or a job that has just seen the trial running would take it
                lock.release()

    def _lock(self, number: int) -> FileLock:
        return FileLock(self._locks / f"{self._key}-{number}")

    def _reopened(self, number: int) -> optuna.Trial:
        study = self._storage.get_study_id_from_name(self._study.study_name)
        return optuna.Trial(self._study, self._storage.get_trial_id_from_study_id_trial_number(study, number))
