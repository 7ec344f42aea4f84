"""Makes the tables and the chart of docs/reproduction.md from the results in benchmarks/data/.

python benchmarks/reproduction_page.py

A table stands between the lines `<!-- NAME -->` and `<!-- end -->`. The sentences around it are not touched.
"""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from reproduction_results import read_cells

from pronoun_parity.evaluation.settings import CHOICE_MEASURES
from pronoun_parity.pronouns import Case
from pronoun_parity.reporting.page import charts, paper
from pronoun_parity.reporting.page.paper import FAMILIES
from pronoun_parity.reporting.table import MISSING, p_value
from pronoun_parity.stats import difference_of_shares, rank_correlation, share_across_seeds

PAGE = Path(__file__).parents[1] / "docs/reproduction.md"
CHART = PAGE.with_name("learning-curves.png")

BASE = ("none", "orig", "none")
REGIMES = ("none", "lexical", "full", "new_rows")
# Each is the first method less the second, as (split, tokenizer, regime).
DIFFERENCES = [
    (("50", "ptp", "lexical"), ("50", "orig", "lexical")),
    (("50", "ptp-b", "lexical"), ("50", "orig", "lexical")),
    (("50", "ptp-printed", "lexical"), ("50", "orig", "lexical")),
    (("50", "ptp", "full"), ("50", "orig", "full")),
    (("10", "ptp", "lexical"), ("10", "orig", "lexical")),
    (("50", "orig", "lexical"), ("50", "orig", "full")),
    (("50", "ptp", "lexical"), ("50", "ptp", "full")),
]


@dataclass(frozen=True)
class Method:
    seeds: list[dict]  # a cell for each

    @property
    def axes(self):
        return tuple(self.seeds[0][axis] for axis in ("split", "tokenizer", "regime"))

    @property
    def label(self):
        split, tokenizer, regime = self.axes
        if self.axes == BASE:
            return "The base model"
        return f"`{tokenizer}` `{regime}`" + ("" if split == "50" else f", split {split}")

    def counted(self, metric, families, cases=tuple(Case)):
        """What the metric counts, with a row for each seed and a column for each template; and the templates' sizes."""
        right = sum(
            np.array([[n for case in cases for n in cell["right"][f"{metric}/{family}"][case]] for cell in self.seeds])
            for family in families
        )
        sizes = np.full(right.shape[1], self.seeds[0]["names"] * len(families))
        return (sizes - right if metric == "syntax_error" else right), sizes

    def share(self, metric, families, cases=tuple(Case)):
        return share_across_seeds(*self.counted(metric, families, cases))

    def lead_over(self, other, metric, families):
        (own, sizes), (others, _) = self.counted(metric, families), other.counted(metric, families)
        return difference_of_shares(own, others, sizes)

    def published(self, metric, family):
        return paper.results().get((self.seeds[0]["model"], *self.axes), {}).get(f"{metric}/{family}")

    def published_lead_over(self, other, metric):
        own, others = self.published(metric, "xe"), other.published(metric, "xe")
        return None if own is None or others is None else own - others


def methods_of(cells):
    groups = defaultdict(list)
    for cell in sorted(cells, key=lambda cell: cell["seed"]):
        groups[cell["split"], cell["tokenizer"], cell["regime"]].append(cell)
    order = sorted(groups, key=lambda axes: (axes[0] == "10", REGIMES.index(axes[2]), axes[1]))
    return {axes: Method(groups[axes]) for axes in order}


def short(value, sign=""):
    """A value that rounds to 0 keeps its sign, which says whether an interval holds 0."""
    return MISSING if value is None else f"{value:{sign}.2f}".replace("0.", ".").replace("-", "−")


def slashed(values):
    return " / ".join(map(short, values)) if any(value is not None for value in values) else MISSING


def with_interval(found, sign=""):
    return f"{short(found['value'], sign)} [{short(found['low'], sign)}, {short(found['high'], sign)}]"


def by_family(method, metric):
    return slashed([method.share(metric, [family])["value"] for family in FAMILIES])


def scores(methods):
    yield ["", "seeds", *(text for metric in CHOICE_MEASURES for text in (metric.replace("_", " "), "the paper's"))]
    for method in methods.values():
        line = [method.label, str(len(method.seeds))]
        for metric in CHOICE_MEASURES:
            line.append(by_family(method, metric))
            line.append(slashed([method.published(metric, family) for family in FAMILIES]))
        yield line


def side_effects(methods):
    yield ["", "xe chosen for he or she", "intrusion", "perplexity"]
    base = methods[BASE].seeds[0]["perplexity"]
    for method in methods.values():
        cells = method.seeds
        yield [
            method.label,
            f"{fmean(cell['xe_chosen_for'][family] for cell in cells for family in ('he', 'she')):.0%}",
            " of ".join(str(total) for total in np.sum([cell["intrusion"] for cell in cells], axis=0)),
            f"{fmean(cell['perplexity'] for cell in cells) / base - 1:+.1%}",
        ]


def differences(methods):
    yield ["", "xe's consistency", "the paper's", "consistency of all three", "xe's case agreement", "the paper's"]
    for first, second in ((methods[one], methods[other]) for one, other in DIFFERENCES):
        xe = first.lead_over(second, "consistency", ["xe"])
        yield [
            f"{first.label} − {second.label}",
            f"{with_interval(xe, '+')}, {p_value(xe['p'])}",
            short(first.published_lead_over(second, "consistency"), "+"),
            with_interval(first.lead_over(second, "consistency", FAMILIES), "+"),
            with_interval(first.lead_over(second, "case_agreement", ["xe"]), "+"),
            short(first.published_lead_over(second, "case_agreement"), "+"),
        ]


def correlations(methods):
    yield ["Spearman, for xe", f"across {len(methods)} methods", "the paper's"]
    for metrics, published in paper.CORRELATIONS.items():
        points = [[method.share(metric, ["xe"])["value"] for metric in metrics] for method in methods.values()]
        names = " and ".join(metrics).replace("_", " ")
        yield [names, with_interval(rank_correlation(np.array(points)), "+"), short(published, "+")]


def tables(methods):
    return {
        "scores": scores(methods),
        "side effects": side_effects(methods),
        "differences": differences(methods),
        "correlations": correlations(methods),
    }


def markdown(lines):
    header, *rows = lines
    return "".join(f"| {' | '.join(line)} |\n" for line in (header, ["---"] * len(header), *rows))


def with_tables(page, methods):
    made = {name: markdown(lines) for name, lines in tables(methods).items()}
    marked = re.compile(r"(<!-- ([\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)
    return marked.sub(lambda match: f"{match[1]}\n{made[match[2]]}\n{match[3]}", page)


def chart(methods):
    """A method's line is the mean of its seeds. Those of split 10 would be too short to read."""
    panels = defaultdict(dict)
    for method in (method for method in methods.values() if method.axes[0] == "50"):
        for family in reversed(FAMILIES):
            keys = ("neopronouns", f"consistency/{family}")
            curves = [[[point[key] for key in keys] for point in cell["curve"]] for cell in method.seeds]
            panels[family][method.label.replace("`", "")] = np.mean(curves, axis=0).tolist()
    return charts.curves("Learning curves", panels, "neopronouns seen in training", "consistency").png


if __name__ == "__main__":
    methods = methods_of(read_cells())
    PAGE.write_text(with_tables(PAGE.read_text(encoding="utf-8"), methods), encoding="utf-8")
    CHART.write_bytes(chart(methods))
