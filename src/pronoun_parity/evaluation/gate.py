"""Limits that a model must keep, and falls from a baseline."""

import operator
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pronoun_parity.errors import ParityError, require, unknown
from pronoun_parity.evaluation.baseline import Baseline
from pronoun_parity.evaluation.measures import generation_metrics, replies
from pronoun_parity.evaluation.results import NO_SUCH_CASE, NO_TANGO, Failure, row_labels, row_name
from pronoun_parity.evaluation.settings import CHOICE_MEASURES
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.pronouns import Case

_SIGNS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_LIMIT = re.compile(r"\s*([^<>=\s]+)\s*([<>]=?)\s*(\d*\.?\d+(?:e-?\d+)?)\s*")
# Each metric, with the measure that gives it.
_METRICS = {metric: metric for metric in (*CHOICE_MEASURES, "carry_over", "perplexity", "divergence")}
_METRICS |= {"share": "consistency", "carry_over_two_people": "carry_over", "same_top_token": "divergence"}
_METRICS |= dict.fromkeys([*replies.METRICS, *generation_metrics.METRICS], "generation")
_FEWEST_ANSWERED = 0.8  # of the replies behind a row, for a limit on it to mean something


class Limit(NamedTuple):
    metric: str
    labels: list[str]
    sign: str
    bound: float

    def covers(self, row: dict[str, Any]) -> bool:
        is_right_case = row["case"] is None or any(label in tuple(Case) for label in self.labels)
        return row["metric"] == self.metric and is_right_case and set(self.labels) <= set(row_labels(row))

    def failures(self, results: Sequence[dict[str, Any]]) -> Iterator[Failure]:
        wanted, rows = f"{self.sign} {self.bound:g}", list(filter(self.covers, results))
        if not rows:
            yield Failure("/".join([self.metric, *self.labels]), None, f"{wanted}, but no row has this name")
        answered = {tuple(row_labels(row)): row["value"] for row in results if row["metric"] == "answered"}
        is_of_replies = _METRICS[self.metric] == "generation" and self.metric != "answered"
        # A row that was never asked for is no fault of the model's, unless there is no other.
        for row in [row for row in rows if row["reason"] not in (NO_SUCH_CASE, NO_TANGO)] or rows[:1]:
            if row["value"] is None:
                yield Failure(row_name(row), None, f"{wanted}, but {row['reason']}")
            elif not _SIGNS[self.sign](row["value"], self.bound):
                yield Failure(row_name(row), row["value"], wanted)
            elif is_of_replies and (share := answered.get(tuple(row_labels(row)), 1)) < _FEWEST_ANSWERED:
                yield Failure(row_name(row), row["value"], f"{wanted}, but only {share:.0%} of the replies have text")


class Gate:
    """The limits and baseline that a model must meet. They are read at once, so a mistake shows before measuring."""

    def __init__(self, evaluation: Evaluation, limits: Sequence[str], baseline: Path | None) -> None:
        self._limits = [_limit(text, evaluation) for text in limits]
        self._baseline = Baseline(baseline, evaluation) if baseline else None

    def failures(self, document: dict[str, Any]) -> Iterator[Failure]:
        for limit in self._limits:
            yield from limit.failures(document["results"])
        if self._baseline:
            yield from self._baseline.falls(document)


def _limit(text: str, evaluation: Evaluation) -> Limit:
    match = _LIMIT.fullmatch(text)
    if not match:
        raise ParityError(f"{text!r} is not a limit. Write one as 'misgendered/xe<=0.05', in quotes for a shell.")
    metric, *labels = re.split("/|:(?!plural)", match[1])
    if metric not in _METRICS:
        raise unknown("metric", metric, _METRICS)
    require(_METRICS[metric] in evaluation.measures, f"A limit on {metric} needs {_METRICS[metric]} in `measures`.")
    require(
        evaluation.conversations or metric not in replies.METRICS or metric in generation_metrics.METRICS,
        f"A limit on {metric} needs free replies. Add conversations-test to `benchmark`.",
    )
    return Limit(metric, labels, match[2], float(match[3]))
