"""One cell of a study: a composed configuration as the library's own settings."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pronoun_parity.datasets.mix import Mix, build_corpus
from pronoun_parity.datasets.preparing import Augmentation, Selection, find_or_build
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.errors import require
from pronoun_parity.evaluation.settings import FULL, EvaluationSettings
from pronoun_parity.experiments.code import code_hash
from pronoun_parity.experiments.config import flatten
from pronoun_parity.from_config import build
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.plugins import TARGET, foreign_files
from pronoun_parity.training.settings import SOURCES, ResumeSettings, TrainingSettings
from pronoun_parity.urls import is_url, public_url

if TYPE_CHECKING:
    from pronoun_parity.evaluation.backends.server import Server
    from pronoun_parity.training.footprint import Shape
    from pronoun_parity.training.job import Job

_CURVE_NAMES = 4


@dataclass(frozen=True)
class _ServerSettings:
    served_model: str | None
    concurrency: int
    timeout: float


@dataclass(frozen=True)
class Cell:
    config: dict[str, Any]

    @property
    def is_served(self) -> bool:
        return is_url(self.config["model"]["id"])

    @property
    def public_config(self) -> dict[str, Any]:
        """Return the config without the password or key that a server's URL may hold."""
        model = self.config["model"]
        return self.config | {"model": model | {"id": public_url(model["id"])}} if self.is_served else self.config

    @property
    def axes(self) -> dict[str, str]:
        """Return the values that a sweep varies, as plain columns. Only training on windows has a split."""
        config = self.config
        names = {axis: str(config[axis]["name"]) for axis in ("model", "tokenizer", "regime", "corpus")}
        if self.is_served:  # it is measured as it is, whatever the sweep trains
            model = "-".join(filter(None, [names["model"], str(self.config["server"]["served_model"] or "")]))
            return names | {"model": model, "tokenizer": "orig", "regime": "none", "split": "none"}
        source = SOURCES.get(config["regime"].get("examples"))
        has_split = source and not source.is_endless and names["regime"] != "none"
        return names | {"split": str(config["split"]["percent"]) if has_split else "none"}

    @property
    def has_split(self) -> bool:
        return self.axes["split"] != "none"

    @property
    def name(self) -> str:
        axes = self.axes
        parts = [axes["model"], axes["tokenizer"], axes["regime"]]
        parts += [] if axes["split"] == "none" else [f"split{axes['split']}"]
        return "_".join([*parts, f"seed{self.config['seed']}"])

    @property
    def pronouns(self) -> str:
        value = self.config["pronouns"]
        return ",".join(map(str, value)) if isinstance(value, list) else str(value)

    def server(self) -> "Server":
        from pronoun_parity.evaluation.backends.server import Server

        settings = build(_ServerSettings, **self.config["server"])
        url, name = self.config["model"]["id"], settings.served_model
        return Server(url, name, concurrency=settings.concurrency, timeout=settings.timeout)

    def base(self) -> ModelSource:
        require(not self.is_served, "A server's model cannot be trained. To measure it, use `parity train`.")
        model, accelerator = self.config["model"], self.config["trainer"]["accelerator"]
        device = "cuda" if accelerator == "gpu" else accelerator
        return build(ModelSource, id=model["id"], revision=model["revision"], device=device)

    def corpus(self) -> Corpus | Mix:
        return build_corpus(self.config["corpus"])

    def selection(self) -> Selection:
        return build(Selection, **self.config["data"])

    def augmentation(self) -> Augmentation:
        split, seed = self.config["split"]["percent"], self.config["data"]["seed"]
        return build(Augmentation, pronouns=self.pronouns, split=split, seed=seed)

    def training(self) -> TrainingSettings:
        from pronoun_parity.training import regimes

        config = self.config
        values = {**config["training"], **config["trainer"], **config["regime"]}
        budget, is_endless = config["max_tokens"], not self.has_split and "examples" in values
        if budget is None and is_endless:
            budget = regimes.recipe("lora" if values["examples"] == "episodes" else "rows")["max_tokens"]
        return regimes.settings_for(values.pop("name"), **values, max_tokens=budget, seed=config["seed"])

    def job(self, corpus: Path | None) -> "Job":
        from pronoun_parity.training import footprint
        from pronoun_parity.training.job import Job

        resume, settings = build(ResumeSettings, **self.config["resume"]), self.training()
        if footprint.needs_fitting(settings):
            settings = footprint.fitted(settings, self.shape(), footprint.gpu_bytes())
        return Job(
            base=self.base(),
            tokenizer=self._tokenizer,
            pronouns=self.pronouns,
            corpus=corpus,
            settings=settings,
            resume=resume,
            midway=self._curve(),
        )

    def shape(self) -> "Shape":
        from pronoun_parity.training.footprint import Shape

        return Shape.of(self.base(), self.config["model"].get("parameters"))

    def training_code(self) -> str:
        """Return the hash of the code that trains this cell, with a user's own tokenizer or regime."""
        from pronoun_parity.tokenization.variants import variant

        own = foreign_files(type(variant(self._tokenizer)), self.training().regime_class)
        return code_hash("training", *own)

    @property
    def _tokenizer(self) -> str:
        return self.config["tokenizer"].get(TARGET) or self.axes["tokenizer"]

    def _curve(self) -> EvaluationSettings:
        settings = replace(self.evaluation(), precision=FULL)  # training has its own
        names = min(settings.names, _CURVE_NAMES)
        return replace(settings, benchmark="builtin-dev", measures="consistency", names=names, system_prompt=None)

    def evaluation(self) -> EvaluationSettings:
        values = {k: ",".join(map(str, v)) if isinstance(v, list) else v for k, v in self.config["evaluation"].items()}
        return build(
            EvaluationSettings, **values, pronouns=self.pronouns, benchmark=self.config["benchmark"]["sources"]
        )

    def corpus_folder(self) -> Path | None:
        """Find or build the corpus, which cells with the same needs share. Return None if nothing is trained."""
        if not self.training().regime_class.trains:
            return None
        augmentation = self.augmentation() if self.has_split else None
        return find_or_build(self.corpus(), self.selection(), augmentation, Path(self.config["paths"]["data"]))

    def parameters(self, *sections: str) -> dict[str, Any]:
        """Return these sections of the public config, flattened to dotted keys."""
        return flatten({section: self.public_config[section] for section in sections})
