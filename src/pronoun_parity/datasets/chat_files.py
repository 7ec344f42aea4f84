"""The chats of a data set in JSON, JSON Lines or Parquet."""

from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pronoun_parity.errors import ParityError, require
from pronoun_parity.formats.encodings import open_lines
from pronoun_parity.formats.json_arrays import any_json_records
from pronoun_parity.formats.nested import FieldSearch, Found
from pronoun_parity.text.chats import CHAT_KEYS, Chat, Message, read_chat
from pronoun_parity.text.prompts import transcript

Document = str | Chat


def as_text(document: Document) -> str:
    """Return a document as running text. A chat becomes its transcript."""
    return document if isinstance(document, str) else transcript(document.messages)


def encodable(text: str) -> str:
    """Replace any lone surrogate, which JSON can spell and no tokenizer takes."""
    return text.encode(errors="replace").decode()


def file_chats(path: Path, file_format: str, field: str) -> Iterator[Document]:
    """Yield a file's chats, without tool calls and their results.

    A record that lacks `field` may have its chat under another usual key.
    """
    for place, record in _records(path, file_format):
        keys = [key for key in (field, *CHAT_KEYS) if key in record]
        if not keys:
            raise ParityError(f"{place}: not a conversation: it has no {field!r}.")
        value = next(filter(None, (record[key] for key in keys)), None)
        texts = [value] if isinstance(value, str) else value or []
        if isinstance(texts, list) and all(isinstance(text, str) for text in texts):  # plain text by this name
            yield from (encodable(text) for text in texts)
            continue
        try:
            chat = read_chat(value)
            chat.check_roles()
        except ValueError as error:
            raise ParityError(f"{place}: not a conversation: {error}.") from error
        if spoken := [Message(role, encodable(text)) for _, (role, text) in chat.spoken()]:
            *earlier, last = spoken
            yield Chat((*earlier, Message(last.role, last.content.rstrip())))


class _WholeRecords(FieldSearch):
    """A field search that keeps each record that a reader shows it, and finds no text."""

    def __init__(self) -> None:
        super().__init__(())
        self.records: deque[dict[str, Any]] = deque()

    def fields_among(self, keys: Sequence[str]) -> list[str]:
        return list(CHAT_KEYS)

    def texts(self, record: dict[str, Any]) -> list[Found]:
        self.records.append(record)
        return []

    def check(self, place: str) -> None:
        """Do nothing, because `file_chats` checks each record."""


def _records(path: Path, file_format: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each record with its file and its line or row, for error messages."""
    search = _WholeRecords()
    if file_format == "parquet":
        from pronoun_parity.formats.parquet import ParquetText

        for batch, records in ParquetText(path, (), search).batches():
            require(set(CHAT_KEYS) & set(batch.schema.names), f"{path} has no column {' or '.join(CHAT_KEYS)}.")
            yield from ((f"{path}, row {record.number}", search.records.popleft()) for record in records)
        return
    with open_lines(path) as lines:
        for record in any_json_records(lines, search):
            if search.records:
                yield f"{path}, line {record.line}", search.records.popleft()
