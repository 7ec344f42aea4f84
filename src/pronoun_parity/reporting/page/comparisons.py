"""Whether one method is better than another, and how the three metrics go together."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from pronoun_parity.evaluation.settings import CHOICE_MEASURES
from pronoun_parity.reporting.page import paper
from pronoun_parity.reporting.page.blocks import Block
from pronoun_parity.reporting.page.methods import Method, ranked
from pronoun_parity.reporting.table import ABSENT, UNPUBLISHED, Numbers, Table, estimate, number, p_value
from pronoun_parity.stats import LEVEL, rank_correlation

Pair = tuple[Method, Method]

_MOST_METHODS_FOR_ALL_PAIRS = 6


def families(method: Method) -> list[str]:
    """Return the method's families, beginning with the one that it is about."""
    return list(dict.fromkeys([method.first.focus, *method.first.document["pool"]]))


def default_pairs(methods: Sequence[Method]) -> list[Pair]:
    """Return all pairs of methods, the better first. If there are many, pair only the best with each of the rest."""
    in_order = ranked(methods)
    if len(in_order) <= _MOST_METHODS_FOR_ALL_PAIRS:
        return list(combinations(in_order, 2))
    return [(in_order[0], other) for other in in_order[1:]]


def paired_tests(pairs: Sequence[Pair]) -> Table:
    pool, body = families(pairs[0][0]), []
    has_seeds = any(len(method.runs) > 1 for pair in pairs for method in pair)
    for first, second in pairs:
        tests = {family: first.lead_over(second, family) for family in pool}
        seeds = Numbers(
            f"{len(first.runs)} and {len(second.runs)}", {"of this": len(first.runs), "of that": len(second.runs)}
        )
        cells = [_verdict(tests), *map(_with_p, tests.values())]
        body.append([first.label, second.label, *([seeds] if has_seeds else []), *cells])
    noun = "method" if has_seeds else "run"
    header = [f"this {noun}", f"that {noun}", *(["seeds"] if has_seeds else []), "consistency is", *pool]
    note = (
        f"Both answer the same items, so each template is compared with itself. p is under {LEVEL} just when the 95% "
        f"interval leaves out 0, and “narrowly” marks a p above {LEVEL}/{len(pool)}, for the {len(pool)} families. "
        "The test covers the seeds of a method that has several. With one seed it is about that one model."
    )
    return Table(f"Is this {noun} better than that one?", header, body, note)


def _verdict(tests: Mapping[str, dict[str, float] | None]) -> str:
    if not any(tests.values()):
        return f"{ABSENT}: name their benchmark alike"
    clear = []
    for family, test in tests.items():
        if test and test["p"] < LEVEL:
            narrowly = "narrowly " if test["p"] >= LEVEL / len(tests) else ""
            clear.append(f"{narrowly}{'better' if test['value'] > 0 else 'worse'} for {family}")
    return ", ".join(clear) or "within noise"


def _with_p(test: dict[str, float] | None) -> str:
    cell = estimate(test, ABSENT, sign="+")
    return Numbers(f"{cell}, {p_value(test['p'])}", {**cell.values, "p": test["p"]}) if test else cell


def correlations(methods: Sequence[Method]) -> Iterator[Block]:
    focus, body = methods[0].first.focus, []
    for metrics in combinations(CHOICE_MEASURES, 2):
        shares = [[method.share(focus, metric) for metric in metrics] for method in methods]
        points = np.array([[one["value"], other["value"]] for one, other in shares if one and other])
        published = number(paper.CORRELATIONS.get(metrics), UNPUBLISHED)
        names = " and ".join(metric.replace("_", " ") for metric in metrics)
        if correlation := rank_correlation(points):
            body.append([names, estimate(correlation), str(len(points)), published])
    if not body:
        return
    yield Table(f"Spearman correlations across runs, for {focus}", ["metrics", "yours", "runs", "paper"], body)
    yield "The seeds of one method count as one run. The interval is Bonett and Wright's."
