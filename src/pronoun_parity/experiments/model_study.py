"""`parity train`: each cell has one MLflow run, which a later command skips or resumes."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from filelock import FileLock

from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.experiments import steps
from pronoun_parity.experiments.cell import Cell
from pronoun_parity.experiments.config import TRAIN
from pronoun_parity.experiments.sweep import Outcome, Study
from pronoun_parity.experiments.tracking import Earlier, Tracker
from pronoun_parity.progress import note
from pronoun_parity.storage import MANIFEST, read_results, value_hash
from pronoun_parity.training.job import checkpoint_source, forget_states
from pronoun_parity.training.launching import launch


def study(*, rerun: bool = False) -> Study:
    return Study(TRAIN, Cell, partial(_run_cell, rerun=rerun))


def _run_cell(cell: Cell, folder: Path, *, rerun: bool) -> Outcome:
    tracker = Tracker(cell.config["tracking"]["experiment"])
    with tracker.recording_failure(cell.name, partial(steps.describe, cell)):
        evaluation, job = Evaluation(cell.evaluation()), steps.job_for(cell, None)
        job.base.load_tokenizer()  # a bad setting or model fails before the corpus is built
        job = replace(job, corpus=cell.corpus_folder())
        identity = value_hash([job.identity(), evaluation.identity(), cell.axes])

    # Of two jobs with one cell, the second waits, and then finds it finished.
    outputs = Path(cell.config["paths"]["outputs"]).resolve()
    with FileLock(outputs / ".locks" / identity[:16]):
        earlier = (
            None if rerun else next((run for run in tracker.find_all("cell", identity) if _serves(run, outputs)), None)
        )
        if earlier and earlier.is_finished:
            note(f"{cell.name} is already finished.")
            return {"folder": earlier.tags["folder"], "document": read_results(Path(earlier.tags["folder"], "results"))}
        folder = Path(earlier.tags["folder"]) if earlier else folder
        note(f"{'Resuming' if earlier else 'Running'} {cell.name}")
        tags = {"cell": identity, "folder": str(folder)}
        with tracker.run(cell.name, resume=earlier and earlier.id, tags=tags) as run:
            steps.describe(cell, run)
            checkpoint = folder / "checkpoint"
            if (checkpoint / MANIFEST).exists():
                forget_states(checkpoint)  # the kill may have come before the export deleted them
            else:
                launch(job, checkpoint, run.log_metrics)
            steps.record_training(cell, job, checkpoint, run)
            source = checkpoint_source(checkpoint, cell.base())
            document = steps.evaluate(cell, evaluation, source, folder / "results", run)
    return {"folder": str(folder), "document": document}


def _serves(earlier: Earlier, outputs: Path) -> bool:
    """An unfinished run under other outputs may be another job's, or on the disk that was full."""
    folder = Path(earlier.tags["folder"])
    return (folder / "results").exists() if earlier.is_finished else folder.is_relative_to(outputs)
