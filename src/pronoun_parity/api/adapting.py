"""Adapt a model to new pronouns from Python: `pronoun_parity.adapt`."""

import gc
import tempfile
from dataclasses import replace
from os import fspath
from pathlib import Path
from typing import Any

from pronoun_parity.api.arguments import Listed, Place, joined, naming_arguments
from pronoun_parity.api.results import AdaptResult
from pronoun_parity.datasets.preparing import Selection, prepare
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.errors import require, unknown
from pronoun_parity.evaluation.beside_base import BesideBase
from pronoun_parity.evaluation.settings import EvaluationSettings as Measuring
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.models.loading import ModelSource, pick_device
from pronoun_parity.progress import note
from pronoun_parity.pronouns import capitalise, parse_families
from pronoun_parity.reporting.harms import harms, shortfalls
from pronoun_parity.reporting.model_card import model_card
from pronoun_parity.reporting.results import changed_words
from pronoun_parity.storage import added_files, atomic_folder, check_destination, read_manifest, remove_leftovers
from pronoun_parity.tokenization import variants
from pronoun_parity.training import regimes
from pronoun_parity.training.job import Job, forget_states, refuse_early, train

# What each regime is measured on, unless the caller says. Conversations are long, so they get fewer names.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "rows": {"tokenizer": "ptp-b"},
    "lora": {"tokenizer": "orig", "benchmark": "conversations-test", "names": 1, "generations": 24},
}


@naming_arguments
def adapt(
    model: Place,
    output: Place,
    *,
    regime: str | None = None,
    pronouns: Listed = Measuring.pronouns,
    corpus: Place = "embedded",
    field: str = "text",
    max_tokens: int | None = None,
    tokenizer: str | None = None,
    seed: int = 0,
    learning_rate: float | None = None,
    batch_size: int | None = None,
    micro_batch_size: int | None = None,
    gradient_checkpointing: bool = False,
    precision: str = "auto",
    save_dtype: str | None = None,
    benchmark: Listed | None = None,
    measures: Listed = Measuring.measures,
    names: int | None = None,
    generations: int | None = None,
    items: int | None = None,
    ordinary_text: Place | None = None,
    chat: bool = False,
    overwrite: bool = False,
    device: str = "auto",
    dtype: str = "auto",
    revision: str | None = None,
) -> AdaptResult:
    """Teach a model pronouns, and measure it before and after. The arguments are those of `parity adapt`."""
    shippable = [name for name in variants.names() if variants.variant(name).marks_pronouns]
    if tokenizer and tokenizer not in shippable:
        raise unknown("tokenizer", tokenizer, shippable)
    if regime and regime not in _DEFAULTS:
        raise unknown("regime", regime, _DEFAULTS, "`parity train` has the others.")
    folder, place = Path(output), pick_device(device)
    check_destination(folder, "checkpoint", overwrite=overwrite)
    base = ModelSource(id=fspath(model), revision=revision, device=device)
    is_assistant = bool(base.load_tokenizer().chat_template)
    regime = regime or ("lora" if is_assistant and not base.adapted else "rows")
    chosen = _DEFAULTS[regime] | _given(
        tokenizer=tokenizer,
        benchmark=benchmark and joined(benchmark),
        names=names,
        generations=generations,
        ordinary_text=ordinary_text and fspath(ordinary_text),
    )
    kind = chosen.pop("tokenizer")
    measuring = Measuring(pronouns=joined(pronouns), measures=joined(measures), items=items, chat=chat, **chosen)
    require(
        not place.index,
        f"To train on GPU {place.index}, set CUDA_VISIBLE_DEVICES={place.index} and leave out `device`.",
    )
    changes = _given(
        max_tokens=max_tokens, learning_rate=learning_rate, batch_size=batch_size, micro_batch_size=micro_batch_size
    )
    hardware = _given(gradient_checkpointing=gradient_checkpointing, precision=precision, save_dtype=save_dtype)
    settings = regimes.settings_for(**regimes.recipe(regime) | changes | hardware, seed=seed, accelerator=place.type)
    base = base.fitted() if dtype == "auto" else replace(base, dtype=dtype)
    evaluation = Evaluation(measuring)
    evaluation.check(is_assistant)
    require(
        regime != "lora" or not base.adapted,
        f"{base.id} is an adapter, and a second one would not load without it. Give a merged model.",
    )
    with tempfile.TemporaryDirectory() as scratch:
        prepared = Path(scratch, "corpus")
        job = Job(base=base, tokenizer=kind, pronouns=measuring.pronouns, corpus=prepared, settings=settings)
        prepare(Corpus(source=fspath(corpus), field=field), Selection(), prepared)
        words = refuse_early(job)
        if variants.variant(kind).changes_tokenizer:
            note(changed_words(words))
        if regime == "rows":
            note("`rows` teaches these families for one person at a time, and not whose a pronoun is.")
        else:
            note("`lora` can take an hour on a CPU. The regime rows takes minutes, and teaches one person at a time.")
        return _train_and_measure(job, evaluation, folder, overwrite, words)


def _given(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _train_and_measure(
    job: Job, evaluation: Evaluation, folder: Path, overwrite: bool, words: list[str]
) -> AdaptResult:
    note("Measuring the base model.")
    measurer = BesideBase(evaluation, job.base)
    base_results = measurer.measure(job.base)
    note("Training.")
    gc.collect()
    trained = train(job, destination=folder)
    remove_leftovers(folder)
    with atomic_folder(folder, "checkpoint", overwrite=overwrite) as temporary:
        trained.save(temporary)
        del trained
        note("Measuring the adapted model.")
        # Loaded from its files, so that the figures are those of what was written.
        saved = replace(job.base, id=str(temporary), revision=None)
        results, manifest = measurer.measure(saved), read_manifest(temporary, "checkpoint")
        before = evaluation.save(base_results, job.base.describe(), temporary / "before", "before")
        after = evaluation.save(results, saved.describe() | {"model": str(folder)}, temporary / "after", "after")
        more = {"before": before, "training": manifest, "other_changed_words": words, **_verdict(before, after)}
        (temporary / "README.md").write_text(model_card(after | more, results.generations), encoding="utf-8")
    forget_states(folder)
    if kept := added_files(folder):
        note(f"Kept your files in {folder}: {', '.join(kept)}. Any that came from the earlier weights are out of date.")
    return AdaptResult(after | more, folder)


def _verdict(before: dict[str, Any], after: dict[str, Any]) -> dict[str, Any]:
    found = list(harms(before, after))
    short = shortfalls(after, [family.name for family in parse_families(after["pronouns"])])
    return {
        "passed": not any(harm.is_beyond_noise for harm in found),
        "warnings": [f"{capitalise(text)}." for text in (*(harm.description for harm in found), *short)],
    }
