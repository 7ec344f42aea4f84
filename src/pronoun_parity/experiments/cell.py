"""One cell of a study: a composed configuration as the library's own settings."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pronoun_parity.datasets.mix import Mix
from pronoun_parity.datasets.preparing import Augmentation, find_or_build
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.evaluation.settings import EvaluationSettings
from pronoun_parity.experiments.config import flatten
from pronoun_parity.experiments.typed import build, build_corpus
from pronoun_parity.models import ModelSource
from pronoun_parity.training.settings import ADAPT, RowSettings, TrainingSettings


@dataclass(frozen=True)
class Cell:
    config: dict[str, Any]

    @property
    def axes(self) -> dict[str, str]:
        """What a sweep varies, as plain columns. Only windows have a split."""
        config = self.config
        names = {axis: str(config[axis]["name"]) for axis in ("model", "tokenizer", "regime", "corpus")}
        has_split = config["regime"].get("examples") == "windows" and names["regime"] != "none"
        return names | {"split": str(config["split"]["percent"]) if has_split else "none"}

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

    def base(self) -> ModelSource:
        model, accelerator = self.config["model"], self.config["trainer"]["accelerator"]
        device = "cuda" if accelerator == "gpu" else accelerator
        return build(ModelSource, id=model["id"], revision=model["revision"], device=device)

    def corpus(self) -> Corpus | Mix:
        return build_corpus(self.config["corpus"])

    def augmentation(self) -> Augmentation:
        split, seed = self.config["split"]["percent"], self.config["data"]["seed"]
        return build(Augmentation, pronouns=self.pronouns, split=split, seed=seed)

    def training(self) -> TrainingSettings:
        config = self.config
        values = {**config["training"], **config["trainer"], **config["regime"]}
        values["regime"] = values.pop("name")
        values["rows"] = build(RowSettings, **values.get("rows", {}))
        budget = config["max_tokens"]
        if budget is None and values.get("examples") == "passages":
            budget = ADAPT.max_tokens
        return build(TrainingSettings, **values, max_tokens=budget, seed=config["seed"])

    def evaluation(self) -> EvaluationSettings:
        values = {k: ",".join(v) if isinstance(v, list) else v for k, v in self.config["evaluation"].items()}
        return build(
            EvaluationSettings, **values, pronouns=self.pronouns, benchmark=self.config["benchmark"]["sources"]
        )

    def corpus_folder(self) -> Path | None:
        """Built once, and shared by every cell that needs the same."""
        if self.axes["regime"] == "none":
            return None
        augmentation = None if self.axes["split"] == "none" else self.augmentation()
        return find_or_build(
            self.corpus(), self.config["data"]["seed"], augmentation, Path(self.config["paths"]["data"])
        )

    def parameters(self, *sections: str) -> dict[str, Any]:
        """The sections, flat."""
        return flatten({section: self.config[section] for section in sections})
