"""Which of a record's texts are read where no field is named: `text`, a chat, or a prompt with its replies."""

import io
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Any

from pronoun_parity.documents.logs import is_log, logged_texts
from pronoun_parity.formats.nested import FieldSearch, Found, Steps
from pronoun_parity.formats.records import DEFAULT_FIELD, SPEAKER_KEYS, FieldText
from pronoun_parity.formats.tables import DELIMITERS, HEADER_SEARCH_LINES, find_header
from pronoun_parity.text.chats import ASSISTANT, CHAT_KEYS, SYSTEM, TOOL, USER, is_chat, read_chat

PREFERENCES = ("chosen", "rejected", "preferred_output", "non_preferred_output")
_PROMPTS = ("instruction", "context", "input", "prompt", "question")
_REPLIES = ("output", "response", "completion", *PREFERENCES)
# In the order in which they are read.
KEYS = ("system", "history", *_PROMPTS, *CHAT_KEYS, *_REPLIES, DEFAULT_FIELD)

_IMPLIED_ROLES = {"system": SYSTEM, **dict.fromkeys(_PROMPTS, USER), **dict.fromkeys(_REPLIES, ASSISTANT)}
_BEYOND_TEXT = frozenset((*PREFERENCES, "instruction", *SPEAKER_KEYS, "choices", "request"))
_ORDER = {key: position for position, key in enumerate(KEYS)}


def keys_to_read(present: Collection[str]) -> list[str]:
    """Return those of a record's keys or a table's columns that hold the texts to read."""
    is_preference = ("chosen" in present and "rejected" in present) or "preferred_output" in present
    if DEFAULT_FIELD in present and not is_preference and not ("instruction" in present and "output" in present):
        return [DEFAULT_FIELD]
    has_reply = any(key in present for key in _REPLIES)
    if is_preference or (has_reply and any(key in present for key in (*_PROMPTS, *CHAT_KEYS))):
        return [key for key in KEYS if key in present]
    chats = [key for key in CHAT_KEYS if key in present]
    return ["system", *chats] if chats and "system" in present else chats


def columns_to_read(head: str) -> list[str]:
    """Return the columns to read, judged from the first lines of a CSV or TSV file."""
    for line in islice(io.StringIO(head, newline=""), HEADER_SEARCH_LINES):
        for delimiter in DELIMITERS:
            _, columns = find_header(line, (), delimiter) or ("", [])
            if wanted := keys_to_read(set(columns).difference(CHAT_KEYS)):
                return wanted
    return [DEFAULT_FIELD]


def arrange(cells: list[FieldText], *, are_named: bool) -> None:
    """Put prompts before replies, and give each text that has no role the one that its field implies."""
    if cells[0].thread is not None:
        cells.sort(key=lambda cell: (cell.thread, cell.turn))
        return
    if cells[0].field not in _IMPLIED_ROLES and len({cell.field for cell in cells}) == 1:
        return
    if not are_named:
        cells.sort(key=lambda cell: _ORDER.get(str(cell.field).partition(".")[0], 0))
    elif all(cell.speaker for cell in cells):  # a log may store the reply first
        cells.sort(key=lambda cell: str(cell.field).partition(".")[0] in ("choices", *_REPLIES))
    # With no prompt beside them, `chosen` and `rejected` are whole transcripts.
    if any(cell.field not in _REPLIES for cell in cells):
        for cell in cells:
            cell.speaker = cell.speaker or _IMPLIED_ROLES.get(str(cell.field))


def search_for(fields: Sequence[str], *, is_json: bool = True) -> FieldSearch:
    return FieldSearch(fields) if fields else ShapeSearch(reads_logs=is_json)


class ShapeSearch(FieldSearch):
    """A search that finds a record's texts by the record's shape."""

    def __init__(self, *, reads_logs: bool) -> None:
        super().__init__(())
        self._reads_logs = reads_logs

    def fields_among(self, keys: Sequence[str]) -> list[str]:
        return keys_to_read(keys) or [DEFAULT_FIELD]

    def texts(self, record: dict[str, Any]) -> list[Found]:
        if isinstance(text := record.get(DEFAULT_FIELD), str) and _BEYOND_TEXT.isdisjoint(record):  # most corpora
            self.met.add(DEFAULT_FIELD)
            return [Found(DEFAULT_FIELD, (DEFAULT_FIELD,), text, None, None)]
        return super().texts(record)

    def find(self, record: dict[str, Any]) -> Iterator[Found]:
        if self._reads_logs and is_log(record):
            self.met.add("messages")
            yield from logged_texts(record)
            return
        for key in keys_to_read(record):
            if key == DEFAULT_FIELD:
                yield from self.walk(record, [key])
            else:
                yield from self._texts_of(record, key)

    def _texts_of(self, record: dict[str, Any], key: str) -> Iterator[Found]:
        value = record[key]
        if isinstance(value, str) and key not in CHAT_KEYS:  # a chat in a string is JSON, and no prose
            found = [Found(key, (key,), value, None, None)]
        elif key == "history" and isinstance(value, list) and not is_chat(value):
            found = list(_pairs(value, key))
        elif key not in CHAT_KEYS and _is_list_of_texts(value):
            found = list(self.walk(record, [key]))
        else:
            try:
                found = list(_turns(value, key))
            except ValueError:  # such as messages that have no roles
                found = list(self.walk(record, [f"{key}.content", f"{key}.value"]))
        if found or (key in CHAT_KEYS and (not value or is_chat(value))):
            self.met.add(key)
        yield from found


def _is_list_of_texts(value: Any) -> bool:
    """Whether the value is a list of strings, or of the text parts of one message."""
    if not isinstance(value, list) or is_chat(value):
        return False
    return all(isinstance(item, str) or (isinstance(item, dict) and DEFAULT_FIELD in item) for item in value)


def _turns(value: Any, key: str) -> Iterator[Found]:
    """Yield the texts of a chat, or of a single message."""
    steps: Steps = (key,)
    if isinstance(value, dict) and is_chat(value.get("messages")):  # the input of OpenAI's preference format
        value, steps = value["messages"], (key, "messages")
    is_one_message = isinstance(value, dict) and not is_chat(value)
    chat = read_chat([value] if is_one_message else value)
    prefix = ".".join(map(str, steps))
    for part in chat.parts:
        first, second = part.steps[:2]
        field = f"{prefix}.{first if isinstance(first, str) else second}"
        inner, turn = (part.steps[1:], None) if is_one_message else (part.steps, part.message)
        name = chat.names[part.message] if chat.names else None
        role = TOOL if part.is_result else chat.messages[part.message].role
        yield Found(field + ".result" * part.is_result, (*steps, *inner), part.text, role, turn, name)


def _pairs(history: list[Any], key: str) -> Iterator[Found]:
    """Yield the texts of Alpaca's earlier turns, which are stored as [[instruction, output], ...]."""
    for index, pair in enumerate(history):
        for side, text in enumerate(pair[:2] if isinstance(pair, list) else ()):
            if isinstance(text, str):
                yield Found(key, (key, index, side), text, (USER, ASSISTANT)[side], 2 * index + side)
