"""Every 95% interval and test of scores. Each is a formula, so the same counts give the same interval anywhere.

Items of one template are not independent, so the unit is the template: `totals` and `counts` have an entry for each.
docs/evaluating.md names the formulas, and benchmarks/coverage_of_intervals.py measures how often they hold the truth.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

LEVEL = 0.05
FEWEST_TO_CORRELATE = 4
_Z = 1.959964
# A few templates can agree by chance, and their spread would then claim certainty. So the sum of squares gains one
# unseen template with the largest variance possible: for a share, from 0 to 1, and for a difference, from -1 to 1.
_UNSEEN_SHARE, _UNSEEN_DIFFERENCE = 0.25, 1.0


class _Noise(NamedTuple):
    """One source of error in an estimate."""

    variance: float
    freedom: float

    def margin(self, level: float = LEVEL) -> float:
        from scipy.special import stdtrit

        return float(-stdtrit(self.freedom, level / 2) * math.sqrt(self.variance)) if self.variance else 0.0


def mean_interval(values: Sequence[float]) -> dict[str, Any]:
    """With Student's interval. One value has none."""
    mean = float(np.mean(values))
    if len(values) < 2:
        return {"value": mean, "low": None, "high": None}
    margin = _seed_noise(values).margin()
    return {"value": mean, "low": mean - margin, "high": mean + margin}


def ratio_interval(totals: np.ndarray, counts: np.ndarray) -> tuple[float, float] | None:
    """Of sum(totals) / sum(counts), by Student's t. One group has none."""
    if len(counts) < 2:
        return None
    ratio, margin = float(totals.sum() / counts.sum()), _template_noise(totals, counts).margin()
    return ratio - margin, ratio + margin


def share_interval(totals: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """Wilson's, for as many independent items as the templates are worth: from their number to that of their items."""
    share, worth = math.fsum(totals) / counts.sum(), counts.sum() ** 2 / (counts**2).sum()
    if len(counts) > 1:
        # What the variance would be if the items of each template all agreed.
        largest = share * (1 - share) / worth + _UNSEEN_SHARE / len(counts) ** 2
        gain = largest * (_Z / _template_noise(totals, counts, _UNSEEN_SHARE).margin()) ** 2
        worth = np.clip(worth * gain, worth, counts.sum())
    low, high = wilson_interval(float(share), float(worth))
    return min(low, float(share)), max(high, float(share))


def wilson_interval(share: float, count: float) -> tuple[float, float]:
    centre = share + _Z**2 / (2 * count)
    spread = _Z * (share * (1 - share) / count + _Z**2 / (4 * count**2)) ** 0.5
    scale = 1 + _Z**2 / count
    return max(0.0, (centre - spread) / scale), min(1.0, (centre + spread) / scale)


def share_across_seeds(totals: np.ndarray, counts: np.ndarray) -> dict[str, Any]:
    """`totals` has a row for each seed. With one row, this is `share_interval`, and `deviation` is None."""
    by_seed, by_template = totals.sum(axis=1) / counts.sum(), totals.mean(axis=0)
    share, margin = float(by_template.sum() / counts.sum()), _seed_noise(by_seed).margin()
    low, high = share_interval(by_template, counts)
    if margin:
        low, high = share - math.hypot(share - low, margin), share + math.hypot(high - share, margin)
    deviation = float(by_seed.std(ddof=1)) if len(by_seed) > 1 else None
    return {"value": share, "low": max(0.0, low), "high": min(1.0, high), "deviation": deviation}


def difference_of_shares(first: np.ndarray, second: np.ndarray, counts: np.ndarray) -> dict[str, float]:
    """Paired by template. Each side has a row of totals for each of its seeds.

    p is the level at which the interval would reach 0, so it is under 0.05 just when the interval leaves 0 out.
    """
    from scipy.optimize import brentq

    gains = first.mean(axis=0) - second.mean(axis=0)
    value = float(gains.sum() / counts.sum())
    if len(counts) < 2:
        return {"value": value, "low": -1.0, "high": 1.0, "p": 1.0}
    templates = _template_noise(gains, counts, _UNSEEN_DIFFERENCE)
    seeds = _seed_noise(*(side.sum(axis=1) / counts.sum() for side in (first, second)))

    def margin(level: float) -> float:
        # Each source keeps its own t, so that many templates cannot make up for few seeds.
        return math.hypot(templates.margin(level), seeds.margin(level))

    def excess(log_level: float) -> float:
        return margin(10**log_level) - abs(value)

    smallest = -16
    log_p = smallest if excess(smallest) <= 0 else 0 if excess(0) >= 0 else brentq(excess, smallest, 0)
    low, high = max(-1.0, value - margin(LEVEL)), min(1.0, value + margin(LEVEL))
    return {"value": value, "low": low, "high": high, "p": float(10**log_p)}


def _template_noise(totals: np.ndarray, counts: np.ndarray, unseen: float = 0.0) -> _Noise:
    """Of sum(totals) / sum(counts). Exact sums keep it from depending on the templates' order."""
    templates = len(counts)
    residuals = (totals - counts * (math.fsum(totals) / counts.sum())) / counts.sum()
    return _Noise(math.fsum(residuals**2) * templates / (templates - 1) + unseen / templates**2, templates - 1)


def _seed_noise(*samples: Sequence[float] | np.ndarray) -> _Noise:
    """Of one mean, or of the difference of two, with Welch's degrees of freedom. A single value adds none."""
    parts = [(float(np.var(one, ddof=1)) / len(one), len(one) - 1) for one in samples if len(one) > 1]
    if not (variance := sum(part for part, _ in parts)):
        return _Noise(0.0, math.inf)
    return _Noise(variance, 1 / sum((part / variance) ** 2 / freedom for part, freedom in parts))


def pearson(first: np.ndarray, second: np.ndarray) -> float | None:
    """None if either does not vary."""
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) > 0 and np.ptp(second) > 0 else None


def spearman(first: np.ndarray, second: np.ndarray) -> float | None:
    from scipy.stats import rankdata

    return pearson(rankdata(first), rankdata(second))


def rank_correlation(points: np.ndarray) -> dict[str, Any] | None:
    """Spearman's, between two columns, with Bonett and Wright's interval."""
    value = spearman(points[:, 0], points[:, 1]) if len(points) >= FEWEST_TO_CORRELATE else None
    if value is None:
        return None
    if abs(value) > 1 - 1e-9:  # the formula would claim certainty
        return {"value": value, "low": None, "high": None}
    reach = _Z * np.sqrt((1 + value**2 / 2) / (len(points) - 3))
    low, high = np.tanh(np.arctanh(value) + np.array([-reach, reach]))
    return {"value": value, "low": low, "high": high}
