"""The one server that the proxy talks to."""

from collections.abc import Iterable
from urllib.parse import unquote_to_bytes

import httpx2

from pronoun_parity.errors import ParityError, require

Headers = list[tuple[bytes, bytes]]

_PREFIX = b"/v1"
_OF_ONE_CONNECTION = frozenset(
    b"connection keep-alive proxy-authenticate proxy-authorization te trailer transfer-encoding upgrade expect".split()
)
# A model may think for as long as its client will wait.
_TIMEOUTS = httpx2.Timeout(None, connect=10).as_dict()


class Upstream:
    def __init__(self, url: str) -> None:
        advice = "Give the server's own, such as http://localhost:8080/v1."
        try:
            self.url = httpx2.URL(url)
        except httpx2.InvalidURL:
            raise ParityError(f"{url!r} is not a URL. {advice}") from None
        require(self.url.scheme in ("http", "https") and self.url.host, f"{url!r} is not an HTTP URL. {advice}")
        require(
            not self.url.userinfo and not self.url.query,
            "The server's URL cannot have a password or a query. The guard forwards each caller's own.",
        )
        self._base = self.url.raw_path.rstrip(b"/") or _PREFIX
        # A request is lost if the server closes a kept connection just then, as llama-server does after a stream.
        # So one is kept only where that saves TLS's handshake, and not for long.
        kept = 20 if self.url.scheme == "https" else 0
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=kept, keepalive_expiry=2)
        # A bare transport keeps no cookies, follows no redirects and heeds no proxy in the environment.
        self._transport = httpx2.AsyncHTTPTransport(limits=limits)

    def address(self, path: bytes, query: bytes) -> httpx2.URL:
        """Our /v1 stands for the server's URL, and other routes lie beside it."""
        require(b".." not in unquote_to_bytes(path).split(b"/"), "A path cannot have '..' in it.")
        is_inside = (path + b"/").startswith(_PREFIX + b"/")
        path = self._base + path.removeprefix(_PREFIX) if is_inside else self._base.removesuffix(_PREFIX) + path
        try:
            return self.url.copy_with(raw_path=path + b"?" + query if query else path)
        except (httpx2.InvalidURL, UnicodeDecodeError):
            raise ParityError("The path or the query is not valid in a URL.") from None

    async def send(self, method: str, url: httpx2.URL, headers: Headers, body: bytes) -> httpx2.Response:
        """Returns when the headers have come. The caller reads the body, and closes it."""
        headers = without(headers, b"host", b"content-length")
        request = httpx2.Request(method, url, headers=headers, content=body, extensions={"timeout": _TIMEOUTS})
        return await self._transport.handle_async_request(request)

    async def close(self) -> None:
        await self._transport.aclose()


def without(headers: Iterable[tuple[bytes, bytes]], *names: bytes) -> Headers:
    """Nor those that concern only the connection that they came on."""
    dropped = _OF_ONE_CONNECTION.union(names)
    return [(name.lower(), value) for name, value in headers if name.lower() not in dropped]
