"""From the files, folders and globs that a user names to a list of files."""

import glob
import re
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from pronoun_parity.errors import require
from pronoun_parity.formats.encodings import format_suffix
from pronoun_parity.formats.reading import SUFFIXES
from pronoun_parity.progress import note
from pronoun_parity.storage import MANIFEST


class InputFile(NamedTuple):
    path: Path
    relative: Path  # below the folder that was named, or the fixed part of the glob


def find_files(patterns: Iterable[str], *, any_suffix: bool = False) -> list[InputFile]:
    found: dict[Path, InputFile] = {}
    for pattern in patterns:
        files = _expand(pattern, any_suffix)
        require(
            files, f"No file to read at {pattern}. Check the path; in a folder, these are read: {' '.join(SUFFIXES)}."
        )
        for file in files:
            found.setdefault(file.path.resolve(), file)
    return list(found.values())


def _expand(pattern: str, any_suffix: bool) -> list[InputFile]:
    path = Path(pattern).expanduser()
    if path.is_dir():
        return [InputFile(file, file.relative_to(path)) for file in _in_folder(path, any_suffix)]
    if path.exists():
        return [InputFile(path, Path(path.name))]
    root = Path(*takewhile(lambda part: not re.search(r"[*?[]", part), path.parts))
    matches = map(Path, sorted(glob.glob(str(path), recursive=True)))  # noqa: PTH207 (Path.glob needs a root)
    files = [file for match in matches for file in (_in_folder(match, any_suffix) if match.is_dir() else [match])]
    return [InputFile(file, file.relative_to(root)) for file in files]


def _in_folder(folder: Path, any_suffix: bool) -> list[Path]:
    visible = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and path.name != MANIFEST
        and not any(p.startswith(".") for p in path.relative_to(folder).parts)
    ]
    others = [path for path in visible if not any_suffix and format_suffix(path) not in SUFFIXES]
    if others:
        note(f"Left out {len(others)} file(s) of unknown format in {folder}, such as {others[0].name}.")
    return sorted(set(visible) - set(others))
