"""Small Heap at 50M tokens: a folder of a repository, whose pinned commit fixes each file's checksum."""

import hashlib
import json
import os
from pathlib import Path, PurePosixPath

from filelock import FileLock

from pronoun_parity.download import download
from pronoun_parity.errors import ParityError, first_line
from pronoun_parity.formats.paths import find_files
from pronoun_parity.storage import MANIFEST, cache_folder, write_manifest

NAME = "small-heap"
CREDIT = "Bartl and Leavy 2024; the repository is CC0, and the texts are their authors'"
PARTS = ("openwebtext", "cc-news", "wikipedia")

_COMMIT = "7bb1f139e3233714852d9a7604fff45c963acbde"
_LISTING = f"https://api.github.com/repos/marionbartl/performers/git/trees/{_COMMIT}?recursive=1"
_FILES = f"https://raw.githubusercontent.com/marionbartl/performers/{_COMMIT}"
_FOLDER = PurePosixPath("data/small_heap_50M")


def files(part: str = "") -> list[Path]:
    """Return the files of one part, or of all. Each file's name starts with its part."""
    return [file.path for file in find_files([str(fetch())]) if file.path.name.startswith(part)]


def fetch() -> Path:
    """Return the folder under PARITY_DATA, even if partial, or else download what the cache still lacks."""
    if (root := os.environ.get("PARITY_DATA")) and Path(root, NAME).is_dir():
        return Path(root, NAME)
    folder = cache_folder() / NAME
    with FileLock(folder / ".lock"):
        if not (folder / MANIFEST).exists():
            try:
                write_manifest(folder, "download", commit=_COMMIT, files=_download_all(folder))
            except Exception as error:  # requests and json each raise their own kinds
                raise ParityError(
                    f"Cannot download {NAME} from {_FILES}: {first_line(error)[:200]}\n"
                    f"Run `parity fetch {NAME}` to go on from here, or put its files in $PARITY_DATA/{NAME}/."
                ) from error
    return folder


def _download_all(folder: Path) -> dict[str, str]:
    download(_LISTING, folder / ".listing.json")
    listing = json.loads((folder / ".listing.json").read_text(encoding="utf-8"))
    hashes = {
        entry["path"]: entry["sha"]
        for entry in listing["tree"]
        if entry["type"] == "blob" and _FOLDER in PurePosixPath(entry["path"]).parents
    }
    if listing.get("truncated") or not hashes:
        raise ValueError("the list of its files is incomplete")
    for name, checksum in hashes.items():
        path = folder / PurePosixPath(name).relative_to(_FOLDER)
        if not path.exists():
            download(f"{_FILES}/{name}", path, checksum, _git_hash)
    return hashes


def _git_hash(path: Path) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (path.stat().st_size, path.read_bytes())).hexdigest()
