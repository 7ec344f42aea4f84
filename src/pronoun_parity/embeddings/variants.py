"""From a corpus to word vectors: rewrite and tokenise, train, debias. Each step writes a folder."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from time import perf_counter
from typing import Any

from pronoun_parity.datasets.mix import Mix
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.embeddings.debias import gender_lists, hard_debias
from pronoun_parity.embeddings.files import read_vectors, write_vectors
from pronoun_parity.embeddings.text import tokens
from pronoun_parity.embeddings.vectors import Vectors
from pronoun_parity.embeddings.word2vec import Word2VecSettings, train_word2vec
from pronoun_parity.errors import require, unknown
from pronoun_parity.machine import cores
from pronoun_parity.progress import progress
from pronoun_parity.rewriting.files.settings import RewriteSettings
from pronoun_parity.rewriting.files.texts import Texts, edit_batches
from pronoun_parity.storage import atomic_folder, build_once, file_hash, read_manifest, write_manifest
from pronoun_parity.text.edits import apply_edits
from pronoun_parity.version import VERSION

VECTORS_FILE, _TEXT_FILE = "vectors.bin", "text.txt"
_REWRITES = {
    "original": None,
    "neutral": RewriteSettings(to="they", nouns=True),
    "pronouns": RewriteSettings(to="they"),
    "nouns": RewriteSettings(to="he", sources="he", nouns=True),  # he to he changes no pronoun
    "swap": RewriteSettings(to="swap", nouns=True),
    "swap-half": RewriteSettings(to="swap", nouns=True, fraction=0.5),
}
VARIANTS = (*_REWRITES, "debiased")
_DOCUMENTS_AT_ONCE = 2000
# Below this, starting the workers takes longer than they save.
_CHARACTERS_FOR_WORKERS = 10_000_000


@dataclass(frozen=True, kw_only=True)
class Embedding:
    corpus: Corpus | Mix
    variant: str
    settings: Word2VecSettings
    lists: str = "builtin"  # for debiasing

    def __post_init__(self) -> None:
        if self.variant not in VARIANTS:
            raise unknown("variant", self.variant, VARIANTS)
        if self.variant == "debiased":
            gender_lists(self.lists)  # a mistake should show before the training

    def find_or_build(self, root: Path) -> Path:
        """Return the folder of this variant's vectors, and build whatever is missing.

        Variants share what they can, so `debiased` starts from the very vectors that `original` has.
        """
        wording = "original" if self.variant == "debiased" else self.variant
        text = build_once(
            root / "text" / wording,
            [self.corpus.fingerprint(), self.corpus.field, VERSION],
            lambda folder: write_text(self.corpus, wording, folder, self.settings.workers),
        )
        vectors = build_once(
            root / "vectors" / f"{wording}-seed{self.settings.seed}",
            [read_manifest(text, "text")["hash"], asdict(self.settings)],
            lambda folder: embed(text, self.settings, folder),
        )
        if self.variant != "debiased":
            return vectors
        return build_once(
            root / "vectors" / f"debiased-seed{self.settings.seed}",
            [read_manifest(vectors, "vectors")["hash"], asdict(gender_lists(self.lists))],
            lambda folder: debias(vectors, self.lists, folder),
        )


def write_text(corpus: Corpus | Mix, variant: str, folder: Path, workers: int | None) -> None:
    if variant not in _REWRITES:
        raise unknown("variant of the text", variant, _REWRITES)
    words = 0
    with (
        atomic_folder(folder, "text") as temporary,
        progress(f"Preparing the {variant} text", corpus.characters()) as advance,
    ):
        with (temporary / _TEXT_FILE).open("w", encoding="utf-8", newline="\n") as file:
            for line in filter(None, map(tokens, _rewritten(corpus, _REWRITES[variant], workers))):
                advance(file.write(" ".join(line) + "\n"))
                words += len(line)
        require(words, f"The corpus {corpus.source} has no words.")
        about = {"source": corpus.source, "inputs": corpus.fingerprint(), "variant": variant, "tokens": words}
        write_manifest(temporary, "text", **about, hash=file_hash(temporary / _TEXT_FILE))


def embed(text: Path, settings: Word2VecSettings, folder: Path) -> None:
    about, start = read_manifest(text, "text"), perf_counter()
    vectors = train_word2vec(text / _TEXT_FILE, settings)
    manifest = {
        "variant": about["variant"],
        "text": {key: about[key] for key in ("source", "inputs", "tokens", "hash")},
        "settings": asdict(settings),
        "runtime_seconds": perf_counter() - start,
    }
    _save(vectors, folder, manifest)


def debias(original: Path, lists: str, folder: Path) -> None:
    about = read_manifest(original, "vectors")
    vectors = hard_debias(read_vectors(original / VECTORS_FILE), gender_lists(lists))
    kept = {key: about[key] for key in ("text", "settings", "runtime_seconds")}
    _save(vectors, folder, kept | {"variant": "debiased", "debias": {"lists": lists, "of": about["hash"]}})


@dataclass(kw_only=True)
class _Documents(Texts):
    documents: list[str]  # one outside the fraction has an empty text, and so no edits


def _rewritten(corpus: Corpus | Mix, settings: RewriteSettings | None, workers: int | None) -> Iterator[str]:
    documents = corpus.documents()
    if settings is None:
        yield from documents
        return
    is_large = corpus.characters() > _CHARACTERS_FOR_WORKERS
    numbered = enumerate(documents, start=1)
    parts = iter(lambda: list(islice(numbered, _DOCUMENTS_AT_ONCE)), [])
    batches = (
        _Documents(
            texts=[text if settings.chooses(str(number)) else "" for number, text in part],
            documents=[text for _, text in part],
        )
        for part in parts
    )
    for batch, edits in edit_batches(batches, settings, (workers or cores()) if is_large else 1):
        assert batch
        yield from map(apply_edits, batch.documents, edits)


def _save(vectors: Vectors, folder: Path, manifest: dict[str, Any]) -> None:
    with atomic_folder(folder, "vectors") as temporary:
        write_vectors(vectors, temporary / VECTORS_FILE)
        write_manifest(
            temporary, "vectors", **manifest, words=len(vectors.words), hash=file_hash(temporary / VECTORS_FILE)
        )
