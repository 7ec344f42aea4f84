"""Documents: what is read together, apart from the file that it came from."""

import re
from typing import NamedTuple

from pronoun_parity.documents.batches import Batch
from pronoun_parity.formats.records import FieldText, Record
from pronoun_parity.text.chats import usual_role

# Some data sets spell calls and their results inside a turn.
_TOOL_MARKUP = re.compile(
    r"<(tools|tool_calls?|tool_response|tool_result|function_?calls?|function_results?)>(?=\s*[{\[<]).*?(?:</\1>|\Z)",
    re.DOTALL,
)


class Part(NamedTuple):
    """A text of a document: a whole file, a field, a turn, or one text part of a turn."""

    text: str
    field: str | None = None
    role: str | None = None  # by its usual name
    turn: int | None = None  # the message's index in its stored list, where tool calls count too
    is_context: bool = False  # a tool's turn, or one outside --role: to be read, and never edited or reported
    name: str | None = None  # of its message's speaker
    notes: tuple[tuple[int, int, int], ...] = ()  # the start, end and anchor of each footnote or comment
    thread: int | None = None  # in a log, which of the record's conversations it is in

    @property
    def key(self) -> str:
        """Return the record's top-level key that holds this text."""
        return (self.field or "").partition(".")[0]

    @property
    def is_rejected(self) -> bool:
        """Whether this text belongs to the worse reply of a preference pair."""
        return self.key in ("rejected", "non_preferred_output")


class Document(NamedTuple):
    record: int  # its number in the file: the key for its edits, and for a Locator
    parts: list[Part]  # in the order of reading, which is that of the record's cells
    markup: str | None
    request_id: str | None = None  # of a batch
    request: tuple[Part, ...] = ()  # the turns that a batch's reply answers, which another file has

    @property
    def is_chat(self) -> bool:
        return any(part.role for part in self.parts)


def documents_of(batch: Batch) -> list[Document]:
    return [document_of(record, batch.markup) for record in batch.records if record.cells]


def document_of(record: Record, markup: str | None) -> Document:
    if record.cells[0].field is None:  # a line, or a whole file
        return Document(record.number, [Part(record.cells[0].text, notes=record.cells[0].notes)], markup)
    parts = [
        Part(
            spoken_text(cell),
            cell.field,
            cell.speaker and usual_role(cell.speaker),
            cell.turn,
            cell.is_context,
            cell.name,
            thread=cell.thread,
        )
        for cell in record.cells
    ]
    return Document(record.number, parts, markup, record.request_id)


def spoken_text(cell: FieldText) -> str:
    """Return a turn's text with its tool markup blanked, and every offset as it was."""
    if not cell.speaker or "<" not in cell.text:
        return cell.text
    return _TOOL_MARKUP.sub(lambda call: "\n" * len(call[0]), cell.text)
