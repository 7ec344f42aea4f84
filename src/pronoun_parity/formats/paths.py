"""Turns the files, folders and globs that a user names into a list of files."""

import glob
import os
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from pronoun_parity.errors import require
from pronoun_parity.formats.encodings import format_suffix
from pronoun_parity.formats.reading import SUFFIXES
from pronoun_parity.progress import note
from pronoun_parity.storage import MANIFEST

UNKNOWN_FORMAT = "of unknown format"


class InputFile(NamedTuple):
    path: Path
    relative: Path  # below the folder that was named, or the fixed part of the glob
    is_named: bool = False  # by its name or by a glob, and not only as part of a folder


class Search:
    """A search for files, which keeps what it passes over by reason. `objection` gives any reason against a file."""

    def __init__(self, objection: Callable[[InputFile], str | None], suffixes: Iterable[str]) -> None:
        self._objection, self._suffixes = objection, " ".join(suffixes)
        self.passed_over: dict[str, list[Path]] = defaultdict(list)

    def files(self, pattern: str) -> list[InputFile]:
        files = []
        for file in self._expand(pattern):
            if reason := self._objection(file):
                self.passed_over[reason].append(file.path)
            else:
                files.append(file)
        reasons = "".join(f" Passed over: {len(paths):,} {reason}." for reason, paths in self.passed_over.items())
        require(
            files,
            f"No file to read at {pattern}.{reasons} Check the path; in a folder, these are read: {self._suffixes}.",
        )
        return files

    def _expand(self, pattern: str) -> Iterator[InputFile]:
        path = Path(pattern).expanduser()
        if path.exists():
            root, matches = path if path.is_dir() else path.parent, [path]
        else:
            root = Path(*takewhile(lambda part: not re.search(r"[*?[]", part), path.parts))
            matches = list(map(Path, sorted(glob.glob(str(path), recursive=True))))  # noqa: PTH207 (it needs no root)
        for match in matches:
            if match.is_dir():
                yield from (InputFile(file, file.relative_to(root)) for file in self._in_folder(match))
            elif match.exists():
                yield InputFile(match, match.relative_to(root), is_named=True)
            else:
                self.passed_over["broken link(s)"].append(match)

    def _in_folder(self, folder: Path) -> Iterator[Path]:
        for path in sorted(folder.iterdir()):
            if path.name.startswith("."):
                self.passed_over["hidden"].append(path)
            elif path.name == MANIFEST:
                self.passed_over["manifest(s) of parity"].append(path)
            elif path.is_file():
                yield path
            elif path.is_symlink():
                self.passed_over["link(s) to a folder" if path.is_dir() else "broken link(s)"].append(path)
            elif path.is_dir():
                yield from self._in_folder(path)
            else:
                self.passed_over["pipe(s) or device(s)"].append(path)


def ignored_by_git(files: Sequence[InputFile]) -> set[Path]:
    """Return those files of one named folder that git ignores, unless it ignores the whole folder."""
    by_name = {os.fsencode(file.relative): file.path for file in files if not file.is_named}
    if not by_name or not shutil.which("git"):
        return set()
    root = files[-1].path.parents[len(files[-1].relative.parts) - 1]
    command = ["git", "-C", str(root), "check-ignore", "-z", "--stdin"]
    ignored = subprocess.run(command, input=b"\0".join([b".", *by_name]), capture_output=True).stdout.split(b"\0")
    return set() if b"." in ignored else {by_name[name] for name in ignored if name in by_name}


def from_repository_top(path: Path) -> Path:
    """Return the path as git and code hosts name it. Outside a repository, it is from here, or absolute."""
    path = path.resolve()
    top = next((folder for folder in path.parents if (folder / ".git").exists()), Path.cwd())
    return path.relative_to(top) if path.is_relative_to(top) else path


def find_files(patterns: Iterable[str], *, any_suffix: bool = False) -> list[InputFile]:
    def objection(file: InputFile) -> str | None:
        return None if any_suffix or file.is_named or format_suffix(file.path) in SUFFIXES else UNKNOWN_FORMAT

    search, found = Search(objection, SUFFIXES), dict[Path, InputFile]()
    for pattern in patterns:
        for file in search.files(pattern):
            found.setdefault(file.path.resolve(), file)
    if others := search.passed_over.get(UNKNOWN_FORMAT):
        note(f"Left out {len(others)} file(s) of unknown format in {others[0].parent}, such as {others[0].name}.")
    return list(found.values())
