"""Edits as a patch that `git apply` takes."""

import os
import shutil
import subprocess
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import IO

from pronoun_parity.documents import kinds
from pronoun_parity.documents.editing import Edited, write_edited
from pronoun_parity.documents.options import ReadOptions
from pronoun_parity.documents.shards import Shard
from pronoun_parity.errors import ParityError, require
from pronoun_parity.formats.encodings import compression_of
from pronoun_parity.formats.paths import from_repository_top
from pronoun_parity.storage import file_hash

_CONTEXT_LINES = 3

LinePair = tuple[bytes, bytes]


def write_patch(
    shard: Shard, options: ReadOptions, edited: Edited, stream: IO[bytes], log: IO[str] | None = None
) -> None:
    """Write the file's edits as a patch, if it has any. Word, Parquet, compressed and UTF-16 get a binary one."""
    if shard.source is None:
        raise ParityError("A patch names its files, and standard input has no name. Give the file's path.")
    is_changed = False

    def watched() -> Edited:
        nonlocal is_changed
        for batch, edits in edited:
            is_changed |= bool(edits)
            yield batch, edits

    with tempfile.TemporaryDirectory() as folder:
        old, new = shard.source, Path(folder, f"new{compression_of(shard.source)}")
        write_edited(replace(shard, target=new, is_followed=False), options, watched(), log=log)
        if not is_changed or file_hash(old) == file_hash(new):
            return
        name = from_repository_top(old).as_posix().lstrip("/")
        if shard.format in kinds.BINARY or compression_of(old) or not _are_lines_in_step(old, new):
            stream.write(_binary_patch(old, new, name))
        else:
            before, after = (_quoted(os.fsencode(f"{side}/{name}")) for side in "ab")
            end = b"\t\n" if " " in name else b"\n"
            stream.write(b"diff --git %s %s\n--- %s%s+++ %s%s" % (before, after, before, end, after, end))
            with old.open("rb") as old_lines, new.open("rb") as new_lines:
                stream.writelines(_hunks(zip(old_lines, new_lines, strict=True)))
    stream.flush()


def _quoted(name: bytes) -> bytes:
    spelled = b"".join(bytes([byte]) if 32 <= byte < 127 and byte not in b'"\\' else b"\\%03o" % byte for byte in name)
    return name if spelled == name else b'"' + spelled + b'"'


def _are_lines_in_step(old: Path, new: Path) -> bool:
    with old.open("rb") as old_lines, new.open("rb") as new_lines:
        return all(one and other and b"\0" not in one for one, other in zip_longest(old_lines, new_lines))


def _hunks(pairs: Iterable[LinePair]) -> Iterator[bytes]:
    """Yield the patch's hunks. Edits neither add nor remove lines, so old and new lines are compared in pairs."""
    hunk: list[LinePair] = []
    unchanged: deque[LinePair] = deque()
    first = 0
    for number, (old, new) in enumerate(pairs, start=1):
        if old != new:
            if not hunk:
                first = number - len(unchanged)
            hunk += [*unchanged, (old, new)]
            unchanged.clear()
            continue
        unchanged.append((old, new))
        if hunk and len(unchanged) > 2 * _CONTEXT_LINES:
            yield from _hunk(first, hunk + list(unchanged)[:_CONTEXT_LINES])
            hunk = []
        while not hunk and len(unchanged) > _CONTEXT_LINES:
            unchanged.popleft()
    if hunk:
        yield from _hunk(first, hunk + list(unchanged)[:_CONTEXT_LINES])


def _hunk(first: int, pairs: list[LinePair]) -> Iterator[bytes]:
    yield b"@@ -%d,%d +%d,%d @@\n" % (first, len(pairs), first, len(pairs))
    for old, new in pairs:
        for mark, line in [(b" ", old)] if old == new else [(b"-", old), (b"+", new)]:
            yield mark + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n")


def _binary_patch(old: Path, new: Path, name: str) -> bytes:
    require(shutil.which("git"), f"The patch of {old} is binary, and needs git. Install it, or use --diff.")
    with tempfile.TemporaryDirectory() as folder:
        for side, path in (("a", old), ("b", new)):
            (copy := Path(folder, side, name)).parent.mkdir(parents=True)
            shutil.copyfile(path, copy)
        command = ["git", "diff", "--no-index", "--no-prefix", "--binary", f"a/{name}", f"b/{name}"]
        plain = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
        result = subprocess.run(command, cwd=folder, env=plain, capture_output=True)
    require(result.stdout, f"git could not write the patch of {old}: {result.stderr.decode(errors='replace').strip()}")
    return result.stdout
