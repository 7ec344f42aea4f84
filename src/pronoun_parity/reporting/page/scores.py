"""The main table, and consistency against split and model size, with the paper's figures alongside."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product

from pronoun_parity.evaluation.settings import CHOICE_MEASURES
from pronoun_parity.pronouns import Case
from pronoun_parity.reporting.page import charts, paper, seeds
from pronoun_parity.reporting.page.blocks import Block
from pronoun_parity.reporting.page.charts import Point
from pronoun_parity.reporting.page.methods import Method
from pronoun_parity.reporting.page.runs import ModelRun, size_by_name
from pronoun_parity.reporting.results import HARM_MARK, LABELS
from pronoun_parity.reporting.table import ABSENT, UNPUBLISHED, Numbers, Table, estimate

_OTHER = ("carry_over", "carry_over_two_people", "first_pronoun_right")
_SIDE_EFFECTS = ("perplexity", "intrusion")
_AXES = {"model": (0, "model"), "split": (1, "share of documents rewritten, %")}


def main_results(methods: Sequence[Method]) -> Iterator[Block]:
    runs = [run for method in methods for run in method.runs]
    document, pool = runs[0].document, runs[0].document["pool"]
    yield (
        f"{len(runs)} run(s) on {document['benchmark']}, protocol {document['protocol']}, with {document['names']} "
        "name(s) a template. Brackets hold 95% intervals, which allow for the choice of templates."
    )
    series = {family: list(_points(methods, family, lambda method: method.label)) for family in pool}
    if any(series.values()):
        yield charts.dots("How often the right pronoun wins", series, "consistency", (0, 1))
    yield from seeds.across_seeds(methods)
    for metric in CHOICE_MEASURES:
        if any(run.row(metric, run.focus) for run in runs):
            body = [
                [run.label, *(estimate(run.row(metric, family), ABSENT) for family in pool), _published(run, metric)]
                for run in runs
                if run.row(metric, run.focus)
            ]
            yield Table(f"Main table: {LABELS[metric]}", ["run", *pool, "paper"], body)
    yield (
        f"Columns and panels marked “paper” are those of {paper.FIRST} for the same model, tokenizer, regime and "
        "split: five epochs of WikiBio, on their own benchmark and pool. They are not measurements of your runs."
    )


def by_case(runs: Sequence[ModelRun]) -> Iterator[Block]:
    focus = runs[0].focus
    notes = {
        "consistency": "",
        "case_agreement": "If one form always wins, its case has 1 and the others 0: about 0.2 over all five cases.",
    }
    for metric, note in notes.items():
        if own := [run for run in runs if any(run.row(metric, focus, case) for case in Case)]:
            body = [[run.label, *(estimate(run.row(metric, focus, case), ABSENT) for case in Case)] for run in own]
            yield Table(f"By case, for {focus}: {LABELS[metric]}", ["run", *Case], body, note)


def side_effects(runs: Sequence[ModelRun]) -> Iterator[Block]:
    pool = runs[0].document["pool"]
    if measured := [metric for metric in _SIDE_EFFECTS if any(run.row(metric) for run in runs)]:
        body = [[run.label, *(estimate(run.row(metric), ABSENT) for metric in measured)] for run in runs]
        yield Table("Ordinary text", ["run", *(LABELS[metric] for metric in measured)], body)
    for metric in _OTHER:
        if own := [run for run in runs if any(run.row(metric, family) for family in pool)]:
            body = [[run.label, *(estimate(run.row(metric, family), ABSENT) for family in pool)] for run in own]
            yield Table(f"Every family: {LABELS[metric]}", ["run", *pool], body)


def across_the_grid(methods: Sequence[Method], unfinished: Sequence[ModelRun]) -> Iterator[Block]:
    focus = methods[0].first.focus
    with_split = [one for one in methods if one.first.axes[1] != "none" and one.first.row("consistency", focus)]
    if not with_split:
        return
    yield _grid(with_split, [run for run in unfinished if run.axes[1] != "none"], focus)
    cells = [method.first.axes for method in with_split]
    models = list(dict.fromkeys(axes[0] for axes in cells))
    for model in models:
        own = [method for method in with_split if method.first.axes[0] == model]
        published = {axes: values for axes, values in paper.results().items() if axes[0] == model}
        yield from _against(f"Consistency against split, {model} (the paper's Figure 5)", own, published, "split")
    splits = sorted({axes[1] for axes in cells}, key=int)
    split = max(splits, key=lambda one: len({axes[0] for axes in cells if axes[1] == one}))
    own = [method for method in with_split if method.first.axes[1] == split]
    published = {axes: values for axes, values in paper.results().items() if axes[1] == split}
    yield from _against(
        f"Consistency against model size, split {split} (the paper's Figure 6)", own, published, "model"
    )


def _grid(methods: Sequence[Method], unfinished: Sequence[ModelRun], focus: str) -> Table:
    """Return a table of every combination of the axes' values, so that gaps show. Other settings get extra lines."""
    runs = [*(method.first for method in methods), *unfinished]
    models, splits, tokenizers, regimes = map(dict.fromkeys, zip(*(run.axes for run in runs), strict=True))
    columns, body = sorted(splits, key=int), []
    for model, tokenizer, regime in product(models, sorted(tokenizers), regimes):
        lines: dict[str, dict[str, str]] = defaultdict(dict)
        for method, split in product(methods, columns):
            if method.first.axes == (model, split, tokenizer, regime):
                lines[method.settings_label("model", "method", "split", "seed")][split] = _marked(method, focus)
        for others, cells in (lines or {"": {}}).items():
            shown = (cells.get(split, estimate(None, ABSENT)) for split in columns)
            body.append([model, tokenizer, ", ".join(filter(None, [regime, others])), *shown])
    header = ["model", "tokenizer", "regime", *(f"split {split}" for split in columns)]
    return Table(f"The grid: consistency of {focus}", header, body)


def _marked(method: Method, family: str) -> str:
    cell = estimate(method.share(family))
    return Numbers(f"{cell} {HARM_MARK}", {**cell.values, "note": HARM_MARK}) if method.did_harm else cell


def _against(
    title: str, methods: Sequence[Method], published: dict[paper.Axes, dict[str, float]], key: str
) -> Iterator[Block]:
    runs = [method.first for method in methods]
    focus, (axis, across) = runs[0].focus, _AXES[key]
    if len({run.axes[axis] for run in runs}) < 2:
        return
    ours: dict[str, list[Point]] = defaultdict(list)
    for method in methods:
        ours[method.label_without("split", "model", "seed")] += _points([method], focus, lambda m: m.first.axes[axis])
    theirs: dict[str, list[Point]] = defaultdict(list)
    for axes, values in published.items():
        if any(run.axes[2:] == axes[2:] for run in runs):
            theirs[" ".join(axes[2:])].append(Point(axes[axis], values["consistency/xe"]))
    panels = {f"Your runs ({focus})": ours} | ({f"Paper: {paper.FIRST} (xe)": theirs} if theirs else {})
    seen = [point.category for series in (theirs, ours) for points in series.values() for point in points]
    sizes = {run.axes[0]: run.size for run in runs}
    categories = sorted(dict.fromkeys(seen), key=lambda one: int(one) if axis else sizes.get(one) or size_by_name(one))
    yield charts.lines(title, panels, categories, across, "consistency")


def _points(methods: Sequence[Method], family: str, category: Callable[[Method], str]) -> Iterator[Point]:
    for method in methods:
        # One run's point is its figure in the main table.
        if share := method.share(family) if len(method.runs) > 1 else method.first.row("consistency", family):
            yield Point(category(method), share["value"], share["low"], share["high"])


def _published(run: ModelRun, metric: str) -> Numbers:
    values = paper.results().get(run.axes, {})
    by_family = {family: values.get(f"{metric}/{family}") for family in paper.FAMILIES}
    text = ", ".join(f"{family} {value:.3f}" for family, value in by_family.items() if value is not None)
    return Numbers(text or UNPUBLISHED, by_family)
