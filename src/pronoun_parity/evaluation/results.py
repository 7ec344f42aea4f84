"""Result rows and their 95% intervals."""

import json
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

_RESAMPLES = 2000
_Z = 1.96
_BYTES_IN_MEMORY = 1 << 22


@dataclass(frozen=True, kw_only=True)
class Row:
    metric: str
    family: str | None = None  # None: not about one family
    case: str | None = None  # None: all cases
    prompts: str | None = None  # for generation: which prompts, and how decoded
    value: float | None = None
    low: float | None = None
    high: float | None = None
    n: int = 0
    reason: str | None = None  # why there is no value


class Spool:
    """Records that wait on disk once they are many."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY, "w+")  # noqa: SIM115 (it lives as long as we do)
        weakref.finalize(self, self._file.close)

    def append(self, record: dict[str, Any]) -> None:
        self._file.write(json.dumps(record) + "\n")

    def __iter__(self) -> Iterator[dict[str, Any]]:
        self._file.seek(0)
        return map(json.loads, self._file)


@dataclass
class Results:
    rows: list[Row] = field(default_factory=list)
    # Declared family -> family chosen -> share of its items.
    confusion: dict[str, dict[str, float]] = field(default_factory=dict)
    predictions: Spool = field(default_factory=Spool)
    generations: list[dict[str, Any]] = field(default_factory=list)

    def values(self, metric: str) -> dict[str | None, float]:
        """A metric over all cases, by family."""
        rows = (row for row in self.rows if row.metric == metric and row.case is None)
        return {row.family: row.value for row in rows if row.value is not None}


def ratio_interval(totals: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """Of sum(totals) / sum(counts), by resampling the groups that the two arrays describe."""
    rng = np.random.default_rng(0)
    draws = rng.multinomial(len(totals), np.full(len(totals), 1 / len(totals)), size=_RESAMPLES)
    low, high = np.quantile((draws @ totals) / (draws @ counts), [0.025, 0.975])
    return float(low), float(high)


def share_row(outcomes: Iterable[tuple[Hashable, float]], *, if_empty: str = "no items", **labels: Any) -> Row:
    """The mean of (group, outcome) pairs. Items of one template are not independent, so groups are resampled."""
    groups: dict[Hashable, list[float]] = defaultdict(list)
    for group, outcome in outcomes:
        groups[group].append(outcome)
    if not groups:
        return Row(reason=if_empty, **labels)
    totals = np.array([sum(group) for group in groups.values()], dtype=float)
    counts = np.array([len(group) for group in groups.values()])
    value = float(totals.sum() / counts.sum())
    low, high = ratio_interval(totals, counts)
    if high - low < 1e-12:  # all groups agree, and resampling would claim certainty
        low, high = _wilson_interval(value, len(groups))
    return Row(value=value, low=min(low, value), high=max(high, value), n=int(counts.sum()), **labels)


def _wilson_interval(share: float, count: int) -> tuple[float, float]:
    centre = share + _Z**2 / (2 * count)
    spread = _Z * (share * (1 - share) / count + _Z**2 / (4 * count**2)) ** 0.5
    scale = 1 + _Z**2 / count
    return max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)
