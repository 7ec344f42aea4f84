"""The rewriter and the checker as steps of a datatrove pipeline, which runs them locally, on Slurm or on Ray."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from pronoun_parity.checking.checker import Checker
from pronoun_parity.errors import require
from pronoun_parity.rewriting.rewriter import Rewriter, edit_texts
from pronoun_parity.text.edits import apply_edits

try:
    from datatrove.pipeline.base import PipelineStep
except ImportError as error:
    raise ImportError("This step is an extra: pip install 'pronoun-parity[datatrove]'.") from error

__all__ = ["CheckPronouns", "RewritePronouns"]

_DOCUMENTS_AT_ONCE = 256
_LISTED = ("start", "end", "message", "rule", "person", "confidence")


class RewritePronouns(PipelineStep):
    """A step that rewrites each document's text, and counts edits by rule. It takes the arguments of `Rewriter`."""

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


class CheckPronouns(PipelineStep):
    """A step that checks each document, and counts the findings by rule. It takes the arguments of `Checker`.

    Findings are listed in the document's metadata, under "misgendering". With `fix`, the confident fixes are applied
    first. With `drop`, a document that still has a finding is left out. `messages` names the key of the metadata
    that holds a chat, to check in place of the text.
    """

    name = "Check pronouns"
    type = "FILTER"

    def __init__(
        self, people: Any = None, *, fix: bool = False, drop: bool = False, messages: str | None = None, **options: Any
    ) -> None:
        super().__init__()
        self._checker = Checker(people, **options)
        self._fix, self._drop, self._messages = fix, drop, messages

    def run(self, data: Iterable[Any], rank: int = 0, world_size: int = 1) -> Iterator[Any]:
        for document in data:
            with self.track_time():
                checked = self._mended(document) if self._fix else self._content(document)
                findings = self._checker.findings(checked)
            self.stat_update("total", *(f"{finding.rule} findings" for finding in findings))
            if findings and self._drop:
                self.stat_update("dropped")
                continue
            document.metadata["misgendering"] = [{key: getattr(one, key) for key in _LISTED} for one in findings]
            yield document

    def _content(self, document: Any) -> Any:
        if self._messages is None:
            return document.text
        require(
            self._messages in document.metadata, f"Document {document.id} has no {self._messages!r} in its metadata."
        )
        return document.metadata[self._messages]

    def _mended(self, document: Any) -> Any:
        mended = self._checker.fix(self._content(document))
        if mended != self._content(document):
            self.stat_update("changed")
        if self._messages is None:
            document.text = mended
        else:
            document.metadata[self._messages] = mended
        return mended
