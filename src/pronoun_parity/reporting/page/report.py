"""From runs to the report."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pronoun_parity.errors import ParityError, first_line, require, unknown
from pronoun_parity.evaluation.measures.fertility import compare_tokenizers
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.pronouns import FAMILIAR, distinct, parse_families
from pronoun_parity.reporting.page.comparisons import Pair
from pronoun_parity.reporting.page.contents import sections
from pronoun_parity.reporting.page.labels import labelled
from pronoun_parity.reporting.page.methods import Method, methods_of
from pronoun_parity.reporting.page.runs import ModelRun
from pronoun_parity.reporting.page.writing import PAGE, write_report
from pronoun_parity.reporting.results import HARM_MARK

_SHORTEST_ID = 6


def report(
    runs: Sequence[ModelRun],
    studies: Sequence[dict[str, Any]],
    ids: list[str],
    folder: Path,
    compare: tuple[str, str] | None,
) -> Path:
    """Write the report, and return the path of its page."""
    require(runs or studies, "The MLflow store has no runs to report. Run `parity train` or `parity embed` first.")
    runs = labelled(runs)
    finished = [run for run in runs if run.results]
    asked = _pair(finished, compare) if compare else None
    write_report(sections(runs, list(_tokenizers(finished)), studies, asked), folder, ids)
    return folder.resolve() / PAGE


def _pair(runs: Sequence[ModelRun], names: tuple[str, str]) -> Pair:
    first, second = (_find(runs, name) for name in names)
    require(
        first.first.test == second.first.test and all(one.templates(first.first.focus) for one in (first, second)),
        f"A paired test needs consistency on the same items, and {names[0]} and {names[1]} do not have it. "
        "Evaluate both with the same benchmark, pronouns and evaluation settings.",
    )
    return first, second


def _find(runs: Sequence[ModelRun], name: str) -> Method:
    """Return the named run as a method. A label that names no seed gives all the seeds of its method."""
    for run in runs:
        if name == run.name or (len(name) >= _SHORTEST_ID and run.id.startswith(name)):
            return Method([run])
    for method in (*methods_of(runs), *(Method([run]) for run in runs)):
        if name in (method.label, method.label.removesuffix(f" {HARM_MARK}")):
            return method
    raise unknown("run", name, [run.name for run in runs], "Or give its label, or the start of its MLflow id.")


def _tokenizers(runs: Sequence[ModelRun]) -> Iterator[dict[str, Any] | str]:
    """Yield each base model's tokenizer comparison, or why it is missing. Skip one that repeats an earlier one."""
    seen = []
    for model in dict.fromkeys(run.parameters["model.id"] for run in runs):
        own = [run for run in runs if run.parameters["model.id"] == model]
        families = distinct(family for run in own for family in parse_families(run.parameters["pronouns"]))
        source = ModelSource(id=model, revision=None if Path(model).is_dir() else own[0].parameters.get("model.commit"))
        try:
            document = compare_tokenizers(source, [f for f in families if f not in FAMILIAR] or families)
        except ParityError as error:
            yield f"Token pieces of {model}: missing. {first_line(error)}"
            continue
        if document["results"] not in seen:
            seen.append(document["results"])
            yield document
