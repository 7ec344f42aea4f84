"""The one way in which commands go through files: in batches, with workers and progress, to a file or a patch."""

import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, closing
from itertools import groupby
from typing import IO, TypeVar

from pronoun_parity.documents.batches import Batch
from pronoun_parity.documents.editing import Edited, write_edited
from pronoun_parity.documents.journal import Journal
from pronoun_parity.documents.options import ReadOptions
from pronoun_parity.documents.patches import write_patch
from pronoun_parity.documents.shards import Shard
from pronoun_parity.documents.workers import map_shards
from pronoun_parity.progress import progress

Work = TypeVar("Work")
Result = TypeVar("Result")


def run_shards(
    shards: Sequence[Shard],
    options: ReadOptions,
    function_for: Callable[[Shard], Callable[[Work], Result]],
    handle: Callable[[Shard, Iterator[tuple[Batch, Result]]], None],
    *,
    send: Callable[[Batch], Work],
    workers: int,
    skipped: Collection[Shard] = (),
    shows_progress: bool = True,
) -> None:
    """Hand each shard to `handle`, in order, with each of its batches and `function(send(batch))`.

    Neighbours that have the same function share workers. A skipped shard is handed over with no batches.
    """
    is_one = len(shards) == 1
    with ExitStack() as stack:
        bar = progress("Records" if is_one else "Files", None if is_one else len(shards))
        advance = stack.enter_context(bar) if shows_progress else lambda count: None

        def counted(results: Iterator[tuple[Batch, Result]]) -> Iterator[tuple[Batch, Result]]:
            for batch, result in results:
                yield batch, result
                advance(len(batch.records) * is_one)

        for function, neighbours in groupby(shards, function_for):
            group = list(neighbours)
            to_do = [shard for shard in group if shard not in skipped]
            with closing(map_shards(function, to_do, options, workers=workers, send=send)) as results:
                for shard in group:
                    handle(shard, iter(()) if shard in skipped else counted(next(results)))
                    advance(not is_one)


def deliver(
    shard: Shard,
    options: ReadOptions,
    edited: Edited,
    *,
    as_patch: bool,
    journal: Journal | None = None,
    log: IO[str] | None = None,
) -> None:
    """Print the edits as a patch, or write the edited text to the shard's target or to standard output."""
    if as_patch:
        write_patch(shard, options, edited, sys.stdout.buffer, log)
    else:
        write_edited(shard, options, edited, journal=journal, log=log)
