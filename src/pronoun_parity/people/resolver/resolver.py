"""The trained resolver: a linker that is blind to pronoun families, and an asker that sees them."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from pronoun_parity.people.resolver.calibration import Calibration
from pronoun_parity.people.resolver.encoders import best_encoder
from pronoun_parity.people.resolver.interface import Excerpt, Link, Resolver
from pronoun_parity.people.resolver.running import MakeEncoder, Runner, read_links, read_own
from pronoun_parity.people.resolver.shape import NETWORKS, find_encoder
from pronoun_parity.people.resolver.weights import KIND, SHIPPED, read_calibration, read_network
from pronoun_parity.storage import read_manifest


@dataclass(frozen=True)
class TrainedResolver:
    linker: Runner
    asker: Runner
    calibration: Calibration

    def link(self, excerpts: Sequence[Excerpt]) -> list[dict[int, Link]]:
        return self.linker.run(excerpts, read_links)

    def ask(self, excerpts: Sequence[Excerpt]) -> list[dict[int, float]]:
        return self.asker.run(excerpts, read_own)

    def load(self) -> None:
        self.linker.load()
        self.asker.load()


def build_resolver(encoder: Callable[[], Path], folder: Path, make: MakeEncoder = best_encoder) -> Resolver:
    """Return the resolver whose weights are in the folder. Each network loads when it is first needed."""
    if read_manifest(folder, KIND)["format_version"] == 1:
        from pronoun_parity.people.resolver.first_format import FirstFormat

        return FirstFormat(encoder, folder, build_resolver(encoder, SHIPPED, make), make)
    linker, asker = (Runner(encoder, partial(read_network, folder, name), make) for name in NETWORKS)
    return TrainedResolver(linker, asker, read_calibration(folder))


def load_resolver(encoder: str | os.PathLike[str] | None = None) -> Resolver:
    """Return this process's resolver: the one that PARITY_RESOLVER names, or else the one that ships."""
    return _load(os.fspath(encoder) if encoder else None, Path(os.environ.get("PARITY_RESOLVER") or SHIPPED))


@cache
def _load(encoder: str | None, folder: Path) -> Resolver:
    return build_resolver(partial(find_encoder, encoder), folder)
