"""How each base model's tokenizer splits pronouns."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pronoun_parity.pronouns import Case
from pronoun_parity.reporting.page import charts
from pronoun_parity.reporting.page.blocks import Block
from pronoun_parity.reporting.table import Table


def token_pieces(document: dict[str, Any]) -> Iterator[Block]:
    """Yield the tables and figure of token pieces and fertility, from the document of `parity tokens`."""
    pieces: dict[tuple[str, str], list[str]] = defaultdict(list)
    fertility: dict[str, list[charts.Point]] = defaultdict(list)
    for row in document["results"]:
        if row["metric"] == "tokens":
            pieces[row["family"], row["tokenizer"]].append(" · ".join(piece.lstrip("Ġ▁") for piece in row["pieces"]))
        else:
            fertility[row["tokenizer"]].append(charts.Point(row["words"], row["value"]))
    model = document["model"]
    body = [[*key, *cells] for key, cells in sorted(pieces.items(), key=lambda item: item[0][0])]
    yield Table(f"Token pieces of {model} (the paper's Figure 2)", ["family", "tokenizer", *Case], body)
    yield charts.dots(f"Fertility of {model} (the paper's Figure 3)", fertility, "tokens in a word")
    by_words = zip(*fertility.values(), strict=True)
    body = [[points[0].category, *(f"{point.value:.2f}" for point in points)] for points in by_words]
    yield Table(f"Fertility of {model}: exact counts, so no interval", ["words", *fertility], body)
