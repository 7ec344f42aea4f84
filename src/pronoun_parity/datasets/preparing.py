"""Preparing a corpus (filter and divide), and augmenting it with neopronouns."""

import json
import os
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from filelock import FileLock

from pronoun_parity.datasets.chat_files import Document, as_text
from pronoun_parity.datasets.mix import Mix
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.errors import ParityError, require
from pronoun_parity.progress import note, progress
from pronoun_parity.pronouns import BINARY, Family, parse_families, parse_family, word_pattern
from pronoun_parity.rewriting.files.settings import RewriteSettings
from pronoun_parity.rewriting.files.texts import rewritten_texts
from pronoun_parity.storage import (
    MANIFEST,
    atomic_folder,
    file_hash,
    read_manifest,
    value_hash,
    write_json_lines,
    write_manifest,
)
from pronoun_parity.text.chats import CHAT_KEYS, Chat, Message
from pronoun_parity.text.prompts import read_transcript
from pronoun_parity.version import VERSION

PARTS = ("train", "validation", "test")
_FEWEST_DOCUMENTS = 10


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which text of a corpus is kept, and how it is divided into parts."""

    seed: int = 0
    density: float = 0.0  # the least share of a kept paragraph's words that are he or she pronouns

    def __post_init__(self) -> None:
        require(0 <= self.density < 1, f"density is a share of words, such as 0.05, and not {self.density}.")


@dataclass(frozen=True, kw_only=True)
class Augmentation:
    pronouns: str
    split: int  # percent of documents
    seed: int = 0

    def __post_init__(self) -> None:
        require(0 <= self.split <= 100, f"split is a percentage, so it must be from 0 to 100, not {self.split}.")


def prepare(corpus: Corpus | Mix, selection: Selection, folder: Path) -> None:
    """Keeps each distinct chat, and each distinct text that has a binary pronoun, and divides them 80/10/10."""
    pronoun = word_pattern(BINARY)
    kept: dict[Document, None] = {}
    read = chats = 0
    with progress("Reading the corpus", corpus.characters()) as advance:
        for document in corpus.texts_and_chats():
            read += 1
            chats += isinstance(document, Chat)
            advance(len(text := as_text(document)))
            if isinstance(document, Chat):
                kept[document] = None
            elif pronoun.search(text := _dense_paragraphs(text, selection.density)):
                kept[text] = None
    require(
        len(kept) >= _FEWEST_DOCUMENTS or not chats,
        f"The corpus {corpus.source} has {len(kept)} distinct chats, of {read}. "
        f"Training needs at least {_FEWEST_DOCUMENTS}.",
    )
    if len(kept) < _FEWEST_DOCUMENTS:
        raise ParityError(
            f"The corpus {corpus.source} has {len(kept) or 'no'} distinct documents with he or she pronouns, "
            f"of {read}. Training needs at least {_FEWEST_DOCUMENTS}: give English text about people, one to a line."
            + (" Or lower data.density." if selection.density else "")
        )
    documents = [{"id": number, **_as_stored(document), "family": None} for number, document in enumerate(kept)]
    random.Random(selection.seed).shuffle(documents)
    tenth = round(len(documents) / 10)
    parts = dict(zip(PARTS, (documents[2 * tenth :], documents[:tenth], documents[tenth : 2 * tenth]), strict=True))
    _write(folder, parts, _preparation(corpus, selection), source=corpus.source, documents_read=read)
    if chats:
        note(
            f"Kept {len(kept):,} of {read:,} records, which is every distinct chat: "
            f"{len(parts['train']):,} for training, {tenth:,} for validation and {tenth:,} held out for tests."
        )


def augment(prepared: Path, augmentation: Augmentation, folder: Path) -> None:
    """Rewrites whole documents, the same share of each part. A larger split contains a smaller one."""
    families = parse_families(augmentation.pronouns)
    parts = {part: list(_read_part(prepared, part)) for part in PARTS}
    chosen = []
    for part, documents in parts.items():
        order = random.Random(f"{augmentation.seed}:{part}").sample(documents, len(documents))
        chosen.append(order[: round(len(documents) * augmentation.split / 100)])
    with progress("Rewriting the corpus", sum(map(len, chosen))) as advance:
        for turn, family in enumerate(families):
            rows = [row for of_part in chosen for row in of_part[turn :: len(families)]]
            for row, document in zip(rows, _rewritten(list(map(_from_stored, rows)), family), strict=True):
                row.update(_as_stored(document), family=family.spec)
                advance(1)
    source = read_manifest(prepared, "corpus")["source"]
    _write(folder, parts, _augmentation(prepared, augmentation), source=source)


def find_or_build(corpus: Corpus | Mix, selection: Selection, augmentation: Augmentation | None, root: Path) -> Path:
    """Return the corpus under `root` with these inputs and settings, building it unless DVC or a sweep has."""
    root.mkdir(parents=True, exist_ok=True)
    with FileLock(root / ".lock"):
        prepared, exists = _place(root, _preparation(corpus, selection))
        if not exists:
            prepare(corpus, selection, prepared)
        if augmentation is None:
            return prepared
        augmented, exists = _place(root, _augmentation(prepared, augmentation))
        if not exists:
            augment(prepared, augmentation, augmented)
        return augmented


@dataclass(frozen=True)
class Part:
    """One part of a prepared corpus: each document with the family it was rewritten to, read anew on each pass."""

    folder: Path
    name: str

    def __len__(self) -> int:
        return read_manifest(self.folder, "corpus")["documents"][self.name]

    def __iter__(self) -> Iterator[tuple[Document, Family | None]]:
        for row in _read_part(self.folder, self.name):
            yield _from_stored(row), row["family"] and parse_family(row["family"])


def _as_stored(document: Document) -> dict[str, Any]:
    """Return a document as a stored row.

    A chat's turns are listed only if its text would be misread, so that other corpora keep their hashes.
    """
    row: dict[str, Any] = {"text": as_text(document)}
    if isinstance(document, Chat) and _from_stored(row) != document:
        row["messages"] = document.as_json()
    return row


def _from_stored(row: dict[str, Any]) -> Document:
    messages = [Message(**message) for message in row.get("messages", [])] or read_transcript(row["text"])
    return Chat(tuple(messages)) if messages else row["text"]


def _dense_paragraphs(text: str, density: float) -> str:
    if not density:
        return text
    pronoun = word_pattern(BINARY)
    lines = (line for line in text.splitlines() if line.strip())
    return "\n".join(line for line in lines if len(pronoun.findall(line)) >= density * len(line.split()))


def _rewritten(documents: Sequence[Document], family: Family) -> Iterator[Document]:
    """Yield the documents rewritten. Each turn of a chat is rewritten as a text of its own."""
    texts = [[one] if isinstance(one, str) else [message.content for message in one.messages] for one in documents]
    characters = sum(map(len, chain.from_iterable(texts)))
    rewritten = rewritten_texts(chain.from_iterable(texts), RewriteSettings(to=family.spec), characters)
    for document, old in zip(documents, texts, strict=True):
        new = list(islice(rewritten, len(old)))
        yield new[0] if isinstance(document, str) else document.with_contents(new)


def _preparation(corpus: Corpus | Mix, selection: Selection) -> dict[str, Any]:
    # Earlier releases kept only the chats with he or she, and what they prepared must not be taken for this.
    chats = {"chats": "all"} if corpus.field in CHAT_KEYS else {}
    density = {"density": selection.density} if selection.density else {}
    return {"inputs": corpus.fingerprint(), "field": corpus.field, "seed": selection.seed, **chats, **density}


def _augmentation(prepared: Path, augmentation: Augmentation) -> dict[str, Any]:
    return {
        "inputs": value_hash(read_manifest(prepared, "corpus")["hashes"]),
        "pronouns": [family.spec for family in parse_families(augmentation.pronouns)],
        "release": VERSION,  # its rewriter may differ
        "split": augmentation.split,
        "seed": augmentation.seed,
    }


def _place(root: Path, settings: dict[str, Any]) -> tuple[Path, bool]:
    """Return the folder for a corpus with these settings, and whether an intact one is already there."""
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
