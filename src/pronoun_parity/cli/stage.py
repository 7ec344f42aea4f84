from pathlib import Path
from typing import Annotated

from typer import Option

from pronoun_parity.cli import options
from pronoun_parity.errors import require
from pronoun_parity.progress import note

_MODEL_STAGES = ("prepare", "augment", "train", "evaluate")
_VECTOR_STAGES = ("rewrite", "embed", "debias", "audit")
_NEED_NO_INPUT = ("prepare", "evaluate", "rewrite")


def stage(
    name: str,
    arguments: options.Overrides = None,
    source: Annotated[Path | None, Option("--input")] = None,
    output: Annotated[Path | None, Option()] = None,
    seeds: str = "0",
) -> None:
    """One stage of dvc.yaml, or `compare` for a table of their results."""
    if name == "compare":
        _compare(list(map(Path, arguments or [])))
        return
    if name == "code" and output:
        from pronoun_parity.experiments.code import write_hashes

        write_hashes(output)
        return
    require(
        name in _MODEL_STAGES + _VECTOR_STAGES and output and (source or name in _NEED_NO_INPUT),
        f"{name!r} is not a stage, or lacks --input or --output. See dvc.yaml.",
    )
    assert output
    if name in _MODEL_STAGES:
        _model_stage(name, arguments or [], source, output)
        return

    from pronoun_parity.experiments.vector_stages import run_stage

    for caution in run_stage(name, arguments or [], seeds, source or Path(), output):
        note(caution)


def _model_stage(name: str, overrides: list[str], source: Path | None, output: Path) -> None:
    from pronoun_parity.datasets import preparing
    from pronoun_parity.experiments.cell import Cell
    from pronoun_parity.experiments.config import as_plain, compose

    cell = Cell(as_plain(compose(overrides)))
    if name == "prepare":
        preparing.prepare(cell.corpus(), cell.selection(), output)
        return
    if name == "augment" and source:
        preparing.augment(source, cell.augmentation(), output)
        return

    from pronoun_parity.experiments import stages

    if name == "train" and source:
        stages.train(cell, source, output)
    else:
        stages.evaluate(cell, source, output)


def _compare(folders: list[Path]) -> None:
    from pronoun_parity.reporting.harms import harms
    from pronoun_parity.reporting.results import HARM_MARK, comparison
    from pronoun_parity.storage import read_manifest, read_results

    documents = {read_manifest(folder, "results")["name"]: read_results(folder) for folder in folders}
    bases = {name.partition("_orig_none_")[0]: one for name, one in documents.items() if "_orig_none_" in name}
    found = {
        name: [
            harm.description
            for model, base in bases.items()
            if name.startswith(f"{model}_")
            for harm in harms(base, document)
        ]
        for name, document in documents.items()
    }
    for table in comparison({f"{name} {HARM_MARK}" if found[name] else name: one for name, one in documents.items()}):
        table.print()
    for name in filter(found.get, found):
        note(f"{name}: {'; '.join(found[name])}.")
