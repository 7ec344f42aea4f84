"""`parity train`: each cell has one MLflow run, which a later command skips or resumes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from filelock import FileLock

from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.experiments import steps
from pronoun_parity.experiments.cell import Cell
from pronoun_parity.experiments.code import code_hash
from pronoun_parity.experiments.config import TRAIN
from pronoun_parity.experiments.sweep import Outcome, Study
from pronoun_parity.experiments.tracking import STORED, Earlier, Tracker
from pronoun_parity.progress import note
from pronoun_parity.reporting.page.runs import ModelRun, distinct_runs
from pronoun_parity.storage import read_results, value_hash


def study(*, rerun: bool = False) -> Study:
    return Study(TRAIN, Cell, partial(_outcome, rerun=rerun))


def as_runs(outcomes: Sequence[Outcome]) -> list[ModelRun]:
    """Return finished cells as the runs that the report reads. A cell that a sweep lists twice counts once."""
    runs = [
        ModelRun(
            id=value_hash(outcome["folder"]),
            name=outcome["name"],
            state="finished",
            parameters=outcome["parameters"],
            metrics={},
            results=Path(outcome["folder"], "results"),
            document=outcome["document"],
        )
        for outcome in outcomes
    ]
    return distinct_runs(runs)


def _outcome(cell: Cell, folder: Path, *, rerun: bool) -> Outcome:
    outcome = _run_cell(cell, folder, rerun=rerun)
    parameters = steps.parameters(cell) | cell.parameters("evaluation", "benchmark")
    return outcome | {"parameters": {key: str(value) for key, value in parameters.items()}}


def _run_cell(cell: Cell, folder: Path, *, rerun: bool) -> Outcome:
    if cell.is_served:
        from pronoun_parity.experiments import served

        return served.run_cell(cell, folder, rerun=rerun)
    tracker = Tracker(cell.config["tracking"]["experiment"])
    with tracker.recording_failure(cell.name, partial(steps.describe, cell)):
        evaluation, job = Evaluation(cell.evaluation()), cell.job(None)
        job.base.load_tokenizer()  # a bad setting or model fails before the corpus is built
        job = replace(job, corpus=cell.corpus_folder())
        training = value_hash([job.identity(), cell.training_code()])
        key = (
            "cell",
            value_hash([training, job.settings.flat(), evaluation.identity(), cell.axes, code_hash("evaluation")]),
        )

    def serves(run: Earlier) -> bool:
        return not rerun and _serves(run, outputs)

    # Of two jobs with the same weights to train, the second waits, and then finds them finished.
    outputs = Path(cell.config["paths"]["outputs"]).resolve()
    with FileLock(outputs / ".locks" / training[:16]):
        earlier = tracker.find(key, serves)
        if earlier and earlier.is_finished:
            note(f"{cell.name} is already finished.")
            document = read_results(Path(earlier.tags["folder"], "results"))
            return {"folder": earlier.tags["folder"], "checkpoint": str(_checkpoint(earlier)), "document": document}
        folder = Path(earlier.tags["folder"]) if earlier else folder
        # Other runs of this training have its weights, or the state from which it goes on.
        alike = "training", training
        trained = tracker.find(alike, lambda run: serves(run) and job.made(_checkpoint(run)))
        begun = trained or tracker.find(alike, lambda run: serves(run) and not run.is_finished)
        is_stored = trained and tracker.find(alike, lambda run: serves(run) and (run.is_finished or STORED in run.tags))
        checkpoint = _checkpoint(begun) if begun else folder / "checkpoint"
        note(f"{'Resuming' if earlier else 'Running'} {cell.name}")
        tags = {"training": training, "folder": str(folder), "checkpoint": str(checkpoint)}
        with tracker.run(cell.name, key, resumes=serves, tags=tags) as run:
            steps.describe(cell, run)
            steps.train(job, checkpoint, run.log_metrics)
            steps.record_checkpoint(checkpoint, run)
            if not is_stored:
                steps.register(cell, job, checkpoint, run)
            document = steps.evaluate(cell, evaluation, checkpoint, folder / "results", run)
    return {"folder": str(folder), "checkpoint": str(checkpoint), "document": document}


def _checkpoint(run: Earlier) -> Path:
    return Path(run.tags["checkpoint"])


def _serves(earlier: Earlier, outputs: Path) -> bool:
    """Whether an earlier run can be reused: it finished with its files intact, or can resume under `outputs`.

    An unfinished run under other outputs may be another job's, or on the disk that was full.
    """
    folder = Path(earlier.tags["folder"])
    is_whole = (folder / "results").exists() and _checkpoint(earlier).exists()
    return is_whole if earlier.is_finished else folder.is_relative_to(outputs)
