"""The MLflow store, and runs in it."""

import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock
from mlflow import MlflowClient
from mlflow.entities import Metric, Param
from mlflow.exceptions import MlflowException

from pronoun_parity.errors import ParityError, explain, first_line, without_password
from pronoun_parity.progress import note
from pronoun_parity.storage import FORMAT_VERSION, atomic_file, remove_leftovers
from pronoun_parity.version import VERSION

STORED = "checkpoint_stored"  # a tag of the run that holds the weights
_FOLDER, _DATABASE = "mlruns", "mlflow.db"
_SECONDS_BETWEEN_WRITES = 5
# Without this, MLflow opens an experiment on its pages for agents' traces.
_EXPERIMENT_TAGS = {"mlflow.experimentKind": "custom_model_development"}
_CURVES = ("train_loss", "validation_loss")


def tracking_uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or f"sqlite:///{Path(_FOLDER, _DATABASE).resolve().as_posix()}"


@contextmanager
def existing_store() -> Iterator[MlflowClient]:
    """Open the MLflow store for reading. Raise if there is none, since a reader must not create one."""
    if not os.environ.get("MLFLOW_TRACKING_URI") and not Path(_FOLDER, _DATABASE).exists():
        raise ParityError(f"There are no runs in {Path(_FOLDER).resolve()}. Run `parity train` or `make run` first.")
    try:
        yield MlflowClient(tracking_uri())
    except MlflowException as error:
        raise ParityError(f"Cannot read the MLflow store {tracking_uri()}: {first_line(error)}") from error


Key = tuple[str, str]  # a tag and its value, by which a run is found again


class Earlier(NamedTuple):
    id: str
    is_finished: bool
    tags: dict[str, str]


def was_killed(run: Earlier) -> bool:
    return not run.is_finished


class Run:
    def __init__(self, client: MlflowClient, run_id: str, *, is_resumed: bool) -> None:
        self.id = run_id
        self.is_resumed = is_resumed
        self.has_parameters = is_resumed and bool(client.get_run(run_id).data.params)
        self._client = client
        self._waiting: list[Metric] = []
        self._last_write = time.monotonic()
        # A resumed run goes over some updates again.
        curves = (client.get_metric_history(run_id, key) for key in _CURVES if is_resumed)
        self._drawn = {(point.key, point.step) for curve in curves for point in curve}

    def log_parameters(self, parameters: Mapping[str, Any]) -> None:
        self._client.log_batch(self.id, params=[Param(key, str(value)) for key, value in parameters.items()])

    def tag(self, key: str, value: object) -> None:
        self._client.set_tag(self.id, key, str(value))

    def log_metrics(self, step: int, metrics: Mapping[str, float | None]) -> None:
        now = int(time.time() * 1000)
        named = ((re.sub(r"[^\w./ -]", "_", key), value) for key, value in metrics.items() if value is not None)
        self._waiting += [Metric(key, value, now, step) for key, value in named if (key, step) not in self._drawn]
        # Training ends on a validation, and after that it has no state from which to report again.
        if "train_loss" not in metrics or time.monotonic() - self._last_write > _SECONDS_BETWEEN_WRITES:
            self.flush()

    def flush(self) -> None:
        waiting, self._waiting, self._last_write = self._waiting, [], time.monotonic()
        self._client.log_batch(self.id, metrics=waiting)

    def log_config(self, config: dict[str, Any], name: str = "config.yaml") -> None:
        self._client.log_dict(self.id, config, name)

    def log_folder(self, folder: Path, name: str) -> None:
        self._client.log_artifacts(self.id, str(folder), name)

    def register_checkpoint(self, folder: Path, model_name: str) -> None:
        self.log_folder(folder, "checkpoint")
        try:
            if not self._client.search_model_versions(f"run_id = '{self.id}'"):
                with suppress(MlflowException):  # it exists, or the next call says why it cannot
                    self._client.create_registered_model(model_name)
                source = f"{self._client.get_run(self.id).info.artifact_uri}/checkpoint"
                self._client.create_model_version(model_name, source, self.id)
        except MlflowException as error:
            self.tag("not_registered", refusal := without_password(first_line(error)))
            note(f"The checkpoint is stored with its run, but the model registry refused it: {refusal}")
        self.tag(STORED, True)


class Tracker:
    def __init__(self, experiment: str) -> None:
        folder = Path(_FOLDER).resolve()
        folder.mkdir(exist_ok=True)
        uri = tracking_uri()
        artifacts = None if uri.startswith(("http", "databricks")) else (folder / "artifacts").as_uri()
        try:
            # Jobs that create the database or the experiment at the same moment would crash.
            with FileLock(folder / ".lock"):
                if not os.environ.get("MLFLOW_TRACKING_URI") and not (folder / _DATABASE).exists():
                    _create_database(folder / _DATABASE)
                self._client = MlflowClient(uri, registry_uri=os.environ.get("MLFLOW_REGISTRY_URI") or uri)
                found = self._client.get_experiment_by_name(experiment)
                self._experiment = (
                    found.experiment_id
                    if found
                    else self._client.create_experiment(experiment, artifacts, _EXPERIMENT_TAGS)
                )
        except MlflowException as error:
            raise ParityError(f"Cannot use the MLflow store {uri}: {first_line(error)}") from error
        if found and found.lifecycle_stage != "active":
            raise ParityError(f"The MLflow experiment {experiment} is deleted. Set tracking.experiment to a new name.")

    def find(self, key: Key, fits: Callable[[Earlier], object] = bool) -> Earlier | None:
        """Return the newest run that has this tag and value, and that fits."""
        runs = self._client.search_runs([self._experiment], "tags.{} = '{}'".format(*key))
        return next(
            filter(fits, (Earlier(run.info.run_id, run.info.status == "FINISHED", run.data.tags) for run in runs)), None
        )

    @contextmanager
    def run(
        self,
        name: str,
        key: Key | None = None,
        *,
        resumes: Callable[[Earlier], object] = bool,
        parent: Run | None = None,
        tags: Mapping[str, str] | None = None,
    ) -> Iterator[Run]:
        """Go on with the newest run that has the key and that `resumes` accepts, or else start one with the key.

        The run is marked as failed, with the cause, if the block raises.
        """
        earlier = key and self.find(key, resumes)
        if resume := earlier.id if earlier else None:
            self._client.update_run(resume, status="RUNNING")
            if "error" in self._client.get_run(resume).data.tags:
                self._client.delete_tag(resume, "error")
        tags = dict(tags or {}) | dict([key] if key else ())
        tags = _provenance() | tags | ({"mlflow.parentRunId": parent.id} if parent else {})
        run_id = resume or self._client.create_run(self._experiment, run_name=name, tags=tags).info.run_id
        run, status = Run(self._client, run_id, is_resumed=bool(resume)), "KILLED"
        try:
            yield run
            status = "FINISHED"
        except Exception as error:
            status = "FAILED"
            run.tag("error", without_password(explain(error) or str(error))[:2000])
            raise
        finally:
            run.flush()
            self._client.set_terminated(run_id, status)

    @contextmanager
    def recording_failure(self, name: str, describe: Callable[[Run], None]) -> Iterator[None]:
        """Record a failed run, with the cause, if work that comes before its own run raises."""
        try:
            yield
        except Exception:
            with self.run(name) as run:
                describe(run)
                raise


def _create_database(path: Path) -> None:
    """Create the database under another name first, since MLflow cannot open one whose creation was killed."""
    remove_leftovers(path)
    with atomic_file(path) as temporary:
        MlflowClient(f"sqlite:///{temporary.as_posix()}").search_experiments()


def _provenance() -> dict[str, str]:
    tags = {"format_version": str(FORMAT_VERSION), "pronoun_parity_version": VERSION}
    if commit := _git("rev-parse", "HEAD"):
        tags["mlflow.source.git.commit"] = commit
        tags["git_dirty"] = str(bool(_git("status", "--porcelain", "--untracked-files=no")))
    return tags


def _git(*arguments: str) -> str:
    try:
        return subprocess.run(["git", *arguments], capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return ""
