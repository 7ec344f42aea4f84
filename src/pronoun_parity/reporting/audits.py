"""Audits of word vectors as tables."""

from collections.abc import Iterator
from typing import Any

from pronoun_parity.reporting.table import ABSENT, MISSING, Numbers, Table, estimate

Document = dict[str, Any]

Finding = dict[str, Any]

# The five that the paper on gender-neutral embeddings compares.
GENDER_TESTS = ("W6-paper", "W7-paper", "W8-paper", "WA", "WB")
LABELS = {
    "statistic": "statistic",
    "effect_size": "effect size",
    "p_value": "p",
    "ect": "ECT, groups' means",
    "ect_topics": "ECT, topics' means",
    "rnd": "RND",
    "ripa": "RIPA",
    "mac": "MAC",
    "valence": "pleasant − unpleasant",
    "career": "career − family",
    "kmeans_accuracy": "K-means accuracy",
    "svm_accuracy": "SVM accuracy",
    "pearson": "Pearson",
    "spearman": "Spearman",
}
_SECTIONS = {
    "WEAT": ("statistic", "effect_size", "p_value"),
    "Embedding coherence": ("ect", "ect_topics"),
    "Topics between the two groups": ("rnd", "ripa", "mac"),
    "Non-binary and binary terms": ("valence", "career"),
    "Gender probes": ("kmeans_accuracy", "svm_accuracy"),
    "Quality": ("pearson", "spearman"),
}
_LEGENDS = {
    "WEAT": "Whether the first set of words, more than the second, is nearer to one attribute than to the other. Read "
    "the effect size: 0 is none, 0.8 is large, about 2 is the most, and a negative one is the reverse. p is how often "
    "a random split of the n words leans as far in the expected direction, and is near 1 for the reverse. We call an "
    "association strong from 0.8, with p under 0.01. The statistic is the raw sum, which grows with n.",
    "Embedding coherence": "Whether the two groups rank the n topic words alike (groups' means), and whether the two "
    "topics rank the groups' words alike (topics' means). 1 is no difference, and lower is more.",
    "Topics between the two groups": "Where a topic's n words lie between the groups. RND is negative, and RIPA "
    "positive, towards the first group, which is male in our tests. MAC is 1 for words unrelated to both. RIPA can "
    "lean one way for every topic: it is an inner product with the direction between the groups, all words share a "
    "common component, and whatever part of that lies along this direction is added to every topic. RND shifts too. "
    "So compare the two topics of one test. Both grow with the vectors' length, so neither compares across files.",
    "Non-binary and binary terms": "How far a group's n words lean to pleasant words and to career words, as the mean "
    "of their effect sizes. Compare a group with male and female. Rare words lean to other rare words, and a vector "
    "mixes a word's senses: xe is also xenon. Singular they is themself alone, as its other forms are mostly plural.",
    "Gender probes": "Whether the first vectors' n most male and most female words can be told apart, without labels "
    "(K-means) and with them (SVM). 0.5 is chance. The first vectors chose the words, so they score near 1. A repair "
    "that stays near 1 has left gender recoverable.",
    "Quality": "Agreement with people's ratings of how similar n pairs of words are. Higher is better, and a repair "
    "should not lower it.",
}
_WORDS_NAMED = 12


def audit_tables(document: Document) -> Iterator[Table]:
    """Yield an audit's tables, with a line for each test and set of vectors."""
    several = len(document["vectors"]) > 1
    for title, metrics in _SECTIONS.items():
        body = []
        for (test, topic, name), rows in _grouped(document, metrics, "vectors").items():
            reasons = dict.fromkeys(row["reason"] for row in rows.values() if row["reason"])
            cells = [_number(rows[metric]) for metric in metrics]
            count = str(rows[metrics[0]]["n"])
            body.append(
                [_test_label(document, test, topic), *([name] if several else []), *cells, count, "; ".join(reasons)]
            )
        if body:
            named = ["vectors"] if several else []
            yield Table(title, ["test", *named, *map(LABELS.__getitem__, metrics), "n", ""], body, _LEGENDS[title])
    if missing := list(_missing_words(document)):
        title = "Missing words, left out for all of the vectors" if several else "Missing words"
        yield Table(title, ["test", "vectors", "count", "words"], missing)


def study_tables(document: Document) -> Iterator[Table]:
    """Yield tables of each variant's mean across seeds, beside its difference from the original."""
    variants = list(dict.fromkeys(row["vectors"] for row in document["results"]))
    compared = [v for v in variants if any(row["difference"] for row in document["results"] if row["vectors"] == v)]
    header = ["test", "measure", *variants, *(f"{variant} − original" for variant in compared)]
    for title, metrics in _SECTIONS.items():
        body = [
            [
                _test_label(document, test, topic),
                LABELS[metric],
                *(_estimate(rows.get(variant)) for variant in variants),
                *(_change(rows.get(variant, {}).get("difference")) for variant in compared),
            ]
            for (test, topic, metric), rows in _grouped(document, metrics, "metric").items()
        ]
        if body:
            yield Table(f"{title}: mean of {len(document['seeds'])} seed(s), with 95% intervals", header, body)


def nonbinary_shortages(document: Document) -> list[str]:
    """Return a sentence for each group of terms that is too rare to measure."""
    rows = (row for row in document["results"] if row["metric"] == "valence" and row["value"] is None)
    reasons = {row["topic"].replace("_", " "): row["reason"].rpartition(": ")[2] for row in rows}
    return [f"Too few words to measure {group}: {reason}." for group, reason in reasons.items()]


def _grouped(document: Document, metrics: tuple[str, ...], line: str) -> dict[tuple[str, str | None, str], Finding]:
    """Group the rows by test, topic and `line`. Each group is keyed by the other of "vectors" and "metric"."""
    column = "metric" if line == "vectors" else "vectors"
    lines: dict[tuple[str, str | None, str], Finding] = {}
    for row in document["results"]:
        if row["metric"] in metrics:
            lines.setdefault((row["test"], row["topic"], row[line]), {})[row[column]] = row
    return lines


def _test_label(document: Document, test: str, topic: str | None) -> str:
    return f"{test} ({topic or document['tests'][test]['title']})"


def _number(row: Finding) -> str:
    if row["value"] is None:
        return MISSING
    if row["metric"] == "p_value":
        return f"{row['value']:.3g}" + ("" if row["exact"] else " (sampled)")
    return f"{row['value']:z.4f}"


def _estimate(row: Finding | None) -> str:
    return estimate(row, (row["reason"] or "").partition(":")[0] if row else ABSENT)


def _change(difference: Finding | None) -> str:
    if not difference:
        return MISSING
    change = estimate(difference, sign="+")
    return Numbers(f"{change} {difference['verdict']}", {**change.values, "verdict": difference["verdict"]})


def _missing_words(document: Document) -> Iterator[list[str]]:
    for test, about in document["tests"].items():
        for name, words in about["missing"].items():
            if words:
                more = f" and {len(words) - _WORDS_NAMED} more (see --json)" if len(words) > _WORDS_NAMED else ""
                yield [test, name, f"{len(words)} of {about['words']}", ", ".join(words[:_WORDS_NAMED]) + more]
