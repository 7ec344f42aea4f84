"""`pronoun_parity.adapt`."""

import tempfile
from dataclasses import replace
from os import fspath
from pathlib import Path
from typing import Any

from pronoun_parity.api.arguments import Listed, Place, joined, naming_arguments
from pronoun_parity.api.results import AdaptResult
from pronoun_parity.datasets.preparing import prepare
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.errors import require
from pronoun_parity.evaluation import backends
from pronoun_parity.evaluation.settings import EvaluationSettings as Measuring
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.models import ModelSource, pick_device
from pronoun_parity.progress import note
from pronoun_parity.pronouns import parse_families
from pronoun_parity.reporting.model_card import model_card
from pronoun_parity.storage import atomic_folder, check_destination, read_manifest, remove_leftovers
from pronoun_parity.tokenization.parity import with_parity
from pronoun_parity.training import regimes
from pronoun_parity.training.job import Job, forget_states, train
from pronoun_parity.training.settings import TrainingSettings


@naming_arguments
def adapt(
    model: Place,
    output: Place,
    *,
    pronouns: Listed = Measuring.pronouns,
    corpus: Place = "embedded",
    field: str = "text",
    max_tokens: int | None = None,
    tokenizer: str = "ptp-b",
    seed: int = 0,
    benchmark: Listed = Measuring.benchmark,
    measures: Listed = Measuring.measures,
    names: int = Measuring.names,
    generations: int = Measuring.generations,
    ordinary_text: Place | None = None,
    chat: bool = False,
    overwrite: bool = False,
    device: str = "auto",
    dtype: str = "float32",
    revision: str | None = None,
) -> AdaptResult:
    """Teaches a model pronouns, and measures it before and after. The arguments are those of `parity adapt`."""
    measuring = Measuring(
        pronouns=joined(pronouns),
        benchmark=joined(benchmark),
        measures=joined(measures),
        names=names,
        generations=generations,
        ordinary_text=None if ordinary_text is None else fspath(ordinary_text),
        chat=chat,
    )
    folder, base = Path(output), ModelSource(id=fspath(model), revision=revision, device=device, dtype=dtype)
    check_destination(folder, "checkpoint", overwrite=overwrite)
    evaluation, place = Evaluation(measuring), pick_device(device)
    require(
        not place.index,
        f"To train on GPU {place.index}, set CUDA_VISIBLE_DEVICES={place.index} and leave out `device`.",
    )
    given: dict[str, Any] = {} if max_tokens is None else {"max_tokens": max_tokens}
    settings = TrainingSettings.of(**regimes.recipe("rows") | given, seed=seed, accelerator=place.type)
    with tempfile.TemporaryDirectory() as scratch:
        prepared = Path(scratch, "corpus")
        job = Job(base=base, tokenizer=tokenizer, pronouns=measuring.pronouns, corpus=prepared, settings=settings)
        if tokenizer != "orig":
            with_parity(base.load_tokenizer(), parse_families(job.pronouns))  # a refusal should come at once
        prepare(Corpus(source=fspath(corpus), field=field), 0, prepared)
        return _train_and_measure(job, evaluation, folder, overwrite)


def _train_and_measure(job: Job, evaluation: Evaluation, folder: Path, overwrite: bool) -> AdaptResult:
    note("Measuring the base model.")
    base_results = evaluation.run(backends.load(job.base))
    note("Training.")
    trained = train(job, destination=folder)
    remove_leftovers(folder)
    with atomic_folder(folder, "checkpoint", overwrite=overwrite) as temporary:
        trained.save(temporary)
        note("Measuring the adapted model.")
        # Loaded from its files, so that the figures are those of what was written.
        saved = replace(job.base, id=str(temporary), revision=None)
        results, manifest = evaluation.run(backends.load(saved)), read_manifest(temporary, "checkpoint")
        before = evaluation.save(base_results, job.base.describe(), temporary / "before", "before")
        after = evaluation.save(results, saved.describe() | {"model": str(folder)}, temporary / "after", "after")
        (temporary / "README.md").write_text(model_card(manifest, before, after, results.generations), encoding="utf-8")
    forget_states(folder)
    return AdaptResult(after | {"before": before, "training": manifest}, folder)
