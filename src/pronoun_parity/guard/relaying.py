"""The body of the server's answer, on its way to the client."""

from collections.abc import AsyncIterable, AsyncIterator

import httpx2

from pronoun_parity.guard.completions import Completion, Json
from pronoun_parity.guard.events import EventReader, data_of, decoded, encoded, events, with_data


async def mended_whole(body: bytes, completion: Completion) -> bytes:
    if (answer := decoded(body)) is None:
        return body
    if not completion.mends:
        completion.watch(answer)
        completion.report_later()
        return body
    mended = await completion.whole(answer)
    return body if mended is answer else encoded(mended)


async def mended_stream(stream: AsyncIterable[bytes], completion: Completion) -> AsyncIterator[bytes]:
    """An event that needs no change keeps its bytes. However the stream ends, what was held is sent first."""
    try:
        async for event in events(stream):
            data = data_of(event)
            chunk = decoded(data)
            if chunk is not None and "choices" in chunk:
                *before, last = await completion.chunks(chunk)
                yield _as_events(before) + (event if last is chunk else with_data(event, last))
            elif data.strip() == b"[DONE]" or "error" in (chunk or {}) or not event.endswith((b"\n", b"\r")):
                yield _as_events(await completion.rest()) + event
            else:
                yield event
    except httpx2.HTTPError:
        yield _as_events(await completion.rest())
        raise
    yield _as_events(await completion.rest())


async def watched_stream(stream: AsyncIterable[bytes], completion: Completion) -> AsyncIterator[bytes]:
    """Each block goes on before it is read."""
    reader = EventReader()
    try:
        async for block in stream:
            yield block
            for event in reader.add(block):
                completion.watch(decoded(data_of(event)) or {})
    finally:
        completion.report_later()


def _as_events(chunks: list[Json]) -> bytes:
    return b"".join(with_data(b"", chunk) for chunk in chunks)
