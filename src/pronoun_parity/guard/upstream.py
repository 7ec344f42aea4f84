"""The one server that the proxy talks to."""

from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import unquote_to_bytes

import httpx2

from pronoun_parity.errors import ParityError, require

Headers = list[tuple[bytes, bytes]]

_PREFIX = b"/v1"
_OF_ONE_CONNECTION = frozenset(
    b"""connection keep-alive proxy-authenticate proxy-authorization proxy-connection te trailer transfer-encoding
    upgrade expect""".split()
)
# A model may think for as long as its client will wait.
_TIMEOUTS = httpx2.Timeout(None, connect=10).as_dict()
_MOST_REDIRECTS = 5


class Redirected(httpx2.HTTPError):
    """The server sends the request to another address."""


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
        for _ in range(_MOST_REDIRECTS):
            request = httpx2.Request(method, url, headers=headers, content=body, extensions={"timeout": _TIMEOUTS})
            answer = await self._transport.handle_async_request(request)
            if not answer.has_redirect_location:
                return answer
            # A client that saw a redirect would leave the guard, with its people in a header.
            await answer.aclose()
            url = self._redirected(url, answer, keeps_request=method in ("GET", "HEAD") or answer.status_code > 303)
        raise Redirected("The guard's server redirects in a circle.")

    def _redirected(self, url: httpx2.URL, answer: httpx2.Response, *, keeps_request: bool) -> httpx2.URL:
        with suppress(httpx2.InvalidURL):
            url = url.join(answer.headers["location"])
            if keeps_request and (url.scheme, url.netloc) == (self.url.scheme, self.url.netloc):
                return url
        raise Redirected(
            f"The guard's server answered with a redirect ({answer.status_code}) that the guard does not follow. "
            "Start the guard with the server's final URL."
        )

    async def close(self) -> None:
        await self._transport.aclose()


def without(headers: Iterable[tuple[bytes, bytes]], *names: bytes) -> Headers:
    """Nor those that concern only the connection that they came on."""
    headers = list(headers)
    listed = (
        one.strip().lower() for name, value in headers if name.lower() == b"connection" for one in value.split(b",")
    )
    dropped = _OF_ONE_CONNECTION.union(names, listed)
    return [(name.lower(), value) for name, value in headers if name.lower() not in dropped]
