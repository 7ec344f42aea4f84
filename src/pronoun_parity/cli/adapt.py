from typing import Annotated

from typer import Exit, Option

from pronoun_parity.cli import options
from pronoun_parity.evaluation.settings import EvaluationSettings as Measuring
from pronoun_parity.progress import note


def adapt(
    model: options.Model,
    output: options.OutputFolder,
    pronouns: options.Pronouns = Measuring.pronouns,
    corpus: Annotated[str, Option(metavar="NAME|PATH", help="embedded, gap, wikibio, or your own text.")] = "embedded",
    field: Annotated[
        str, Option(help="The text's field in JSON Lines, CSV, TSV or Parquet. For chats, also in JSON: messages.")
    ] = "text",
    regime: Annotated[str | None, Option(help="rows or lora. [default: lora for a chat model, or else rows]")] = None,
    max_tokens: Annotated[int | None, Option(min=1, help="The training budget. [default: the regime's]")] = None,
    tokenizer: Annotated[
        str | None, Option(help="ptp-b, ptp, or orig to keep the model's own. [default: ptp-b; orig for lora]")
    ] = None,
    seed: options.Seed = 0,
    learning_rate: Annotated[float | None, Option(help="[default: the regime's]")] = None,
    batch_size: Annotated[int | None, Option(min=1, help="Examples in an update. [default: the regime's]")] = None,
    micro_batch_size: Annotated[int | None, Option(min=1, help="Examples at once. Fewer need less memory.")] = None,
    gradient_checkpointing: Annotated[bool, Option("--gradient-checkpointing", help="Trade time for memory.")] = False,
    precision: Annotated[str, Option(help="Of training: auto, 32-true, bf16-mixed or 16-mixed.")] = "auto",
    save_dtype: Annotated[
        str | None, Option(help="float32, float16 or bfloat16. [default: float32; the model's own for lora]")
    ] = None,
    benchmark: Annotated[
        str | None,
        Option(metavar="NAME|FILE,...", help="As in evaluate. [default: builtin-test; conversations-test for lora]"),
    ] = None,
    measures: options.Measures = Measuring.measures,
    names: Annotated[int | None, Option(min=1, help="Names for each template. [default: 4; 1 for lora]")] = None,
    generations: Annotated[int | None, Option(min=1, help="For each family. [default: 48; 24 for lora]")] = None,
    items: options.Items = None,
    ordinary_text: options.OrdinaryText = None,
    chat: options.Chat = False,
    overwrite: options.Overwrite = False,
    as_json: options.Json = False,
    device: options.Device = "auto",
    dtype: Annotated[str, Option(help="Of the measurements. auto: float32 where that fits.")] = "auto",
    revision: options.Revision = None,
) -> None:
    """Teach a model new pronouns.

    Writes a checkpoint that plain transformers loads, a model card, and a small patch or a PEFT adapter.
    Exits with 1 if any measure is then worse beyond noise.

    \b
    Examples:
      parity adapt EleutherAI/pythia-70m-deduped --pronouns xe -o pythia-xe
      parity adapt HuggingFaceTB/SmolLM2-135M-Instruct -o assistant
    """
    result = options.call("adapt", locals())
    note(f"Trained for {result.document['training']['summary']['runtime_seconds']:.0f} s.")
    for warning in result.warnings:
        note(f"Warning: {warning}")
    if not result.passed:
        note(f"Failed: the model is worse than its base. It is in {output}, marked as failed, for you to look into.")
        raise Exit(1)
    note(f"Wrote {output}{', which falls short as warned' if result.warnings else ''}.")
