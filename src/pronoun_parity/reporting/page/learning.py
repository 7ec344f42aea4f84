"""Learning curves: consistency on development data as training goes on."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pronoun_parity.reporting.page import charts
from pronoun_parity.reporting.page.blocks import Block
from pronoun_parity.reporting.page.runs import ModelRun

_PREFIX = "consistency/"


def learning_curves(runs: Sequence[ModelRun]) -> Iterator[Block]:
    runs = [run for run in runs if len(run.curve) > 1]
    if not runs:
        return
    across = "neopronouns" if all(run.curve[-1]["neopronouns"] for run in runs) else "tokens"
    panels: dict[str, dict[str, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        for point in run.curve:
            for key in (key for key in point if key.startswith(_PREFIX)):
                panels[key.removeprefix(_PREFIX)][run.label].append((point[across], point[key]))
    in_order = dict(sorted(panels.items(), key=lambda panel: (panel[0] != runs[0].focus, panel[0])))
    yield charts.curves("Learning curves, on builtin-dev", in_order, f"{across} seen in training", "consistency")
