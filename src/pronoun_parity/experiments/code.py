"""Hashes of the code that each kind of work runs, so that a result is made again once that code has changed."""

from pathlib import Path

from pronoun_parity.storage import atomic_folder, file_hash, value_hash, write_manifest

_PACKAGE = Path(__file__).parents[1]
_SHARED = ("*.py", "cli/stage.py", "experiments/c*.py", "formats/**/*", "text/**/*", "datasets/**/*")
# The resolver's weights are left out: they are the result of one stage, and only evaluation and embedding run them.
_PEOPLE = ("people/**/*.py", "people/data/*")
_REWRITING = ("rewriting/**/*", "documents/**/*", *_PEOPLE)
_MODELS = ("experiments/stages.py", "experiments/steps.py", "tokenization/**/*", "models/**/*")
# lora's episodes are made from the resolver's labelled texts.
_READERS = ("parts", "labelled", "litbank", "gum", "gap", "biographies", "written", "recasting")
_LABELLED = (*(f"training/resolver/{name}.py" for name in _READERS), "training/resolver/data/first/*")
_TRAINING = ("training/*.py", "training/data/**/*", "training/regimes/**/*", *_LABELLED)
_EMBEDDING = (*_SHARED, *_REWRITING, "people/**/*", "embeddings/**/*")
_CODE = {
    "corpora": (*_SHARED, *_REWRITING),
    "training": (*_SHARED, *_MODELS, *_REWRITING, *_TRAINING, "evaluation/backends/**/*", "evaluation/settings.py"),
    "evaluation": (
        *(*_SHARED, *_MODELS, *_REWRITING),
        *("evaluation/**/*", "checking/**/*", "people/**/*", "reporting/*.py"),
    ),
    "embedding": _EMBEDDING,
    "vectors": (*_EMBEDDING, "experiments/vector_*.py", "models/*.py", "reporting/*.py"),
    "resolver": (*_SHARED, *_REWRITING, "experiments/resolver*.py", "checking/**/*", "training/resolver/**/*"),
}


def code_files(kind: str) -> list[Path]:
    found = {path for pattern in _CODE[kind] for path in _PACKAGE.glob(pattern)}
    return sorted(path for path in found if path.is_file() and "__pycache__" not in path.parts)


def code_hash(kind: str, *more: Path) -> str:
    return value_hash(list(map(file_hash, [*code_files(kind), *more])))


def write_hashes(folder: Path) -> None:
    with atomic_folder(folder, "code") as temporary:
        for kind in _CODE:
            (temporary / kind).write_text(f"{code_hash(kind)}\n", encoding="utf-8")
        write_manifest(temporary, "code")
