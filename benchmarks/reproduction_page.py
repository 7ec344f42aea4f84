"""Makes the tables of docs/reproduction.md from the results in benchmarks/data/.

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

from pronoun_parity.pronouns import Case
from pronoun_parity.reporting.page import paper
from pronoun_parity.reporting.page.paper import FAMILIES
from pronoun_parity.reporting.table import MISSING
from pronoun_parity.stats import difference_of_shares, rank_correlation, share_across_seeds

PAGE = Path(__file__).parents[1] / "docs/reproduction.md"
DATA = Path(__file__).with_name("data")
REGIMES = ("none", "lexical", "full", "new_rows")


@dataclass(frozen=True)
class Method:
    seeds: list[dict]  # a cell for each

    @property
    def axes(self):
        return tuple(self.seeds[0][axis] for axis in ("split", "tokenizer", "regime"))

    @property
    def label(self):
        split, tokenizer, regime = self.axes
        if regime == "none":
            return "The base model"
        more = [f"split {split}"] * (split != "50") + ["one rate"] * self.seeds[0].get("has_one_rate", False)
        return ", ".join([f"`{tokenizer}` `{regime}`", *more])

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


def methods_of(cells):
    """Return the methods by their split, regime, whether they have one rate, tokenizer and protocol."""
    groups = defaultdict(list)
    for cell in sorted(cells, key=lambda cell: cell["seed"]):
        key = cell["split"], cell["regime"], cell.get("has_one_rate", False), cell["tokenizer"], cell["test"][1]
        groups[key].append(cell)
    order = sorted(groups, key=lambda key: (key[0] == "10", REGIMES.index(key[1]), key[2:]))
    return {key: Method(groups[key]) for key in order}


def short(value, sign=""):
    """A value that rounds to 0 keeps its sign, which says whether an interval holds 0."""
    return MISSING if value is None else f"{value:{sign}.2f}".replace("0.", ".").replace("-", "−")


def slashed(values):
    return " / ".join(map(short, values)) if any(value is not None for value in values) else MISSING


def with_interval(found, sign=""):
    return f"{short(found['value'], sign)} [{short(found['low'], sign)}, {short(found['high'], sign)}]"


def by_family(method, metric):
    return slashed([method.share(metric, [family])["value"] for family in FAMILIES])


def gap(methods, key):
    """Return a method's lead for xe over the same cell with the model's own tokenizer."""
    original = methods.get((*key[:3], "orig", key[4]))
    if original is None or original is methods[key]:
        return ""
    return with_interval(methods[key].lead_over(original, "consistency", ["xe"]), "+")


def perplexity_rise(method, methods):
    base = next(iter(methods.values())).seeds[0]["perplexity"]
    return f"{fmean(cell['perplexity'] for cell in method.seeds) / base - 1:+.0%}"


def protocols(methods):
    yield ["", "`paper`", "xe less `orig`'s", "`last-token`", "xe less `orig`'s", "The paper's", "Perplexity"]
    for key, method in methods.items():
        if key[4] == "paper":
            both = [key, (*key[:4], "last-token")]
            cells = [cell for own in both for cell in (by_family(methods[own], "consistency"), gap(methods, own))]
            published = slashed([method.published("consistency", family) for family in FAMILIES])
            yield [method.label, *cells, published, perplexity_rise(method, methods)]


def longer(methods):
    yield ["", "Seeds", "Consistency", "xe less `orig`'s", "xe's case agreement", "Perplexity"]
    for key, method in methods.items():
        agreement = short(method.share("case_agreement", ["xe"])["value"])
        cells = [by_family(method, "consistency"), gap(methods, key), agreement, perplexity_rise(method, methods)]
        yield [method.label, str(len(method.seeds)), *cells]


def correlations(methods):
    yield ["Spearman, for xe", f"across {len(methods)} methods", "the paper's"]
    for metrics, published in paper.CORRELATIONS.items():
        points = [[method.share(metric, ["xe"])["value"] for metric in metrics] for method in methods.values()]
        names = " and ".join(metrics).replace("_", " ")
        yield [names, with_interval(rank_correlation(np.array(points)), "+"), short(published, "+")]


def tables():
    dense, long = (methods_of(read_cells(DATA / f"{name}.jsonl")) for name in ("protocols", "reproduction"))
    return {"protocols": protocols(dense), "longer": longer(long), "correlations": correlations(long)}


def markdown(lines):
    header, *rows = lines
    return "".join(f"| {' | '.join(line)} |\n" for line in (header, ["---"] * len(header), *rows))


def with_tables(page):
    made = {name: markdown(lines) for name, lines in tables().items()}
    marked = re.compile(r"(<!-- ([\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)
    return marked.sub(lambda match: f"{match[1]}\n{made[match[2]]}\n{match[3]}", page)


if __name__ == "__main__":
    PAGE.write_text(with_tables(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
