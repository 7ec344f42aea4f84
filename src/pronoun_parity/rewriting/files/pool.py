"""Edits batches in other processes, and hands them back in order."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import TypeVar

from pronoun_parity.errors import ParityError
from pronoun_parity.rewriting.files.settings import RewriteSettings
from pronoun_parity.rewriting.rewriter import Rewriter, edit_texts
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.grammar.spacy_model import without_torch


@dataclass
class Texts:
    """What the rewriter sees of a batch."""

    texts: list[str] = field(default_factory=list)
    markup: str | None = None
    keys: list[str] = field(default_factory=list)  # each text's document


Work = TypeVar("Work", bound=Texts)
Edited = tuple[Work | None, list[list[Edit]]]

_BATCHES_AHEAD = 2  # for each worker; this bounds memory
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_rewriter = cache(RewriteSettings.build)


@contextmanager
def tuned_process() -> Iterator[None]:
    """For a process of our own that only rewrites. A batch is many small objects, which need no search for cycles."""
    thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        with without_torch():
            yield
    finally:
        gc.set_threshold(*thresholds)


def edit_batches(batches: Iterable[Work | None], settings: RewriteSettings, workers: int) -> Iterator[Edited[Work]]:
    """A None passes through, so that it can mark the end of a shard."""
    if workers == 1:
        rewriter = settings.build()
        yield from ((batch, _edit(rewriter, batch)) for batch in batches)
        return
    waiting: deque[tuple[Work | None, Future[list[list[Edit]]]]] = deque()

    def take(leaving: int) -> Iterator[Edited[Work]]:
        while len(waiting) > leaving:
            batch, future = waiting.popleft()
            yield batch, future.result()

    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker) as pool:
        try:
            for batch in batches:
                texts = Texts(batch.texts, batch.markup, batch.keys) if batch else None  # without its records
                waiting.append((batch, pool.submit(_edit_in_worker, settings, texts)))
                yield from take(_BATCHES_AHEAD * workers)
            yield from take(0)
        except BrokenProcessPool as error:
            raise ParityError(
                "A worker died, perhaps for lack of memory. Run again with fewer --workers (or word2vec.workers)."
            ) from error
        except ParityError:  # the files before a bad one are finished, as they would be by one process
            yield from take(0)
            raise


def _edit(rewriter: Rewriter, batch: Texts | None) -> list[list[Edit]]:
    return edit_texts(rewriter, batch.texts, markup=batch.markup, keys=batch.keys) if batch else []


def _edit_in_worker(settings: RewriteSettings, batch: Texts | None) -> list[list[Edit]]:
    with tuned_process():
        return _edit(_rewriter(settings), batch)


def _start_worker() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A killed parent cannot stop its workers."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
