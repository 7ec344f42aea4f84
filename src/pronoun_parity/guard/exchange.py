"""One request to the proxy, and its answer."""

import re
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any, NamedTuple

import anyio
import httpx2
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import Send

from pronoun_parity.errors import ParityError
from pronoun_parity.guard.answer import Answer
from pronoun_parity.guard.apis import ADAPTERS, RESPONSES, adapter_for
from pronoun_parity.guard.events import decoded, encoded, events
from pronoun_parity.guard.metrics import Reason
from pronoun_parity.guard.policy import Blocked, Call, Policy, people_from_header
from pronoun_parity.guard.relaying import add_event, mended_stream, mended_whole, sniffed
from pronoun_parity.guard.settings import PEOPLE_HEADER, RESULT_HEADER
from pronoun_parity.guard.upstream import Headers, Redirected, Upstream, without

_MEGABYTE = 1_000_000
_LONGEST_SILENCE = 2  # seconds
_PEOPLE, _RESULT = PEOPLE_HEADER.lower().encode(), RESULT_HEADER.lower().encode()
_KEYS = ("authorization", "x-api-key", "api-key")
_STORED_RESPONSE = re.compile(r"/responses/([^/]+)(/cancel)?\Z")
_CONVERSATION = re.compile(r"/conversations(?:/([^/]+)/items)?\Z")
_UNGUARDED_LOOKUP = re.compile(r"/chat/completions/[^/]+\Z|/batches/[^/]+/results\Z|/conversations/[^/]+/items")
_UNGUARDED = re.compile(r"(?:/completions?|/complete|/infill|/api/chat|/generate|/runs|[gG]enerateContent)\Z")
_LAST_EVENT = re.compile(rb'\[DONE\]|"type": ?"(?:message_stop|response\.(?:completed|incomplete|failed))"')


class _Held(NamedTuple):
    """An answer that has been read to its end, and mended."""

    answer: Answer[Any]
    headers: Headers
    body: bytes


class _TooLarge(ParityError):
    pass


class Exchange:
    def __init__(self, policy: Policy, upstream: Upstream, request: Request, send: Send) -> None:
        self._policy, self._upstream, self._request, self._send = policy, upstream, request, send
        self._path, self._has_answered = request.scope["path"].rstrip("/"), False
        self._to_close: tuple[Call, Answer[Any]] | None = None  # a stream that is under way
        self._is_complete, self._last_sent = False, time.monotonic()
        self._tasks = anyio.create_task_group()
        self.outcome = "client_left"  # until it has ended in another way

    async def run(self, max_body: float) -> None:
        # Unlike asyncio's, this kind of cancelling cannot be lost while a connection is being made.
        async with self._tasks as tasks:
            try:
                body = await self._body(max_body)
                tasks.start_soon(self._cancel_when_client_leaves, tasks.cancel_scope)
                await self._forward(body)
            except ClientDisconnect:
                pass
            except ParityError as error:
                await self._error("refused", 413 if isinstance(error, _TooLarge) else 400, str(error))
            except Blocked as blocked:
                await self._error("blocked", blocked.status, blocked.message, blocked.code)
            except httpx2.HTTPError as error:
                cause = f"The guard got no answer from its server ({type(error).__name__})."
                await self._error("upstream_failed", 502, str(error) if isinstance(error, Redirected) else cause)
            tasks.cancel_scope.cancel()
        if self._to_close:
            await self._close_stream(*self._to_close)

    async def _body(self, max_body: float) -> bytes:
        body = bytearray()
        async for block in self._request.stream():
            body += block
            if len(body) > max_body * _MEGABYTE:
                raise _TooLarge(f"The request is larger than the guard's limit of {max_body:g} MB.")
        return bytes(body)

    async def _cancel_when_client_leaves(self, scope: anyio.CancelScope) -> None:
        await self._request.receive()  # the request has been read, so no other message can come
        scope.cancel()

    async def _call(self, body: bytes) -> Call | None:
        """Read the request, if its route is guarded."""
        request, method = self._request, self._request.method
        values = [value.decode(errors="replace") for key, value in request.scope["headers"] if key == _PEOPLE]
        caller = " ".join(request.headers.get(key, "") for key in _KEYS)
        adapter = next((one for one in ADAPTERS if self._path.endswith(one.route)), None)
        if adapter and method == "POST" and "/threads/" not in self._path:
            return await self._policy.call(adapter, decoded(body), people_from_header(values), caller)
        if (stored := _STORED_RESPONSE.search(self._path)) and method == ("POST" if stored[2] else "GET"):
            call = await self._policy.call(
                RESPONSES, {"previous_response_id": stored[1]}, people_from_header(values), caller
            )
            call.is_lookup = True
            return call
        if method == "POST" and (kept := _CONVERSATION.search(self._path)):
            deposit = {"conversation": kept[1], "input": (decoded(body) or {}).get("items")}
            call = await self._policy.call(RESPONSES, deposit, people_from_header(values), caller)
            call.is_deposit = True
            return call
        return None

    async def _forward(self, body: bytes) -> None:
        if call := await self._call(body):
            call.check_not_blocked()
            sent = call.reminded()
            body = body if sent is call.request else encoded(sent)
        async with self._asked(body, is_read=bool(call and call.is_read)) as response:
            if not (call and call.is_read and response.status_code == 200):
                return await self._pass(response, call)
            is_stream, blocks = await sniffed(response.aiter_bytes())
            if is_stream and not call.is_held:
                return await self._stream(call, response, blocks)
            held = await _hold(call, response, blocks, is_stream=is_stream)
        if again := call.retried(sent, held.answer):
            held = await self._better_of(call, held, encoded(again))
        call.check_not_blocked(held.answer)
        result = call.close(held.answer)
        await self._start(200, [*held.headers, (b"content-length", b"%d" % len(held.body))], result)
        self.outcome = result.partition(";")[0]
        await self._send({"type": "http.response.body", "body": held.body})

    @asynccontextmanager
    async def _asked(self, body: bytes, *, is_read: bool) -> AsyncIterator[httpx2.Response]:
        scope = self._request.scope
        url, headers = (
            self._upstream.address(scope["raw_path"], scope["query_string"]),
            without(scope["headers"], _PEOPLE),
        )
        if is_read:
            headers = [*without(headers, b"accept-encoding"), (b"accept-encoding", b"identity")]
        response = await self._upstream.send(scope["method"], url, headers, body)
        try:
            yield response
        finally:
            with anyio.CancelScope(shield=True):
                await response.aclose()

    async def _better_of(self, call: Call, first: _Held, body: bytes) -> _Held:
        """Ask once more. If that fails in any way, the first answer stands."""
        best = first
        # With the same key, a server would give the same answer.
        self._request.scope["headers"] = without(self._request.scope["headers"], b"idempotency-key")
        with suppress(httpx2.HTTPError):
            async with self._asked(body, is_read=True) as response:
                if response.status_code == 200:
                    is_stream, blocks = await sniffed(response.aiter_bytes())
                    second = await _hold(call, response, blocks, is_stream=is_stream)
                    best = second if call.prefers(second.answer, first.answer) else first
        self._policy.inspector.metrics.retries.labels("first" if best is first else "second").inc()
        return best

    async def _pass(self, response: httpx2.Response, call: Call | None) -> None:
        result = None
        if call and response.is_success:
            call.unchecked = call.unchecked or (Reason.UNREADABLE if call.is_checked else None)
            call.check_not_blocked()
            result = call.close()
        elif response.is_success and (_UNGUARDED if self._request.method == "POST" else _UNGUARDED_LOOKUP).search(
            self._path
        ):
            self._policy.inspector.metrics.count_unchecked(Reason.ROUTE)
            result = f"unchecked; reason={Reason.ROUTE}"
        outcome = "upstream_error" if response.is_error else (result or "passed").partition(";")[0]
        await self._start(response.status_code, without(response.headers.raw), result)
        async for block in response.aiter_raw():
            await self._block(block)
            self.outcome = outcome if self._is_complete else self.outcome
        self.outcome = outcome
        await self._send({"type": "http.response.body"})

    async def _stream(self, call: Call, response: httpx2.Response, blocks: AsyncIterator[bytes]) -> None:
        """Unless it is mended, a stream goes on as it comes, and is judged whole after its end."""

        async def sent_on() -> AsyncIterator[bytes]:
            async for block in blocks:
                await self._block(block)
                yield block

        answer = call.answer(is_whole=not call.mends)
        self._to_close = call, answer
        await self._start(200, _own_headers(response), None)
        if call.mends:
            self._tasks.start_soon(self._show_life)
            async for block in mended_stream(blocks, answer):
                await self._block(block)
        else:
            async for event in events(sent_on()):
                await add_event(event, answer)
        self._is_complete = True
        await self._send({"type": "http.response.body"})

    async def _show_life(self) -> None:
        """While text is held, a comment shows clients and other proxies that the stream is alive."""
        while True:
            await anyio.sleep(_LONGEST_SILENCE)
            if not self._is_complete and time.monotonic() - self._last_sent >= _LONGEST_SILENCE:
                await self._block(b": held\n\n")

    async def _close_stream(self, call: Call, answer: Answer[Any]) -> None:
        if not call.mends:
            await answer.finish()
        result = call.close(answer)
        self.outcome = result.partition(";")[0] if self._is_complete else self.outcome

    async def _block(self, block: bytes) -> None:
        if _LAST_EVENT.search(block):  # clients hang up there, or send their next request
            self._is_complete = True
            if self._to_close:
                self._to_close[0].remember(self._to_close[1])
        if block:
            self._last_sent = time.monotonic()
            await self._send({"type": "http.response.body", "body": block, "more_body": True})

    async def _start(self, status: int, headers: Headers, result: str | None) -> None:
        self._has_answered = True
        headers = [*without(headers, _RESULT), *([(_RESULT, result.encode())] if result else ())]
        await self._send({"type": "http.response.start", "status": status, "headers": headers})

    async def _error(self, outcome: str, status: int, message: str, code: str | None = None) -> None:
        self.outcome, self._is_complete = outcome, False
        # Once the answer has begun, we leave it unfinished, and the client sees a broken connection as we did.
        if not self._has_answered:
            headers = {RESULT_HEADER: outcome} if code else None
            response = JSONResponse(adapter_for(self._path).error(status, message, code), status, headers)
            await response(self._request.scope, self._request.receive, self._send)


async def _hold(call: Call, response: httpx2.Response, blocks: AsyncIterator[bytes], *, is_stream: bool) -> _Held:
    answer = call.answer(is_whole=True)
    if is_stream:
        body = b"".join([block async for block in mended_stream(blocks, answer)])
    else:
        body = await mended_whole(b"".join([block async for block in blocks]), answer)
    return _Held(answer, _own_headers(response), body)


def _own_headers(response: httpx2.Response) -> Headers:
    return without(response.headers.raw, b"content-length", b"content-encoding")
