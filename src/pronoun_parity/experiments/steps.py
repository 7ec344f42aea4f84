"""What a cell's training and evaluation record in its MLflow run."""

import re
from pathlib import Path
from typing import Any

from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.experiments.cell import Cell
from pronoun_parity.experiments.tracking import Run
from pronoun_parity.experiments.typed import build
from pronoun_parity.models import ModelSource
from pronoun_parity.reporting.metrics import flat_metrics
from pronoun_parity.storage import atomic_folder, read_manifest, write_manifest
from pronoun_parity.training.job import Job
from pronoun_parity.training.settings import ResumeSettings


def describe(cell: Cell, run: Run) -> None:
    sections = ("model", "regime", "corpus", "training", "trainer", "data", "seed", "max_tokens")
    details = {key: value for key, value in cell.parameters(*sections).items() if not key.endswith(".name")}
    if not run.has_parameters:  # MLflow would refuse ./a.txt for a.txt
        run.log_parameters(cell.axes | {"pronouns": cell.pronouns} | details)
    run.log_config(cell.config)


def job_for(cell: Cell, corpus: Path | None) -> Job:
    return Job(
        base=cell.base(),
        tokenizer=cell.axes["tokenizer"],
        pronouns=cell.pronouns,
        corpus=corpus,
        settings=cell.training(),
        resume=build(ResumeSettings, **cell.config["resume"]),
    )


def record_training(cell: Cell, job: Job, folder: Path, run: Run) -> None:
    record_checkpoint(folder, run)
    if job.changes_model:
        run.register_checkpoint(folder, re.sub(r"[^\w.-]", "-", cell.axes["model"]) + "-parity")


def record_checkpoint(folder: Path, run: Run) -> None:
    manifest = read_manifest(folder, "checkpoint")
    hashes = manifest["corpus"]["hashes"] if manifest["corpus"] else {}
    run.log_parameters({"model.commit": manifest["base"]["revision"]} | {f"hash.{k}": v for k, v in hashes.items()})
    run.log_metrics(0, manifest["summary"])


def evaluate(cell: Cell, evaluation: Evaluation, source: ModelSource, folder: Path, run: Run) -> dict[str, Any]:
    results = evaluation.run(source.load_model(), source.load_tokenizer())
    with atomic_folder(folder, "results") as temporary:
        document = evaluation.save(results, source.describe(), temporary)
        write_manifest(temporary, "results", name=cell.name, items_hash=document["items_hash"])
    inputs = {"benchmark": cell.config["benchmark"]["name"], "hash.items": document["items_hash"]}
    run.log_parameters(inputs | cell.parameters("evaluation"))
    run.log_metrics(0, flat_metrics(document, intervals=True))
    run.log_folder(folder, "results")
    return document
