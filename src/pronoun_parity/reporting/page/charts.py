"""Figures. Each series has its own marker as well as its own colour."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from statistics import fmean
from typing import Any, NamedTuple

import matplotlib
import matplotlib.figure
from matplotlib.axes import Axes

from pronoun_parity.reporting.page.blocks import Figure

# Okabe and Ito's colours, which readers with any common colour blindness tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
_MARKERS = "os^Dv<>PX"
_LEGEND_CHARACTERS = 110
_STYLE: Any = {
    "text.parse_math": False,  # names and words are text, whatever they hold
    "svg.hashsalt": "parity",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
}


class Point(NamedTuple):
    category: str
    value: float
    low: float | None = None
    high: float | None = None


Series = Mapping[str, Sequence[Point]]
# Draws a series, given its number and how many there are, and returns its handle for the legend.
_DrawSeries = Callable[[Axes, Sequence[Point], int, int], Any]


def dots(title: str, series: Series, label: str, limits: tuple[float, float] | None = None) -> Figure:
    """Draw a row for each category, with a dot and an interval for each series."""
    categories = list(dict.fromkeys(point.category for points in series.values() for point in points))
    with _drawing(9, 1.3 + len(categories) * (0.16 + 0.07 * len(series))) as figure:
        axes = figure.subplots()
        for number, (name, points) in enumerate(series.items()):
            shift = (number - (len(series) - 1) / 2) * 0.7 / len(series)
            places = [categories.index(point.category) + shift for point in points]
            values = [point.value for point in points]
            axes.errorbar(values, places, xerr=_reach(points), ls="", label=name, clip_on=False, **_look(number))
        axes.set_yticks(range(len(categories)), categories)
        axes.set_yticks([place + 0.5 for place in range(len(categories))], minor=True)
        axes.grid(False, axis="y")
        axes.grid(True, axis="y", which="minor")
        axes.tick_params(axis="y", which="both", length=0)
        axes.set(xlabel=label, xlim=limits, ylim=(len(categories) - 0.5, -0.5))
        figure.legend(loc="outside upper center", ncols=min(5, len(series)))
        return _saved(title, figure)


def lines(title: str, panels: Mapping[str, Series], categories: Sequence[str], across: str, label: str) -> Figure:
    """Draw panels side by side on one scale from 0 to 1. A line joins each series' means."""
    scale: dict[str, Any] = {"xlabel": across, "ylim": (0, 1), "xlim": (-0.4, len(categories) - 0.6)}
    scale |= {"xticks": range(len(categories)), "xticklabels": categories}
    return _side_by_side(title, panels, partial(_line, categories), 4, label, scale)


def curves(
    title: str, panels: Mapping[str, Mapping[str, Sequence[tuple[float, float]]]], across: str, label: str
) -> Figure:
    """Draw panels of curves, two in a row, on one scale from 0 to 1."""
    names, rows = list(dict.fromkeys(name for series in panels.values() for name in series)), -(-len(panels) // 2)
    with _drawing(9, 1 + 2.4 * rows) as figure:
        handles = {}
        for number, (heading, series) in enumerate(panels.items(), start=1):
            axes = figure.add_subplot(rows, 2, number, title=heading, xlabel=across, ylabel=label, ylim=(0, 1))
            for name, points in series.items():
                (handles[name],) = axes.plot(*zip(*points, strict=True), clip_on=False, **_look(names.index(name)))
        figure.legend(handles.values(), handles, loc="outside lower center", ncols=_legend_columns(names))
        return _saved(title, figure)


def trends(title: str, panels: Mapping[str, Series], across: str, label: str) -> Figure:
    """Draw panels side by side on one scale, with intervals. Each point's category is its place, as a number."""
    return _side_by_side(title, panels, _trend, 3.4, label, {"xlabel": across})


def _side_by_side(
    title: str, panels: Mapping[str, Series], draw: _DrawSeries, height: float, label: str, scale: Mapping[str, Any]
) -> Figure:
    """Draw a row of panels that share their vertical axis and a legend. `scale` has the settings of each one's axes."""
    names = list(dict.fromkeys(name for series in panels.values() for name in series))
    with _drawing(9, height) as figure:
        all_axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
        handles = {}
        for axes, (heading, series) in zip(all_axes, panels.items(), strict=True):
            for name, points in series.items():
                handles[name] = draw(axes, points, names.index(name), len(names))
            axes.set(title=heading, **scale)
        all_axes[0].set_ylabel(label)
        figure.legend(handles.values(), handles, loc="outside lower center", ncols=_legend_columns(names))
        return _saved(title, figure)


def _trend(axes: Axes, points: Sequence[Point], number: int, _count: int) -> Any:
    points = sorted(points, key=lambda point: float(point.category))
    places, values = [float(point.category) for point in points], [point.value for point in points]
    return axes.errorbar(places, values, _reach(points), **_look(number))


def _legend_columns(names: Sequence[str]) -> int:
    return max(1, min(4, _LEGEND_CHARACTERS // (8 + max(map(len, names)))))


def _line(categories: Sequence[str], axes: Axes, points: Sequence[Point], number: int, count: int) -> Any:
    shift, look = (number - (count - 1) / 2) * 0.04, _look(number)
    values = {place: [p.value for p in points if p.category == name] for place, name in enumerate(categories)}
    means = {place + shift: fmean(own) for place, own in values.items() if own}
    axes.plot(list(means), list(means.values()), color=look["color"], linewidth=1)
    places = [categories.index(point.category) + shift for point in points]
    return axes.errorbar(places, [point.value for point in points], _reach(points), ls="", clip_on=False, **look)


def _look(number: int) -> dict[str, Any]:
    return {"color": COLOURS[number % len(COLOURS)], "marker": _MARKERS[number % len(_MARKERS)], "markersize": 5}


def _reach(points: Sequence[Point]) -> list[list[float]]:
    return [[0 if p[end] is None else abs(p.value - p[end]) for p in points] for end in (2, 3)]  # type: ignore[operator]


@contextmanager
def _drawing(width: float, height: float) -> Iterator[matplotlib.figure.Figure]:
    with matplotlib.rc_context(_STYLE):
        yield matplotlib.figure.Figure((width, height), layout="constrained")


def _saved(title: str, figure: matplotlib.figure.Figure) -> Figure:
    svg, png = io.BytesIO(), io.BytesIO()
    figure.savefig(svg, format="svg", metadata={"Date": None})
    figure.savefig(png, format="png", dpi=110)
    return Figure(title, svg.getvalue(), png.getvalue())
