from typing import Annotated

from typer import Argument

from pronoun_parity.progress import note


def fetch(
    names: Annotated[list[str], Argument(metavar="NAME...", help="gap, wikibio, misgendered, tango or spacy.")],
) -> None:
    """Download data sets, and print where they are.

    Each is pinned and checked. One that is under PARITY_DATA is not downloaded.

    \b
    Example:
      parity fetch misgendered tango
    """
    from pronoun_parity.corpora.downloads import source
    from pronoun_parity.rewriting.language_model import find_or_fetch

    sources = [source(name) for name in names if name != "spacy"]
    for data in sources:
        print(data.fetch())
        note(f"{data.name}: {data.credit}")
    if "spacy" in names:
        print(find_or_fetch())
