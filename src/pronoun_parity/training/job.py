"""Fine-tune a model on a prepared corpus, and export it as an ordinary transformers folder."""

import shutil
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pronoun_parity.datasets.preparing import Part
from pronoun_parity.errors import unknown
from pronoun_parity.evaluation.settings import EvaluationSettings
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.models import ModelSource
from pronoun_parity.pronouns import parse_families
from pronoun_parity.storage import atomic_folder, read_manifest, remove_leftovers, value_hash, write_manifest
from pronoun_parity.tokenization.parity import TOKENIZERS, save_tokenizer
from pronoun_parity.training.callbacks import Logger
from pronoun_parity.training.fit import Summary, fit, uses_gpu
from pronoun_parity.training.patches import PATCH_FILE, Patch
from pronoun_parity.training.settings import ResumeSettings, TrainingSettings
from pronoun_parity.training.setup import apply_tokenizer, build_module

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
        return self.settings.regime != "none" or self.tokenizer != "orig"

    def manifest(self, summary: Summary) -> dict[str, Any]:
        corpus = self.corpus and read_manifest(self.corpus, "corpus")
        return {
            "base": self.base.describe(),
            "tokenizer": self.tokenizer,
            "pronouns": [family.spec for family in parse_families(self.pronouns)],
            "corpus": corpus and {key: corpus[key] for key in ("source", "settings", "hashes")},
            "settings": asdict(self.settings),
            "summary": asdict(summary),
        }

    def identity(self) -> str:
        """Of all that decides the weights."""
        return value_hash(self.manifest(Summary()))


@dataclass(frozen=True)
class Trained:
    job: Job
    model: PreTrainedModel
    tokenizer: PreTrainedTokenizerBase
    summary: Summary
    patch: Patch | None = None

    def save(self, folder: Path) -> None:
        """Into a folder that exists. For the base model unchanged, the manifest alone names it."""
        manifest = self.job.manifest(self.summary)
        if self.job.changes_model:
            self.model.save_pretrained(folder)
            save_tokenizer(self.tokenizer, folder, parse_families(self.job.pronouns))
        if self.patch:
            self.patch.save(folder / PATCH_FILE, manifest)
        write_manifest(folder, "checkpoint", **manifest)

    def export(self, folder: Path) -> None:
        remove_leftovers(folder)
        with atomic_folder(folder, "checkpoint") as temporary:
            self.save(temporary)
        forget_states(folder)


def train(job: Job, log: Logger | None = None, destination: Path | None = None) -> Trained:
    """This process's rank of the job. With a `destination`, the run saves its state beside that, and resumes."""
    # Weights train in float32. With several devices, Lightning moves them to each rank's own.
    on_one_gpu = uses_gpu(job.settings) and job.settings.ranks == 1
    source = replace(job.base, dtype="float32", device="cuda" if on_one_gpu else "cpu")
    model, base_tokenizer = source.load_model(), source.load_tokenizer()
    families, settings = parse_families(job.pronouns), job.settings
    if settings.regime == "none" or job.corpus is None:
        tokenizer, _ = apply_tokenizer(model, base_tokenizer, job.tokenizer, families, settings.seed)
        return Trained(job, model, tokenizer, Summary(model_parameters=model.num_parameters()))

    patch = Patch.for_base(model, base_tokenizer) if settings.regime == "rows" else None
    parts = {part: Part(job.corpus, part) for part in ("train", "validation")}
    windows = job.corpus.parent / "windows" / value_hash(read_manifest(job.corpus, "corpus")["hashes"])[:12]
    module, tokenizer = build_module(model, base_tokenizer, job.tokenizer, families, parts, settings, windows)

    def check(update: int) -> None:
        if job.midway and log:
            results = Evaluation(job.midway).run(model, tokenizer)
            log(update, {MIDWAY_METRIC: min(results.values("consistency").values())})

    states = destination and _states_beside(destination)
    summary = fit(module, log, check if job.midway else None, identity=job.identity(), states=states, resume=job.resume)
    if patch and module.rows:
        patch = patch.with_changes(model, base_tokenizer, tokenizer, module.rows.ids.tolist())
    return Trained(job, module.model, tokenizer, summary, patch)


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
