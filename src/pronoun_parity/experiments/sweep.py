"""One cell, or a Hydra sweep in which a failure stops only its own cell."""

import json
import multiprocessing
import os
import sys
import traceback
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from pronoun_parity.errors import ParityError, explain, first_line, without_password
from pronoun_parity.experiments.config import as_plain, compose, conf_folder, config_errors, register
from pronoun_parity.experiments.gpus import claim_gpu
from pronoun_parity.progress import note
from pronoun_parity.storage import FORMAT_VERSION, write_json

# A cell's name and folder, with what its task returned or else its `error`.
Outcome = dict[str, Any]

_OUTCOME = "outcome.json"
_AXES = ("model", "tokenizer", "regime", "split")


@dataclass(frozen=True)
class Study:
    primary: str  # its config
    cell: Callable[[dict[str, Any]], Any]  # from a composed config to a cell that has a name
    task: Callable[[Any, Path], Outcome]  # runs a cell in a folder

    def run(self, overrides: Sequence[str], *, multirun: bool) -> list[Outcome]:
        outputs = compose([o for o in overrides if o.startswith("paths.")], self.primary).paths.outputs
        outcomes = []
        for part in self._grid(overrides, multirun):
            axes = {one.partition("=")[0] for one in part}.intersection(_AXES)
            others = [override for override in overrides if override.partition("=")[0] not in axes]
            outcomes += self._launch([*others, *part], Path(outputs), multirun)
        return outcomes

    def _grid(self, overrides: Sequence[str], multirun: bool) -> list[list[str]]:
        """Return an experiment's own sweeps, cut down to the command line's choices. Hydra's are only rectangles."""
        experiment = [override for override in overrides if override.startswith("experiment=") and "," not in override]
        grid = [line.split() for line in compose(experiment, self.primary).get("grid", [])] if experiment else []
        given = {key: values for key, _, values in (one.partition("=") for one in overrides)}
        chosen = {key: values for key, values in given.items() if key in _AXES}
        # Any other setting on the command line, such as a seed, takes the place of the grid's.
        grid = [[one for one in line if one.partition("=")[0] not in given.keys() - chosen] for line in grid]
        if grid and not multirun and not chosen:
            note(f"This is one cell of {experiment[0]}. Add -m for its whole grid.")
        return filtered_grid(grid, chosen) if multirun else [[]]

    def _launch(self, overrides: Sequence[str], outputs: Path, multirun: bool) -> list[Outcome]:
        folder = (outputs / f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{uuid.uuid4().hex[:4]}").resolve()
        arguments = [*register(overrides, self.primary), f"hydra.run.dir='{folder}'", f"hydra.sweep.dir='{folder}'"]
        arguments += ["hydra/job_logging=none", "hydra/hydra_logging=none", *(["--multirun"] if multirun else [])]

        def task(config: DictConfig) -> None:
            self._run_cell(config)

        main = hydra.main(str(conf_folder(self.primary)), self.primary, version_base="1.3")(task)
        lost = []
        try:
            with _as_command(arguments), config_errors(self.primary):
                main()
        except Exception as error:
            if not type(error).__module__.startswith(("joblib", "submitit")):
                raise
            advice = "A job was killed, for memory or time. The same command resumes; try fewer jobs at once."
            lost = [{"name": "the launcher", "error": f"{first_line(error)}\n{advice}"}]
        paths = sorted(folder.rglob(_OUTCOME), key=lambda path: (len(path.parent.name), path))
        return [json.loads(path.read_text(encoding="utf-8")) for path in paths] + lost

    def _run_cell(self, config: DictConfig) -> None:
        """Run a cell and write its outcome to a file, since a launcher may run cells elsewhere."""
        folder, cell = Path(HydraConfig.get().runtime.output_dir), self.cell(as_plain(config))
        outcome: Outcome = {"format_version": FORMAT_VERSION, "name": cell.name, "folder": str(folder)}
        outcome["overrides"] = HydraConfig.get().job.override_dirname
        if "joblib" in HydraConfig.get().launcher._target_ and multiprocessing.parent_process():
            claim_gpu(folder.parent)
        try:
            outcome |= self.task(cell, folder)
        except Exception as error:
            if not (message := explain(error)):
                traceback.print_exc()
            outcome["error"] = without_password(message or first_line(error))
            note(f"{cell.name} failed.")
        write_json(folder / _OUTCOME, outcome)


def filtered_grid(grid: list[list[str]], chosen: dict[str, str]) -> list[list[str]]:
    """Keep the cells that have the chosen values. A choice that is not in the grid is run as it stands, without it."""
    lines = [{key: values.split(",") for key, _, values in (one.partition("=") for one in line)} for line in grid]
    for key, values in chosen.items():
        wanted, listed = values.split(","), {value for line in lines for value in line.get(key, ())}
        if listed and not listed.issuperset(wanted):
            note(f"{key}={values} is not in the experiment's grid, so only the command line's cells are run.")
            return [[]]
        lines = [line | {key: [one for one in line.get(key, wanted) if one in wanted]} for line in lines]
        lines = [line for line in lines if line[key]]
    return [[f"{key}={','.join(values)}" for key, values in line.items()] for line in lines] or [[]]


@contextmanager
def _as_command(arguments: list[str]) -> Iterator[None]:
    """Set sys.argv for Hydra's main, from which alone its launchers start, and make it raise instead of exit."""
    own, sys.argv = sys.argv, ["parity", *arguments]
    os.environ["HYDRA_FULL_ERROR"] = "1"
    try:
        yield
    finally:
        sys.argv = own


def raise_failures(outcomes: Sequence[Outcome]) -> None:
    if failures := [f"{outcome['name']}: {outcome['error']}" for outcome in outcomes if "error" in outcome]:
        raise ParityError("\n".join([f"{len(failures)} of {len(outcomes)} cells failed.", *failures]))
