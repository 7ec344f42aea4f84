from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from pronoun_parity.cli import options
from pronoun_parity.errors import require, unknown
from pronoun_parity.progress import note, progress
from pronoun_parity.pronouns import DEFAULT_PRONOUNS, parse_families

_SHAPES = {"messages": "chats", "preferences": "preference pairs"}


def episodes(
    output: Annotated[Path, Option("--output", "-o", metavar="FILE", help="The .jsonl file to write.")],
    shape: Annotated[
        str, Option("--format", help="messages, for fine-tuning, or preferences: prompt, chosen and rejected.")
    ] = "messages",
    count: Annotated[int, Option(min=1, help="Rows to write.")] = 5000,
    pronouns: options.Pronouns = DEFAULT_PRONOUNS,
    seed: options.Seed = 0,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace that file if it exists.")] = False,
) -> None:
    """Write chats that teach pronouns, as a data set for TRL or axolotl.

    \b
    Examples:
      parity episodes -o chats.jsonl
      parity episodes -o pairs.jsonl --format preferences --pronouns fae
    """
    from pronoun_parity.storage import check_writable, write_json_lines

    if shape not in _SHAPES:
        raise unknown("format", shape, _SHAPES)
    families = parse_families(pronouns)
    check_writable(output)
    require(output.suffix == ".jsonl", f"The rows are JSON Lines, so name the file {output.stem}.jsonl.")
    require(overwrite or not output.exists(), f"{output} exists. To replace it, pass `overwrite=True`.")

    from pronoun_parity.training import regimes
    from pronoun_parity.training.data.chat_data_sets import ChatDataSet

    data_set = ChatDataSet(families, regimes.settings_for(**regimes.recipe("lora")).options, seed)
    rows = data_set.messages() if shape == "messages" else data_set.preferences()
    write_json_lines(output, _counted(rows, count))
    note(f"Wrote {count:,} {_SHAPES[shape]} to {output}.")


def _counted(rows: Iterator[dict[str, Any]], count: int) -> Iterator[dict[str, Any]]:
    with progress("Writing", count) as advance:
        for row in islice(rows, count):
            yield row
            advance(1)
