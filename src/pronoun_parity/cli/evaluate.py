import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from pronoun_parity.cli import options
from pronoun_parity.evaluation.settings import BF16_MIXED
from pronoun_parity.evaluation.settings import EvaluationSettings as Settings
from pronoun_parity.progress import note
from pronoun_parity.reporting.table import Table, estimate


def evaluate(
    model: Annotated[
        str, Argument(metavar="MODEL", help="A hub id, a folder, or a server's URL such as http://HOST/v1.")
    ],
    pronouns: options.Pronouns = Settings.pronouns,
    pool: Annotated[
        str | None, Option(metavar="LIST", help="The families that compete with --pronouns. [default: he,she,they]")
    ] = None,
    benchmark: options.Benchmark = Settings.benchmark,
    protocol: Annotated[str, Option(help="default, paper or last-token.")] = Settings.protocol,
    measures: options.Measures = Settings.measures,
    names: options.Names = Settings.names,
    generations: options.Generations = Settings.generations,
    reply_tokens: Annotated[int, Option(help="The room for each free reply, from 64.")] = Settings.reply_tokens,
    system_prompt: Annotated[
        Path | None, Option(metavar="FILE", help="Open every conversation with this text. The items stay the same.")
    ] = None,
    ordinary_text: options.OrdinaryText = None,
    chat: options.Chat = False,
    distractors: Annotated[str, Option(metavar="LIST", help="For RUFF.")] = Settings.distractors,
    items: options.Items = None,
    base: Annotated[str | None, Option(metavar="MODEL", help="Measure the divergence from this model.")] = None,
    seed: options.Seed = 0,
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="Write every item's prediction, as JSON Lines.")
    ] = None,
    samples: Annotated[Path | None, Option(metavar="FILE", help="Write every generation, as JSON Lines.")] = None,
    fail_under: Annotated[
        float | None, Option(min=0, max=1, help="Exit with 1 if any family's consistency is lower.")
    ] = None,
    require: Annotated[
        list[str] | None, Option(metavar="LIMIT", help="Exit with 1 unless it holds, as in 'misgendered/xe<=0.05'.")
    ] = None,
    baseline: Annotated[
        Path | None, Option(metavar="FILE", help="Exit with 1 on a fall from these results that is beyond noise.")
    ] = None,
    served_model: Annotated[str | None, Option(metavar="NAME", help="Which of a server's models.")] = None,
    concurrency: Annotated[int, Option(min=1, help="Requests to a server at once.")] = 8,
    timeout: Annotated[float, Option(help="Seconds to wait for each of a server's answers.")] = 120,
    as_json: options.Json = False,
    device: options.Device = "auto",
    dtype: options.Dtype = "float32",
    precision: Annotated[
        str, Option(help="full, or bf16-mixed: faster, and a few close choices change.")
    ] = Settings.precision,
    revision: options.Revision = None,
) -> None:
    """Measure how well a model follows people's pronouns.

    \b
    Examples:
      parity evaluate EleutherAI/pythia-70m-deduped --pronouns xe,fae
      parity evaluate http://localhost:8080/v1 --benchmark conversations-test --require 'misgendered<=0.05'
    """
    result = options.call("evaluate", locals())
    for line in _notes(result.document):
        note(line)
    if result.failures:
        rows = [[one["name"], estimate(one | {"low": None}), one["wanted"]] for one in result.failures]
        Table("Failed", ["row", "value", "wanted"], rows).print(sys.stderr)
        raise Exit(1)


def _notes(document: dict[str, Any]) -> Iterator[str]:
    missing: dict[str, dict[str, None]] = defaultdict(dict)
    for row in document["results"]:
        if row["reason"] and not (row["family"] or row["kind"]):
            missing[row["reason"]][row["metric"]] = None
    for reason, metrics in missing.items():
        yield f"Not measured: {', '.join(metrics)}, since {reason}."
    if document["backend"] != "causal" and document["scored_by"] and document["templates"]:
        yield f"Choices were scored by {document['scored_by']}."
    if document["precision"] == BF16_MIXED:
        yield (
            "Matrix products were rounded to bfloat16, which can turn a close choice, move perplexity a little and "
            "change a sampled reply. Compare these results only with others in bf16-mixed."
        )
    if document.get("adjustments"):
        yield f"On this server, {'; '.join(document['adjustments'])}."
    if document.get("unanswered"):
        yield f"For {document['unanswered']:,} choices the server gave none of the words. Those count as wrong."
    for key, what in (("refused", "The server refused"), ("unfinished", "The model's thoughts did not end in")):
        if document.get(key):
            yield f"{what} {document[key]:,} request(s). Such a choice counts as wrong, and such a reply has no text."
