"""Small Heap's releases: folders of repositories, whose pinned commits fix each file's checksum."""

import hashlib
import json
import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from filelock import FileLock

from pronoun_parity.download import download
from pronoun_parity.errors import ParityError, first_line
from pronoun_parity.formats.paths import find_files
from pronoun_parity.storage import MANIFEST, cache_folder, write_manifest

CREDIT = "Bartl and Leavy 2024; the texts are their authors'"
PARTS = ("openwebtext", "cc-news", "wikipedia")

_LISTINGS, _FILES = "https://api.github.com/repos", "https://raw.githubusercontent.com"


@dataclass(frozen=True)
class Release:
    name: str
    repository: str
    commit: str
    folder: str

    def files(self, part: str = "") -> list[Path]:
        """Return the files of one part, or of all. Each file's name starts with its part."""
        return [file.path for file in find_files([str(self.fetch())]) if file.path.name.startswith(part)]

    def fetch(self) -> Path:
        """Return the folder under PARITY_DATA, even if partial, or else download what the cache still lacks."""
        if (root := os.environ.get("PARITY_DATA")) and Path(root, self.name).is_dir():
            return Path(root, self.name)
        folder = cache_folder() / self.name
        with FileLock(folder / ".lock"):
            if not (folder / MANIFEST).exists():
                try:
                    write_manifest(folder, "download", commit=self.commit, files=self._download_all(folder))
                except Exception as error:  # requests and json each raise their own kinds
                    raise ParityError(
                        f"Cannot download {self.name} from {_FILES}/{self.repository}: {first_line(error)[:200]}\n"
                        f"Run `parity fetch {self.name}` to go on from here, "
                        f"or put its files in $PARITY_DATA/{self.name}/."
                    ) from error
        return folder

    def _download_all(self, folder: Path) -> dict[str, str]:
        download(f"{_LISTINGS}/{self.repository}/git/trees/{self.commit}?recursive=1", folder / ".listing.json")
        listing = json.loads((folder / ".listing.json").read_text(encoding="utf-8"))
        hashes = {
            entry["path"]: entry["sha"]
            for entry in listing["tree"]
            if entry["type"] == "blob" and PurePosixPath(entry["path"]).is_relative_to(self.folder)
        }
        if listing.get("truncated") or not hashes:
            raise ValueError(f"the list of the files in {self.folder} is empty or incomplete")
        for name, checksum in hashes.items():
            path = folder / PurePosixPath(name).relative_to(self.folder)
            if not path.exists():
                download(f"{_FILES}/{self.repository}/{self.commit}/{name}", path, checksum, _git_hash)
        return hashes


_SMALL = "marionbartl/performers", "7bb1f139e3233714852d9a7604fff45c963acbde"
_OF_THE_PAPER = "marionbartl/ILIA", "441dcd498b5aba591ae95df0b2938b8c0ddca3e3"
RELEASES = {
    release.name: release
    for release in (
        Release("small-heap", *_SMALL, "data/small_heap_50M"),
        Release("small-heap-250m", *_OF_THE_PAPER, "data/small_heap_250M"),
        Release("small-heap-250m-neutral", *_OF_THE_PAPER, "data/small_heap_250M-neutral"),
    )
}


def _git_hash(path: Path) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (path.stat().st_size, path.read_bytes())).hexdigest()
