"""Finding, fetching and loading spaCy's small English pipeline, which is not on PyPI."""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from pronoun_parity.download import download
from pronoun_parity.errors import ParityError, first_line
from pronoun_parity.progress import note
from pronoun_parity.storage import cache_folder

if TYPE_CHECKING:
    from spacy.language import Language

NAME, VERSION = "en_core_web_sm", "3.8.0"
RELEASE_URL = (
    f"https://github.com/explosion/spacy-models/releases/download/{NAME}-{VERSION}/{NAME}-{VERSION}-py3-none-any.whl"
)

_is_own_process = False


def claim_process() -> None:
    """Say that this process is ours alone, so that spaCy may be loaded without PyTorch, which takes seconds to import.

    In a user's process that would leave spaCy without PyTorch for good.
    """
    global _is_own_process
    _is_own_process = True


@cache
def load_pipeline() -> "Language":
    """Return the tagger and the parser."""
    folder = find_or_fetch()
    with _without_torch() if _is_own_process and "torch" not in sys.modules else nullcontext():
        import spacy

        return spacy.load(folder, exclude=["ner", "lemmatizer", "senter", "attribute_ruler"])


@contextmanager
def _without_torch() -> Iterator[None]:
    """Hide PyTorch only while spaCy looks for it, since the resolver needs it on a GPU."""
    sys.modules["torch"] = None  # type: ignore[assignment]
    try:
        yield
    finally:
        del sys.modules["torch"]


def find_or_fetch() -> Path:
    """Return the pipeline's folder, trying in order: installed, PARITY_SPACY_MODEL, cache, conda-forge, release."""
    if (spec := find_spec(NAME)) and spec.origin and (folder := _pipeline_in(Path(spec.origin).parent)):
        return folder
    if configured := os.environ.get("PARITY_SPACY_MODEL"):
        if folder := _pipeline_in(Path(configured)):
            return folder
        raise ParityError(f"PARITY_SPACY_MODEL is {configured}, which holds no spaCy pipeline. Mend or unset it.")
    cached = cache_folder() / f"{NAME}-{VERSION}"
    if not cached.exists():
        from filelock import FileLock

        cached.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{cached}.lock"):
            if not cached.exists():
                _fetch(cached)
    return cached


def _pipeline_in(folder: Path) -> Path | None:
    return next((config.parent for config in sorted(folder.rglob("config.cfg"))), None)


def _fetch(destination: Path) -> None:
    note(f"Fetching spaCy's {NAME}, once.")
    failures = []
    for origin, unpack in (("conda-forge", _from_conda_forge), ("its release", _from_release)):
        with tempfile.TemporaryDirectory(dir=destination.parent) as scratch:
            try:
                unpack(Path(scratch))
            except (OSError, ValueError, zipfile.BadZipFile, subprocess.SubprocessError) as error:
                failures.append(f"{origin}: {first_line(error)[:160]}")
                continue
            if folder := _pipeline_in(Path(scratch)):
                folder.rename(destination)
                return
            failures.append(f"{origin}: the package holds no pipeline")
    raise ParityError(
        f"Cannot get spaCy's {NAME} ({'; '.join(failures)}).\n"
        f"Run `python -m spacy download {NAME}`, or set PARITY_SPACY_MODEL to a folder that holds it."
    )


def _from_conda_forge(scratch: Path) -> None:
    program = next(filter(None, map(shutil.which, ("micromamba", "mamba", "conda"))), None)
    if program is None:
        raise FileNotFoundError("no micromamba, mamba or conda on PATH")
    command = [program, "create", "-y", "-q", "-p", str(scratch / "env"), "--no-deps", "--override-channels"]
    package = f"spacy-model-{NAME}={VERSION}"
    subprocess.run([*command, "-c", "conda-forge", package], check=True, capture_output=True, timeout=900)


def _from_release(scratch: Path) -> None:
    download(RELEASE_URL, scratch / "model.whl", None)
    with zipfile.ZipFile(scratch / "model.whl") as wheel:
        wheel.extractall(scratch)
