from pathlib import Path
from typing import Annotated

from typer import Exit, Option

from pronoun_parity.cli import options
from pronoun_parity.errors import require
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
    settings = Settings(
        pronouns=pronouns,
        pool=pool,
        benchmark=benchmark,
        protocol=protocol,
        measures=measures,
        names=names,
        generations=generations,
        ordinary_text=ordinary_text,
        chat=chat,
        seed=seed,
    )
    require(
        fail_under is None or "consistency" in settings.chosen_measures, "--fail-under needs consistency in --measures."
    )

    from pronoun_parity.evaluation.suite import Evaluation, write_records
    from pronoun_parity.models import ModelSource
    from pronoun_parity.reporting.results import CAUTION, one_model
    from pronoun_parity.storage import check_writable, to_json

    for path in filter(None, (predictions, samples)):
        check_writable(path)
    evaluation, source = (Evaluation(settings), ModelSource(id=model, revision=revision, device=device, dtype=dtype))
    results = evaluation.run(source.load_model(), source.load_tokenizer())
    document = evaluation.document(results, source.describe())
    if predictions:
        write_records(predictions, results.predictions)
    if samples:
        write_records(samples, results.generations)
    if as_json:
        print(to_json(document))
    else:
        for table in one_model(document):
            table.print()
        for reason in {row.reason for row in results.rows if row.reason and not row.family}:
            note(f"Not measured: {reason}.")
        note(CAUTION)

    failing = {family: value for family, value in results.values("consistency").items() if value < (fail_under or 0)}
    if failing:
        note(f"Consistency is under {fail_under}: " + ", ".join(f"{f} {value:.3f}" for f, value in failing.items()))
        raise Exit(1)
