"""Our own names, declarations and sentences, of which passages and episodes are made."""

import tomllib
from functools import cache
from importlib.resources import files
from itertools import chain
from typing import Any


@cache
def wordings() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("wordings.toml").read_text(encoding="utf-8"))


def naming_sentences() -> list[str]:
    """Return the sentences that open with a name and have no verb that must agree, so can introduce anyone."""
    return [one for one in chain(*wordings()["sentences"].values()) if one.startswith("{name}") and "|" not in one]
