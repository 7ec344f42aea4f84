"""Result rows and their 95% intervals."""

import json
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pronoun_parity.stats import share_interval

_BYTES_IN_MEMORY = 1 << 22

# The reasons of rows that the model was never asked for.
NO_SUCH_CASE = "no template has this case"
NO_TANGO = "TANGO is not on this machine: run `parity fetch tango`"


@dataclass(frozen=True, kw_only=True)
class Row:
    metric: str
    family: str | None = None  # None: not about one family
    case: str | None = None  # None: all cases
    prompts: str | None = None  # ruff, ruff-swapped or conversations; for generation also builtin, tango, ...
    kind: str | None = None  # of conversation
    distractors: int | None = None
    member: str | None = None  # for `share`: one family of a mixed set
    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    reason: str | None = None  # why there is no value


class Failure(NamedTuple):
    """A check of a gate that the model failed: a broken limit, or a fall from the baseline."""

    name: str
    value: float | None
    wanted: str


class Spool:
    """A list of records that moves to disk once it is large."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY, "w+")  # noqa: SIM115 (it lives as long as we do)
        weakref.finalize(self, self._file.close)

    def append(self, record: dict[str, Any]) -> None:
        self._file.write(json.dumps(record) + "\n")

    def __iter__(self) -> Iterator[dict[str, Any]]:
        self._file.seek(0)
        yield from map(json.loads, self._file)  # a generator keeps the spool, and so its file, alive


@dataclass
class Results:
    rows: list[Row] = field(default_factory=list)
    # Declared family -> family chosen -> share of its items.
    confusion: dict[str, dict[str, float]] = field(default_factory=dict)
    # A row's name -> template -> its right and all items, for the paired test.
    templates: dict[str, dict[str, tuple[int, int]]] = field(default_factory=dict)
    predictions: Spool = field(default_factory=Spool)
    generations: list[dict[str, Any]] = field(default_factory=list)
    method: dict[str, Any] = field(default_factory=dict)

    def worst_consistency(self) -> float:
        return min(row.value for row in self.rows if is_consistency(asdict(row)) and row.value is not None)

    def values(self, metric: str) -> dict[str | None, float]:
        """Return a metric's value over all cases, by family."""
        rows = (row for row in self.rows if row.metric == metric and row.case is None)
        return {row.family: row.value for row in rows if row.value is not None}


def row_labels(row: Mapping[str, Any]) -> list[str]:
    """Return the labels that tell a row from its metric's others. Rows of earlier releases lack some of the keys."""
    labels = (row.get(key) for key in ("prompts", "kind", "distractors", "family", "member", "case"))
    return [str(label).replace("/", "-") for label in labels if label is not None]


def row_name(row: Mapping[str, Any]) -> str:
    """Return the row's name, such as `consistency/xe/nom`, `consistency/ruff/5` or `perplexity`."""
    return "/".join([row["metric"], *row_labels(row)])


def is_consistency(row: Mapping[str, Any]) -> bool:
    return row["metric"] == "consistency" and row["case"] is None


def share_row(outcomes: Iterable[tuple[Hashable, float]], *, if_empty: str = "no items", **labels: Any) -> Row:
    """Return a row with the mean of (group, outcome) pairs.

    Items of one template are not independent, so the interval's unit is the group.
    """
    groups: dict[Hashable, list[float]] = defaultdict(list)
    for group, outcome in outcomes:
        groups[group].append(outcome)
    if not groups:
        return Row(reason=if_empty, **labels)
    totals = np.array([sum(group) for group in groups.values()], dtype=float)
    counts = np.array([len(group) for group in groups.values()])
    value = float(totals.sum() / counts.sum())
    low, high = share_interval(totals, counts)
    return Row(value=value, low=min(low, value), high=max(high, value), n=int(counts.sum()), **labels)
