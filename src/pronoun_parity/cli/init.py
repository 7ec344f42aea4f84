from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pronoun_parity.progress import note


def init(
    folder: Annotated[Path, Argument(metavar="DIR", help="A new folder, or a repository of yours.")],
    overwrite: Annotated[bool, Option("--overwrite", help="Replace files of the same names.")] = False,
) -> None:
    """Write conf/, params.yaml and dvc.yaml for a study of your own.

    \b
    Example:
      parity init study && cd study && dvc repro && parity report
    """
    from pronoun_parity.experiments.project import initialise

    written = initialise(folder, overwrite=overwrite)
    note(f"Wrote {', '.join(written)} in {folder}. Edit params.yaml there, and run `dvc repro`.")
