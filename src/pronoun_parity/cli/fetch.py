from typing import Annotated

from typer import Argument

from pronoun_parity.errors import unknown
from pronoun_parity.progress import note


def fetch(
    names: Annotated[
        list[str],
        Argument(
            metavar="NAME...",
            help="encoder, spacy, or a data set such as misgendered, tango, ruff or gap.",
        ),
    ],
) -> None:
    """Download data sets and the models that read text, and print where they are.

    Each is pinned and checked. One that is under PARITY_DATA is not downloaded.

    \b
    Example:
      parity fetch misgendered tango
    """
    from pronoun_parity.datasets import small_heap
    from pronoun_parity.datasets.downloads import sources
    from pronoun_parity.people.resolver.shape import ENCODER_CREDIT, find_encoder
    from pronoun_parity.text.grammar.spacy_model import find_or_fetch

    known = {name: (source.fetch, source.credit) for name, source in sources().items()}
    known |= {name: (release.fetch, small_heap.CREDIT) for name, release in small_heap.RELEASES.items()}
    known["spacy"] = (find_or_fetch, "Explosion's en_core_web_sm; MIT")
    known["encoder"] = (find_encoder, ENCODER_CREDIT)
    for name in names:
        if name not in known:
            raise unknown("data set", name, known)
    for name in names:
        find, credit = known[name]
        print(find())
        note(f"{name}: {credit}")
