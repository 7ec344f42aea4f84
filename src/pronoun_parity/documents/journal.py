"""The list of edits made in place. It is the only way back, so it only grows."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from pronoun_parity.documents.edit_lists import is_edit_list, keep_only, read_passes
from pronoun_parity.documents.writing import only_writer
from pronoun_parity.storage import file_hash


class Journal:
    """The list to which a file's edits go before the file is replaced. `settings` identifies the kind of run."""

    def __init__(self, path: Path, settings: str) -> None:
        self._path, self._settings = path, settings
        passes = read_passes(path) if is_edit_list(path) else []
        keep_only(path, passes)
        about = [(Path(one.file).resolve(), one.about) for one in passes if one.about]
        self._finished = {(file, one["after"]) for file, one in about if one["settings"] == settings}
        self._latest = {file: one for file, one in dict(about).items() if one["settings"] == settings}

    def has_finished(self, path: Path) -> bool:
        """Whether the file is as a run with these settings left it."""
        return bool(self._finished) and (path.resolve(), file_hash(path)) in self._finished

    def has_changed_since(self, path: Path) -> bool:
        """Whether a run with these settings was the last to edit the file, and somebody has changed it since."""
        latest = self._latest.get(path.resolve())
        return bool(latest and file_hash(path) not in (latest["before"], latest["after"]))

    def add(self, lines: IO[str], old: Path, new: Path, reading: dict[str, Any]) -> None:
        lines.seek(0)
        if not (count := sum(1 for _ in lines)):
            return
        about = {"before": file_hash(old), "after": file_hash(new), "settings": self._settings, "edits": count}
        lines.seek(0)
        with self._path.open("a", encoding="utf-8", newline="\n") as file:
            file.write(json.dumps(json.loads(lines.readline()) | {"in_place": about | reading}) + "\n")
            shutil.copyfileobj(lines, file)
            file.flush()
            if self._path.is_file():
                os.fsync(file.fileno())


@contextmanager
def open_journal(path: Path, settings: str) -> Iterator[Journal]:
    """Yield the journal at `path`, and keep other runs from it meanwhile."""
    with only_writer(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        yield Journal(path, settings)
