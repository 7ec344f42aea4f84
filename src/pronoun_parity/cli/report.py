from pathlib import Path
from typing import Annotated

from typer import Option

from pronoun_parity.cli import options
from pronoun_parity.progress import note


def report(
    output: options.OutputFolder = Path("report"),
    experiment: Annotated[str | None, Option(metavar="NAME", help="One MLflow experiment. [default: all]")] = None,
    compare: Annotated[
        tuple[str, str] | None, Option(metavar="THIS THAT", help="Two runs or methods, by label, name or id, to test.")
    ] = None,
) -> None:
    """Build one HTML page from this folder's runs, and print its path.

    Its tables are saved as CSV, Markdown and LaTeX too, and its figures as SVG and PNG.

    \b
    Example:
      parity report -o report
    """
    import tempfile

    from pronoun_parity.storage import check_destination

    check_destination(output, "report", overwrite=True)

    from pronoun_parity.experiments.store import read_store
    from pronoun_parity.reporting.page import report as building

    with tempfile.TemporaryDirectory() as scratch:
        stored = read_store(experiment, Path(scratch))
        page = building.report(stored.runs, stored.studies, stored.ids, output, compare)
    for study in stored.studies:
        for caution in study["cautions"]:
            note(f"Word vectors of {study['corpus']}: {caution}")
    print(page)
