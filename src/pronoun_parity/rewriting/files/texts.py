"""Rewriting texts in batches, in this process or in others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from multiprocessing import parent_process
from typing import TypeVar

from pronoun_parity.documents.workers import map_in_order
from pronoun_parity.rewriting.files.settings import RewriteSettings
from pronoun_parity.rewriting.rewriter import Rewriter, edit_texts
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.grammar.spacy_model import claim_process


@dataclass
class Texts:
    """What the rewriter sees of a batch."""

    texts: list[str] = field(default_factory=list)
    markup: str | None = None
    keys: list[str] = field(default_factory=list)  # each text's document


Work = TypeVar("Work", bound=Texts)


@dataclass
class TextEditor:
    """A function from texts to edits that is sent to each worker, and builds its rewriter there."""

    settings: RewriteSettings

    @cached_property
    def rewriter(self) -> Rewriter:
        return self.settings.build()

    def __call__(self, batch: Texts) -> list[list[Edit]]:
        if parent_process():
            claim_process()
        return edit_texts(self.rewriter, batch.texts, markup=batch.markup, keys=batch.keys)


def edit_batches(
    batches: Iterable[Work], settings: RewriteSettings, workers: int
) -> Iterator[tuple[Work | None, list[list[Edit]]]]:
    def send(batch: Work) -> Texts:
        return Texts(batch.texts, batch.markup, batch.keys)

    for batch, edits in map_in_order(TextEditor(settings), batches, workers=workers, send=send):
        yield batch, edits or []
