"""Runs that differ only in their seed are one method."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import isclose
from statistics import fmean
from typing import Any

import numpy as np

from pronoun_parity.reporting.page.runs import ModelRun, base_of
from pronoun_parity.reporting.results import HARM_MARK
from pronoun_parity.stats import difference_of_shares, share_across_seeds


@dataclass(frozen=True)
class Method:
    runs: Sequence[ModelRun]  # one for each seed, all on the same items

    @property
    def first(self) -> ModelRun:
        """Return the first run, which stands for the settings that all the runs share."""
        return self.runs[0]

    @property
    def did_harm(self) -> bool:
        """Whether any of the method's seeds did harm."""
        return any(run.harms for run in self.runs)

    @property
    def label(self) -> str:
        return self.label_without()

    def label_without(self, *settings: str) -> str:
        label = self.settings_label(*settings)
        return f"{label} {HARM_MARK}" if self.did_harm else label

    def settings_label(self, *left_out: str) -> str:
        """Return the label without the mark of harm. It names the seed only if the method has just one."""
        left_out = (*left_out, "seed") if len(self.runs) > 1 else left_out
        return ", ".join(part for setting, part in self.first.label_parts.items() if setting not in left_out)

    def share(self, family: str, metric: str = "consistency") -> dict[str, Any] | None:
        """Return the mean across seeds, with its interval, and the seeds' `deviation`, `lowest` and `highest`."""
        if not self.templates(family, metric):
            return None
        totals, counts = self._totals(family, metric)
        by_seed = totals.sum(axis=1) / counts.sum()
        found = share_across_seeds(totals, counts) | {"lowest": by_seed.min(), "highest": by_seed.max()}
        # A run's own interval stands in other tables, and an earlier release found it another way.
        stored = self.first.row(metric, family) if len(self.runs) == 1 else None
        return found | stored if stored and isclose(stored["value"], found["value"]) else found

    def lead_over(self, other: "Method", family: str) -> dict[str, float] | None:
        """Return this method's lead in consistency over the other, or None if their templates cannot be paired."""
        if not self.templates(family) or self.templates(family) != other.templates(family):
            return None
        (own, counts), (others, _) = (method._totals(family, "consistency") for method in (self, other))
        return difference_of_shares(own, others, counts)

    def base_among(self, methods: Sequence["Method"]) -> "Method | None":
        """Return the method that is this one's unchanged model on the same test, or None."""
        run = base_of(self.first, [method.first for method in methods])
        return next((method for method in methods if method.first is run), None)

    def perplexity_rise(self, base: "Method") -> float | None:
        """Return the mean rise over the base model as a share, or None if either's perplexity was not measured."""
        old, new = base.first.row("perplexity"), [row["value"] for run in self.runs if (row := run.row("perplexity"))]
        return fmean(new) / old["value"] - 1 if old and new else None

    def templates(self, family: str, metric: str = "consistency") -> list[str]:
        return sorted(self.first.by_template.get((metric, family), ()))

    def _totals(self, family: str, metric: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the metric's count in each template, with a row for each seed, and the templates' sizes."""
        names = self.templates(family, metric)
        found = np.array([[run.by_template[metric, family][name] for name in names] for run in self.runs])
        right, counts = found[:, :, 0], found[0, :, 1]
        return (counts - right if metric == "syntax_error" else right), counts


def methods_of(runs: Sequence[ModelRun]) -> list[Method]:
    """Group finished runs into methods."""
    groups: dict[tuple[Any, ...], list[ModelRun]] = defaultdict(list)
    for run in runs:
        # The same file of templates under another path gives them other names.
        names = frozenset(name for templates in run.by_template.values() for name in templates)
        groups[run.settings, run.test, names].append(run)
    return [Method(seeds) for seeds in groups.values()]


def ranked(methods: Sequence[Method]) -> list[Method]:
    """Return the methods that measured consistency for the family that they are about, the best first."""
    scored = [(share["value"], method) for method in methods if (share := method.share(method.first.focus))]
    return [method for _, method in sorted(scored, key=lambda pair: -pair[0])]
