"""JSON whose records are not one to a line: an array of objects, or indented objects. It streams."""

import json
import re
from collections.abc import Iterator
from typing import Any

from pronoun_parity.formats import encodings
from pronoun_parity.formats.encodings import BOM, Lines
from pronoun_parity.formats.json_lines import JSON, json_records, not_json, past_space, with_cells
from pronoun_parity.formats.nested import FieldSearch
from pronoun_parity.formats.records import Record

_OBJECT_ON_FIRST_LINE = re.compile(rf"[\s{BOM}]*\{{[^\r\n]*\}}[ \t]*[\r\n]")
_CHUNK_CHARACTERS = 1 << 20
_LONGEST_TOKEN = len(r"\ud83d\ude42")


def any_json_records(lines: Lines, search: FieldSearch) -> Iterator[Record]:
    """Read a .json file's records: as JSON Lines if it begins so, since that can go on after a bad record."""
    return (json_records if _OBJECT_ON_FIRST_LINE.match(lines.head) else _streamed_records)(lines, search)


def _streamed_records(lines: Lines, search: FieldSearch) -> Iterator[Record]:
    stream = _Stream(lines)
    number, in_array, needs_comma = 0, False, False
    while mark := stream.peek():
        line, indent = stream.line, stream.indent
        if space := stream.take_space():
            yield Record(space, line)
        elif mark == ("]" if in_array else "[") or (needs_comma and mark == ","):
            in_array, needs_comma = mark != "]", False
            yield Record(stream.take(1), line)
        elif needs_comma:
            raise lines.error("not valid JSON (a comma or ] must follow a record)", line)
        else:
            number, needs_comma = number + 1, in_array
            raw, value = stream.take_value()
            yield with_cells(Record(raw, line, number, indent=indent), value, search, lines)
    if in_array:
        raise lines.error("the JSON array never closes. The file seems cut short", stream.line)
    if number:
        search.check(f"{lines.name}, records 1 to {number}")


class _Stream:
    def __init__(self, lines: Lines) -> None:
        self._lines = lines
        self._text, self._at = "", 0
        self.line, self.indent = 1, 0

    def peek(self) -> str:
        if self._at == len(self._text):
            self._read_more()
        return self._text[self._at : self._at + 1]

    def take(self, length: int) -> str:
        taken = self._text[self._at : self._at + length]
        self._at += length
        self.line += taken.count("\n")
        _, line_end, last_line = taken.rpartition("\n")
        self.indent = (0 if line_end else self.indent) + len(last_line.lstrip(BOM))
        return taken

    def take_space(self) -> str:
        return self.take(past_space(self._text, self._at) - self._at)

    def take_value(self) -> tuple[str, Any]:
        while True:
            try:
                value, end = JSON.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                may_go_on = error.msg.startswith("Unterminated") or error.pos > len(self._text) - _LONGEST_TOKEN
                line = self.line + self._text.count("\n", self._at, error.pos)
                if not (may_go_on and self._read_more()):
                    raise self._lines.error(not_json(error), line) from error
            except (ValueError, RecursionError) as error:
                raise self._lines.error(not_json(error), self.line) from error
            else:
                if end < len(self._text) or not self._read_more():
                    return self.take(end - self._at), value

    def _read_more(self) -> bool:
        """Double the text held, so that a long record is decoded only a few times. Return whether there was more."""
        held = len(self._text) - self._at
        if held > encodings.MAX_RECORD_CHARACTERS:
            raise self._lines.too_long(self.line)
        if more := self._lines.read(max(held, _CHUNK_CHARACTERS)):
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)
