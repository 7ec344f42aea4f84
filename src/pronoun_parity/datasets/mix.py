"""A corpus of a chosen size in Small Heap's proportions."""

import heapq
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar

from pronoun_parity.datasets.chat_files import Document, as_text
from pronoun_parity.datasets.sources import Corpus
from pronoun_parity.errors import ParityError, require
from pronoun_parity.from_config import build
from pronoun_parity.storage import value_hash

_SHARES = {"web": 0.5, "news": 0.3, "wikipedia": 0.2}
_CHARACTERS_A_WORD = 6


@dataclass(frozen=True, kw_only=True)
class Mix:
    """The first documents of three corpora, up to each one's share of `words`."""

    source: ClassVar[str] = "mix"
    words: int
    web: str
    news: str
    wikipedia: str
    field: str = "text"

    def __post_init__(self) -> None:
        require(self.words > 0, f"corpus.words is {self.words}, and must be at least 1.")

    def characters(self) -> int:
        """Estimate the number of characters, for a progress bar."""
        return self.words * _CHARACTERS_A_WORD

    def fingerprint(self) -> str:
        return value_hash([self.words, *(self._corpus(part).fingerprint() for part in _SHARES)])

    def documents(self) -> Iterator[str]:
        return map(as_text, self.texts_and_chats())

    def texts_and_chats(self) -> Iterator[Document]:
        """Yield the three corpora's documents interleaved, so that training does not end on one source."""
        return (document for _, document in heapq.merge(*map(self._share, _SHARES), key=_order))

    def _corpus(self, part: str) -> Corpus:
        return Corpus(source=getattr(self, part), field=self.field)

    def _share(self, part: str) -> Iterator[tuple[float, Document]]:
        wanted, taken = self.words * _SHARES[part], 0
        for document in self._corpus(part).texts_and_chats():
            yield taken / wanted, document
            taken += len(as_text(document).split())
            if taken >= wanted:
                return
        raise ParityError(
            f"corpus.{part} ({getattr(self, part)}) has {taken:,} words, and the mix needs {wanted:,.0f} of it. "
            f"Give more text, or set corpus.words to at most {int(taken / _SHARES[part])}."
        )


def _order(entry: tuple[float, Document]) -> tuple[float, str]:
    return entry[0], as_text(entry[1])


def build_corpus(section: Mapping[str, Any]) -> Corpus | Mix:
    kind: Any = Mix if "web" in section else Corpus
    return build(kind, **{field.name: section[field.name] for field in fields(kind)})
