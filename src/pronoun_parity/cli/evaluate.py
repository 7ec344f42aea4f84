from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from pronoun_parity.cli import options
from pronoun_parity.evaluation.settings import EvaluationSettings as Settings
from pronoun_parity.progress import note


def evaluate(
    model: options.Model,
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
    seed: options.Seed = 0,
    predictions: Annotated[
        Path | None, Option(metavar="FILE", help="Write every item's prediction, as JSON Lines.")
    ] = None,
    samples: Annotated[Path | None, Option(metavar="FILE", help="Write every generation, as JSON Lines.")] = None,
    fail_under: Annotated[
        float | None, Option(min=0, max=1, help="Exit with 1 if any family's consistency is lower.")
    ] = None,
    as_json: options.Json = False,
    device: options.Device = "auto",
    dtype: options.Dtype = "float32",
    revision: options.Revision = None,
) -> None:
    """Measure how well a model follows people's pronouns.

    \b
    Example:
      parity evaluate EleutherAI/pythia-70m-deduped --pronouns xe,fae
    """
    result = options.call("evaluate", locals())
    for reason in {row["reason"] for row in result.rows if row["reason"] and not row["family"]}:
        note(f"Not measured: {reason}.")
    if not result.passed:
        note("\n".join(result.failures))
        raise Exit(1)
