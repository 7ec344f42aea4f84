"""A results document as flat metric names, for MLflow and DVC."""

from typing import Any


def metric_name(row: dict[str, Any]) -> str:
    """`consistency/xe`, `consistency/xe/nom`, `repetition/tango/xe`, `perplexity`."""
    family = row["family"] and row["family"].replace("/", "-")
    return "/".join(filter(None, (row["metric"], row["prompts"], family, row["case"])))


def flat_metrics(document: dict[str, Any], *, by_case: bool = True, intervals: bool = False) -> dict[str, float]:
    flat = {}
    for row in document["results"]:
        if row["value"] is not None and (by_case or row["case"] is None):
            flat[metric_name(row)] = row["value"]
            if intervals and row["case"] is None:
                flat |= {f"{metric_name(row)}_{end}": row[end] for end in ("low", "high")}
    return flat
