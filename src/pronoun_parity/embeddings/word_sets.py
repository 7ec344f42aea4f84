"""The words of each association test: the published ones, and a user's own."""

import tomllib
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

from pronoun_parity.errors import require
from pronoun_parity.formats.tables import read_table

_COLUMNS = ("x", "y", "a", "b")


class WordSet(NamedTuple):
    name: str
    words: tuple[str, ...]


@dataclass(frozen=True)
class Test:
    name: str
    title: str
    sets: tuple[WordSet, ...]  # targets x and y, then attributes a and b
    groups: str | None = None  # "targets" or "attributes": the pair that stands for two social groups

    @property
    def words(self) -> list[str]:
        return list(dict.fromkeys(word for one in self.sets for word in one.words))

    @property
    def groups_and_topics(self) -> tuple[tuple[WordSet, ...], tuple[WordSet, ...]]:
        targets, attributes = self.sets[:2], self.sets[2:]
        return (attributes, targets) if self.groups == "attributes" else (targets, attributes)


@cache
def _published() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("data/word-sets.toml").read_text(encoding="utf-8"))


def word_set(name: str) -> WordSet:
    return WordSet(name, tuple(_published()["sets"][name].split()))


def published_tests() -> dict[str, Test]:
    return {
        name: Test(name, test["title"], tuple(map(word_set, test["sets"].split())), test.get("groups"))
        for name, test in _published()["tests"].items()
    }


def read_tests(path: Path) -> list[Test]:
    """Read tests from a table with words in the columns x, y, a and b. A column `test` lets one file hold several."""
    found: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: {column: {} for column in _COLUMNS})
    name = path.name.partition(".")[0]
    for _, row in read_table(path, _COLUMNS):
        name = row.get("test") or name  # a spreadsheet names a test on its first row only
        for column in _COLUMNS:
            if row[column]:
                found[name][column][row[column]] = None
    require(found, f"{path} has a header and no words. Put a word in each cell.")
    for name, sets in found.items():
        for column, words in sets.items():
            require(words, f"{path}: the test {name} has no word in the column {column}.")
        both = sets["x"].keys() & sets["y"].keys()
        require(not both, f"{path}: the test {name} has {', '.join(sorted(both))} in both x and y. Keep it in one.")
    return [
        Test(name, path.name, tuple(WordSet(column, tuple(words)) for column, words in sets.items()), "targets")
        for name, sets in found.items()
    ]
