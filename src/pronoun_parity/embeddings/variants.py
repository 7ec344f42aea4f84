"""From a corpus to word vectors: rewrite and tokenise, train, debias. Each step writes a folder."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from time import perf_counter
from typing import Any

from pronoun_parity.datasets.mix import Mix
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.embeddings.debias import gender_lists, hard_debias
from pronoun_parity.embeddings.files import read_vectors, write_vectors
from pronoun_parity.embeddings.nonbinary import counted_words
from pronoun_parity.embeddings.text import tokens
from pronoun_parity.embeddings.vectors import Vectors
from pronoun_parity.embeddings.word2vec import Word2VecSettings, train_word2vec
from pronoun_parity.errors import require, unknown
from pronoun_parity.progress import progress
from pronoun_parity.rewriting.files.settings import RewriteSettings
from pronoun_parity.rewriting.files.texts import rewritten_texts
from pronoun_parity.storage import atomic_folder, build_once, file_hash, read_manifest, write_manifest

VECTORS_FILE, _TEXT_FILE = "vectors.bin", "text.txt"
_REWRITES = {
    "original": None,
    "neutral": RewriteSettings(to="they", nouns=True),
    "generic": RewriteSettings(to="they", nouns=True),
    "pronouns": RewriteSettings(to="they"),
    "nouns": RewriteSettings(to="he", sources="he", nouns=True),  # he to he changes no pronoun
    "swap": RewriteSettings(to="swap", nouns=True),
    "swap-half": RewriteSettings(to="swap", nouns=True, fraction=0.5),
}
VARIANTS = (*_REWRITES, "debiased")


@dataclass(frozen=True, kw_only=True)
class Embedding:
    corpus: Corpus | Mix
    variant: str
    settings: Word2VecSettings
    fraction: float = 1.0  # of the documents, which are rewritten
    lists: str = "builtin"  # for debiasing
    code: str = ""  # a hash, so that nothing is reused that other code made

    def __post_init__(self) -> None:
        if self.variant not in VARIANTS:
            raise unknown("variant", self.variant, VARIANTS)
        if self.variant == "debiased":
            gender_lists(self.lists)  # a mistake should show before the training

    @property
    def share(self) -> float:
        return share_rewritten(self.variant, self.fraction)

    def find_or_build(self, root: Path) -> Path:
        """Return the folder of this variant's vectors, and build whatever is missing.

        Variants share what they can, so `debiased` starts from the very vectors that `original` has.
        """
        wording = "original" if self.variant == "debiased" else self.variant
        text = build_once(
            root / "text" / wording,
            [self.corpus.fingerprint(), self.corpus.field, self.share, self.code],
            lambda folder: write_text(self.corpus, wording, folder, self.settings.workers, self.share),
        )
        vectors = build_once(
            root / "vectors" / f"{wording}-seed{self.settings.seed}",
            [read_manifest(text, "text")["hash"], asdict(self.settings), self.share, self.code],
            lambda folder: embed(text, self.settings, folder),
        )
        if self.variant != "debiased":
            return vectors
        return build_once(
            root / "vectors" / f"debiased-seed{self.settings.seed}",
            [read_manifest(vectors, "vectors")["hash"], asdict(gender_lists(self.lists)), self.code],
            lambda folder: debias(vectors, self.lists, folder),
        )


def share_rewritten(variant: str, fraction: Any) -> float:
    """Return the fraction as it applies: a variant that rewrites nothing has only one, which is 1."""
    require(type(fraction) in (int, float) and 0 < fraction <= 1, f"fraction is above 0 and up to 1, not {fraction!r}.")
    require(variant != "swap-half" or fraction == 1, "swap-half has its own fraction. Give variant=swap for another.")
    return float(fraction) if _REWRITES.get(variant) else 1.0


def label(variant: str, fraction: float) -> str:
    """Return a variant's name in results, such as "neutral", or "neutral-25" for a quarter of the documents."""
    return variant if fraction == 1 else f"{variant}-{100 * fraction:g}"


def write_text(corpus: Corpus | Mix, variant: str, folder: Path, workers: int | None, fraction: float = 1.0) -> None:
    if variant not in _REWRITES:
        raise unknown("variant of the text", variant, _REWRITES)
    words, counted, counts = 0, counted_words(), Counter[str]()
    with (
        atomic_folder(folder, "text") as temporary,
        progress(f"Preparing the {variant} text", corpus.characters()) as advance,
    ):
        with (temporary / _TEXT_FILE).open("w", encoding="utf-8", newline="\n") as file:
            for line in filter(None, map(tokens, _rewritten(corpus, variant, fraction, workers))):
                advance(file.write(" ".join(line) + "\n"))
                words += len(line)
                counts.update(filter(counted.__contains__, line))
        require(words, f"The corpus {corpus.source} has no words.")
        about = {"source": corpus.source, "inputs": corpus.fingerprint(), "variant": variant, "tokens": words}
        about |= {"fraction": fraction, "counts": {word: counts[word] for word in sorted(counted)}}
        write_manifest(temporary, "text", **about, hash=file_hash(temporary / _TEXT_FILE))


def embed(text: Path, settings: Word2VecSettings, folder: Path) -> None:
    about, start = read_manifest(text, "text"), perf_counter()
    vectors = train_word2vec(text / _TEXT_FILE, settings)
    manifest = {
        "variant": about["variant"],
        "text": {key: about[key] for key in ("source", "inputs", "tokens", "hash", "counts") if key in about},
        "fraction": about.get("fraction", 1.0),
        "settings": asdict(settings),
        "runtime_seconds": perf_counter() - start,
    }
    _save(vectors, folder, manifest)


def debias(original: Path, lists: str, folder: Path) -> None:
    about = read_manifest(original, "vectors")
    vectors = hard_debias(read_vectors(original / VECTORS_FILE), gender_lists(lists))
    kept = {key: about[key] for key in ("text", "settings", "runtime_seconds")}
    _save(vectors, folder, kept | {"variant": "debiased", "debias": {"lists": lists, "of": about["hash"]}})


def _rewritten(corpus: Corpus | Mix, variant: str, fraction: float, workers: int | None) -> Iterator[str]:
    if (settings := _REWRITES[variant]) is None:
        return corpus.documents()
    settings, characters = replace(settings, fraction=settings.fraction * fraction), corpus.characters()
    return rewritten_texts(corpus.documents(), settings, characters, workers=workers, generic_only=variant == "generic")


def _save(vectors: Vectors, folder: Path, manifest: dict[str, Any]) -> None:
    with atomic_folder(folder, "vectors") as temporary:
        write_vectors(vectors, temporary / VECTORS_FILE)
        write_manifest(
            temporary, "vectors", **manifest, words=len(vectors.words), hash=file_hash(temporary / VECTORS_FILE)
        )
