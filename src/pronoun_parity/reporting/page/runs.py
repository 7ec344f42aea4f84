"""Runs as plain values, whatever store they came from."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from heapq import nlargest
from pathlib import Path
from typing import Any

from pronoun_parity.pronouns import FAMILIAR, parse_sets
from pronoun_parity.reporting.page.paper import Axes
from pronoun_parity.reporting.results import HARM_MARK

_WORST_ITEMS = 5
_SIZE_IN_NAME = re.compile(r"(\d+(?:\.\d+)?)([mb])\b", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class ModelRun:
    id: str
    name: str
    state: str  # "finished", or why it has no results
    parameters: dict[str, str]
    metrics: dict[str, float]
    results: Path | None = None  # the folder
    document: dict[str, Any] = field(default_factory=dict)
    curve: list[dict[str, float]] = field(default_factory=list)  # a point for each validation
    label_parts: dict[str, str] = field(default_factory=dict)  # by the setting that each names
    harms: list[str] = field(default_factory=list)

    @property
    def label(self) -> str:
        label = ", ".join(self.label_parts.values())
        return f"{label} {HARM_MARK}" if self.harms else label

    @property
    def is_base(self) -> bool:
        return self.axes[2:] == ("orig", "none")

    @property
    def axes(self) -> Axes:
        model, split, tokenizer, regime = (self.parameters[key] for key in ("model", "split", "tokenizer", "regime"))
        return model.removesuffix("-deduped"), split, tokenizer, regime  # as the paper and conf/ name Pythia

    @property
    def settings(self) -> frozenset[tuple[str, str]]:
        """Return all the run's parameters except the seed."""
        return frozenset(item for item in self.parameters.items() if item[0] != "seed")

    @property
    def size(self) -> float:
        """Return the model's number of parameters, as recorded or else as its name gives it."""
        return self.metrics.get("model_parameters") or size_by_name(self.parameters["model"])

    @property
    def focus(self) -> str:
        """Return the family that the run is about."""
        pool, familiar = self.document["pool"], [family.name for family in FAMILIAR]
        trained = [family.name for family in parse_sets(self.parameters["pronouns"]) if family.name in pool]
        return next((family for family in [*trained, *pool] if family not in familiar), pool[-1])

    @property
    def test(self) -> tuple[Any, ...]:
        """Return what identifies the run's test: its items and the rules of scoring."""
        precision = self.document.get("precision", "full")
        return *(self.document[key] for key in ("items_hash", "protocol", "chat")), precision

    def row(self, metric: str, family: str | None = None, case: str | None = None) -> dict[str, Any] | None:
        rows = (row for row in self.document["results"] if row["case"] == case and row["value"] is not None)
        own = (row for row in rows if row.get("distractors") is None and not row.get("kind"))
        return next((row for row in own if (row["metric"], row["family"]) == (metric, family)), None)

    def records(self, name: str) -> Iterator[dict[str, Any]]:
        assert self.results
        with (self.results / f"{name}.jsonl").open(encoding="utf-8") as file:
            yield from map(json.loads, file)

    @cached_property
    def by_template(self) -> dict[tuple[str, str], dict[str, tuple[int, int]]]:
        """Return the numbers of right and of all items in each template, by metric and family."""
        has_plain = bool(self.document["confusion"])  # then the main table shows those alone
        items = (item for item in self.records("predictions") if not (has_plain and item.get("prompts")))
        counts = Counter((item["metric"], item["family"], item["template"], item["correct"]) for item in items)
        found: dict[tuple[str, str], dict[str, tuple[int, int]]] = defaultdict(dict)
        for metric, family, template, _ in counts:
            right = counts[metric, family, template, True]
            found[metric, family][template] = (right, right + counts[metric, family, template, False])
        return dict(found)

    def worst_items(self) -> list[tuple[float, dict[str, Any]]]:
        """Return the wrong choices with the widest margins, in nats, at most one for each template."""
        worst: dict[str, tuple[float, dict[str, Any]]] = {}
        for item in self._consistency():
            margin = item["scores"][item["chosen"]] - item["scores"][item["answer"]]
            if item["text"] and not item["correct"] and margin >= worst.get(item["template"], (0,))[0]:
                worst[item["template"]] = (margin, item)
        return nlargest(_WORST_ITEMS, worst.values(), key=lambda pair: pair[0])

    def _consistency(self) -> Iterator[dict[str, Any]]:
        return (item for item in self.records("predictions") if item["metric"] == "consistency")


def size_by_name(model: str) -> float:
    named = _SIZE_IN_NAME.search(model)
    return float(named[1]) * {"m": 1e6, "b": 1e9}[named[2].lower()] if named else 0


def distinct_runs(runs: Sequence[ModelRun]) -> list[ModelRun]:
    """Return the newest run for each set of parameters, without failures that another run made good.

    Runs with the same name are renamed, to tell them apart.
    """
    made_good = [run.parameters.items() for run in runs if run.results]
    standing = (run for run in runs if run.results or not any(run.parameters.items() <= one for one in made_good))
    newest = {tuple(sorted(run.parameters.items())): run for run in standing}.values()
    by_name: dict[str, list[ModelRun]] = defaultdict(list)
    for run in newest:
        by_name[run.name].append(run)
    return sorted(
        (_told_apart(run, namesakes) for namesakes in by_name.values() for run in namesakes),
        key=lambda run: (run.size, run.axes[0], run.axes[3] != "none", run.axes[3], run.axes[2], run.name),
    )


def _told_apart(run: ModelRun, namesakes: Sequence[ModelRun]) -> ModelRun:
    if len(namesakes) == 1:
        return run
    differing = [
        f"{key}={value}"
        for key, value in sorted(run.parameters.items())
        if not key.startswith("hash.") and any(other.parameters.get(key) != value for other in namesakes)
    ]
    return replace(run, name=f"{run.name} ({', '.join([*differing[:3], run.id[:6]])})")


def by_model(runs: Sequence[ModelRun]) -> dict[str, list[ModelRun]]:
    groups: dict[str, list[ModelRun]] = defaultdict(list)
    for run in runs:
        groups[run.axes[0]].append(run)
    return groups


def comparable_groups(runs: Sequence[ModelRun]) -> list[list[ModelRun]]:
    """Group the runs that took the same test and are about the same family, the largest group first.

    The protocol `last-token` comes last, since it is unfair on purpose.
    """
    groups: dict[tuple[Any, ...], list[ModelRun]] = defaultdict(list)
    for run in runs:
        groups[run.test, run.focus].append(run)
    return sorted(groups.values(), key=lambda group: (group[0].document["protocol"] == "last-token", -len(group)))


def base_of(run: ModelRun, runs: Sequence[ModelRun]) -> ModelRun | None:
    """Return the run of the unchanged model on the same test and the same ordinary text, or None."""

    def conditions(one: ModelRun) -> list[Any]:
        return [one.axes[0], one.test, one.document["ordinary_text"], one.document["ordinary_tokens"]]

    bases = (one for one in runs if one.is_base and one.results and run.results)
    return next((one for one in bases if conditions(one) == conditions(run)), None)
