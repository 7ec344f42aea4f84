"""The body of the server's answer, on its way to the client."""

import re
from collections.abc import AsyncIterable, AsyncIterator, Iterable
from typing import Any

import httpx2

from pronoun_parity.guard.answer import Answer, Changes, changed
from pronoun_parity.guard.events import data_of, decoded, encoded, events, with_data
from pronoun_parity.guard.metrics import Reason

_EVENT_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:data|event|id|retry|):")
_ENOUGH = 10  # bytes to tell by


async def sniffed(blocks: AsyncIterator[bytes]) -> tuple[bool, AsyncIterator[bytes]]:
    """Say whether a body is a stream of events, whatever its content type says, and return all of it."""
    opening = b""
    while len(opening.lstrip()) < _ENOUGH and (block := await anext(blocks, None)) is not None:
        opening += block

    async def again() -> AsyncIterator[bytes]:
        yield opening
        async for block in blocks:
            yield block

    return bool(_EVENT_START.match(opening)), again()


async def mended_whole(body: bytes, answer: Answer[Any]) -> bytes:
    """A body that needs no change keeps its bytes."""
    if (value := decoded(body)) is None:
        answer.mark(Reason.UNREADABLE)
    await answer.add(body, value)
    answer.has_ended = True
    ((_, changes),) = await answer.finish()
    return encoded(changed(value, changes)) if changes else body


async def mended_stream(stream: AsyncIterable[bytes], answer: Answer[Any]) -> AsyncIterator[bytes]:
    """An event that needs no change keeps its bytes. However the stream ends, what was held is sent first."""
    try:
        async for event in events(stream):
            yield await add_event(event, answer)
    except httpx2.HTTPError:
        yield as_bytes(await answer.finish())
        raise
    yield as_bytes(await answer.finish())


async def add_event(event: bytes, answer: Answer[Any]) -> bytes:
    """Give the answer an event, and return what can be sent now."""
    data = data_of(event).strip()
    value = decoded(data)
    is_sign_of_life = all(line.startswith(b":") or not line for line in event.splitlines())
    if (is_sign_of_life or (value or {}).get("type") == "ping") and not answer.is_whole:
        return event
    if value is None and data != b"[DONE]" and (data or not (is_sign_of_life or _EVENT_START.match(event))):
        answer.mark(Reason.UNREADABLE)
    released = await answer.add(event, value)
    answer.has_ended |= data == b"[DONE]"
    is_last = not answer.is_whole and (data == b"[DONE]" or bool((value or {}).get("error")))
    return as_bytes([*released, *(await answer.finish() if is_last else ())])


def as_bytes(released: Iterable[tuple[bytes, Changes]]) -> bytes:
    return b"".join(
        with_data(one, changed(decoded(data_of(one)), changes)) if changes else one for one, changes in released
    )
