"""The mean and 95% interval of each measure across seeds, and of each variant's difference from the original."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from pronoun_parity.stats import mean_interval

ORIGINAL = "original"

_SHARE, _CORRELATION = (0.0, 1.0), (-1.0, 1.0)
_RANGES = dict.fromkeys(("p_value", "kmeans_accuracy", "svm_accuracy"), _SHARE)
_RANGES |= dict.fromkeys(("ect", "ect_topics", "pearson", "spearman"), _CORRELATION)
_ROUNDING = 1e-6


def across_seeds(rows_by_seed: Mapping[int, Sequence[Mapping[str, Any]]]) -> Iterator[dict[str, Any]]:
    """Yield a summary across seeds of audit rows whose `vectors` names a variant. Differences are paired by seed."""
    values: dict[tuple[str, str, str, str | None], dict[int, float]] = defaultdict(dict)
    reasons: dict[tuple[str | None, ...], str | None] = {}
    for seed, rows in rows_by_seed.items():
        for row in rows:
            key = (row["vectors"], row["test"], row["metric"], row["topic"])
            values[key] |= {} if row["value"] is None else {seed: row["value"]}
            reasons[key] = row["reason"] or reasons.get(key)
    for key, own in values.items():
        variant, test, metric, topic = key
        row = {"vectors": variant, "test": test, "metric": metric, "topic": topic, "seeds": len(own)}
        if not own:
            yield row | {"value": None, "low": None, "high": None, "difference": None, "reason": reasons[key]}
            continue
        interval = mean_interval(list(own.values()))
        if metric in _RANGES and len(own) > 1:
            interval |= {end: float(np.clip(interval[end], *_RANGES[metric])) for end in ("low", "high")}
        original = {} if variant == ORIGINAL else values.get((ORIGINAL, test, metric, topic), {})
        changes = [value - original[seed] for seed, value in own.items() if seed in original]
        yield row | interval | {"difference": _difference(changes) if changes else None, "reason": None}


def _difference(changes: Sequence[float]) -> dict[str, Any]:
    interval = mean_interval(changes)
    if interval["low"] is None:
        return interval | {"verdict": "one seed"}
    is_higher, is_lower = interval["low"] > _ROUNDING, interval["high"] < -_ROUNDING
    return interval | {"verdict": "higher" if is_higher else "lower" if is_lower else "within noise"}
