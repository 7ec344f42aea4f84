"""What a model is trained on. A source is a module here whose `build(start, part)` gives its examples."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Source:
    name: str
    # Drawn anew for every family from the corpus as it is, and not cut from one that was rewritten.
    is_endless: bool = False
    typical_tokens: int | None = None  # of one example; None: the window

    def build(self, start: Any, part: str) -> Any:
        return import_module(f"{__name__}.{self.name}").build(start, part)


SOURCES = {
    source.name: source for source in (Source("windows"), Source("passages", True, 40), Source("episodes", True, 400))
}
