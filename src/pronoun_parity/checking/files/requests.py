"""Joins the replies in a batch's output to the requests in its input, which is another file."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pronoun_parity.documents.batches import Batch, read_batches
from pronoun_parity.documents.options import ReadOptions
from pronoun_parity.documents.parts import Document, Part, documents_of
from pronoun_parity.documents.shards import Shard
from pronoun_parity.errors import ParityError

_REQUEST_KEYS, _REPLY_KEYS = ("body", "params"), ("response", "result")


def is_request(document: Document) -> bool:
    return document.request_id is not None and all(part.key in _REQUEST_KEYS for part in document.parts)


def is_reply(document: Document) -> bool:
    return document.request_id is not None and all(part.key in _REPLY_KEYS for part in document.parts)


class Requests:
    """They are read, and held in memory, at the first reply that needs one."""

    def __init__(self, shards: Sequence[Shard], options: ReadOptions) -> None:
        self._shards, self._options = shards, options

    def documents_of(self, batch: Batch) -> list[Document]:
        """Return the batch's documents, each reply with its request if just one file has that `custom_id`."""
        return [self._joined(one, batch.folder) if is_reply(one) else one for one in documents_of(batch)]

    def _joined(self, reply: Document, folder: Path | None) -> Document:
        found = self._by_id.get(reply.request_id, {})
        # Batches often number their requests alike, so the nearest file counts, and two that differ count for nothing.
        beside = {parts for shard, parts in found.items() if shard.source and shard.source.parent == folder}
        candidates = beside or set(found.values())
        return reply._replace(request=candidates.pop()) if len(candidates) == 1 else reply

    @cached_property
    def _by_id(self) -> dict[str | None, dict[Shard, tuple[Part, ...]]]:
        found: dict[str | None, dict[Shard, tuple[Part, ...]]] = {}
        for shard in self._shards:
            if shard.format in ("jsonl", "json") and shard.source and shard.source.is_file():
                with suppress(ParityError):  # the file's own turn will name the fault
                    for batch in read_batches(shard, self._options):
                        requests = list(filter(is_request, documents := documents_of(batch)))
                        if documents and not requests:
                            break
                        for request in requests:
                            found.setdefault(request.request_id, {})[shard] = tuple(request.parts)
        return found
