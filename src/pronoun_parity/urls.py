"""A server's URL, which can hold a password or a key."""

import re
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit

from pronoun_parity.errors import ParityError, without_password

_ROUTE = re.compile(r"(?:/chat)?/completions/?$")
AZURE_VERSION = "api-version"


def is_url(model: object) -> bool:
    return isinstance(model, str) and model.lower().startswith(("http://", "https://"))


def public_url(url: str) -> str:
    """Return the URL with its password and its query's values hidden, so that it is fit to print and to store."""
    return re.sub(rf"([?&](?!{AZURE_VERSION}=)[^=&]+=)[^&]*", r"\1***", without_password(url))


def base_and_query(url: str) -> tuple[str, dict[str, str]]:
    """Return the URL without any completions route, which consoles often include, and its query."""
    parts = _parts(url)
    return parts._replace(path=_ROUTE.sub("", parts.path), query="", fragment="").geturl(), dict(parse_qsl(parts.query))


def secrets(url: str) -> list[str]:
    parts = _parts(url)
    in_query = [value for name, value in parse_qsl(parts.query) if name != AZURE_VERSION]
    return list(filter(None, [unquote(parts.password or parts.username or ""), *in_query]))


def short_name(url: str) -> str:
    """Return a name made of the host, the port and any path but /v1: `localhost-8080`."""
    parts = _parts(url)
    path = _ROUTE.sub("", parts.path).rstrip("/").removesuffix("/v1")
    return re.sub(r"[^A-Za-z0-9.]+", "-", f"{parts.hostname} {parts.port or ''} {path}").strip("-")


def _parts(url: str) -> SplitResult:
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.port != 0 and url.isprintable():
            return parts
    except ValueError:  # not chained, since it can quote a password
        pass
    raise ParityError(f"{public_url(url)} is not a server's URL. Write one as http://HOST:PORT/v1.")
