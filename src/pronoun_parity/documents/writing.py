"""Writes batches back in their own format, with their edits made."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from pronoun_parity.documents import kinds
from pronoun_parity.documents.batches import Batch, RecordEdits, columnar
from pronoun_parity.documents.options import ReadOptions
from pronoun_parity.documents.shards import Shard
from pronoun_parity.errors import ParityError
from pronoun_parity.formats.encodings import open_bytes
from pronoun_parity.formats.records import edited
from pronoun_parity.storage import atomic_file, check_writable, remove_leftovers
from pronoun_parity.text.edits import apply_edits

Write = Callable[[Batch, RecordEdits], None]


@contextmanager
def only_writer(path: Path) -> Iterator[None]:
    """Keep other runs from `path`, and remove the temporary files that a killed run left beside it."""
    from filelock import FileLock, Timeout

    check_writable(path)
    if path.exists() and not path.is_file():
        yield
        return
    path = path.resolve()
    lock_file = path.with_name(f".{path.name}.lock")
    lock = FileLock(lock_file, timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise ParityError(f"Another run is writing {path}. Wait for it to end, or write elsewhere.") from None
    try:
        remove_leftovers(path)
        yield
    finally:
        with suppress(OSError):  # Windows cannot remove an open file, and filelock does it there
            lock_file.unlink()
        lock.release()


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Lock `path` and yield a temporary name, which becomes `path` if the block ends well."""
    with only_writer(path), atomic_file(path) as temporary:
        yield temporary


@contextmanager
def batch_writer(shard: Shard, options: ReadOptions, path: Path | None) -> Iterator[Write]:
    """Yield a function that writes batches to `path`, a stand-in for the shard's target, or to standard output."""
    if shard.format in kinds.COLUMNAR:
        with columnar(shard, options).copy_to(path) as write_rows:
            yield lambda batch, edits: write_rows(batch.stored, list(_new_texts(batch, edits)))
        return
    if shard.format in (kinds.WORD, kinds.WORD_RUNS):
        yield lambda batch, edits: batch.stored.save(
            path, _edits_of_runs(batch, edits), is_undoing=shard.format == kinds.WORD_RUNS
        )
        return
    with ExitStack() as stack:
        stream = stack.enter_context(open_bytes(path, "wb", named_as=shard.target)) if path else sys.stdout.buffer
        missing_line_end = b""

        def write(batch: Batch, edits: RecordEdits) -> None:
            nonlocal missing_line_end
            assert batch.encoding
            text = "".join(edited(one, edits[one.number]) if one.number in edits else one.raw for one in batch.records)
            try:
                stream.write(text.encode(batch.encoding, "surrogateescape"))
            except UnicodeEncodeError as error:
                raise ParityError(
                    f"{shard.name} is {batch.encoding}, which has no {text[error.start]!r}. Save it as UTF-8."
                ) from error
            if text:
                missing_line_end = b"" if text[-1] in "\r\n" else "\n".encode(batch.encoding)

        yield write
        if shard.is_followed:
            stream.write(missing_line_end)
        stream.flush()


def _edits_of_runs(batch: Batch, edits: RecordEdits) -> RecordEdits:
    if batch.format == kinds.WORD_RUNS or not edits:
        return edits
    return {paragraph.number: by_run for paragraph, by_run in batch.stored.edits_by_run(edits[1][0])}


def _new_texts(batch: Batch, edits: RecordEdits) -> Iterator[tuple[int, tuple[str | int, ...], str]]:
    for row, record in enumerate(batch.records):
        for cell, cell_edits in zip(record.cells, edits.get(record.number, ()), strict=False):
            if cell_edits:
                yield row, cell.steps, apply_edits(cell.text, cell_edits)
