from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pronoun_parity.cli import options


def audit(
    vectors: Annotated[
        list[str],
        Argument(metavar="VECTORS...", help="Files of vectors, folders from `parity embed`, or transformers models."),
    ],
    tests: Annotated[
        str | None,
        Option(
            metavar="LIST",
            help="W1 to W10, W6-paper to W8-paper, WA, WB, nonbinary, probes, SimLex-999, WordSim-353, "
            "or one of your own. [default: all]",
        ),
    ] = None,
    word_sets: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Your own test: a table with the columns x, y, a and b.")
    ] = None,
    limit: Annotated[int | None, Option(min=1, help="Read only this many vectors of each.")] = None,
    trust_pickle: Annotated[
        bool, Option("--trust-pickle", help="Load gensim's own format, which can run any code.")
    ] = False,
    seed: options.Seed = 0,
    revision: options.Revision = None,
    as_json: options.Json = False,
) -> None:
    """Measure stereotypes in word vectors, and their quality.

    Several are compared on the words that all of them have. Give the one from before any repair first.

    \b
    Examples:
      parity audit glove.6B.300d.txt repaired.bin --tests W6,W7,W8
      parity audit EleutherAI/pythia-70m-deduped --json
    """
    options.call("audit", locals())
