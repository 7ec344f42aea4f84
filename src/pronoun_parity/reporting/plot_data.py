"""Small tables that `dvc plots` draws."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pronoun_parity.evaluation.results import is_consistency, row_labels
from pronoun_parity.reporting.audits import GENDER_TESTS
from pronoun_parity.storage import atomic_file


def write_results_plot(document: dict[str, Any], path: Path) -> None:
    rows = (row for row in document["results"] if is_consistency(row) and row["value"] is not None)
    _write(path, ("family", "consistency"), (("/".join(row_labels(row)), row["value"]) for row in rows))


def write_study_plot(document: dict[str, Any], path: Path) -> None:
    rows = (row for row in document["results"] if row["metric"] == "statistic" and row["test"] in GENDER_TESTS)
    known = ((f"{row['test']}, {row['vectors']}", row["value"]) for row in rows if row["value"] is not None)
    _write(path, ("test", "statistic"), known)


def _write(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with atomic_file(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])
