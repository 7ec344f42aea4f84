"""Training and evaluation, with what MLflow records of them. Sweeps, DVC's stages and tuning share these steps."""

import re
from pathlib import Path
from typing import Any

from pronoun_parity.evaluation.beside_base import BesideBase
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.experiments.cell import Cell
from pronoun_parity.experiments.tracking import Run
from pronoun_parity.progress import note
from pronoun_parity.reporting.metrics import flat_metrics
from pronoun_parity.storage import atomic_folder, read_manifest
from pronoun_parity.training.callbacks import Logger
from pronoun_parity.training.job import Job, checkpoint_source, forget_states
from pronoun_parity.training.launching import launch


def parameters(cell: Cell) -> dict[str, Any]:
    """Return the MLflow parameters that are known before the cell runs."""
    sections: tuple[str, ...] = ("model", "regime", "corpus", "training", "trainer", "data", "seed", "max_tokens")
    sections = ("model", "server", "seed") if cell.is_served else sections
    details = {key: value for key, value in cell.parameters(*sections).items() if not key.endswith(".name")}
    return cell.axes | {"pronouns": cell.pronouns} | details


def describe(cell: Cell, run: Run) -> None:
    if not run.has_parameters:  # MLflow would refuse ./a.txt for a.txt
        run.log_parameters(parameters(cell))
    run.log_config(cell.public_config)


def train(job: Job, checkpoint: Path, log: Logger) -> None:
    if job.made(checkpoint):
        note(f"The weights in {checkpoint} are already trained.")
        forget_states(checkpoint)  # a kill may have come before the export deleted them
    else:
        launch(job, checkpoint, log)


def register(cell: Cell, job: Job, checkpoint: Path, run: Run) -> None:
    if job.changes_model:
        run.register_checkpoint(checkpoint, re.sub(r"[^\w.-]", "-", cell.axes["model"]) + "-parity")


def record_checkpoint(checkpoint: Path, run: Run) -> None:
    manifest = read_manifest(checkpoint, "checkpoint")
    hashes = manifest["corpus"]["hashes"] if manifest["corpus"] else {}
    run.log_parameters({"model.commit": manifest["base"]["revision"]} | {f"hash.{k}": v for k, v in hashes.items()})
    run.log_metrics(0, manifest["summary"])


def evaluate(
    cell: Cell, evaluation: Evaluation, checkpoint: Path | None, folder: Path, run: Run, *, resume: bool = True
) -> dict[str, Any]:
    """Evaluate the server, the checkpoint or else the base model. `resume` reuses a server's kept answers."""
    if cell.is_served:
        from pronoun_parity.evaluation.backends.endpoint import measured

        server = cell.server()
        results, model = measured(server, evaluation.run, resume=resume), server.describe()
    else:
        source = checkpoint_source(checkpoint, cell.base()) if checkpoint else cell.base()
        source, base = source.fitted(), cell.base().fitted()
        results = BesideBase(evaluation, base).measure(source, with_divergence=source != base)
        model = source.describe()
    with atomic_folder(folder, "results") as temporary:
        document = evaluation.save(results, model, temporary, cell.name)
    inputs = {"benchmark": cell.config["benchmark"]["name"], "hash.items": document["items_hash"]}
    run.log_parameters(inputs | cell.parameters("evaluation"))
    run.log_metrics(0, flat_metrics(document, intervals=True))
    run.log_folder(folder, "results")
    return document
