"""Fine-tune a model on a prepared corpus, and export it as an ordinary transformers folder."""

import json
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pronoun_parity.errors import ParityError, unknown
from pronoun_parity.models import ModelSource
from pronoun_parity.pronouns import parse_families
from pronoun_parity.storage import atomic_folder, read_manifest, write_manifest
from pronoun_parity.tokenization.parity import TOKENIZERS, save_tokenizer
from pronoun_parity.training.callbacks import Logger
from pronoun_parity.training.fit import Summary, fit, uses_gpu
from pronoun_parity.training.settings import TrainingSettings
from pronoun_parity.training.setup import apply_tokenizer, build_module
from pronoun_parity.workflows.corpus import read_documents
from pronoun_parity.workflows.patch import PATCH_FILE, Patch

MESSAGE_MARK = "parity-worker:"
# Looks at a model in the course of training, after the given update.
Check = Callable[[int, PreTrainedModel, PreTrainedTokenizerBase], None]


@dataclass(frozen=True, kw_only=True)
class Job:
    base: ModelSource
    tokenizer: str
    pronouns: str
    corpus: Path | None  # None if nothing is trained
    settings: TrainingSettings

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


def train(job: Job, log: Logger | None = None, check: Check | None = None) -> Trained:
    """In this process. With several devices, only the worker module may call this."""
    # Weights train in float32. With several devices, Lightning moves them to each rank's own.
    on_one_gpu = uses_gpu(job.settings) and job.settings.devices == 1
    source = replace(job.base, dtype="float32", device="cuda" if on_one_gpu else "cpu")
    model, base_tokenizer = source.load_model(), source.load_tokenizer()
    families, settings = parse_families(job.pronouns), job.settings
    if settings.regime == "none" or job.corpus is None:
        tokenizer, _ = apply_tokenizer(model, base_tokenizer, job.tokenizer, families, settings.seed)
        return Trained(job, model, tokenizer, Summary())

    patch = Patch.for_base(model, base_tokenizer) if settings.regime == "rows" else None
    parts = {part: read_documents(job.corpus, part) for part in ("train", "validation")}
    module, tokenizer = build_module(model, base_tokenizer, job.tokenizer, families, parts, settings)
    summary = fit(module, log, (lambda update: check(update, model, tokenizer)) if check else None)
    if patch and module.rows:
        patch = patch.with_changes(model, base_tokenizer, tokenizer, module.rows.ids.tolist())
    return Trained(job, model, tokenizer, summary, patch)


def finetune(job: Job, folder: Path, log: Logger) -> None:
    """Trains and writes the checkpoint, on any number of devices."""
    with atomic_folder(folder, "checkpoint") as temporary:
        if job.settings.devices > 1 and job.settings.regime != "none":
            _run_worker(job, temporary, log)
        else:
            train(job, log).save(temporary)


def checkpoint_source(folder: Path, like: ModelSource) -> ModelSource:
    """Where to load a checkpoint from: its folder, or the base model that it names."""
    base = read_manifest(folder, "checkpoint")["base"]
    if (folder / "config.json").exists():
        return replace(like, id=str(folder), revision=None)
    return replace(like, id=base["model"])


def _run_worker(job: Job, folder: Path, log: Logger) -> None:
    """Lightning starts other ranks by running the command line again, which under Hydra would replay the sweep."""
    failure = "A training process died. Its own message is above."
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "job.pickle"
        path.write_bytes(pickle.dumps(job))
        command = [sys.executable, "-m", "pronoun_parity.workflows.worker", str(path), str(folder)]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as worker:
            for line in worker.stdout or ():
                if line.startswith(MESSAGE_MARK):
                    message = json.loads(line.removeprefix(MESSAGE_MARK))
                    failure = message.get("error", failure)
                    if "metrics" in message:
                        log(message["update"], message["metrics"])
    if worker.returncode:
        raise ParityError(failure)
