"""Server-sent events, kept as the bytes that they came in."""

import json
import re
from collections.abc import AsyncIterable, AsyncIterator, Iterator
from typing import Any

# A last "\r" waits for the next byte, which may be its "\n".
_LINE_END = rb"(?:\r\n|\n|\r(?=[^\n]))"
_EVENT_END = re.compile(_LINE_END * 2)
_LONGEST_END = 4
_BOM = b"\xef\xbb\xbf"


class EventReader:
    def __init__(self) -> None:
        self._held = bytearray()

    def add(self, block: bytes) -> Iterator[bytes]:
        """The events that this block completes, each with the blank line that ends it."""
        searched = max(0, len(self._held) - _LONGEST_END)
        self._held += block
        while end := _EVENT_END.search(self._held, searched):
            event = bytes(self._held[: end.end()])
            del self._held[: len(event)]
            searched = 0
            yield event

    def rest(self) -> bytes:
        return bytes(self._held)


async def events(stream: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """The last may lack its blank line."""
    reader = EventReader()
    async for block in stream:
        for event in reader.add(block):
            yield event
    if reader.rest():
        yield reader.rest()


def _is_data(line: bytes) -> bool:
    return line.removeprefix(_BOM).startswith(b"data:")


def data_of(event: bytes) -> bytes:
    """Empty for a comment, which servers send to keep a connection open."""
    return b"\n".join(line.partition(b":")[2] for line in event.splitlines() if _is_data(line))


def with_data(event: bytes, value: Any) -> bytes:
    """Its other fields stay."""
    fields = [line for line in event.splitlines() if line and not _is_data(line)]
    return b"\n".join([*fields, b"data: " + encoded(value), b"\n"])


def decoded(data: bytes) -> dict[str, Any] | None:
    """None for anything but a JSON object."""
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def encoded(value: Any) -> bytes:
    # A delta can hold half of a surrogate pair, which only an escape can carry.
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode(errors="backslashreplace")
