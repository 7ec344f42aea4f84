"""Runs the proxy."""

import socket

import uvicorn
from starlette.types import ASGIApp

from pronoun_parity.errors import ParityError, require
from pronoun_parity.guard.upstream import Upstream

LOOPBACK = ("127.0.0.1", "localhost", "::1")
_BACKLOG = 2048
_SECONDS_TO_FINISH = 30  # for the replies that are under way when it is told to stop


def listen(host: str, port: int, upstream: Upstream) -> socket.socket:
    is_own_address = upstream.url.host in (host, "0.0.0.0", *LOOPBACK) and upstream.url.port == port
    require(not is_own_address, f"The server has port {port}, so the guard needs another. Choose one with `port`.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise ParityError(f"Cannot listen: {error.strerror}. Choose another `port` or `host`.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # a token must not wait for the next
    return listener


def server(app: ASGIApp) -> uvicorn.Server:
    config = uvicorn.Config(
        app,
        access_log=False,  # a query can hold a key
        log_level="warning",
        server_header=False,  # the upstream's own are passed on
        date_header=False,
        ws="none",
        backlog=_BACKLOG,
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    return uvicorn.Server(config)
