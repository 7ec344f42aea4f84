"""`parity train --dry-run`: the cells of a sweep, with the time, memory and disk that each would take."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pronoun_parity.experiments.cell import Cell
from pronoun_parity.experiments.config import TRAIN
from pronoun_parity.experiments.estimate import Estimator
from pronoun_parity.experiments.sweep import Study, raise_failures
from pronoun_parity.training.fit import precision_for
from pronoun_parity.training.footprint import Shape, training_bytes
from pronoun_parity.training.settings import TrainingSettings

PREPARING = "preparing"


@dataclass(frozen=True)
class Planned:
    name: str
    tokens: int
    seconds: float
    bytes: int
    memory: float = 0  # bytes of one device, in training
    hardware: str = ""


def plan(overrides: Sequence[str], *, multirun: bool) -> tuple[list[Planned], list[str]]:
    """Return each cell's estimate, and notes on how it was made. Nothing is trained, tracked or kept."""
    here = [override for override in overrides if not override.lstrip("+").startswith(("hydra", "paths.outputs="))]
    with tempfile.TemporaryDirectory() as scratch:
        listing = Study(TRAIN, Cell, lambda cell, _: {"config": cell.config})
        outcomes = listing.run([*here, f"paths.outputs='{scratch}'"], multirun=multirun)
    raise_failures(outcomes)
    cells = [Cell(outcome["config"]) for outcome in outcomes]
    served = [Planned(cell.name, 0, 0, 0) for cell in cells if cell.is_served]
    notes = ["A server is sent nothing in a dry run, so its time is not counted."] if served else []
    if not (cells := [cell for cell in cells if not cell.is_served]):
        return served, notes
    sizes = {cell.base(): cell.config["model"].get("parameters") for cell in cells}
    estimator = Estimator(sizes)
    planned, trained = [], []
    for cell in cells:
        job, shape = cell.job(None), cell.shape()
        tokens = estimator.training_tokens(job.settings, cell.corpus(), cell.config["corpus"].get("tokens"))
        # Cells that differ only in how they are scored share one training.
        training = [job.base, job.tokenizer, job.settings, cell.corpus(), cell.selection(), cell.augmentation()]
        tokens *= training not in trained
        trained.append(training)
        seconds = estimator.training_seconds(job, tokens) + estimator.scoring_seconds(job, cell.evaluation())
        disk, memory = estimator.disk_bytes(job, cell.evaluation()), training_bytes(job.settings, shape)
        planned.append(Planned(cell.name, tokens, seconds, disk, memory, _hardware(job.settings, shape)))
    return [*_preparing(cells, estimator), *planned, *served], estimator.notes() + notes


def _preparing(cells: Sequence[Cell], estimator: Estimator) -> Iterator[Planned]:
    """Yield the time to rewrite the cells' corpora, each of which is made once."""
    corpora = {(cell.corpus(), cell.selection(), cell.augmentation()): cell for cell in cells if cell.has_split}
    seconds = sum(
        estimator.rewriting_seconds(corpus, cell.config["corpus"].get("tokens"), augmentation)
        for (corpus, _, augmentation), cell in corpora.items()
    )
    if corpora:
        yield Planned(f"{PREPARING} {len(corpora)} {'corpus' if len(corpora) == 1 else 'corpora'}", 0, seconds, 0)


def _hardware(settings: TrainingSettings, shape: Shape) -> str:
    if not settings.regime_class.trains:
        return ""
    hardware = settings.hardware
    parts = [precision_for(settings, shape.stored_dtype), f"{settings.examples_at_once} at once"]
    return ", ".join([*parts, *["sharded"] * hardware.is_sharded, *["checkpointing"] * hardware.gradient_checkpointing])
