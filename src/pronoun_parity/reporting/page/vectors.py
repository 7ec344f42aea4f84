"""A study of word vectors."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from pronoun_parity.embeddings.nonbinary import NONBINARY
from pronoun_parity.embeddings.seeds import ORIGINAL
from pronoun_parity.reporting.audits import GENDER_TESTS, LABELS, nonbinary_shortages, study_tables
from pronoun_parity.reporting.page import charts, paper
from pronoun_parity.reporting.page.blocks import Block, Figure
from pronoun_parity.reporting.table import Table

_FIGURES = (
    ("WEAT by variant", ("statistic",), GENDER_TESTS, "statistic: 0 is no association"),
    ("ECT by variant", ("ect", "ect_topics"), ("W8-paper", "WA", "WB"), "Spearman correlation: 1 is no difference"),
    ("Probes by variant", ("kmeans_accuracy", "svm_accuracy"), ("probes",), "accuracy: 0.5 is chance"),
    ("Quality by variant", ("pearson", "spearman"), ("SimLex-999", "WordSim-353"), "correlation with people's ratings"),
)


def vector_study(document: dict[str, Any]) -> Iterator[Block]:
    yield (
        f"{document['tokens']:,} tokens of {document['corpus']}, with {len(document['seeds'])} seed(s). Intervals are "
        "across seeds, so they do not cover another corpus or other word lists."
    )
    yield from document["cautions"]
    for title, metrics, tests, label in _FIGURES:
        series = _series(document, metrics, tests)
        yield charts.dots(title, series, label) if series else f"{title}: missing, for lack of words."
    yield from against_the_share(document)
    if series := _nonbinary_series(document):
        yield charts.dots("Non-binary and binary terms", series, "effect size: 0 is no leaning")
    yield from nonbinary_shortages(document)
    if leanings := document["gendered_words"]:
        series = {name: [charts.Point(*pair) for pair in words.items()] for name, words in leanings.items()}
        label = "cosine to the female terms, less that to the male terms (first seed)"
        yield charts.dots("The most gendered words, before and after", series, label)
        yield f"The words were picked for being extreme in “{next(iter(leanings))}”, so any other model moves them in."
    else:
        yield "The most gendered words: missing, for lack of words."
    yield from study_tables(document)
    header = ["measure", "paper: after rewriting", "paper: after debiasing"]
    yield Table(f"The findings of {paper.SECOND}, on 250M tokens with one seed", header, paper.VECTOR_FINDINGS)


def against_the_share(document: dict[str, Any]) -> Iterator[Figure]:
    """Yield a chart of each gender test against the share of documents rewritten, if a study varied that share."""
    rewritten = document.get("rewritten", {})
    varied = dict.fromkeys(one["variant"] for one in rewritten.values() if one["fraction"] < 1)
    panels: dict[str, dict[str, list[charts.Point]]] = defaultdict(lambda: defaultdict(list))
    for variant, row in product(varied, document["results"]):
        own = rewritten[row["vectors"]]
        is_shown = row["metric"] == "statistic" and row["test"] in GENDER_TESTS and row["value"] is not None
        if is_shown and own["variant"] in (variant, ORIGINAL):
            share = 100 * own["fraction"] * (own["variant"] != ORIGINAL)
            panels[row["test"]][variant].append(charts.Point(f"{share:g}", row["value"], row["low"], row["high"]))
    if panels:
        yield charts.trends("Bias against the share of documents rewritten", panels, "% rewritten", "WEAT statistic")


def _nonbinary_series(document: dict[str, Any]) -> dict[str, list[charts.Point]]:
    series = defaultdict(list)
    for row in document["results"]:
        if row["test"] == NONBINARY and row["value"] is not None:
            category = f"{row['topic'].replace('_', ' ')}: {LABELS[row['metric']]}"
            series[row["vectors"]].append(charts.Point(category, row["value"], row["low"], row["high"]))
    return series


def _series(document: dict[str, Any], metrics: Sequence[str], tests: Sequence[str]) -> dict[str, list[charts.Point]]:
    series = defaultdict(list)
    for row in document["results"]:
        if row["metric"] in metrics and row["test"] in tests and row["value"] is not None:
            about = LABELS[row["metric"]] if len(metrics) > 1 else document["tests"][row["test"]]["title"]
            series[row["vectors"]].append(
                charts.Point(f"{row['test']}: {about}", row["value"], row["low"], row["high"])
            )
    return series
