"""`parity ui`: opens MLflow's interface on the tracked runs."""

import json
import os
import subprocess
import sys

from mlflow import MlflowClient

from pronoun_parity.errors import without_password
from pronoun_parity.experiments.tracking import existing_store, tracking_uri

_VIEW = "parity"
_PARAMETERS = ("model", "tokenizer", "regime", "split", "variant", "seed")


def serve(port: int) -> int:
    """Serve MLflow's own interface on loopback, and return its exit status."""
    uri = tracking_uri()
    if uri.startswith(("http://", "https://")):
        print(f"Runs are tracked at {without_password(uri)}")
        return 0
    with existing_store() as client:
        address, page = f"http://127.0.0.1:{port}", _runs_page(client)
    print(f"Open {address}" + (f"\nThe runs, with their axes as columns: {address}{page}" if page else ""), flush=True)
    options = ["--host", "127.0.0.1", "--port", str(port), "--workers", "1"]
    environment = os.environ | {"MLFLOW_BACKEND_STORE_URI": uri}  # other users can read a command line
    return subprocess.call([sys.executable, "-m", "mlflow", "ui", *options], env=environment)


def _runs_page(client: MlflowClient) -> str:
    """Save a view of the newest run's experiment with the axes as columns, and return its page.

    MLflow's own start page shows neither the experiment nor the axes.
    """
    experiments = [experiment.experiment_id for experiment in client.search_experiments()]
    runs = client.search_runs(experiments, "tags.pronoun_parity_version != ''", max_results=100)
    if not runs:
        return ""
    experiment = runs[0].info.experiment_id
    parameters = [key for key in _PARAMETERS if any(key in run.data.params for run in runs)]
    measured = {key for run in runs for key in run.data.metrics}
    metrics = sorted(key for key in measured if key.startswith("consistency/") and f"{key}_low" in measured)
    metrics += [key for key in ("runtime_seconds", "gpu_hours") if key in measured]
    columns = [*(f"params.`{key}`" for key in parameters), *(f"metrics.`{key}`" for key in metrics)]
    client.set_experiment_tag(experiment, f"mlflow.sharedViewState.{_VIEW}", json.dumps({"selectedColumns": columns}))
    return f"/#/experiments/{experiment}/runs?viewStateShareKey={_VIEW}&workflowType=machine_learning"
