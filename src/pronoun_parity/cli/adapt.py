from typing import Annotated

from typer import Option

from pronoun_parity.cli import options
from pronoun_parity.evaluation.settings import EvaluationSettings as Measuring
from pronoun_parity.progress import note


def adapt(
    model: options.Model,
    output: options.OutputFolder,
    pronouns: options.Pronouns = Measuring.pronouns,
    corpus: Annotated[str, Option(metavar="NAME|PATH", help="embedded, gap, wikibio, or your own text.")] = "embedded",
    field: Annotated[str, Option(help="The text's field in JSON Lines, CSV, TSV or Parquet.")] = "text",
    max_tokens: Annotated[int | None, Option(min=1, help="The training budget. [default: 100000]")] = None,
    tokenizer: Annotated[str, Option(help="ptp-b, ptp, or orig to keep the model's own.")] = "ptp-b",
    seed: options.Seed = 0,
    benchmark: options.Benchmark = Measuring.benchmark,
    measures: options.Measures = Measuring.measures,
    names: options.Names = Measuring.names,
    generations: options.Generations = Measuring.generations,
    ordinary_text: options.OrdinaryText = None,
    chat: options.Chat = False,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    device: options.Device = "auto",
    dtype: Annotated[str, Option(help="Of the measurements. Weights train and are saved in float32.")] = "float32",
    revision: options.Revision = None,
) -> None:
    """Teach a model new pronouns, in minutes on a CPU.

    Writes a checkpoint that plain transformers loads, a model card and a small patch.

    \b
    Example:
      parity adapt EleutherAI/pythia-70m-deduped --pronouns xe -o pythia-xe
    """
    result = options.call("adapt", locals())
    note(f"Trained for {result.document['training']['summary']['runtime_seconds']:.0f} s and wrote {output}.")
