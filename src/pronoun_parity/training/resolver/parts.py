"""Which documents train the resolver, which choose its settings, and which are kept to test it."""

import gzip
import json
import zlib
from collections.abc import Iterable, Sequence
from typing import Literal, TypeVar

from pronoun_parity.datasets.downloads import source
from pronoun_parity.errors import unknown
from pronoun_parity.progress import note
from pronoun_parity.training.resolver.biographies import weakly_labelled
from pronoun_parity.training.resolver.gap import GapItem, read_gap
from pronoun_parity.training.resolver.gum import read_gum
from pronoun_parity.training.resolver.labelled import Labelled
from pronoun_parity.training.resolver.litbank import read_litbank
from pronoun_parity.training.resolver.recasting import prepared
from pronoun_parity.training.resolver.written import read_written

Part = Literal["train", "dev", "test"]
Item = TypeVar("Item")

_GAP_DEV_ITEMS = 200


def litbank(part: Part) -> list[Labelled]:
    return list(map(read_litbank, _share(sorted(source("litbank").fetch().glob("*.ann")), part, every=8)))


def gum(part: Part) -> list[Labelled]:
    return list(map(read_gum, _share(sorted(source("gum").fetch().glob("*.conllu*")), part, every=5)))


def gap_items(part: Part) -> list[GapItem]:
    if part == "test":
        return read_gap(source("gap").fetch() / "gap-test.tsv")
    validation = read_gap(source("gap-validation").fetch() / "gap-validation.tsv")
    if part == "dev":
        return validation[:_GAP_DEV_ITEMS]
    return read_gap(source("gap").fetch() / "gap-development.tsv") + validation[_GAP_DEV_ITEMS:]


def gap(part: Part) -> list[Labelled]:
    return [item.labelled() for item in gap_items(part)]


def whole_biographies(part: Part) -> list[dict[str, str]]:
    """Each has a `title` and a `text`."""
    with gzip.open(source("biographies").fetch() / "featured.jsonl.gz", "rt", encoding="utf-8") as lines:
        return _share(list(map(json.loads, lines)), part, every=20)


def biographies(part: Part) -> list[Labelled]:
    return [paragraph for one in whole_biographies(part) for paragraph in weakly_labelled(one["title"], one["text"])]


def written(part: Part) -> list[Labelled]:
    """The files named for calibration have many gendered nouns, and are never trained on."""
    held_out = _held_out(read_written("thorough", "(?!declarations|calibration)"), part, every=12)
    return held_out + (read_written("thorough", "calibration") if part == "dev" else [])


def declarations(part: Part) -> list[Labelled]:
    return _held_out(read_written("thorough", "declarations"), part, every=20)


def passages(part: Part) -> list[Labelled]:
    """`lora` makes episodes of these too."""
    return [
        one
        for folder, every in (("first", 8), ("second", 16))
        for index, one in enumerate(read_written(folder))
        if part == ("train" if index % every else "dev")
    ]


SOURCES = {one.__name__: one for one in (litbank, gum, gap, biographies, passages, written, declarations)}


def read_corpus(sources: Iterable[str], part: Part) -> dict[str, list[Labelled]]:
    """Read each source's texts, with their pronouns and verbs."""
    corpus = {}
    for name in sources:
        if name not in SOURCES:
            raise unknown("source", name, SOURCES)
        note(f"Reading {name}, {part}")
        corpus[name] = prepared(SOURCES[name](part))
    return corpus


def _held_out(texts: list[Labelled], part: Part, *, every: int) -> list[Labelled]:
    """Of our own texts, none is kept for testing: the test sets were written apart."""
    return [one for one in texts if part == ("train" if zlib.crc32(one.name.encode()) % every else "dev")]


def _share(items: Sequence[Item], part: Part, *, every: int) -> list[Item]:
    """Of every so many, the first is for testing and the second for development."""
    return [item for index, item in enumerate(items) if {0: "test", 1: "dev"}.get(index % every, "train") == part]
