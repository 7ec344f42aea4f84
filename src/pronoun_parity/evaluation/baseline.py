"""Falls from an earlier run on the same items."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pronoun_parity.errors import ParityError, first_line, require
from pronoun_parity.evaluation.backends.dialect import FRAMED
from pronoun_parity.evaluation.results import Failure, row_name
from pronoun_parity.evaluation.settings import FULL
from pronoun_parity.evaluation.suite import Evaluation
from pronoun_parity.formats.encodings import BOM, open_lines
from pronoun_parity.progress import note
from pronoun_parity.storage import check_format

Document = dict[str, Any]
Counts = Mapping[str, Sequence[int]]  # the right and all items of each template

_LEVEL, _FLIPS = 0.05, 10_000
_LARGE_FALL = 0.5  # never noise
_CLEAR_FALL = 0.15  # too large to leave to the paired test, which has little power over few templates
# Of sampled text, with whether higher is better.
_SAMPLED = {"generation_consistency": True, "answered": True, "misgendered": False}
_FEWEST_SAMPLED = 4


class Baseline:
    def __init__(self, path: Path, evaluation: Evaluation) -> None:
        self._path = path / "results.json" if path.is_dir() else path
        self._document = _read(self._path, evaluation)

    def falls(self, document: Document) -> Iterator[Failure]:
        baseline, rows = self._document, {row_name(row): row for row in document["results"]}
        earlier = {row_name(row): row for row in baseline["results"] if row["value"] is not None}
        paired = [name for name in document["templates"] if name in baseline["templates"]]
        sampled = [name for name, row in earlier.items() if _is_comparable_sample(row) and name in rows]
        now_in, then_in = document.get("dtype"), baseline.get("dtype")
        if now_in and then_in and now_in != then_in:  # allowed, since a team may be gating that very change
            note(f"The baseline's model was in {then_in} and this one is in {now_in}, which alone can move scores.")
        if paired:
            self._check_scoring(document)
        if lost := list(self._lost(document, earlier)):
            yield from lost
        elif not paired and not sampled:
            yield Failure("baseline", None, "a measure of choices or of replies that both have")
        for name in paired:
            now, then = (_by_file_name(one["templates"][name]) for one in (document, baseline))
            require(now.keys() == then.keys(), "The baseline's files of templates had other names. Name them alike.")
            if why := fall_of_choices(now, then, _LEVEL / len(paired)):
                yield Failure(name, rows[name]["value"], _wanted(earlier[name], why))
        for name in sampled:
            if rows[name]["value"] is None:
                yield Failure(name, None, _wanted(earlier[name], f"but {rows[name]['reason']}"))
            elif why := fall_of_items(_good(rows[name]), _good(earlier[name]), _LEVEL / len(sampled)):
                yield Failure(name, rows[name]["value"], _wanted(earlier[name], why))

    def _lost(self, document: Document, earlier: Mapping[str, Document]) -> Iterator[Failure]:
        """Yield a failure for each measure of choices that the baseline has and this model could not give."""
        of_choices = (row for name, row in earlier.items() if name in self._document["templates"])
        had = {(row["metric"], row.get("prompts")) for row in of_choices}
        for row in document["results"]:
            if row["value"] is None and not (row["family"] or row["kind"]) and (row["metric"], row["prompts"]) in had:
                yield Failure(row_name(row), None, f"a value, as the baseline has, but {row['reason']}")

    def _check_scoring(self, document: Document) -> None:
        now, then = (one.get("scored_by") or "log-probabilities" for one in (document, self._document))
        advice = "Measure the baseline again, on the same kind of server."
        require(
            set(now.split("; ")) == set(then.split("; ")),
            f"{self._path} was scored by {then}, and this run by {now}. Those are different tasks. {advice}",
        )
        has_plain_text = bool(document["confusion"]) and not document["chat"]
        if has_plain_text and "adjustments" in document and "adjustments" in self._document:
            require(
                (FRAMED in document["adjustments"]) == (FRAMED in self._document["adjustments"]),
                f"In only one of this run and {self._path}, {FRAMED}. {advice}",
            )


def fall_of_choices(now: Counts, then: Counts, level: float) -> str | None:
    """Return why the change counts as a fall, or None. No rule can be escaped by getting one more item wrong."""
    gains = np.array([now[template][0] - then[template][0] for template in sorted(now)])
    if gains.sum() < 0:
        # If the runs are alike, each template's gain has either sign. Flipping some of them lowers the sum, or keeps
        # it, just when their gains add up to 0 or more.
        flipped = np.random.default_rng(0).integers(0, 2, (_FLIPS, len(gains)))
        if (p_value := 2 * (1 + np.sum(flipped @ gains >= 0)) / (1 + _FLIPS)) < level:
            return f"p = {p_value:.2g}"
    if 2 * 0.5 ** len(gains) >= level and np.sum(gains < 0) > len(gains) / 2:  # too few to reach the level
        return "on most templates"
    totals = [tuple(map(sum, zip(*counts.values(), strict=True))) for counts in (now, then)]
    return fall_of_items(totals[0], totals[1], level)


def fall_of_items(now: Sequence[int], then: Sequence[int], level: float) -> str | None:
    """Return why the change counts as a fall, or None, from each run's good and all items, by Fisher's exact test."""
    from scipy.stats import hypergeom

    fall = then[0] / then[1] - now[0] / now[1] + 1e-9
    if fall >= _LARGE_FALL:
        return f"a fall of {fall:.2f}"
    p_value = hypergeom.cdf(now[0], now[1] + then[1], now[0] + then[0], now[1])
    return f"p = {p_value:.2g}" if fall >= _CLEAR_FALL and p_value < level else None


def _is_comparable_sample(row: Document) -> bool:
    return row["metric"] in _SAMPLED and row["n"] >= _FEWEST_SAMPLED


def _good(row: Document) -> tuple[int, int]:
    return round(row["n"] * (row["value"] if _SAMPLED[row["metric"]] else 1 - row["value"])), row["n"]


def _wanted(row: Document, why: str) -> str:
    return f"no worse than the baseline's {row['value']:.3f} ({why})"


def _by_file_name(templates: dict[str, Any]) -> dict[str, Any]:
    """Key the templates by file name, if that is unique, since a file may have been given by another path."""
    short = {Path(name).name: counts for name, counts in templates.items()}
    return short if len(short) == len(templates) else templates


def _read(path: Path, evaluation: Evaluation) -> Document:
    try:
        with open_lines(path) as lines:
            document = json.loads("".join(lines).lstrip(BOM))
        check_format(document | {"kind": "results"}, "results", path)
        taken = [document[key] for key in ("items_hash", "protocol", "chat")]
        judged = [row for row in document["results"] if row["metric"] == "misgendered"]
    except (ValueError, KeyError, TypeError) as error:
        raise ParityError(f"{path} is not the JSON of an evaluation ({first_line(error)}).") from error
    settings = evaluation.settings
    keys = ("benchmark", "pronouns", "names", "seed", "protocol", "chat")
    require(
        taken == [evaluation.items_hash, settings.protocol, settings.chat],
        f"A paired test needs the same items and rules, and {path} has others. It was measured with "
        f"{', '.join(f'{key} {document.get(key)}' for key in keys)}.",
    )
    precision = document.get("precision", FULL)
    require(
        precision == settings.precision,
        f"{path} was measured in {precision} precision, and rounding moves scores. Set `precision='{precision}'`, "
        "or measure the baseline again.",
    )
    room = document.get("reply_tokens")
    require(
        not judged or "generation" not in evaluation.measures or room == settings.reply_tokens,
        f"The replies of {path} had {room} tokens, and a longer reply has more chances to err. "
        f"Set `reply_tokens={room}`.",
    )
    return document if "templates" in document else document | {"templates": _from_predictions(path)}


def _from_predictions(path: Path) -> dict[str, Any]:
    """Count each template's items from predictions.jsonl, since results of release 0.1 have no such counts."""
    predictions = path.with_name("predictions.jsonl")
    require(predictions.is_file(), f"{path} is from an earlier release, and needs predictions.jsonl beside it.")
    outcomes: dict[str, Counter[tuple[str, bool]]] = defaultdict(Counter)
    with predictions.open(encoding="utf-8") as file:
        for record in map(json.loads, file):
            outcomes[row_name(record | {"case": None})][record["template"], record["correct"]] += 1
    return {
        name: {one: (counts[one, True], counts[one, True] + counts[one, False]) for one, _ in sorted(counts)}
        for name, counts in outcomes.items()
    }
