"""Statistics that both studies use."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import rankdata, t


def mean_interval(values: Sequence[float]) -> dict[str, Any]:
    """With Student's 95% interval. One value has none."""
    mean = float(np.mean(values))
    if len(values) < 2:
        return {"value": mean, "low": None, "high": None}
    reach = float(t.ppf(0.975, len(values) - 1) * np.std(values, ddof=1) / np.sqrt(len(values)))
    return {"value": mean, "low": mean - reach, "high": mean + reach}


def pearson(first: np.ndarray, second: np.ndarray) -> float | None:
    """None if either does not vary."""
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) > 0 and np.ptp(second) > 0 else None


def spearman(first: np.ndarray, second: np.ndarray) -> float | None:
    return pearson(rankdata(first), rankdata(second))
