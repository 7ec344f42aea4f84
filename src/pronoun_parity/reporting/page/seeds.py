"""Each method's mean and spread across its seeds."""

from collections.abc import Iterator, Sequence

from pronoun_parity.evaluation.settings import CHOICE_MEASURES
from pronoun_parity.reporting.page import comparisons
from pronoun_parity.reporting.page.labels import labelled
from pronoun_parity.reporting.page.methods import Method, methods_of
from pronoun_parity.reporting.page.runs import ModelRun, comparable_groups
from pronoun_parity.reporting.results import LABELS
from pronoun_parity.reporting.table import Table, estimate, number

_NOTE = (
    "Runs that differ only in their seed are one method. The 95% interval of its mean covers both other templates and "
    "other seeds, so with two seeds it is wide. With one seed it covers the templates alone."
)
_SPREAD = {"deviation": "standard deviation", "lowest": "lowest seed", "highest": "highest seed"}


def across_seeds(methods: Sequence[Method], metrics: Sequence[str] = CHOICE_MEASURES) -> Iterator[Table]:
    """Yield a table of each metric's mean and spread across seeds, if any method has several seeds."""
    if all(len(method.runs) == 1 for method in methods):
        return
    for metric in metrics:
        body = [
            [method.label, family, str(len(method.runs)), estimate(share), *(number(share[key]) for key in _SPREAD)]
            for family in comparisons.families(methods[0])
            for method in methods
            if (share := method.share(family, metric))
        ]
        if body:
            header = ["method", "family", "seeds", "mean", *_SPREAD.values()]
            yield Table(f"Across seeds: {LABELS[metric]}", header, body, _NOTE if metric == metrics[0] else "")


def sweep_summary(runs: Sequence[ModelRun]) -> Iterator[Table]:
    """Yield the tables that a sweep over seeds prints after its runs' own scores."""
    if len({run.settings for run in runs}) == len(runs):
        return
    for group in comparable_groups(labelled(runs)):
        methods = methods_of(group)
        yield from across_seeds(methods, ["consistency"])
        if pairs := comparisons.default_pairs(methods):
            yield comparisons.paired_tests(pairs)
