"""Edits as a patch that `git apply` takes."""

import base64
import hashlib
import os
import tempfile
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase
from typing import IO

from pronoun_parity.documents import kinds
from pronoun_parity.documents.editing import Edited, write_edited
from pronoun_parity.documents.options import ReadOptions
from pronoun_parity.documents.shards import Shard
from pronoun_parity.errors import ParityError
from pronoun_parity.formats.encodings import compression_of
from pronoun_parity.formats.paths import from_repository_top
from pronoun_parity.storage import file_hash

_CONTEXT_LINES = 3
_CHUNK_BYTES = 1 << 20
_LENGTH_MARKS = (ascii_uppercase + ascii_lowercase).encode()  # how many bytes a line of a binary patch holds

LinePair = tuple[bytes, bytes]


def write_patch(
    shard: Shard, options: ReadOptions, edited: Edited, stream: IO[bytes], log: IO[str] | None = None
) -> None:
    """Nothing for a file with no edits. Word, Parquet, compressed and UTF-16 files get a binary patch."""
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
        name = os.fsencode(from_repository_top(old).as_posix().lstrip("/"))
        before, after = _quoted(b"a/" + name), _quoted(b"b/" + name)
        stream.write(b"diff --git %s %s\n" % (before, after))
        if shard.format in kinds.BINARY or compression_of(old) or not _are_lines_in_step(old, new):
            stream.writelines(_binary_patch(old, new))
        else:
            end = b"\t\n" if b" " in name else b"\n"
            stream.write(b"--- " + before + end + b"+++ " + after + end)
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
    """Edits neither add nor remove lines, so the changed ones need no search."""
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


def _binary_patch(old: Path, new: Path) -> Iterator[bytes]:
    yield b"index %s..%s\nGIT binary patch\n" % (_blob_name(old), _blob_name(new))
    for path in (new, old):  # the second is for `git apply --reverse`
        yield b"literal %d\n" % path.stat().st_size
        with tempfile.TemporaryFile() as packed, path.open("rb") as file:
            compressor = zlib.compressobj()
            while chunk := file.read(_CHUNK_BYTES):
                packed.write(compressor.compress(chunk))
            packed.write(compressor.flush())
            packed.seek(0)
            while line := packed.read(len(_LENGTH_MARKS)):
                yield b"%c%s\n" % (_LENGTH_MARKS[len(line) - 1], base64.b85encode(line, pad=True))
        yield b"\n"


def _blob_name(path: Path) -> bytes:
    header = b"blob %d\0" % path.stat().st_size
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha1(header, usedforsecurity=False)).hexdigest().encode()
