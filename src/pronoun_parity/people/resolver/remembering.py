"""A resolver that answers each excerpt only once."""

import threading
from collections.abc import Callable, MutableMapping, Sequence
from typing import Any

from cachetools import LRUCache

from pronoun_parity.people.resolver.calibration import Calibration
from pronoun_parity.people.resolver.interface import Excerpt, Link, Resolver

MOST_EXCERPTS = 1_000_000


class Remembering:
    """It serves texts that are read again as they grow or are mended, and keeps the latest `most` excerpts.

    It is given a resolver, or the folder of the trained one's encoder, or None for the hub's.
    """

    def __init__(self, source: Resolver | str | None, most: int = MOST_EXCERPTS) -> None:
        self._source, self._lock = source, threading.Lock()
        self._links: MutableMapping[Excerpt, dict[int, Link]] = LRUCache(most)
        self._answers: MutableMapping[Excerpt, dict[int, float]] = LRUCache(most)

    @property
    def calibration(self) -> Calibration:
        return self._find().calibration

    def load(self) -> None:
        self._find().load()

    def link(self, excerpts: Sequence[Excerpt]) -> list[dict[int, Link]]:
        return self._recalled(excerpts, self._links, lambda new: self._find().link(new))

    def ask(self, excerpts: Sequence[Excerpt]) -> list[dict[int, float]]:
        return self._recalled(excerpts, self._answers, lambda new: self._find().ask(new))

    def _find(self) -> Resolver:
        if self._source is None or isinstance(self._source, str):
            from pronoun_parity.people.resolver.resolver import load_resolver  # slow to import, and often not needed

            self._source = load_resolver(self._source)
        return self._source

    def _recalled(
        self,
        excerpts: Sequence[Excerpt],
        known: MutableMapping[Excerpt, Any],
        work: Callable[[list[Excerpt]], list[Any]],
    ) -> list[Any]:
        with self._lock:
            found = {excerpt: known.get(excerpt) for excerpt in excerpts}
        if new := [excerpt for excerpt, answer in found.items() if answer is None]:
            found.update(zip(new, work(new), strict=True))
            with self._lock:
                known.update(found)
        return [found[excerpt] for excerpt in excerpts]
