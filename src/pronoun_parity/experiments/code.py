"""Hashes of the code that each kind of DVC stage runs. An installed package has no path that dvc.yaml could name."""

from pathlib import Path

from pronoun_parity.storage import atomic_folder, file_hash, value_hash, write_manifest

_PACKAGE = Path(__file__).parents[1]
_SHARED = ("*.py", "cli/stage.py", "experiments/c*.py", "formats/**/*", "text/**/*", "datasets/**/*")
_MODELS = ("experiments/stages.py", "experiments/steps.py", "tokenization/**/*", "models/**/*")
_CODE = {
    "corpora": (*_SHARED, "rewriting/**/*"),
    "training": (*_SHARED, *_MODELS, "rewriting/**/*", "training/**/*", "evaluation/backends/**/*"),
    "evaluation": (*_SHARED, *_MODELS, "evaluation/**/*", "reporting/metrics.py", "reporting/plot_data.py"),
    "vectors": (*_SHARED, "experiments/vector_*.py", "rewriting/**/*", "embeddings/**/*", "reporting/*.py"),
}


def code_hash(kind: str) -> str:
    found = {path for pattern in _CODE[kind] for path in _PACKAGE.glob(pattern)}
    return value_hash([file_hash(path) for path in sorted(found) if path.is_file() and "__pycache__" not in path.parts])


def write_hashes(folder: Path) -> None:
    with atomic_folder(folder, "code") as temporary:
        for kind in _CODE:
            (temporary / kind).write_text(f"{code_hash(kind)}\n", encoding="utf-8")
        write_manifest(temporary, "code")
