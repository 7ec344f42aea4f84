"""The stages of dvc.yaml. A cell's training and evaluation share one MLflow run."""

import json
import shutil
from pathlib import Path
from typing import Any

from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.experiments import steps
from pronoun_parity.experiments.cell import Cell
from pronoun_parity.experiments.tracking import Tracker, was_killed
from pronoun_parity.reporting.metrics import flat_metrics
from pronoun_parity.reporting.plot_data import write_results_plot
from pronoun_parity.storage import FORMAT_VERSION, MANIFEST, file_hash, read_manifest, value_hash, write_json

_CONFIG = "cell.json"
_EVALUATION_SECTIONS = ("benchmark", "evaluation", "pronouns", "tracking")


def train(cell: Cell, corpus: Path, folder: Path) -> None:
    # The corpus on disk says what its split is, so that a cell with no split does not depend on one.
    if (split := read_manifest(corpus, "corpus")["settings"].get("split")) is not None:
        cell = Cell(cell.config | {"split": {"percent": split}})
    tracker, job, code = Tracker(cell.config["tracking"]["experiment"]), cell.job(corpus), cell.training_code()
    with tracker.recording_failure(cell.name, lambda run: steps.describe(cell, run)):
        job.base.load_tokenizer()
        identity = value_hash([job.identity(), job.settings.flat(), cell.axes])
    # DVC leaves the last weights in place, so that a setting of memory does not train them again.
    is_kept = job.made(folder) and (folder / _CONFIG).exists() and _stored(folder).get("code") == code
    if not is_kept and job.made(folder):
        shutil.rmtree(folder)
    with tracker.run(cell.name, ("stage", identity), resumes=was_killed) as run:
        steps.describe(cell, run)
        steps.train(job, folder, run.log_metrics)
        steps.record_checkpoint(folder, run)
        if not is_kept:
            steps.register(cell, job, folder, run)
        write_json(folder / _CONFIG, {"format_version": FORMAT_VERSION, "config": cell.config, "code": code})
        run.tag("awaits_evaluation", file_hash(folder / MANIFEST))


def _stored(checkpoint: Path) -> dict[str, Any]:
    return json.loads((checkpoint / _CONFIG).read_text(encoding="utf-8"))


def evaluate(cell: Cell, checkpoint: Path | None, folder: Path) -> None:
    """Evaluate in the training run if that has no results yet, or else in a new run that repeats its record."""
    tracker, waiting = Tracker(cell.config["tracking"]["experiment"]), None
    evaluation, trainer = Evaluation(cell.evaluation()), cell.config["trainer"]
    if checkpoint:
        cell = Cell(_stored(checkpoint)["config"] | {section: cell.config[section] for section in _EVALUATION_SECTIONS})
        waiting = "awaits_evaluation", file_hash(checkpoint / MANIFEST)
    with tracker.run(cell.name, waiting) as run:
        if run.is_resumed:
            run.log_config(cell.config)
        else:
            steps.describe(cell, run)
            if checkpoint:
                steps.record_checkpoint(checkpoint, run)
            else:
                run.log_metrics(0, {"runtime_seconds": 0.0, "gpu_hours": 0.0})
        document = steps.evaluate(Cell(cell.config | {"trainer": trainer}), evaluation, checkpoint, folder, run)
        if waiting:
            run.tag("awaits_evaluation", "no")
    write_json(folder.with_name(f"{folder.name}.json"), flat_metrics(document, by_case=False))
    write_results_plot(document, folder.with_name(f"{folder.name}.csv"))
