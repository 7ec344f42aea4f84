"""`parity train --dry-run`: the cells of a sweep, with the time and disk that each would take."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass

from pronoun_parity.experiments.cell import Cell
from pronoun_parity.experiments.config import TRAIN
from pronoun_parity.experiments.estimate import Estimator
from pronoun_parity.experiments.sweep import Study, raise_failures


@dataclass(frozen=True)
class Planned:
    name: str
    tokens: int
    seconds: float
    bytes: int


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
    planned = []
    for cell in cells:
        job = cell.job(None)
        tokens = estimator.training_tokens(job.settings, cell.corpus(), cell.config["corpus"].get("tokens"))
        seconds = estimator.training_seconds(job, tokens) + estimator.scoring_seconds(job, cell.evaluation())
        planned.append(Planned(cell.name, tokens, seconds, estimator.disk_bytes(job, cell.evaluation())))
    return planned + served, estimator.notes() + notes
