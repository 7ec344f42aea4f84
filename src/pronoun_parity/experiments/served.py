"""A cell whose model is a server's URL. It is measured and tracked, and never trained."""

from functools import partial
from pathlib import Path

from pronoun_parity.evaluation.backends.endpoint import ServedModel
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.experiments import steps
from pronoun_parity.experiments.cell import Cell
from pronoun_parity.experiments.code import code_hash
from pronoun_parity.experiments.sweep import Outcome
from pronoun_parity.experiments.tracking import Tracker, was_killed
from pronoun_parity.progress import note
from pronoun_parity.storage import read_results, value_hash

_CHOICES_COMPARED = 24


def run_cell(cell: Cell, folder: Path, *, rerun: bool) -> Outcome:
    tracker = Tracker(cell.config["tracking"]["experiment"])
    with tracker.recording_failure(cell.name, partial(steps.describe, cell)):
        evaluation, server = Evaluation(cell.evaluation()), cell.server()
        # The same URL may serve other weights today, so a few of its answers are part of the cell's identity.
        behaviour = ServedModel(server).signature(evaluation.sample_of_choices(_CHOICES_COMPARED))
        identity = value_hash([server.describe(), behaviour, evaluation.identity(), cell.name, code_hash("evaluation")])
    key = "cell", identity
    if done := not rerun and tracker.find(
        key, lambda run: run.is_finished and Path(run.tags["folder"], "results").exists()
    ):
        note(f"{cell.name} is already finished, and a sample of its answers is unchanged.")
        folder = Path(done.tags["folder"])
        return {"folder": str(folder), "checkpoint": str(folder), "document": read_results(folder / "results")}
    with tracker.run(cell.name, key, resumes=lambda run: was_killed(run) and not rerun) as run:
        note(f"{'Resuming' if run.is_resumed else 'Running'} {cell.name}")
        run.tag("folder", folder)
        steps.describe(cell, run)
        run.log_metrics(0, {"runtime_seconds": 0.0, "gpu_hours": 0.0})
        document = steps.evaluate(cell, evaluation, None, folder / "results", run, resume=not rerun)
    return {"folder": str(folder), "checkpoint": str(folder), "document": document}
