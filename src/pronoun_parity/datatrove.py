"""The rewriter as a step of a datatrove pipeline, which runs it locally, on Slurm or on Ray."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from pronoun_parity.rewriting.rewriter import Rewriter, edit_texts
from pronoun_parity.text.edits import apply_edits

try:
    from datatrove.pipeline.base import PipelineStep
except ImportError as error:
    raise ImportError("This step is an extra: pip install 'pronoun-parity[datatrove]'.") from error

__all__ = ["RewritePronouns"]

_DOCUMENTS_AT_ONCE = 256


class RewritePronouns(PipelineStep):
    """Rewrites each document's text, and counts the edits by rule. It takes the arguments of `Rewriter`."""

    name = "Rewrite pronouns"
    type = "FORMAT"

    def __init__(self, to: str = "they", **options: Any) -> None:
        super().__init__()
        self._rewriter = Rewriter(to, **options)

    def run(self, data: Iterable[Any], rank: int = 0, world_size: int = 1) -> Iterator[Any]:
        documents = iter(data)
        while batch := list(islice(documents, _DOCUMENTS_AT_ONCE)):
            with self.track_time("batch"):
                all_edits = edit_texts(self._rewriter, [document.text for document in batch])
            for document, edits in zip(batch, all_edits, strict=True):
                self.stat_update("total", *(["changed"] if edits else []), *(f"{edit.rule} edits" for edit in edits))
                document.text = apply_edits(document.text, edits)
                yield document
