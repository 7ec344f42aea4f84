"""The proxy, as an ASGI application."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Coroutine
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import cast

import httpx2
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from pronoun_parity.errors import ParityError
from pronoun_parity.guard.completions import Completion
from pronoun_parity.guard.events import decoded, encoded
from pronoun_parity.guard.policy import Policy, people_from_header
from pronoun_parity.guard.relaying import mended_stream, mended_whole, watched_stream
from pronoun_parity.guard.settings import MAX_BODY, PEOPLE_HEADER
from pronoun_parity.guard.upstream import Headers, Upstream, without

_MEGABYTE = 1_000_000


def application(policy: Policy, upstream: Upstream, max_body: float = MAX_BODY) -> Starlette:
    async def health(request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def metrics(request: Request) -> Response:
        return Response(generate_latest(policy.inspector.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        yield
        await upstream.close()

    proxy = Proxy(policy, upstream, max_body)
    routes = [Route("/health", health), Route("/metrics", metrics), Route("/{path:path}", proxy)]
    return Starlette(routes=routes, lifespan=lifespan)


class _TooLarge(ParityError):
    pass


@dataclass(frozen=True)
class Proxy:
    policy: Policy
    upstream: Upstream
    max_body: float  # megabytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        metrics = self.policy.inspector.metrics
        exchange = _Exchange(self, Request(scope, receive), send)
        with metrics.open_requests.track_inprogress():
            try:
                await exchange.run()
            finally:
                metrics.requests.labels(exchange.outcome).inc()


class _Exchange:
    """One request, and its answer."""

    def __init__(self, proxy: Proxy, request: Request, send: Send) -> None:
        self._proxy, self._request, self._send = proxy, request, send
        self._has_answered = False
        self.outcome = "client_left"  # until it has ended in another way

    async def run(self) -> None:
        try:
            await self._while_client_waits(self._forward(await self._body()))
        except ClientDisconnect:
            pass
        except ParityError as error:
            self.outcome = "refused"
            await self._error(413 if isinstance(error, _TooLarge) else 400, str(error), "invalid_request_error")
        except httpx2.HTTPError as error:
            self.outcome = "upstream_failed"
            # Once the answer has begun, we leave it unfinished, and the client sees a broken connection as we did.
            if not self._has_answered:
                message = f"The guard got no answer from its server ({type(error).__name__})."
                await self._error(502, message, "server_error")

    async def _body(self) -> bytes:
        body = bytearray()
        async for block in self._request.stream():
            body += block
            if len(body) > self._proxy.max_body * _MEGABYTE:
                raise _TooLarge(f"The request is larger than the guard's limit of {self._proxy.max_body:g} MB.")
        return bytes(body)

    async def _while_client_waits(self, work: Coroutine[None, None, None]) -> None:
        # The request has been read, so the only message still to come says that the client has left.
        working, leaving = asyncio.create_task(work), asyncio.ensure_future(self._request.receive())
        try:
            await asyncio.wait([working, leaving], return_when=asyncio.FIRST_COMPLETED)
        finally:
            leaving.cancel()
            working.cancel()
        await asyncio.wait([working])
        if not working.cancelled():
            working.result()

    async def _forward(self, body: bytes) -> None:
        scope, upstream = self._request.scope, self._proxy.upstream
        url = upstream.address(scope["raw_path"], scope["query_string"])
        headers = without(scope["headers"], PEOPLE_HEADER.lower().encode())
        completion = None
        if scope["method"] == "POST" and scope["path"].rstrip("/").endswith("/chat/completions"):
            body, completion = await self._guarded(body)
        if completion:
            headers = [*without(headers, b"accept-encoding"), (b"accept-encoding", b"identity")]
        answer = await upstream.send(scope["method"], url, headers, body)
        try:
            await self._relay(answer, completion if answer.status_code == 200 else None)
        finally:
            await answer.aclose()
        self.outcome = self._outcome_of(answer, completion)
        await self._send({"type": "http.response.body"})

    async def _guarded(self, body: bytes) -> tuple[bytes, Completion | None]:
        policy = self._proxy.policy
        name = PEOPLE_HEADER.lower().encode()
        values = [value.decode(errors="replace") for key, value in self._request.scope["headers"] if key == name]
        request = decoded(body)
        conversation = await policy.read(request, people_from_header(values))
        if not request or not conversation:
            return body, None
        reminded = policy.reminded(request, conversation)
        return body if reminded is request else encoded(reminded), policy.completion(request, conversation)

    async def _relay(self, answer: httpx2.Response, completion: Completion | None) -> None:
        headers = without(answer.headers.raw)
        blocks: AsyncIterator[bytes]
        if not completion:
            await self._start(answer.status_code, headers)
            blocks = answer.aiter_raw()
        elif answer.headers.get("content-type", "").lower().startswith("text/event-stream"):
            await self._start(answer.status_code, without(headers, b"content-length", b"content-encoding"))
            blocks = (mended_stream if completion.mends else watched_stream)(answer.aiter_bytes(), completion)
        else:
            body = await mended_whole(await answer.aread(), completion)
            headers = without(headers, b"content-length", b"content-encoding")
            await self._start(answer.status_code, [*headers, (b"content-length", b"%d" % len(body))])
            blocks = _once(body)
        async with aclosing(cast(AsyncGenerator[bytes, None], blocks)):
            async for block in blocks:
                await self._send({"type": "http.response.body", "body": block, "more_body": True})
                if block.rstrip().endswith(b"[DONE]"):  # clients hang up here, and have lost nothing
                    self.outcome = self._outcome_of(answer, completion)

    @staticmethod
    def _outcome_of(answer: httpx2.Response, completion: Completion | None) -> str:
        return "upstream_error" if answer.is_error else "checked" if completion else "passed"

    async def _start(self, status: int, headers: Headers) -> None:
        self._has_answered = True
        await self._send({"type": "http.response.start", "status": status, "headers": headers})

    async def _error(self, status: int, message: str, kind: str) -> None:
        response = JSONResponse({"error": {"message": message, "type": kind, "param": None, "code": None}}, status)
        await response(self._request.scope, self._request.receive, self._send)


async def _once(body: bytes) -> AsyncIterator[bytes]:
    yield body
