"""Counts of pronouns, as rows and as tables."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from pronoun_parity.checking.files.counting import Statistics
from pronoun_parity.reporting.findings.wording import printable
from pronoun_parity.reporting.table import MISSING, Table

CAUTION = 'Pronouns are counted by their spelling, so "they" includes the plural.'
_ALWAYS_SHOWN = ("he", "she", "they")


def statistics_rows(statistics: Statistics) -> list[dict[str, Any]]:
    pronouns = [
        {"metric": "pronouns", "path": path, "role": role, "family": family, "value": count}
        for (path, role, family), count in statistics.pronouns.items()
    ]
    return pronouns + [
        {"metric": "words", "path": path, "role": role, "family": None, "value": count}
        for (path, role), count in statistics.words.items()
    ]


def statistics_tables(rows: list[dict[str, Any]]) -> Iterator[Table]:
    counts = Counter(dict.fromkeys(_ALWAYS_SHOWN, 0))
    for row in rows:
        counts[row["family"] or "words"] += row["value"]
    words = counts.pop("words", 0)
    lines = [
        [family, f"{count:,}", f"{count / (counts.total() or 1):.1%}", f"{1000 * count / (words or 1):.2f}"]
        for family, count in counts.most_common()
    ]
    yield Table("Pronouns by family", ["family", "pronouns", "share", "in 1,000 words"], lines)
    columns = ["words", *(family for family, _ in counts.most_common())]
    if any(row["role"] for row in rows):
        yield _table_by("role", "role", rows, columns)
    yield _table_by("path", "file", rows, columns)


def _table_by(key: str, name: str, rows: list[dict[str, Any]], columns: list[str]) -> Table:
    groups: dict[str, Counter[str]] = {}
    for row in rows:
        groups.setdefault(row[key] or MISSING, Counter())[row["family"] or "words"] += row["value"]
    lines = [[printable(group), *(f"{groups[group][column]:,}" for column in columns)] for group in sorted(groups)]
    return Table(f"Pronouns by {name}", [name, *columns], lines)
