"""A resolver that answers each excerpt only once."""

from collections.abc import Callable, Sequence
from typing import Any

from pronoun_parity.people.resolver.calibration import Calibration
from pronoun_parity.people.resolver.interface import Excerpt, Link, Resolver


class Remembering:
    """It serves one text that is read again as it grows or is mended.

    It is given a resolver, or the folder of the trained one's encoder, or None for the hub's.
    """

    def __init__(self, source: Resolver | str | None) -> None:
        self._source = source
        self._links: dict[Excerpt, dict[int, Link]] = {}
        self._answers: dict[Excerpt, dict[int, float]] = {}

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
        self, excerpts: Sequence[Excerpt], known: dict[Excerpt, Any], work: Callable[[list[Excerpt]], list[Any]]
    ) -> list[Any]:
        if new := [excerpt for excerpt in dict.fromkeys(excerpts) if excerpt not in known]:
            known.update(zip(new, work(new), strict=True))
        return [known[excerpt] for excerpt in excerpts]
