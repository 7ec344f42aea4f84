"""Several people: RUFF against the number of distractors, and conversations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pronoun_parity.reporting.page import charts
from pronoun_parity.reporting.page.blocks import Block
from pronoun_parity.reporting.page.charts import Point
from pronoun_parity.reporting.page.runs import ModelRun
from pronoun_parity.reporting.results import grouped_comparison
from pronoun_parity.reporting.table import estimate

_PANELS = {"ruff": "Asked about the first person", "ruff-swapped": "Asked about the last person"}


def several_people(runs: Sequence[ModelRun]) -> Iterator[Block]:
    panels: dict[str, dict[str, list[Point]]] = defaultdict(lambda: defaultdict(list))
    counts = set()
    for run in runs:
        for row in run.document["results"]:
            if row["prompts"] in _PANELS and not row["family"] and row["value"] is not None:
                counts.add(str(row["distractors"]))
                point = Point(str(row["distractors"]), row["value"], row["low"], row["high"])
                panels[_PANELS[row["prompts"]]][run.label].append(point)
    if len(counts) > 1:
        yield charts.lines("RUFF: accuracy against distractors", panels, sorted(counts), "distractors", "accuracy")
    yield from grouped_comparison({run.label: run.document for run in runs}, estimate)
