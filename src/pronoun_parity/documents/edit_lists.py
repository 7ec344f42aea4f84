"""The list of edits, as JSON Lines."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pronoun_parity.errors import ParityError, require
from pronoun_parity.formats.records import Record
from pronoun_parity.storage import FORMAT_VERSION, atomic_file, file_hash
from pronoun_parity.text.edits import Edit, apply_edits

_KEYS = {"format_version", "file", "record", "field", "start", "end", "old", "new"}
_KEYS_OF_A_MARK = {"format_version", "file", "undone", "restored"}


def edit_lines(name: str, record: Record, edits: list[list[Edit]], *, can_be_undone: bool) -> Iterator[str]:
    items, proof = Counter[str | None](), {}
    if can_be_undone:
        proof["record_hash"] = record_hash(map(apply_edits, (cell.text for cell in record.cells), edits))
    for cell, cell_edits in zip(record.cells, edits, strict=True):
        place = {"file": name, "record": record.number, "line": record.line, "field": cell.field}
        for edit in cell_edits:
            change = {key: getattr(edit, key) for key in ("start", "end", "old", "new", "rule", "uncertain")}
            line = {"format_version": FORMAT_VERSION, **place, "item": items[cell.field], **change, **proof}
            yield json.dumps(line) + "\n"
            proof = {}
        items[cell.field] += 1


def record_hash(texts: Iterable[str]) -> str:
    joined = "\0".join(texts).rstrip("\r\n")
    return hashlib.sha256(joined.encode(errors="surrogatepass")).hexdigest()[:16]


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
        """Return the details of a rewrite in place. They are empty for any other, or one by the first release."""
        return self.first.get("in_place", {})

    def is_in_force(self) -> bool:
        """Whether the edits are in the file: not if the run was killed before making them, or it was restored."""
        return not (self.about and Path(self.file).is_file() and file_hash(Path(self.file)) == self.about["before"])

    def lines(self, path: Path) -> Iterator[bytes]:
        with path.open("rb") as file:
            file.seek(self.start)
            yield from (file.readline() for _ in range(self.count))


def read_passes(path: Path) -> list[Pass]:
    """Return the list's passes, except those undone and a last one that was cut short before its file changed."""
    passes: list[Pass] = []
    marks, position = [], 0
    with path.open("rb") as file:
        for number, line in enumerate(file, start=1):
            if not line.endswith((b"}\n", b"}\r\n")) and not file.peek(1) and _is_cut_short(line):
                break
            edit = _parse(line, f"{path}, line {number}")
            if "undone" in edit:
                marks.append(edit)
                continue
            if not passes or "in_place" in edit or edit["file"] != passes[-1].file:
                passes.append(Pass(edit, position, position))
            position += len(line)
            passes[-1].end, passes[-1].count = position, passes[-1].count + 1
    if passes and passes[-1].count < passes[-1].about.get("edits", 0) and not passes[-1].is_in_force():
        passes.pop()
    for one in passes:
        is_whole = one.count == one.about.get("edits", one.count)
        require(is_whole, f"{path} has lost or gained edits of {one.file}. Restore the list as it was written.")
    undone = _undone(marks)
    return [one for one in passes if one.start not in undone]


def _is_cut_short(line: bytes) -> bool:
    opening = b'{"format_version": '
    return not line.strip() or line.startswith(opening) or opening.startswith(line)


def _parse(line: bytes, place: str) -> dict[str, Any]:
    try:
        edit = json.loads(line)
    except ValueError:
        edit = None
    if not isinstance(edit, dict) or not (edit.keys() >= _KEYS or edit.keys() >= _KEYS_OF_A_MARK):
        raise ParityError(f"{place}: not an edit. Give a list as `parity rewrite --edits` wrote it.")
    require(edit["format_version"] <= FORMAT_VERSION, f"{place}: a later release wrote this. Upgrade pronoun-parity.")
    return edit


def mark_undone(path: Path, one: Pass, restored_hash: str | None) -> None:
    """Record that a pass is undone. Call it before replacing the file, so that an undo that is killed can go on."""
    mark = {"format_version": FORMAT_VERSION, "file": one.file, "undone": one.start, "restored": restored_hash}
    with path.open("ab") as file:
        file.write(json.dumps(mark).encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())


def _undone(marks: list[dict[str, Any]]) -> set[int]:
    """Return where the undone passes start. The last mark counts only if its file was indeed replaced."""
    if marks and marks[-1]["restored"]:
        file = Path(marks[-1]["file"])
        if not file.is_file() or file_hash(file) != marks[-1]["restored"]:
            marks = marks[:-1]
    return {mark["undone"] for mark in marks}


def keep_only(path: Path, passes: list[Pass]) -> None:
    """Drop all but these passes from the list. They must then be read again, since they may have moved."""
    if not path.exists():
        path.touch()
    elif path.is_file() and sum(one.end - one.start for one in passes) != path.stat().st_size:
        with atomic_file(path) as temporary, temporary.open("wb") as file:
            file.writelines(line for one in passes for line in one.lines(path))
