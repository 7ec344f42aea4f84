"""A copy of a Word file in the list of edits, for when tracked changes have split the runs that edits are listed by."""

import base64
import hashlib
import zipfile
from pathlib import Path
from typing import Any

from pronoun_parity.errors import require


def kept_original(old: Path, new: Path) -> dict[str, str]:
    return {"original": base64.b64encode(old.read_bytes()).decode(), "contents": _contents_hash(new)}


def original_of(path: Path, about: dict[str, Any]) -> bytes:
    require(
        zipfile.is_zipfile(path) and _contents_hash(path) == about["contents"],
        f"{path} has changed since its changes were tracked. Reject them in Word.",
    )
    return base64.b64decode(about["original"])


def _contents_hash(path: Path) -> str:
    """Hash the files inside the archive, since its own bytes differ each time that it is saved."""
    digest = hashlib.sha256()
    with zipfile.ZipFile(path) as archive:
        for name in sorted(archive.namelist()):
            digest.update(archive.read(name))
    return digest.hexdigest()
