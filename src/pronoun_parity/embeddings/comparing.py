"""Audit vectors from any source, and compare variants across seeds."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from pronoun_parity.datasets import embedded
from pronoun_parity.embeddings.files import read_vectors
from pronoun_parity.embeddings.input_embeddings import input_embeddings
from pronoun_parity.embeddings.measures import PROBES, SIMILARITY, Audit
from pronoun_parity.embeddings.nonbinary import NONBINARY, counted_words
from pronoun_parity.embeddings.seeds import ORIGINAL, across_seeds
from pronoun_parity.embeddings.variants import VARIANTS, VECTORS_FILE, label
from pronoun_parity.embeddings.vectors import Vectors
from pronoun_parity.embeddings.word_sets import Test, published_tests, read_tests, word_set
from pronoun_parity.errors import require, unknown
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.progress import progress
from pronoun_parity.storage import FORMAT_VERSION, MANIFEST, file_hash, read_manifest, value_hash

Document = dict[str, Any]
# A test of word sets, or the name of another kind of test.
Tests = Sequence[Test | str]

# `embed` compares the paper's pronoun-free variants in their place.
_AS_FIRST_PUBLISHED = ("W6", "W7", "W8")
_HUB_ID = re.compile(r"\w[\w.-]*(?:/[\w.-]+)?")
_FILE_SUFFIX = re.compile(r"\.(?:txt|bin|vec|kv|model|w2v|gz|bz2|xz|zst|zip)$", re.IGNORECASE)
_TOKENS_FOR_A_CONCLUSION = 5_000_000


def choose_tests(names: Sequence[str] = (), word_sets: Sequence[Path] = ()) -> Tests:
    """Return the named tests, or all if none is named. A user's own tests always run, and come first."""
    known: dict[str, Test | str] = {**published_tests(), **{name: name for name in (NONBINARY, PROBES, *SIMILARITY)}}
    own = [test for path in word_sets for test in read_tests(path)]
    for test in own:
        require(test.name not in known, f"There are two tests named {test.name}. Rename the one in {test.title}.")
        known[test.name] = test
    by_lower = {name.lower(): name for name in known}
    for name in names:
        if name.lower() not in by_lower:
            raise unknown("test", name, known)
    chosen = [by_lower[name.lower()] for name in names] or list(known)
    return [known[name] for name in dict.fromkeys([*(test.name for test in own), *chosen])]


def load_vectors(
    name: str, *, trust_pickle: bool = False, limit: int | None = None, revision: str | None = None
) -> tuple[Vectors, str]:
    """Return the vectors of a file, a `parity embed` folder or a transformers model, with their hash or commit."""
    path = Path(name).expanduser()
    if (path / VECTORS_FILE).is_file():
        path /= VECTORS_FILE
    if path.is_file():
        vectors = read_vectors(path, trust_pickle=trust_pickle, limit=limit)
        if path.name == VECTORS_FILE and path.with_name(MANIFEST).exists():
            vectors.uses = read_manifest(path.parent, "vectors")["text"].get("counts", {})
        return vectors, f"sha256:{file_hash(path)}"
    is_model = (path / "config.json").exists() if path.exists() else _HUB_ID.fullmatch(name)
    require(
        is_model and not _FILE_SUFFIX.search(name),
        f"There are no vectors at {name}. Give a file of vectors, a folder from `parity embed`, "
        "or a transformers model's hub id or folder.",
    )
    model = ModelSource(id=name, revision=revision, device="cpu")
    vectors = input_embeddings(model.load_body(), model.load_tokenizer())
    return Vectors(vectors.words[:limit], vectors.matrix[:limit], of_model=True), model.commit()


def audit(loaded: Mapping[str, tuple[Vectors, str]], tests: Tests, seed: int = 0) -> Document:
    auditor = Audit({name: vectors for name, (vectors, _) in loaded.items()}, seed)
    rows: list[dict[str, Any]] = []
    about, word_leanings = {}, {}
    with progress("Auditing", len(tests)) as advance:
        for test in tests:
            if isinstance(test, Test):
                name, title, words, found = test.name, test.title, test.words, auditor.associations(test)
                word_leanings[name] = auditor.word_leanings(test)
            elif test == NONBINARY:
                words = sorted(counted_words())
                name, title, found = test, "non-binary and binary terms", auditor.nonbinary()
            elif test == PROBES:
                words = [word for gender in ("male", "female") for word in word_set(gender).words]
                name, title, found = test, "gender terms", auditor.probes()
            else:
                words = [word for pair in embedded.word_pairs(SIMILARITY[test]) for word in pair[:2]]
                name, title, found = test, "word similarity", auditor.similarity(test)
            rows += map(asdict, found)
            listed = {"title": title, "words": len(set(words)), "words_hash": value_hash(words)}
            about[name] = listed | {"missing": auditor.missing(words)}
            advance(1)
    return {
        "format_version": FORMAT_VERSION,
        "seed": seed,
        "vectors": {
            name: {
                "revision": revision,
                "words": len(vectors.words),
                "dimensions": vectors.matrix.shape[1],
                "of_model": vectors.of_model,
            }
            for name, (vectors, revision) in loaded.items()
        },
        "tests": about,
        "results": rows,
        "gendered_words": auditor.gendered_words() if PROBES in tests else {},
        "word_leanings": {name: own for name, own in word_leanings.items() if own},
    }


def compare_variants(folders: Sequence[Path]) -> Document:
    """Audit each seed's variants side by side, the original first, and summarise them across seeds."""
    by_seed: dict[int, dict[str, Path]] = defaultdict(dict)
    manifests = {folder: read_manifest(folder, "vectors") for folder in folders}
    kinds = {folder: (one["variant"], one.get("fraction", 1.0)) for folder, one in manifests.items()}
    for folder in sorted(kinds, key=lambda folder: (VARIANTS.index(kinds[folder][0]), kinds[folder][1])):
        by_seed[manifests[folder]["settings"]["seed"]][label(*kinds[folder])] = folder
    tests = [test for test in choose_tests() if getattr(test, "name", test) not in _AS_FIRST_PUBLISHED]
    audits = {
        seed: audit({variant: load_vectors(str(folder)) for variant, folder in variants.items()}, tests, seed)
        for seed, variants in sorted(by_seed.items())
    }
    text, first = manifests[folders[0]]["text"], next(iter(audits.values()))
    cautions = []
    if text["tokens"] < _TOKENS_FOR_A_CONCLUSION:
        cautions.append(f"So little text ({text['tokens']:,} tokens) supports no conclusion. Try corpus=small-heap.")
    if len(audits) < 2:
        cautions.append("One seed cannot tell a difference from noise. Sweep over seed=0,1,2.")
    if ORIGINAL not in first["vectors"]:
        cautions.append("There is no original variant to compare with. Sweep over variant=original,neutral,debiased.")
    return {
        "format_version": FORMAT_VERSION,
        "corpus": text["source"],
        "tokens": text["tokens"],
        "seeds": list(audits),
        "cautions": cautions,
        "rewritten": {label(*kind): {"variant": kind[0], "fraction": kind[1]} for kind in kinds.values()},
        "results": list(across_seeds({seed: document["results"] for seed, document in audits.items()})),
        **{key: first[key] for key in ("vectors", "tests", "gendered_words")},
        "audits": {str(seed): document for seed, document in audits.items()},
    }
