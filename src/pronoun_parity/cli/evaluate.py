import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from pronoun_parity.cli import options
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
    protocol: Annotated[str, Option(help="default or paper.")] = Settings.protocol,
    measures: options.Measures = Settings.measures,
    names: options.Names = Settings.names,
    generations: options.Generations = Settings.generations,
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
        list[str] | None, Option(metavar="LIMIT", help="Exit with 1 unless it holds, as in 'consistency/xe>=0.9'.")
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
    revision: options.Revision = None,
) -> None:
    """Measure how well a model follows people's pronouns.

    \b
    Examples:
      parity evaluate EleutherAI/pythia-70m-deduped --pronouns xe,fae
      parity evaluate http://localhost:8080/v1 --benchmark conversations-test --require 'consistency>=0.85'
    """
    result = options.call("evaluate", locals())
    document = result.document
    for row in result.rows:
        if row["reason"] and not (row["family"] or row["kind"]):
            note(f"Not measured: {row['metric']}, since {row['reason']}.")
    if document["backend"] != "causal" and document["scored_by"]:
        note(f"Choices were scored by {document['scored_by']}.")
    if document.get("unanswered"):
        note(f"For {document['unanswered']:,} choices the server gave none of the words. Those count as wrong.")
    if result.failures:
        rows = [[one["name"], estimate(one | {"low": None}), one["wanted"]] for one in result.failures]
        Table("Failed", ["row", "value", "wanted"], rows).print(sys.stderr)
        raise Exit(1)
