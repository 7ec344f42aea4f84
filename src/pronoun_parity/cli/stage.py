import json
from pathlib import Path
from typing import Annotated

from typer import Option

from pronoun_parity.cli import options
from pronoun_parity.errors import ParityError


def stage(
    name: str,
    arguments: options.Overrides = None,
    source: Annotated[Path | None, Option("--input")] = None,
    output: Annotated[Path | None, Option()] = None,
) -> None:
    """One stage of dvc.yaml, or `compare` for a table of their results."""
    if name == "compare":
        _compare(list(map(Path, arguments or [])))
        return

    from pronoun_parity.experiments.cell import Cell
    from pronoun_parity.experiments.config import as_plain, compose
    from pronoun_parity.workflows import corpus

    cell = Cell(as_plain(compose(arguments or [])))
    if name == "prepare" and output:
        corpus.prepare(cell.corpus(), cell.config["data"]["seed"], output)
        return
    if name == "augment" and source and output:
        corpus.augment(source, cell.augmentation(), output)
        return

    from pronoun_parity.experiments import stages

    if name == "train" and source and output:
        stages.train(cell, source, output)
    elif name == "evaluate" and output:
        stages.evaluate(cell, source, output)
    else:
        raise ParityError(f"{name!r} is not a stage, or lacks --input or --output. See dvc.yaml.")


def _compare(folders: list[Path]) -> None:
    from pronoun_parity.reporting.results import comparison
    from pronoun_parity.storage import read_manifest

    documents = {
        read_manifest(folder, "results")["name"]: json.loads((folder / "results.json").read_text(encoding="utf-8"))
        for folder in folders
    }
    for table in comparison(documents):
        table.print()
