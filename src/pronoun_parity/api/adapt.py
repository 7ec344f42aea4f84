"""Teach a model new pronouns by training their rows, and measure it before and after."""

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pronoun_parity.datasets.preparing import prepare
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.errors import require
from pronoun_parity.evaluation.settings import EvaluationSettings
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.models import ModelSource, pick_device
from pronoun_parity.progress import note
from pronoun_parity.pronouns import parse_families
from pronoun_parity.reporting.model_card import model_card
from pronoun_parity.storage import atomic_folder, check_destination, read_manifest, remove_leftovers
from pronoun_parity.tokenization.parity import with_parity
from pronoun_parity.training.job import Job, forget_states, train
from pronoun_parity.training.settings import TrainingSettings


@dataclass(frozen=True)
class Adapted:
    """Results documents, and the checkpoint's manifest."""

    before: dict[str, Any]
    after: dict[str, Any]
    manifest: dict[str, Any]


def adapt(
    base: ModelSource,
    corpus: Corpus,
    training: TrainingSettings,
    measuring: EvaluationSettings,
    folder: Path,
    *,
    tokenizer: str = "ptp-b",
    overwrite: bool = False,
) -> Adapted:
    check_destination(folder, "checkpoint", overwrite=overwrite)
    evaluation, device = Evaluation(measuring), pick_device(base.device)
    require(
        not device.index,
        f"To train on GPU {device.index}, set CUDA_VISIBLE_DEVICES={device.index} and leave out --device.",
    )
    base_tokenizer = base.load_tokenizer()
    if tokenizer != "orig":
        with_parity(base_tokenizer, parse_families(measuring.pronouns))  # a refusal should come at once

    with tempfile.TemporaryDirectory() as scratch:
        prepared = Path(scratch) / "corpus"
        prepare(corpus, 0, prepared)
        training = replace(training, accelerator=device.type)
        job = Job(base=base, tokenizer=tokenizer, pronouns=measuring.pronouns, corpus=prepared, settings=training)
        note("Measuring the base model.")
        before = evaluation.run(base.load_model(), base_tokenizer)
        note("Training the pronouns' rows.")
        trained = train(job, destination=folder)
        remove_leftovers(folder)
        with atomic_folder(folder, "checkpoint", overwrite=overwrite) as temporary:
            trained.save(temporary)
            note("Measuring the adapted model.")
            # Loaded from its files, so that the figures are those of what was written.
            saved = replace(base, id=str(temporary), revision=None)
            after = evaluation.run(saved.load_model(), saved.load_tokenizer())
            adapted = Adapted(
                evaluation.save(before, base.describe(), temporary / "before"),
                evaluation.save(after, saved.describe() | {"model": str(folder)}, temporary / "after"),
                read_manifest(temporary, "checkpoint"),
            )
            card = model_card(adapted.manifest, adapted.before, adapted.after, after.generations)
            (temporary / "README.md").write_text(card, encoding="utf-8")
    forget_states(folder)
    return adapted
