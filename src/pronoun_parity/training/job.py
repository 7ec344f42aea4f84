"""Fine-tune a model on a prepared corpus, and export it as an ordinary transformers folder."""

import os
import shutil
import tempfile
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import torch

from pronoun_parity.datasets import embedded
from pronoun_parity.datasets.chat_files import as_text
from pronoun_parity.datasets.preparing import Part
from pronoun_parity.errors import ParityError, require
from pronoun_parity.evaluation.settings import EvaluationSettings
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.plugins import TARGET
from pronoun_parity.pronouns import parse_families
from pronoun_parity.storage import MANIFEST, atomic_folder, read_manifest, remove_leftovers, value_hash, write_manifest
from pronoun_parity.tokenization.files import TOKENIZER_FILES, save_tokenizer
from pronoun_parity.tokenization.parity import other_changed_words
from pronoun_parity.tokenization.variants import variant
from pronoun_parity.training import regimes
from pronoun_parity.training.callbacks import Logger
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.curve import Curve
from pronoun_parity.training.export import save_model
from pronoun_parity.training.fit import Summary, fit, precision_for, uses_gpu
from pronoun_parity.training.module import PronounModule
from pronoun_parity.training.ranks import is_first
from pronoun_parity.training.regimes._base import Regime
from pronoun_parity.training.settings import MEMORY_SETTINGS, ResumeSettings, TrainingSettings


@dataclass(frozen=True, kw_only=True)
class Job:
    base: ModelSource
    tokenizer: str  # a variant's name, or the path of a user's own
    pronouns: str
    corpus: Path | None  # None if nothing is trained
    settings: TrainingSettings
    resume: ResumeSettings = field(default_factory=ResumeSettings)
    midway: EvaluationSettings | None = None  # of the learning curve, which is logged at each validation

    def __post_init__(self) -> None:
        reads_choices = self.settings.data.source.is_endless or self.settings.learning.family_loss
        require(
            variant(self.tokenizer).marks_pronouns or not reads_choices,
            f"{self.tokenizer} is for experiments with the paper's loss: `full` or `lexical`, and no `family_loss`.",
        )

    @property
    def changes_model(self) -> bool:
        return self.settings.regime_class.trains or variant(self.tokenizer).changes_tokenizer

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
        """Return a hash of everything that decides the weights."""
        manifest = self.manifest(Summary())
        return value_hash([manifest["base"]["revision"], _recipe(manifest)])

    def made(self, folder: Path) -> bool:
        """Whether the folder holds this job's weights."""
        if not (folder / MANIFEST).exists():
            return False
        stored = read_manifest(folder, "checkpoint")
        if stored["settings"].get(TARGET) != self.settings.target:  # a class that a manifest names is never imported
            return False
        return _recipe(stored) == _recipe(self.manifest(Summary())) and stored["base"]["revision"] == self.base.commit()


def _recipe(manifest: dict[str, Any]) -> list[Any]:
    try:
        settings = regimes.settings_for(**manifest["settings"]).flat() | dict.fromkeys(MEMORY_SETTINGS)
    except ParityError:  # an earlier release's recipe can have settings that are gone
        settings = manifest["settings"]
    return [settings, manifest["tokenizer"], manifest["pronouns"], manifest["corpus"] and manifest["corpus"]["hashes"]]


@dataclass(frozen=True)
class Trained:
    job: Job
    regime: Regime
    context: TrainingContext
    summary: Summary

    def save(self, folder: Path) -> None:
        """Write the checkpoint into an existing folder. An unchanged base model is only named in the manifest."""
        job, manifest = self.job, self.job.manifest(self.summary)
        if job.changes_model:
            by_regime = "float32" if job.settings.regime_class.saves_float32 else job.base.stored_dtype()
            dtype = job.settings.hardware.save_dtype or by_regime
            if dtype == "float32":
                self.regime.to("cpu", torch.float32)
            self.regime.prepare_export(folder, manifest)
            save_model(self.regime.model, job.base, dtype, folder)
            _save_tokenizer(job, self.context, folder)
        write_manifest(folder, "checkpoint", **manifest)

    def export(self, folder: Path) -> None:
        remove_leftovers(folder)
        with atomic_folder(folder, "checkpoint") as temporary:
            self.save(temporary)
        forget_states(folder)


def train(job: Job, log: Logger | None = None, destination: Path | None = None) -> Trained:
    """Train this process's rank of the job. With a `destination`, save the state beside it, and resume from that."""
    context = _context(job)
    model = context.model
    if job.changes_model:
        _try_tokenizer(job, context)
    if not job.settings.regime_class.trains:
        return Trained(
            job, job.settings.regime_class(context), context, Summary(model_parameters=model.num_parameters())
        )
    # No one rank of FSDP has a model that it could score alone.
    can_score = is_first(job.settings) and not job.settings.hardware.is_sharded
    curve = Curve(context, job.midway, log) if job.midway and log and can_score else None
    if curve:
        curve.at_start()
    module, states = PronounModule(context, job.base.stored_dtype()), destination and _states_beside(destination)
    check = partial(curve.at_validation, module) if curve else None
    summary = fit(module, log, check, identity=job.identity(), states=states, resume=job.resume)
    return Trained(job, module.regime, context, summary)


def refuse_early(job: Job) -> list[str]:
    """Raises whatever training would refuse, without training. Returns the other words whose tokens will change."""
    context = _context(job)
    job.settings.regime_class.check_model(context)
    _try_tokenizer(job, context)
    texts = chain(embedded.words(), (as_text(document) for document, _ in context.parts["train"]))
    return (
        other_changed_words(context.base_tokenizer, context.tokenizer, context.families, texts)
        if context.new_tokens
        else []
    )


def _context(job: Job) -> TrainingContext:
    settings, corpus, stored = job.settings, job.corpus, job.base.stored_dtype()
    on_gpu = uses_gpu(settings) and not settings.hardware.is_sharded  # FSDP moves each shard itself
    regime, precision = settings.regime_class, precision_for(settings, stored)
    on_cpu_in_bfloat16 = regime.bfloat16_on_cpu and (precision, stored) == ("bf16-mixed", "bfloat16")
    is_mixed = precision.endswith("mixed") if on_gpu else on_cpu_in_bfloat16
    dtype = stored if is_mixed and regime.trains and not regime.trains_everything else "float32"
    device = f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if on_gpu else "cpu"
    source = replace(job.base, dtype=dtype, device=device)
    parts = {part: Part(corpus, part) for part in ("train", "validation") if corpus}
    cache = corpus and corpus.parent / "windows" / value_hash(read_manifest(corpus, "corpus")["hashes"])[:12]
    families = parse_families(job.pronouns)
    return TrainingContext(
        source.load_model(), source.load_tokenizer(), job.tokenizer, families, parts, settings, cache
    )


def _save_tokenizer(job: Job, context: TrainingContext, folder: Path) -> None:
    files = job.base.files(TOKENIZER_FILES)
    save_tokenizer(context.base_tokenizer, context.tokenizer, files, folder, context.families, context.model.config)


def _try_tokenizer(job: Job, context: TrainingContext) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        _save_tokenizer(job, context, Path(scratch))


def forget_states(destination: Path) -> None:
    shutil.rmtree(_states_beside(destination), ignore_errors=True)


def _states_beside(destination: Path) -> Path:
    return destination.resolve().with_name(f".{destination.resolve().name}.resume")


def checkpoint_source(folder: Path, like: ModelSource) -> ModelSource:
    """Return where to load a checkpoint from: its folder, or the base model that it names."""
    base = read_manifest(folder, "checkpoint")["base"]
    if (folder / "config.json").exists():
        return replace(like, id=str(folder), revision=None)
    return replace(like, id=base["model"])
