"""One file from a URL, whole or not at all."""

import sys
from collections.abc import Callable
from pathlib import Path

from pronoun_parity.progress import note
from pronoun_parity.storage import atomic_file, file_hash


def download(url: str, path: Path, checksum: str | None = None, hash_of: Callable[[Path], str] = file_hash) -> None:
    import pooch

    note(f"Downloading {url}")
    with atomic_file(path) as temporary:
        pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=1 << 16)(url, str(temporary), None)
        if checksum and hash_of(temporary) != checksum:
            raise ValueError("the checksum is wrong")
