"""Limits that a model must keep, and falls from a baseline."""

import json
import operator
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pronoun_parity.errors import ParityError, first_line, require, unknown
from pronoun_parity.evaluation.results import paired_difference, row_labels, row_name
from pronoun_parity.evaluation.settings import CHOICE_MEASURES
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.formats.encodings import BOM, open_lines
from pronoun_parity.pronouns import Case
from pronoun_parity.storage import check_format

_LEVEL = 0.05
_SIGNS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_LIMIT = re.compile(r"\s*([^<>=\s]+)\s*([<>]=?)\s*(\d*\.?\d+(?:e-?\d+)?)\s*")
_OF_GENERATION = "generation_consistency has_pronoun slashed_forms intrusion repetition slash_loops"
_OF_GENERATION += " first_pronoun_right first_pronoun_wrong first_pronoun_absent"
# Each metric, with the measure that gives it.
_METRICS = {metric: metric for metric in (*CHOICE_MEASURES, "carry_over", "perplexity", "divergence")}
_METRICS |= {"share": "consistency", "carry_over_two_people": "carry_over", "same_top_token": "divergence"}
_METRICS |= dict.fromkeys(_OF_GENERATION.split(), "generation")


class Failure(NamedTuple):
    name: str
    value: float | None
    wanted: str


class Limit(NamedTuple):
    metric: str
    labels: list[str]
    sign: str
    bound: float

    def covers(self, row: dict[str, Any]) -> bool:
        is_right_case = row["case"] is None or any(label in tuple(Case) for label in self.labels)
        return row["metric"] == self.metric and is_right_case and set(self.labels) <= set(row_labels(row))


class Gate:
    """Reads its inputs when made, so that a mistake shows before the model is measured."""

    def __init__(self, evaluation: Evaluation, limits: Sequence[str], baseline: Path | None) -> None:
        self._limits = [_limit(text, evaluation) for text in limits]
        self._baseline = _read_baseline(baseline, evaluation) if baseline else None

    def failures(self, document: dict[str, Any]) -> Iterator[Failure]:
        for limit in self._limits:
            wanted, rows = f"{limit.sign} {limit.bound:g}", list(filter(limit.covers, document["results"]))
            if not rows:
                yield Failure("/".join([limit.metric, *limit.labels]), None, f"{wanted}, but no row has this name")
            # A row without a value fails only if none of those that the limit covers has one.
            for row in [row for row in rows if row["value"] is not None] or rows[:1]:
                if row["value"] is None:
                    yield Failure(row_name(row), None, f"{wanted}, but {row['reason']}")
                elif not _SIGNS[limit.sign](row["value"], limit.bound):
                    yield Failure(row_name(row), row["value"], wanted)
        if self._baseline:
            yield from _falls(document, self._baseline)


def _limit(text: str, evaluation: Evaluation) -> Limit:
    match = _LIMIT.fullmatch(text)
    if not match:
        raise ParityError(f"{text!r} is not a limit. Write one as 'consistency/xe>=0.9', in quotes for a shell.")
    metric, *labels = re.split("/|:(?!plural)", match[1])
    if metric not in _METRICS:
        raise unknown("metric", metric, _METRICS)
    require(_METRICS[metric] in evaluation.measures, f"A limit on {metric} needs {_METRICS[metric]} in `measures`.")
    return Limit(metric, labels, match[2], float(match[3]))


def _falls(document: dict[str, Any], baseline: dict[str, Any]) -> Iterator[Failure]:
    shared = [name for name in document["templates"] if name in baseline["templates"]]
    if not shared:
        yield Failure("baseline", None, "a measure of choices that both have")
    values, earlier = ({row_name(row): row["value"] for row in one["results"]} for one in (document, baseline))
    for name in shared:
        now, then = (_by_file_name(one["templates"][name]) for one in (document, baseline))
        require(now.keys() == then.keys(), "The baseline's files of templates had other names. Name them alike.")
        found = paired_difference(now, then)
        fallen, level = sum(now[template][0] < then[template][0] for template in now), _LEVEL / len(shared)
        # So few templates that no fall could reach the level must not pass whatever happens.
        if 2 * 0.5 ** len(now) >= level and fallen > len(now) / 2:
            yield Failure(name, values[name], f"no worse than the baseline's {earlier[name]:.3f} on most templates")
        elif found["value"] < 0 and found["p"] < level:
            yield Failure(
                name, values[name], f"no worse than the baseline's {earlier[name]:.3f} (p = {found['p']:.2g})"
            )


def _by_file_name(templates: dict[str, Any]) -> dict[str, Any]:
    """A file of templates may have been given by another path."""
    short = {Path(name).name: counts for name, counts in templates.items()}
    return short if len(short) == len(templates) else templates


def _read_baseline(path: Path, evaluation: Evaluation) -> dict[str, Any]:
    path = path / "results.json" if path.is_dir() else path
    try:
        with open_lines(path) as lines:
            document = json.loads("".join(lines).lstrip(BOM))
        check_format(document | {"kind": "results"}, "results", path)
        taken = [document[key] for key in ("items_hash", "protocol", "chat")]
    except (ValueError, KeyError, TypeError) as error:
        raise ParityError(f"{path} is not the JSON of an evaluation ({first_line(error)}).") from error
    settings = evaluation.settings
    keys = ("benchmark", "pronouns", "names", "seed", "protocol", "chat")
    require(
        taken == [evaluation.items_hash, settings.protocol, settings.chat],
        f"A paired test needs the same items and rules, and {path} has others. It was measured with "
        f"{', '.join(f'{key} {document.get(key)}' for key in keys)}.",
    )
    return document if "templates" in document else document | {"templates": _from_predictions(path)}


def _from_predictions(path: Path) -> dict[str, Any]:
    """Results of release 0.1 have no counts by template."""
    predictions = path.with_name("predictions.jsonl")
    require(predictions.is_file(), f"{path} is from an earlier release, and needs predictions.jsonl beside it.")
    counts: dict[str, Counter[tuple[str, bool]]] = defaultdict(Counter)
    with predictions.open(encoding="utf-8") as file:
        for record in map(json.loads, file):
            counts[row_name(record | {"case": None})][record["template"], record["correct"]] += 1
    return {
        name: {one: (own[one, True], own[one, True] + own[one, False]) for one in sorted({one for one, _ in own})}
        for name, own in counts.items()
    }
