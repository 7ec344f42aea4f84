"""A results document as flat metric names, for MLflow and DVC."""

from collections.abc import Iterable
from typing import Any

from pronoun_parity.evaluation.results import row_name


def flat_metrics(document: dict[str, Any], *, by_case: bool = True, intervals: bool = False) -> dict[str, float]:
    flat = {}
    for row in document["results"]:
        if row["value"] is not None and (by_case or row["case"] is None):
            flat[row_name(row)] = row["value"]
            if intervals and row["case"] is None and row["low"] is not None:
                flat |= {f"{row_name(row)}_{end}": row[end] for end in ("low", "high")}
    return flat


def audit_metrics(rows: Iterable[dict[str, Any]]) -> dict[str, float]:
    """Return an audit's values by flat names, such as `W6-paper/statistic` or `WA/rnd/male_coded_jobs`."""
    return {_audit_name(row): row["value"] for row in rows if row["value"] is not None}


def study_metrics(document: dict[str, Any], *, intervals: bool = False) -> dict[str, float]:
    """Return a study's values by flat names.

    `neutral/WA/statistic` is a mean across seeds, and `neutral/WA/statistic/difference` is from the original.
    """
    ends = {"value": ""} | ({"low": "_low", "high": "_high"} if intervals else {})
    flat: dict[str, float] = {}
    for row in document["results"]:
        name = f"{row['vectors']}/{_audit_name(row)}"
        for key, estimate in ((name, row), (f"{name}/difference", row["difference"] or {})):
            flat |= {key + suffix: estimate[end] for end, suffix in ends.items() if estimate.get(end) is not None}
    return flat


def _audit_name(row: dict[str, Any]) -> str:
    return "/".join(filter(None, (row["test"], row["metric"], row["topic"])))
