"""Reads the MLflow store back as plain values."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

from mlflow import MlflowClient
from mlflow.exceptions import MlflowException

from pronoun_parity.errors import ParityError, first_line, unknown
from pronoun_parity.experiments.tracking import existing_store
from pronoun_parity.experiments.vector_study import STUDY_FILE
from pronoun_parity.progress import note, progress
from pronoun_parity.reporting.page.runs import ModelRun, distinct_runs
from pronoun_parity.storage import read_manifest, read_results

_CURVE = "curve/"


@dataclass(frozen=True)
class Stored:
    runs: list[ModelRun]
    studies: list[dict[str, Any]]
    ids: list[str]


def read_store(experiment: str | None, scratch: Path) -> Stored:
    """Read the runs of one experiment, or of all, without tuning trials. Remote artifacts go into `scratch`."""
    with existing_store() as client:
        found = [run for run in _search(client, experiment) if "pronoun_parity_version" in run.data.tags]
    runs, studies, ids = [], {}, []
    with progress("Reading runs", len(found)) as advance:
        for run in found:
            if "comparison" in run.data.tags and (folder := _artifact(client, run, "study", scratch)):
                study = json.loads((folder / STUDY_FILE).read_text(encoding="utf-8"))
                studies[json.dumps([run.data.params, list(study["vectors"])], sort_keys=True)] = study
                ids.append(run.info.run_id)
            elif "regime" in run.data.params and "mlflow.parentRunId" not in run.data.tags:
                runs.append(_model_run(client, run, scratch))
            advance(1)
    runs = distinct_runs(runs)
    return Stored(runs, list(studies.values())[::-1], ids + [run.id for run in runs])


def _search(client: MlflowClient, experiment: str | None) -> Iterator[Any]:
    """Yield the runs of one experiment, or of all, oldest first."""
    known = {one.name: one.experiment_id for one in client.search_experiments()}
    if experiment and experiment not in known:
        raise unknown("experiment", experiment, known)
    ids, token = [known[experiment]] if experiment else list(known.values()), None
    while True:
        page = client.search_runs(ids, order_by=["start_time ASC"], page_token=token)
        yield from page
        if not (token := page.token):
            return


def _model_run(client: MlflowClient, run: Any, scratch: Path) -> ModelRun:
    is_finished = run.info.status == "FINISHED"
    folder = _artifact(client, run, "results", scratch) if is_finished and "hash.items" in run.data.params else None
    if is_finished:
        state = "finished" if folder else "missing: it has no results"
    else:
        state = f"missing: {run.info.status.lower()}. {run.data.tags.get('error', '')}".strip()
    # A run from before the setting existed kept every paragraph.
    defaults = {"data.density": "0.0"} if "data.seed" in run.data.params else {}
    return ModelRun(
        id=run.info.run_id,
        name=run.info.run_name,
        state=state,
        parameters=defaults | run.data.params,
        metrics=run.data.metrics,
        results=folder,
        document=read_results(folder) if folder else {},
        curve=_curve(client, run) if folder else [],
    )


def _curve(client: MlflowClient, run: Any) -> list[dict[str, float]]:
    points: dict[int, dict[str, float]] = defaultdict(dict)
    for key in (key for key in run.data.metrics if key.startswith(_CURVE)):
        for metric in client.get_metric_history(run.info.run_id, key):
            points[metric.step][key.removeprefix(_CURVE)] = metric.value
    return [points[update] for update in sorted(points)]


def _artifact(client: MlflowClient, run: Any, kind: str, scratch: Path) -> Path | None:
    place, copy = urlparse(run.info.artifact_uri), scratch / run.info.run_id
    try:
        if place.scheme == "file":
            folder = Path(url2pathname(place.path), kind)
        else:
            copy.mkdir()
            folder = Path(client.download_artifacts(run.info.run_id, kind, str(copy)))
        read_manifest(folder, kind)
    except (MlflowException, OSError, ParityError) as error:
        note(f"Cannot read the {kind} of {run.info.run_name}: {first_line(error)[:200]}")
        return None
    return folder
