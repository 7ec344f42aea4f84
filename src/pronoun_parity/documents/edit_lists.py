"""The list of edits. Of a rewrite in place it is the only way back, so that kind only grows."""

import json
import os
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from pronoun_parity.errors import ParityError, require
from pronoun_parity.formats.records import Record
from pronoun_parity.storage import FORMAT_VERSION, file_hash
from pronoun_parity.text.edits import Edit

_KEYS = {"format_version", "file", "record", "field", "start", "end", "old", "new"}


def edit_lines(name: str, record: Record, edits: list[list[Edit]]) -> Iterator[str]:
    items = Counter[str | None]()
    for cell, own in zip(record.cells, edits, strict=True):
        place = {"file": name, "record": record.number, "line": record.line, "field": cell.field}
        for edit in own:
            change = {key: getattr(edit, key) for key in ("start", "end", "old", "new", "rule", "uncertain")}
            yield json.dumps({"format_version": FORMAT_VERSION, **place, "item": items[cell.field], **change}) + "\n"
        items[cell.field] += 1


def is_edit_list(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.match(rb'\{"format_version": \d+, "file": ', file.read(64)))


def is_way_back(path: Path) -> bool:
    if not is_edit_list(path):
        return False
    with path.open("rb") as file:
        return b', "in_place": {' in file.readline()


@dataclass
class Pass:
    """The lines that list one rewrite of one file."""

    first: dict[str, Any]
    start: int  # in bytes
    end: int
    count: int = 0

    @property
    def file(self) -> str:
        return self.first["file"]

    @property
    def about(self) -> dict[str, Any]:
        """Empty for a rewrite that was not in place, or was made by the first release."""
        return self.first.get("in_place", {})

    def is_in_force(self) -> bool:
        """Not if the run was killed between listing the edits and making them, or the file was restored."""
        return not (self.about and Path(self.file).is_file() and file_hash(Path(self.file)) == self.about["before"])

    def lines(self, path: Path) -> Iterator[bytes]:
        with path.open("rb") as file:
            file.seek(self.start)
            yield from (file.readline() for _ in range(self.count))


def read_passes(path: Path) -> list[Pass]:
    """Without a last one that a kill cut short, whose file was never replaced."""
    passes: list[Pass] = []
    position = 0
    with path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            if not line.endswith(b"}\n") and not line.endswith(b"}\r\n") and not file.peek(1):
                break
            edit = _parse(line, f"{path}, line {number}")
            if not passes or "in_place" in edit or edit["file"] != passes[-1].file:
                passes.append(Pass(edit, position, position))
            position += len(line)
            passes[-1].end, passes[-1].count = position, passes[-1].count + 1
    if passes and passes[-1].count < passes[-1].about.get("edits", 0) and not passes[-1].is_in_force():
        passes.pop()
    for one in passes:
        is_whole = one.count == one.about.get("edits", one.count)
        require(is_whole, f"{path} has lost or gained edits of {one.file}. Restore the list as it was written.")
    return passes


def _parse(line: bytes, place: str) -> dict[str, Any]:
    try:
        edit = json.loads(line)
    except ValueError:
        edit = None
    if not isinstance(edit, dict) or not edit.keys() >= _KEYS:
        raise ParityError(f"{place}: not an edit. Give a list as `parity rewrite --edits` wrote it.")
    require(edit["format_version"] <= FORMAT_VERSION, f"{place}: a later release wrote this. Upgrade pronoun-parity.")
    return edit


class Journal:
    """The list of a rewrite in place. A file's edits reach the disk before the file is replaced."""

    def __init__(self, path: Path, settings: str) -> None:
        self._path, self._settings = path, settings
        passes = read_passes(path) if is_edit_list(path) else []
        self._finished = {(one.about["settings"], one.about["after"], Path(one.file)) for one in passes if one.about}
        with path.open("ab") as file:
            if path.is_file():
                file.truncate(passes[-1].end if passes else 0)

    def has_finished(self, path: Path) -> bool:
        """A second swap would undo the first."""
        return bool(self._finished) and (self._settings, file_hash(path), path) in self._finished

    def add(self, lines: IO[str], old: Path, new: Path, reading: dict[str, str | None]) -> None:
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
