"""Runs a function over batches in other processes, and hands the results back in order."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import takewhile
from typing import Any, TypeVar

from pronoun_parity.documents.batches import Batch, read_batches
from pronoun_parity.documents.options import ReadOptions
from pronoun_parity.documents.shards import Shard
from pronoun_parity.errors import ParityError

Item = TypeVar("Item")
Work = TypeVar("Work")
Result = TypeVar("Result")

_BATCHES_AHEAD = 2  # for each worker; this bounds memory
_OBJECTS_BETWEEN_COLLECTIONS = 200_000

_function_of_worker: Callable[[Any], Any]


def map_shards(
    function: Callable[[Work], Result],
    shards: Sequence[Shard],
    options: ReadOptions,
    *,
    workers: int,
    send: Callable[[Batch], Work],
) -> Generator[Iterator[tuple[Batch, Result]]]:
    """Yield, for each shard, its batches with their results. Use up one shard's before taking the next.

    The workers read ahead into later shards, and a fault there is raised only once the earlier ones are done.
    """

    def batches() -> Iterator[Batch | None]:
        for shard in shards:
            yield from read_batches(shard, options)
            yield None

    results: Generator[Any] = map_in_order(function, batches(), workers=workers, send=send)
    try:
        for _ in shards:
            yield takewhile(lambda pair: pair[0] is not None, results)
    finally:
        results.close()


def map_in_order(
    function: Callable[[Work], Result], items: Iterable[Item | None], *, workers: int, send: Callable[[Item], Work]
) -> Generator[tuple[Item | None, Result | None]]:
    """Yield each item with `function(send(item))`. A None passes through, so that it can mark the end of a file.

    `send` runs here. `function` is pickled once for each worker, so an object can keep there what it loads.
    """
    if workers == 1:
        yield from ((item, None if item is None else function(send(item))) for item in items)
        return
    waiting: deque[tuple[Item | None, Future[Result] | None]] = deque()

    def take(leaving: int) -> Iterator[tuple[Item | None, Result | None]]:
        while len(waiting) > leaving:
            item, future = waiting.popleft()
            yield item, future.result() if future else None

    def submit_all(pool: ProcessPoolExecutor) -> Iterator[tuple[Item | None, Result | None]]:
        remaining = iter(items)
        while True:
            try:
                item = next(remaining)
            except StopIteration:
                break
            except ParityError:  # the files before a bad one are finished, as they would be by one process
                yield from take(0)
                raise
            waiting.append((item, None if item is None else pool.submit(_run_in_worker, send(item))))
            yield from take(_BATCHES_AHEAD * workers)
        yield from take(0)

    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker, (function,))
    try:
        yield from submit_all(pool)
    except BrokenProcessPool as error:
        raise ParityError(
            "A worker died, perhaps for lack of memory. Run again with fewer --workers (or word2vec.workers)."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """Collect garbage seldom, since a batch is many small objects with no cycles. Use only in our own process."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def _run_in_worker(work: Any) -> Any:
    with seldom_collecting():
        return _function_of_worker(work)


def _start_worker(function: Callable[[Any], Any]) -> None:
    global _function_of_worker
    _function_of_worker = function
    os.environ["OMP_NUM_THREADS"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """End this worker when its parent ends, since a killed parent cannot stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
