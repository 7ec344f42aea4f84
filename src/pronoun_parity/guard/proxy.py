"""The proxy, as an ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from pronoun_parity.guard.exchange import Exchange
from pronoun_parity.guard.policy import Policy
from pronoun_parity.guard.settings import MAX_BODY
from pronoun_parity.guard.upstream import Upstream


def application(policy: Policy, upstream: Upstream, max_body: float = MAX_BODY) -> Starlette:
    inspector = policy.inspector

    async def health(request: Request) -> Response:
        if not inspector.is_healthy:
            await inspector.await_([inspector.probe()])
        return JSONResponse({"status": "ok"}) if inspector.is_healthy else JSONResponse({"status": "failing"}, 503)

    async def metrics(request: Request) -> Response:
        return Response(generate_latest(inspector.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        yield
        await upstream.close()

    proxy = _Proxy(policy, upstream, max_body)
    routes = [Route("/health", health), Route("/metrics", metrics), Route("/{path:path}", proxy)]
    return Starlette(routes=routes, lifespan=lifespan)


@dataclass(frozen=True)
class _Proxy:
    policy: Policy
    upstream: Upstream
    max_body: float  # megabytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        metrics = self.policy.inspector.metrics
        exchange = Exchange(self.policy, self.upstream, Request(scope, receive), send)
        with metrics.open_requests.track_inprogress():
            try:
                await exchange.run(self.max_body)
            finally:
                metrics.requests.labels(exchange.outcome).inc()
