"""Whether one run is better than another, and how the three metrics go together."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from scipy import stats

from pronoun_parity.evaluation.results import paired_difference
from pronoun_parity.evaluation.settings import CHOICE_MEASURES
from pronoun_parity.reporting.page import paper
from pronoun_parity.reporting.page.blocks import Block
from pronoun_parity.reporting.page.runs import ModelRun
from pronoun_parity.reporting.table import ABSENT, Table, estimate
from pronoun_parity.stats import spearman

Pair = tuple[ModelRun, ModelRun]

_MOST_RUNS_FOR_ALL_PAIRS = 5
_LEVEL = 0.05
_FEWEST_RUNS_TO_CORRELATE = 4


def default_pairs(runs: Sequence[ModelRun]) -> list[Pair]:
    """The better first. Among many runs, the best against each of the others."""
    scored = [(row["value"], run) for run in runs if (row := run.row("consistency", run.focus))]
    ranked = [run for _, run in sorted(scored, key=lambda pair: -pair[0])]
    if len(ranked) <= _MOST_RUNS_FOR_ALL_PAIRS:
        return list(combinations(ranked, 2))
    return [(ranked[0], other) for other in ranked[1:]]


def paired_tests(pairs: Sequence[Pair]) -> Iterator[Block]:
    if not pairs:
        yield "Paired tests: missing. They need two runs with consistency on the same items."
        return
    pool, body = list(dict.fromkeys([pairs[0][0].focus, *pairs[0][0].document["pool"]])), []
    for first, second in pairs:
        if first.by_template[pool[0]].keys() != second.by_template[pool[0]].keys():
            body.append([first.label, second.label, f"{ABSENT}: name their benchmark alike", *[ABSENT] * len(pool)])
            continue
        found = {family: paired_difference(first.by_template[family], second.by_template[family]) for family in pool}
        clear = {family: one["value"] > 0 for family, one in found.items() if one["p"] < _LEVEL / len(pool)}
        verdicts = [f"{'better' if is_better else 'worse'} for {family}" for family, is_better in clear.items()]
        cells = [f"{estimate(one, sign='+')}, p = {one['p']:.2g}" for one in found.values()]
        body.append([first.label, second.label, ", ".join(verdicts) or "within noise", *cells])
    yield Table("Is this run better than that one?", ["this run", "that run", "consistency is", *pool], body)
    yield (
        "Both runs answer the same items, and the test flips the sign of each template's difference. A verdict needs "
        f"p < {_LEVEL}/{len(pool)}, for the {len(pool)} families. It is about these two models: another seed could "
        "give others. For any two runs: parity report --compare THIS THAT."
    )


def correlations(runs: Sequence[ModelRun]) -> Iterator[Block]:
    focus, body = runs[0].focus, []
    for metrics in combinations(CHOICE_MEASURES, 2):
        rows = [[run.row(metric, focus) for metric in metrics] for run in runs]
        points = np.array([[one["value"], other["value"]] for one, other in rows if one and other])
        published = paper.CORRELATIONS.get(metrics)
        names = " and ".join(metric.replace("_", " ") for metric in metrics)
        body.append([names, estimate(_correlation(points), ABSENT), str(len(points)), str(published or "not in it")])
    yield Table(f"Spearman correlations across runs, for {focus}", ["metrics", "yours", "runs", "paper"], body)
    yield f"A correlation needs {_FEWEST_RUNS_TO_CORRELATE} runs that differ. Its interval is Bonett and Wright's."


def _correlation(points: np.ndarray) -> dict[str, Any] | None:
    value = spearman(points[:, 0], points[:, 1]) if len(points) >= _FEWEST_RUNS_TO_CORRELATE else None
    if value is None:
        return None
    if abs(value) > 1 - 1e-9:  # the formula would claim certainty
        return {"value": value, "low": None, "high": None}
    reach = stats.norm.ppf(0.975) * np.sqrt((1 + value**2 / 2) / (len(points) - 3))
    low, high = np.tanh(np.arctanh(value) + np.array([-reach, reach]))
    return {"value": value, "low": low, "high": high}
