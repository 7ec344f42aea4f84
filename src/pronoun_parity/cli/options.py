"""What several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import pronoun_parity
from pronoun_parity.progress import note

Model = Annotated[str, Argument(metavar="MODEL", help="A hub id or a folder.")]
Revision = Annotated[str | None, Option(help="A branch, tag or commit on the hub.")]
Device = Annotated[str, Option(help="auto, cpu, cuda, ...")]
Dtype = Annotated[str, Option(help="float32, float16 or bfloat16.")]
Pronouns = Annotated[
    str, Option(metavar="LIST", help="As people write them, or five forms: xe/xem,she/they,ne/nem/nir/nirs/nemself.")
]
Json = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]
Seed = Annotated[int, Option(min=0, help="Fixes every random choice.")]
OutputFolder = Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace an earlier result in that folder.")]
Overrides = Annotated[list[str] | None, Argument(metavar="[KEY=VALUE]...", help="Hydra overrides.")]
Multirun = Annotated[bool, Option("--multirun", "-m", help="Sweep over comma-separated values.")]
ShowConfig = Annotated[bool, Option("--show-config", help="Print the settings and stop.")]

Benchmark = Annotated[
    str,
    Option(
        metavar="NAME|FILE,...",
        help="builtin, conversations and more-conversations (each also -test and -dev), fresh-conversations-dev, "
        "ruff, misgendered, misgendered-all, own-additions, ptp-additions, tango, or files.",
    ),
]
Names = Annotated[int, Option(min=1, help="Names for each template.")]
Items = Annotated[int | None, Option(min=1, help="Of RUFF, for each number of distractors. [default: all 2,160]")]
Measures = Annotated[
    str,
    Option(
        metavar="LIST",
        help="all, or some of consistency, case_agreement, syntax_error, carry_over, perplexity, generation, "
        "divergence.",
    ),
]
Generations = Annotated[int, Option(min=1, help="Generations for each family and source of prompts.")]
OrdinaryText = Annotated[str | None, Option(metavar="PATH", help="Your own text on which to measure perplexity.")]
Chat = Annotated[bool, Option("--chat", help="Put the prompts in the model's chat template.")]


def call(name: str, arguments: dict[str, Any]) -> Any:
    """Gives a command's own arguments to the API's function of that name, and prints the result."""
    from pronoun_parity.reporting.results import CAUTION
    from pronoun_parity.reporting.table import print_paragraph
    from pronoun_parity.storage import to_json

    result = getattr(pronoun_parity, name)(**{key: value for key, value in arguments.items() if key != "as_json"})
    if arguments["as_json"]:
        print(to_json(result.document))
    else:
        for paragraph in result._summary():
            print_paragraph(paragraph)
        for table in result._tables():
            table.print()
        note(CAUTION)
    return result
