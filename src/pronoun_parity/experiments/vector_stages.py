"""The stages of dvc.yaml for word vectors. The output of each but the first and last has a folder for each seed."""

import re
from collections.abc import Sequence
from pathlib import Path

from pronoun_parity.embeddings import variants
from pronoun_parity.errors import require
from pronoun_parity.experiments.config import EMBED, as_plain, compose
from pronoun_parity.experiments.vector_cell import VectorCell
from pronoun_parity.reporting.metrics import study_metrics
from pronoun_parity.reporting.plot_data import write_study_plot
from pronoun_parity.storage import MANIFEST, read_manifest, write_json


def run_stage(name: str, overrides: Sequence[str], seeds: str, source: Path, output: Path) -> list[str]:
    """Run one stage, and return any cautions that a reader of the results must be told."""
    cell = VectorCell(as_plain(compose(overrides, EMBED)))
    embedding = cell.embedding()
    if name == "rewrite":
        variants.write_text(embedding.corpus, embedding.variant, output, embedding.settings.workers, embedding.share)
    elif name == "embed":
        require(re.fullmatch(r"\d+(,\d+)*", seeds), f"The seeds are {seeds!r}. Write them as in 0,1,2.")
        for seed in map(int, seeds.split(",")):
            variants.embed(source, cell.varied(seed=seed).embedding().settings, output / f"seed-{seed}")
    elif name == "debias":
        for folder in _folders(source):
            variants.debias(folder, embedding.lists, output / folder.name)
    else:
        return _audit(cell, source, output)
    return []


def _audit(cell: VectorCell, source: Path, output: Path) -> list[str]:
    from pronoun_parity.experiments.vector_study import Member, compare  # only this stage needs MLflow

    members = []
    for folder in _folders(source):
        manifest = read_manifest(folder, "vectors")
        own = cell.varied(variant=manifest["variant"], fraction=manifest.get("fraction", 1))
        members.append(Member(own.varied(seed=manifest["settings"]["seed"]), folder))
    document = compare(members, output)
    write_json(output.with_name(f"{output.name}.json"), study_metrics(document))
    write_study_plot(document, output.with_name(f"{output.name}.csv"))
    return document["cautions"]


def _folders(root: Path) -> list[Path]:
    found = sorted(path.parent for path in root.rglob(MANIFEST) if not path.parent.name.startswith("."))
    require(found, f"{root} holds no vectors. Run `dvc repro embed` first.")
    return found
