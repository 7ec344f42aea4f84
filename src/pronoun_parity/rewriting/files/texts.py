"""Rewriting a stream of plain texts, on every core if there are many."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from multiprocessing import parent_process

from pronoun_parity.documents.workers import map_in_order
from pronoun_parity.machine import cores
from pronoun_parity.rewriting.files.settings import RewriteSettings
from pronoun_parity.rewriting.generic import generic_edits
from pronoun_parity.rewriting.rewriter import Rewriter, edit_texts
from pronoun_parity.text.edits import Edit, apply_edits
from pronoun_parity.text.grammar.spacy_model import claim_process

_CHARACTERS_AT_ONCE = 300_000
# Below this, starting the workers takes longer than they save.
_CHARACTERS_FOR_WORKERS = 10_000_000


@dataclass
class _Editor:
    """A function from texts to edits that is sent to each worker, and builds its rewriter there."""

    settings: RewriteSettings
    generic_only: bool

    @cached_property
    def _rewriter(self) -> Rewriter:
        return self.settings.build()

    def __call__(self, texts: list[str]) -> list[list[Edit]]:
        if parent_process():
            claim_process()
        if not self.generic_only:
            return edit_texts(self._rewriter, texts)
        from pronoun_parity.people.resolver.resolver import load_resolver

        return generic_edits(texts, load_resolver())


def rewritten_texts(
    texts: Iterable[str],
    settings: RewriteSettings,
    characters: int,
    *,
    workers: int | None = None,
    generic_only: bool = False,
) -> Iterator[str]:
    """Yield each text, rewritten if it is in the settings' fraction. `characters` is their rough total length."""

    def chosen(batch: list[tuple[int, str]]) -> list[str]:
        return [text if settings.chooses(str(number)) else "" for number, text in batch]

    editor, workers = _Editor(settings, generic_only), workers_for(characters, workers)
    for batch, edits in map_in_order(editor, _numbered_batches(texts), workers=workers, send=chosen):
        yield from (apply_edits(text, own) for (_, text), own in zip(batch or (), edits or (), strict=True))


def workers_for(characters: float, most: int | None = None) -> int:
    return (most or cores()) if characters > _CHARACTERS_FOR_WORKERS else 1


def _numbered_batches(texts: Iterable[str]) -> Iterator[list[tuple[int, str]]]:
    batch: list[tuple[int, str]] = []
    size = 0
    for number, text in enumerate(texts, start=1):
        batch.append((number, text))
        if (size := size + len(text)) >= _CHARACTERS_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
