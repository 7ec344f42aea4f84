"""`parity tune`: an Optuna study on the development half of `builtin`."""

import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import optuna

from pronoun_parity.errors import require, unknown
from pronoun_parity.evaluation import backends
from pronoun_parity.evaluation.results import is_consistency
from pronoun_parity.evaluation.settings import FULL
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.experiments import steps
from pronoun_parity.experiments.cell import Cell
from pronoun_parity.experiments.config import flatten
from pronoun_parity.experiments.tracking import Run, Tracker
from pronoun_parity.experiments.trials import Trials
from pronoun_parity.machine import torchrun
from pronoun_parity.progress import note
from pronoun_parity.storage import read_manifest, value_hash
from pronoun_parity.training.curve import MIDWAY_METRIC

_NOT_STUDIED = (
    "model.parameters",
    "corpus.tokens",
    "trainer.strategy",
    "trainer.gradient_checkpointing",
)


@dataclass(frozen=True, kw_only=True)
class Trial:
    number: int
    state: str
    settings: dict[str, float]
    worst_consistency: float | None = None
    perplexity_rise: float | None = None
    best: bool = False  # among those within the perplexity limit


def objective_value(worst_consistency: float, perplexity_rise: float, limit: float) -> float:
    """Score a trial. Any within the perplexity limit beats any outside it, and outside it nearer is better."""
    return worst_consistency if perplexity_rise <= limit else limit - perplexity_rise


class _Objective:
    def __init__(
        self, cell: Cell, corpus: Path | None, ranges: dict[str, list[float]], tracker: Tracker, parent: Run
    ) -> None:
        self._corpus, self._ranges = corpus, ranges
        self._tracker, self._parent = tracker, parent
        evaluation = cell.config["evaluation"] | {"measures": "consistency,perplexity", "system_prompt": None}
        benchmark = dict.fromkeys(("name", "sources"), cell.training().regime_class.tuned_on)
        self._cell = Cell(cell.config | {"evaluation": evaluation, "benchmark": benchmark})
        settings = self._cell.evaluation()
        self._midway, self._final = replace(settings, measures="consistency", precision=FULL), Evaluation(settings)
        results = Evaluation(replace(settings, measures="perplexity")).run(backends.load(cell.base().fitted()))
        require(results.values("perplexity"), "Perplexity cannot be measured on evaluation.ordinary_text.")
        self._base_perplexity = results.values("perplexity")[None]

    def __call__(self, trial: optuna.Trial, scratch: Path) -> float:
        cell = Cell(
            _with(self._cell.config, {k: trial.suggest_float(k, *r, log=True) for k, r in self._ranges.items()})
        )
        note(f"Trial {trial.number}: {trial.params}")
        key = "trial", f"{self._parent.id}-{trial.number}"
        with self._tracker.run(f"trial-{trial.number}", key, parent=self._parent) as run:
            steps.describe(cell, run)
            run.log_parameters({"benchmark": cell.config["benchmark"]["name"]})
            try:
                return self._measure(cell, trial, run, scratch / "checkpoint")
            except optuna.TrialPruned:
                run.tag("pruned", True)
        raise optuna.TrialPruned  # out here, because a pruned run has not failed

    def _measure(self, cell: Cell, trial: optuna.Trial, run: Run, folder: Path) -> float:
        def log(update: int, metrics: dict[str, float]) -> None:
            run.log_metrics(update, metrics)
            if MIDWAY_METRIC in metrics:
                trial.report(metrics[MIDWAY_METRIC], update)
                if trial.should_prune():
                    raise optuna.TrialPruned

        steps.train(replace(cell.job(self._corpus), midway=self._midway), folder, log)
        steps.record_checkpoint(folder, run)
        rows = steps.evaluate(cell, self._final, folder, folder.with_name("results"), run)["results"]
        worst = min(row["value"] for row in rows if is_consistency(row))
        rise = next(row["value"] for row in rows if row["metric"] == "perplexity") / self._base_perplexity - 1
        outcome = {"worst_consistency": worst, "perplexity_rise": rise}
        for key, value in outcome.items():
            trial.set_user_attr(key, value)
        run.log_metrics(read_manifest(folder, "checkpoint")["summary"]["updates"], outcome)
        return objective_value(worst, rise, cell.config["tune"]["perplexity_limit"])


def tune(cell: Cell) -> list[Trial]:
    """Runs until the study has `tune.trials` trials, counting those of earlier runs."""
    options, settings = cell.config["tune"], cell.training()
    require(settings.regime_class.trains, f"regime={settings.regime} trains nothing, so there is nothing to tune.")
    require(
        not torchrun(),
        "`parity tune` starts its own ranks. Leave out torchrun, and set trainer.devices.",
    )
    ranges, current = flatten(options["search"] or settings.regime_class.search), flatten(cell.config)
    for key, bounds in ranges.items():
        if key not in current:
            raise unknown("setting to search", key, [name for name in current if name.startswith("regime.")])
        is_range = isinstance(bounds, list) and len(bounds) == 2 and 0 < bounds[0] < bounds[1]
        require(is_range, f"The range of {key} must be [low, high], both above 0.")

    cell.base().load_tokenizer()
    tracker, corpus = Tracker(cell.config["tracking"]["experiment"]), cell.corpus_folder()
    assert corpus
    identity = [_as_studied(cell.config), read_manifest(corpus, "corpus")["hashes"]]
    name = options["study"] or f"{cell.name}_{value_hash(identity)[:8]}"
    in_range = all(low <= (current[key] or 0) <= high for key, (low, high) in ranges.items())
    first = {key: current[key] for key in ranges} if in_range else None
    study = Trials(name, seed=settings.seed, first=first, outputs=Path(cell.config["paths"]["outputs"]))

    with tracker.run(f"tune_{name}", ("study", name)) as parent:
        parent.log_config(cell.config)
        remaining = options["trials"] - len(study.ended())
        if remaining > 0:
            objective = _Objective(cell, corpus, ranges, tracker, parent)
            for _ in range(remaining):
                study.run_next(objective)
        trials = _summarise(study, options["perplexity_limit"])
        for trial in trials:
            if trial.best:
                parent.log_metrics(len(trials), {"best_worst_consistency": trial.worst_consistency})
                parent.tag("best_settings", trial.settings)
    return trials


def _as_studied(config: dict[str, Any]) -> dict[str, Any]:
    """Return the settings that a study is named for: all but those that change no trial."""
    studied = {
        section: {key: value for key, value in values.items() if f"{section}.{key}" not in _NOT_STUDIED}
        if isinstance(values, dict)
        else values
        for section, values in config.items()
        if section not in ("resume", "grid", "server", "pipeline")
    }
    return studied | {"tune": config["tune"] | {"trials": None}}


def _summarise(study: Trials, limit: float) -> list[Trial]:
    trials = [
        Trial(number=trial.number, state=trial.state.name.lower(), settings=trial.params, **trial.user_attrs)
        for trial in study.ended()
    ]
    allowed = [trial for trial in trials if trial.perplexity_rise is not None and trial.perplexity_rise <= limit]
    best = max(allowed, key=lambda trial: (trial.worst_consistency, -(trial.perplexity_rise or 0)), default=None)
    return [replace(trial, best=trial is best) for trial in trials]


def _with(config: dict[str, Any], values: dict[str, float]) -> dict[str, Any]:
    changed = copy.deepcopy(config)
    for key, value in values.items():
        *parents, leaf = key.split(".")
        section = changed
        for parent in parents:
            section = section[parent]
        section[leaf] = value
    return changed
