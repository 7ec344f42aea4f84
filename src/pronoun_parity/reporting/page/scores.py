"""The main table, and consistency against split and model size, with the paper's figures alongside."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product

from pronoun_parity.evaluation.settings import CHOICE_MEASURES
from pronoun_parity.reporting.page import charts, paper
from pronoun_parity.reporting.page.blocks import Block
from pronoun_parity.reporting.page.charts import Point
from pronoun_parity.reporting.page.runs import ModelRun, size_by_name
from pronoun_parity.reporting.results import LABELS
from pronoun_parity.reporting.table import ABSENT, Table, estimate

_OTHER = ("carry_over", "carry_over_two_people", "first_pronoun_right")
_SIDE_EFFECTS = ("perplexity", "intrusion")
_AXES = {
    "model": (0, "model", "model=pythia-70m,pythia-160m"),
    "split": (1, "share of documents rewritten, %", "split=10,30,50"),
}


def main_results(runs: Sequence[ModelRun]) -> Iterator[Block]:
    document, pool = runs[0].document, runs[0].document["pool"]
    yield (
        f"{len(runs)} run(s) on {document['benchmark']}, protocol {document['protocol']}, with {document['names']} "
        "name(s) a template. Brackets hold 95% intervals, from resampling the templates."
    )
    series = {family: list(_points(runs, family, lambda run: run.label)) for family in pool}
    if any(series.values()):
        yield charts.dots("How often the right pronoun wins", series, "consistency", (0, 1))
    for metric in CHOICE_MEASURES:
        if any(run.row(metric, run.focus) for run in runs):
            body = [
                [run.label, *(estimate(run.row(metric, family), ABSENT) for family in pool), _published(run, metric)]
                for run in runs
            ]
            header = ["run", *pool, f"paper: {' / '.join(paper.FAMILIES)}"]
            yield Table(f"Main table: {LABELS[metric]}", header, body)
    yield (
        f"Columns and panels marked “paper” are those of {paper.FIRST} for the same model, tokenizer, regime and "
        "split: five epochs of WikiBio, on their own benchmark and pool. They are not measurements of your runs."
    )


def side_effects(runs: Sequence[ModelRun]) -> Iterator[Block]:
    pool = runs[0].document["pool"]
    if measured := [metric for metric in _SIDE_EFFECTS if any(run.row(metric) for run in runs)]:
        body = [[run.label, *(estimate(run.row(metric), ABSENT) for metric in measured)] for run in runs]
        yield Table("Ordinary text", ["run", *(LABELS[metric] for metric in measured)], body)
    for metric in _OTHER:
        if any(run.row(metric, family) for run in runs for family in pool):
            body = [[run.label, *(estimate(run.row(metric, family), ABSENT) for family in pool)] for run in runs]
            yield Table(f"Every family: {LABELS[metric]}", ["run", *pool], body)


def across_the_grid(runs: Sequence[ModelRun], unfinished: Sequence[ModelRun]) -> Iterator[Block]:
    focus = runs[0].focus
    split_runs = [run for run in runs if run.axes[1] != "none" and run.row("consistency", focus)]
    if not split_runs:
        yield "Consistency against split and model size: missing. No run here has the regime full or lexical."
        return
    yield _grid(split_runs, [run for run in unfinished if run.axes[1] != "none"], focus)
    models = list(dict.fromkeys(run.axes[0] for run in split_runs))
    for model in models:
        own = [run for run in split_runs if run.axes[0] == model]
        if model == models[0] or len({run.axes[1] for run in own}) > 1:
            published = {axes: values for axes, values in paper.results().items() if axes[0] == model}
            title = f"Consistency against split, {model} (the paper's Figure 5)"
            yield _against(title, own, published, "split")
    splits = sorted({run.axes[1] for run in split_runs}, key=int)
    split = max(splits, key=lambda one: len({run.axes[0] for run in split_runs if run.axes[1] == one}))
    own = [run for run in split_runs if run.axes[1] == split]
    published = {axes: values for axes, values in paper.results().items() if axes[1] == split}
    yield _against(f"Consistency against model size, split {split} (the paper's Figure 6)", own, published, "model")


def _grid(runs: Sequence[ModelRun], unfinished: Sequence[ModelRun], focus: str) -> Table:
    """Every combination of the values that occur, so that a gap shows."""
    models, splits, tokenizers, regimes = (
        dict.fromkeys(values) for values in zip(*(run.axes for run in [*runs, *unfinished]), strict=True)
    )
    columns = sorted(splits, key=int)

    def cell(axes: tuple[str, ...]) -> str:
        own = [run for run in runs if run.axes == axes]
        notes = [run.label_without("model", "method", "split").strip() for run in own]
        cells = (f"{estimate(run.row('consistency', focus))} {note}" for run, note in zip(own, notes, strict=True))
        return "; ".join(map(str.strip, cells)) or ABSENT

    body = [
        [model, tokenizer, regime, *(cell((model, split, tokenizer, regime)) for split in columns)]
        for model, tokenizer, regime in product(models, sorted(tokenizers), regimes)
    ]
    return Table(
        f"The grid: consistency of {focus}", ["model", "tokenizer", "regime", *(f"split {s}" for s in columns)], body
    )


def _against(title: str, runs: Sequence[ModelRun], published: dict[paper.Axes, dict[str, float]], key: str) -> Block:
    focus, (axis, across, sweep) = runs[0].focus, _AXES[key]
    if len({run.axes[axis] for run in runs}) < 2:
        return f"{title}: left out, with one point. For it: parity train -m tokenizer=orig,ptp {sweep}"
    ours: dict[str, list[Point]] = defaultdict(list)
    for run in runs:
        ours[run.label_without("split", "model", "seed")] += _points([run], focus, lambda run: run.axes[axis])
    theirs: dict[str, list[Point]] = defaultdict(list)
    for axes, values in published.items():
        if any(run.axes[2:] == axes[2:] for run in runs):
            theirs[" ".join(axes[2:])].append(Point(axes[axis], values["consistency/xe"]))
    panels = {f"Your runs ({focus})": ours} | ({f"Paper: {paper.FIRST} (xe)": theirs} if theirs else {})
    seen = [point.category for series in (theirs, ours) for points in series.values() for point in points]
    sizes = {run.axes[0]: run.size for run in runs}
    categories = sorted(dict.fromkeys(seen), key=lambda one: int(one) if axis else sizes.get(one) or size_by_name(one))
    return charts.lines(title, panels, categories, across, "consistency")


def _points(runs: Sequence[ModelRun], family: str, category: Callable[[ModelRun], str]) -> Iterator[Point]:
    for run in runs:
        if row := run.row("consistency", family):
            yield Point(category(run), row["value"], row["low"], row["high"])


def _published(run: ModelRun, metric: str) -> str:
    values = paper.results().get(run.axes)
    return " / ".join(f"{values[f'{metric}/{family}']:.3f}" for family in paper.FAMILIES) if values else "not in it"
