"""Fine-tune a model on a prepared corpus, and export it as an ordinary transformers folder."""

import shutil
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from transformers import PreTrainedTokenizerBase

from pronoun_parity.datasets.preparing import Part
from pronoun_parity.errors import unknown
from pronoun_parity.evaluation.backends.causal import CausalModel
from pronoun_parity.evaluation.settings import EvaluationSettings
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.models import ModelSource
from pronoun_parity.pronouns import parse_families
from pronoun_parity.storage import MANIFEST, atomic_folder, read_manifest, remove_leftovers, value_hash, write_manifest
from pronoun_parity.tokenization.parity import TOKENIZERS, save_tokenizer
from pronoun_parity.training.callbacks import Logger
from pronoun_parity.training.fit import Summary, fit, uses_gpu
from pronoun_parity.training.module import PronounModule
from pronoun_parity.training.regimes._base import Regime
from pronoun_parity.training.settings import MEMORY_SETTINGS, ResumeSettings, TrainingSettings
from pronoun_parity.training.start import Start

MIDWAY_METRIC = "worst_consistency"


@dataclass(frozen=True, kw_only=True)
class Job:
    base: ModelSource
    tokenizer: str
    pronouns: str
    corpus: Path | None  # None if nothing is trained
    settings: TrainingSettings
    resume: ResumeSettings = field(default_factory=ResumeSettings)
    midway: EvaluationSettings | None = None  # logs MIDWAY_METRIC at each validation but the last

    def __post_init__(self) -> None:
        if self.tokenizer not in TOKENIZERS:
            raise unknown("tokenizer", self.tokenizer, TOKENIZERS)

    @property
    def changes_model(self) -> bool:
        return self.settings.kind.trains or self.tokenizer != "orig"

    def manifest(self, summary: Summary) -> dict[str, Any]:
        corpus = self.corpus and read_manifest(self.corpus, "corpus")
        return {
            "base": self.base.describe(),
            "tokenizer": self.tokenizer,
            "pronouns": [family.spec for family in parse_families(self.pronouns)],
            "corpus": corpus and {key: corpus[key] for key in ("source", "settings", "hashes")},
            "settings": self.settings.flat(),
            "summary": asdict(summary),
        }

    def identity(self) -> str:
        """Of all that decides the weights."""
        manifest = self.manifest(Summary())
        return value_hash([manifest["base"]["revision"], _recipe(manifest)])

    def made(self, folder: Path) -> bool:
        """Whether the folder holds this job's weights, from this release or an earlier one."""
        if not (folder / MANIFEST).exists():
            return False
        stored, written = read_manifest(folder, "checkpoint"), (folder / MANIFEST).stat().st_mtime
        is_same_recipe = _recipe(stored) == _recipe(self.manifest(Summary()))
        return is_same_recipe and self.base.is_unchanged(stored["base"]["revision"], written)


def _recipe(manifest: dict[str, Any]) -> list[Any]:
    settings = TrainingSettings.of(**manifest["settings"]).flat() | dict.fromkeys(MEMORY_SETTINGS)
    return [settings, manifest["tokenizer"], manifest["pronouns"], manifest["corpus"] and manifest["corpus"]["hashes"]]


@dataclass(frozen=True)
class Trained:
    job: Job
    regime: Regime
    tokenizer: PreTrainedTokenizerBase
    summary: Summary

    def save(self, folder: Path) -> None:
        """Into a folder that exists. For the base model unchanged, the manifest alone names it."""
        manifest = self.job.manifest(self.summary)
        if self.job.changes_model:
            self.regime.prepare_export(folder, manifest)
            self.regime.model.save_pretrained(folder)
            save_tokenizer(self.tokenizer, folder, parse_families(self.job.pronouns))
        write_manifest(folder, "checkpoint", **manifest)

    def export(self, folder: Path) -> None:
        remove_leftovers(folder)
        with atomic_folder(folder, "checkpoint") as temporary:
            self.save(temporary)
        forget_states(folder)


def train(job: Job, log: Logger | None = None, destination: Path | None = None) -> Trained:
    """This process's rank of the job. With a `destination`, the run saves its state beside that, and resumes."""
    # Weights train in float32. With several devices, Lightning moves them to each rank's own.
    on_one_gpu = uses_gpu(job.settings) and job.settings.hardware.ranks == 1
    source = replace(job.base, dtype="float32", device="cuda" if on_one_gpu else "cpu")
    model, corpus = source.load_model(), job.corpus
    parts = {part: Part(corpus, part) for part in ("train", "validation") if corpus}
    cache = corpus and corpus.parent / "windows" / value_hash(read_manifest(corpus, "corpus")["hashes"])[:12]
    start = Start(
        model, source.load_tokenizer(), job.tokenizer, parse_families(job.pronouns), parts, job.settings, cache
    )
    if not job.settings.kind.trains:
        return Trained(job, job.settings.kind(start), start.tokenizer, Summary(model_parameters=model.num_parameters()))

    def check(update: int) -> None:
        if job.midway and log:
            results = Evaluation(job.midway).run(CausalModel(model, start.tokenizer))
            log(update, {MIDWAY_METRIC: results.worst_consistency()})

    module, states = PronounModule(start), destination and _states_beside(destination)
    summary = fit(module, log, check if job.midway else None, identity=job.identity(), states=states, resume=job.resume)
    return Trained(job, module.regime, start.tokenizer, summary)


def forget_states(destination: Path) -> None:
    shutil.rmtree(_states_beside(destination), ignore_errors=True)


def _states_beside(destination: Path) -> Path:
    return destination.resolve().with_name(f".{destination.resolve().name}.resume")


def checkpoint_source(folder: Path, like: ModelSource) -> ModelSource:
    """Where to load a checkpoint from: its folder, or the base model that it names."""
    base = read_manifest(folder, "checkpoint")["base"]
    if (folder / "config.json").exists():
        return replace(like, id=str(folder), revision=None)
    return replace(like, id=base["model"])
