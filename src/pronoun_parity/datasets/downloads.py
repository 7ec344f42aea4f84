"""Public data sets, pinned by commit and checksum."""

import gzip
import hashlib
import json
import os
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path

from pronoun_parity.download import download
from pronoun_parity.errors import ParityError, first_line, unknown
from pronoun_parity.storage import cache_folder, file_hash


@dataclass(frozen=True, kw_only=True)
class Source:
    name: str
    credit: str
    url: str | None  # of the folder that holds the files; None if they are not published as files
    files: dict[str, str | None]  # path in the folder -> SHA-256
    size: int | None = None  # of a source's one file, where the hub holds the checksum
    folder: str | None = None  # if that is not its name

    def find(self) -> Path | None:
        """Return the folder that has all of the files, under PARITY_DATA or else in the cache, or None."""
        roots = [Path(root)] if (root := os.environ.get("PARITY_DATA")) else []
        for folder in (root / (self.folder or self.name) for root in [*roots, cache_folder()]):
            if all(_stored(folder / name).is_file() for name in self.files):
                return folder
        return None

    def fetch(self) -> Path:
        """Return the folder with the files, downloading them if they are not on this machine."""
        folder = self.find()
        if folder is None:
            folder = cache_folder() / (self.folder or self.name)
            for name in self.files:
                if not (folder / name).is_file():
                    self._download(name, folder / name)
        for name, checksum in self.files.items():
            if checksum and _published_hash(folder / name) != checksum:
                raise ParityError(
                    f"{folder / name} differs from the published file (wrong checksum). "
                    f"Delete it and run `parity fetch {self.name}`."
                )
        return folder

    def _download(self, name: str, path: Path) -> None:
        by_hand = f"put {', '.join(list(self.files)[:3])} in $PARITY_DATA/{self.folder or self.name}/"
        if len(self.files) > 3:
            by_hand += " with the rest of its files"
        if self.url is None:
            raise ParityError(f"{self.name} ({self.credit}) has no download: {by_hand}.")
        url = f"{self.url}/{name}"
        try:
            download(url, path, self.files[name] or self._hub_checksum(url))
        except Exception as error:  # requests, httpx and the hub each raise their own kinds
            raise ParityError(
                f"Cannot download {self.name} from {url}: {first_line(error)[:200]}\n"
                f"Run `parity fetch {self.name}` when the network is back, or {by_hand}."
            ) from error

    def _hub_checksum(self, url: str) -> str:
        """Return a large file's SHA-256 from the hub's metadata, which the pinned revision fixes."""
        from huggingface_hub import get_hf_file_metadata

        metadata = get_hf_file_metadata(url)
        if metadata.size != self.size or not metadata.etag:
            raise ValueError(f"expected {self.size} bytes with a checksum, and the server has {metadata.size}")
        return metadata.etag


def _stored(path: Path) -> Path:
    """Return the path at which a file is kept. Treebanks are large, and may be gzipped."""
    return path if path.suffix != ".conllu" or path.is_file() else path.with_name(f"{path.name}.gz")


def _published_hash(path: Path) -> str:
    stored = _stored(path)
    return file_hash(path) if stored == path else hashlib.sha256(gzip.decompress(stored.read_bytes())).hexdigest()


@cache
def sources() -> dict[str, Source]:
    registry = json.loads(files(__package__).joinpath("sources.json").read_text(encoding="utf-8"))
    return {name: Source(name=name, **entry) for name, entry in registry.items()}


def source(name: str) -> Source:
    if name not in sources():
        raise unknown("data set", name, sources())
    return sources()[name]
