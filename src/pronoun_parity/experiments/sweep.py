"""`parity train`: one cell, or a Hydra sweep in which a failure stops only its own cell."""

import json
import os
import sys
import traceback
import uuid
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any
from unittest.mock import patch

import hydra
from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from pronoun_parity.errors import ParityError, first_line
from pronoun_parity.experiments import steps
from pronoun_parity.experiments.cell import Cell
from pronoun_parity.experiments.config import as_plain, compose, config_errors, project_file, register
from pronoun_parity.experiments.tracking import Tracker
from pronoun_parity.progress import note
from pronoun_parity.storage import FORMAT_VERSION, write_json
from pronoun_parity.workflows.evaluate import Evaluation
from pronoun_parity.workflows.finetune import checkpoint_source

_OUTCOME = "outcome.json"


def run_cell(cell: Cell, folder: Path) -> dict[str, Any]:
    with Tracker(cell.config["tracking"]["experiment"]).run(cell.name) as run:
        steps.describe(cell, run)
        evaluation = Evaluation(cell.evaluation())
        steps.job_for(cell, None).base.load_tokenizer()  # a bad setting or model fails before the corpus is built
        steps.train(cell, cell.corpus_folder(), folder / "checkpoint", run)
        source = checkpoint_source(folder / "checkpoint", cell.base())
        return steps.evaluate(cell, evaluation, source, cell.name, folder / "results", run)


def _task(config: DictConfig) -> None:
    """Leaves its outcome in a file, which works with a launcher that runs cells elsewhere."""
    folder, cell = Path(HydraConfig.get().runtime.output_dir), Cell(as_plain(config))
    outcome: dict[str, Any] = {"format_version": FORMAT_VERSION, "name": cell.name, "folder": str(folder)}
    outcome["overrides"] = HydraConfig.get().job.override_dirname
    note(f"Running {cell.name}")
    try:
        outcome["document"] = run_cell(cell, folder)
    except Exception as error:
        if not isinstance(error, ParityError | OSError):
            traceback.print_exc()
        outcome["error"] = str(error) if isinstance(error, ParityError) else first_line(error)
        note(f"{cell.name} failed.")
    write_json(folder / _OUTCOME, outcome)


def run(overrides: Sequence[str], *, multirun: bool) -> list[dict[str, Any]]:
    """Each cell's name and folder, with its results `document` or its `error`."""
    outputs = compose([override for override in overrides if override.startswith("paths.")]).paths.outputs
    folder = Path(outputs, f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{uuid.uuid4().hex[:4]}").resolve()
    arguments = [*register(overrides), f"hydra.run.dir='{folder}'", f"hydra.sweep.dir='{folder}'"]
    arguments += ["hydra/job_logging=none", "hydra/hydra_logging=none", *["--multirun"] * multirun]
    main = hydra.main(str(project_file("conf")), "config", version_base="1.3")(_task)
    # Hydra's launchers start only from its own main, which reads sys.argv, and exits unless told to raise.
    with (
        patch.object(sys, "argv", ["parity", *arguments]),
        patch.dict(os.environ, HYDRA_FULL_ERROR="1"),
        config_errors(),
    ):
        main()
    paths = sorted(folder.rglob(_OUTCOME), key=lambda path: (len(path.parent.name), path))
    return [json.loads(path.read_text(encoding="utf-8")) for path in paths]
