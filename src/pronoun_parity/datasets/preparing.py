"""Preparing a corpus (filter and divide), and augmenting it with neopronouns."""

import json
import os
import random
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock

from pronoun_parity.datasets.mix import Mix
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.errors import ParityError, require
from pronoun_parity.progress import progress
from pronoun_parity.pronouns import BINARY, Family, parse_families, parse_family, word_pattern
from pronoun_parity.rewriting.rewriter import Rewriter
from pronoun_parity.storage import (
    MANIFEST,
    atomic_folder,
    file_hash,
    read_manifest,
    value_hash,
    write_json_lines,
    write_manifest,
)

PARTS = ("train", "validation", "test")
_FEWEST_DOCUMENTS = 10
_DOCUMENTS_AT_ONCE = 512


@dataclass(frozen=True, kw_only=True)
class Augmentation:
    pronouns: str
    split: int  # percent of documents
    seed: int = 0

    def __post_init__(self) -> None:
        require(0 <= self.split <= 100, f"split is a percentage, so it must be from 0 to 100, not {self.split}.")


def prepare(corpus: Corpus | Mix, seed: int, folder: Path) -> None:
    """Keeps each distinct document that has a binary pronoun, and divides them 80/10/10."""
    pronoun = word_pattern(BINARY)
    kept: dict[str, None] = {}
    read = 0
    with progress("Reading the corpus", corpus.characters()) as advance:
        for document in corpus.documents():
            read += 1
            advance(len(document))
            if pronoun.search(document):
                kept[document] = None
    if len(kept) < _FEWEST_DOCUMENTS:
        raise ParityError(
            f"The corpus {corpus.source} has {len(kept) or 'no'} distinct documents with he or she pronouns, "
            f"of {read}. Training needs at least {_FEWEST_DOCUMENTS}: give English text about people, one to a line."
        )
    documents = [{"id": number, "text": text, "family": None} for number, text in enumerate(kept)]
    random.Random(seed).shuffle(documents)
    tenth = round(len(documents) / 10)
    parts = dict(zip(PARTS, (documents[2 * tenth :], documents[:tenth], documents[tenth : 2 * tenth]), strict=True))
    _write(folder, parts, _preparation(corpus, seed), source=corpus.source, documents_read=read)


def augment(prepared: Path, augmentation: Augmentation, folder: Path) -> None:
    """Rewrites whole documents, the same share of each part. A larger split contains a smaller one."""
    families = parse_families(augmentation.pronouns)
    rewriters = {family: Rewriter(family.spec) for family in families}
    parts = {part: list(_read_part(prepared, part)) for part in PARTS}
    for part, documents in parts.items():
        order = random.Random(f"{augmentation.seed}:{part}").sample(documents, len(documents))
        chosen = order[: round(len(documents) * augmentation.split / 100)]
        with progress(f"Rewriting the {part} part", len(chosen)) as advance:
            for turn, family in enumerate(families):
                for_family = chosen[turn :: len(families)]
                for first in range(0, len(for_family), _DOCUMENTS_AT_ONCE):
                    batch = for_family[first : first + _DOCUMENTS_AT_ONCE]
                    texts = rewriters[family].rewrite_many(document["text"] for document in batch)
                    for document, text in zip(batch, texts, strict=True):
                        document.update(text=text, family=family.spec)
                    advance(len(batch))
    source = read_manifest(prepared, "corpus")["source"]
    _write(folder, parts, _augmentation(prepared, augmentation), source=source)


def find_or_build(corpus: Corpus | Mix, seed: int, augmentation: Augmentation | None, root: Path) -> Path:
    """A corpus under `root` with these inputs and settings, whether DVC or an earlier sweep made it."""
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / ".lock"):
        prepared, exists = _place(root, _preparation(corpus, seed))
        if not exists:
            prepare(corpus, seed, prepared)
        if augmentation is None:
            return prepared
        augmented, exists = _place(root, _augmentation(prepared, augmentation))
        if not exists:
            augment(prepared, augmentation, augmented)
        return augmented


@dataclass(frozen=True)
class Part:
    """Each document with the family that it was rewritten to. The file is read anew on each pass."""

    folder: Path
    name: str

    def __len__(self) -> int:
        return read_manifest(self.folder, "corpus")["documents"][self.name]

    def __iter__(self) -> Iterator[tuple[str, Family | None]]:
        for row in _read_part(self.folder, self.name):
            yield row["text"], row["family"] and parse_family(row["family"])


def _preparation(corpus: Corpus | Mix, seed: int) -> dict[str, Any]:
    return {"inputs": corpus.fingerprint(), "field": corpus.field, "seed": seed}


def _augmentation(prepared: Path, augmentation: Augmentation) -> dict[str, Any]:
    return {
        "inputs": value_hash(read_manifest(prepared, "corpus")["hashes"]),
        "pronouns": [family.spec for family in parse_families(augmentation.pronouns)],
        "release": version("pronoun-parity"),  # its rewriter may differ
        "split": augmentation.split,
        "seed": augmentation.seed,
    }


def _place(root: Path, settings: dict[str, Any]) -> tuple[Path, bool]:
    """Where a corpus with these settings is, intact, or else where to build it."""
    for place, folders, files in os.walk(root):
        folders[:] = sorted(name for name in folders if not name.startswith("."))  # those are still being written
        if MANIFEST in files:
            manifest = json.loads(Path(place, MANIFEST).read_text(encoding="utf-8"))
            if manifest.get("settings") == settings and manifest["hashes"] == _hashes(Path(place)):
                return Path(place), True
    return root / "sweeps" / value_hash(settings)[:12], False


def _hashes(folder: Path) -> dict[str, str]:
    return {path.stem: file_hash(path) for path in sorted(folder.glob("*.jsonl"))}


def _read_part(folder: Path, part: str) -> Iterator[dict[str, Any]]:
    read_manifest(folder, "corpus")
    with (folder / f"{part}.jsonl").open(encoding="utf-8") as file:
        yield from map(json.loads, file)


def _write(folder: Path, parts: dict[str, list[dict[str, Any]]], settings: dict[str, Any], **notes: Any) -> None:
    with atomic_folder(folder, "corpus") as temporary:
        for part, documents in parts.items():
            write_json_lines(temporary / f"{part}.jsonl", documents)
        counts = {part: len(documents) for part, documents in parts.items()}
        write_manifest(temporary, "corpus", settings=settings, hashes=_hashes(temporary), documents=counts, **notes)
