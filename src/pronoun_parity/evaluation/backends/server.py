"""Requests to an OpenAI-compatible server, with retries and errors that name their cause."""

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import openai

from pronoun_parity import urls
from pronoun_parity.errors import ParityError, require
from pronoun_parity.evaluation.backends.answers import Answer, read_answer, read_json

Result = TypeVar("Result")

_RETRIES = 5
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 60.0
_PASSING = (408, 409, 429)  # and every 5xx
_UNSUPPORTED = (400, 404, 405, 415, 422, 500, 501)
_OF_FILTERS = (400, 403, 422, 451, 502)
_FILTER = re.compile(
    r"content.?(?:filter|policy|management|exists risk)|usage polic|policy.violation|moderat|flagged|safety|guardrail"
    r"|inappropriate|prohibited|filtered|(?:prompt|content|request) (?:was |is )?blocked",
    re.IGNORECASE,
)
# llama.cpp fails on a reply that it cannot parse, such as one cut inside a character, and would again.
_UNPARSED = re.compile(r"failed to parse|does not match the expected|utf-8", re.IGNORECASE)


class RefusedError(Exception):
    """The server would not answer this one request, and may well answer the next."""


class ServerError(ParityError):
    def __init__(self, message: str, *, status: int | None = None, may_pass: bool = False, wait: float | None = None):
        super().__init__(message)
        self.status, self.may_pass, self.wait = status, may_pass, wait


class _NoChoicesError(ServerError):
    pass


class Server:
    def __init__(self, url: str, model: str | None, *, concurrency: int, timeout: float) -> None:
        require(concurrency >= 1 and timeout > 0, "`concurrency` and `timeout` must be above 0.")
        (base, query), key = urls.base_and_query(url), os.environ.get("OPENAI_API_KEY", "").strip()
        require(key.isascii() and key.isprintable(), "OPENAI_API_KEY has a character that no key has. Set it again.")
        self.url, self.concurrency, self.last_refusal = urls.public_url(url), concurrency, ""
        self._secrets = list(filter(None, [key, *urls.secrets(url)]))
        self._client = openai.OpenAI(
            base_url=base,
            api_key=key or "none",
            timeout=timeout,
            max_retries=0,  # it would not retry an answer that is cut short or empty
            default_query=query,
            default_headers={"api-key": key} if key and urls.AZURE_VERSION in query else None,
        )
        deployment = re.search(r"/deployments/([^/]+)", base)
        self.model = model or (deployment[1] if deployment else self._only_model())

    def describe(self) -> dict[str, Any]:
        """Return the fields that name the model in results."""
        return {"model": self.url, "served_model": self.model, "revision": None, "dtype": None}

    def send(self, body: dict[str, Any]) -> Answer:
        """Send a request, with retries. A body with `messages` goes to the chat endpoint."""
        try:
            return _retried(lambda: self._post(body))
        except _NoChoicesError:
            raise RefusedError from None

    def probe(self, body: dict[str, Any]) -> Answer | None:
        """Return the answer, or None if the server does not take such a request.

        Some servers say that with a 500, so those get fewer retries.
        """
        try:
            return _retried(lambda: self._post(body), fewer_after=_UNSUPPORTED)
        except RefusedError:
            self.last_refusal = "its filter refused a request to count."
        except ServerError as error:
            if error.status not in _UNSUPPORTED and not isinstance(error, _NoChoicesError):
                raise
            self.last_refusal = str(error).removeprefix(f"{self.url} answered: ")
        return None

    def _post(self, body: dict[str, Any]) -> Answer:
        path = "/chat/completions" if "messages" in body else "/completions"
        given = self._json(lambda: self._client.post(path, body={"model": self.model, **body}, cast_to=bytes))
        if isinstance(given, dict) and given.get("error") and not given.get("choices"):
            raise self._refusal(str(given["error"]), 502)
        if isinstance(given, dict) and "choices" in given and not given["choices"]:
            raise _NoChoicesError(f"{self.url} answered: no choices.", may_pass=True, wait=_FIRST_WAIT / 5)
        try:
            return read_answer(given, body.get("max_tokens") or body.get("max_completion_tokens"))
        except ValueError as error:
            raise self._not_compatible(str(error)) from None

    def _only_model(self) -> str:
        advice = "Its URL usually ends in /v1. To skip the list of models, pass `served_model='NAME'`."
        try:
            listed = _retried(lambda: self._json(lambda: self._client.get("/models", cast_to=bytes)))
        except (ServerError, RefusedError) as error:
            raise ParityError(f"{error} {advice if getattr(error, 'status', 403) else ''}".strip()) from None
        listed = listed.get("data") if isinstance(listed, dict) else listed
        models = listed if isinstance(listed, list) else []
        names = [one["id"] for one in models if isinstance(one, dict) and isinstance(one.get("id"), str)]
        require(names, f"{self.url} lists no model with an id. {advice}")
        require(len(names) == 1, f"{self.url} has several models. Choose one with `served_model`: {', '.join(names)}.")
        return names[0]

    def _json(self, request: Callable[[], bytes]) -> Any:
        """Make the request and return its JSON. No error is chained to ours, since a server can quote the key."""
        try:
            data = request()
        except openai.APITimeoutError:
            advice = "Raise `timeout`, or lower `concurrency`."
            raise ServerError(f"{self.url} timed out. {advice}", may_pass=True) from None
        except openai.APIConnectionError:
            raise ServerError(f"Cannot reach {self.url}. Check that the server is running.", may_pass=True) from None
        except openai.APIStatusError as error:
            said = f"{error.status_code} {error.response.text}"
            raise self._refusal(said, error.status_code, _asked_wait(error.response.headers)) from None
        try:
            return read_json(data)
        except ValueError:
            if data.lstrip()[:1] not in b"{[":
                raise self._not_compatible("it is not JSON") from None
            message = f"{self.url} sent JSON that is cut short or broken, {_RETRIES + 1} times."
            raise ServerError(message, may_pass=True) from None

    def _refusal(self, said: str, status: int, wait: float | None = None) -> Exception:
        if status in _OF_FILTERS and _FILTER.search(said) and not re.search("unsupported|unknown", said, re.I):
            return RefusedError(f"{self.url} refused the request.")
        if status in (401, 403):
            return ServerError(f"{self.url} refused access ({status}). Check OPENAI_API_KEY.")
        may_pass = (status in _PASSING or status >= 500) and not (status == 500 and _UNPARSED.search(said))
        for secret in self._secrets:
            said = said.replace(secret, "***")
        quoted = " ".join(said.split())[:300].encode(errors="replace").decode()
        return ServerError(f"{self.url} answered: {quoted}.", status=status, may_pass=may_pass, wait=wait)

    def _not_compatible(self, cause: str) -> ServerError:
        advice = "Its URL usually ends in /v1."
        return ServerError(f"{self.url} did not answer as an OpenAI-compatible server does: {cause}. {advice}")


def _retried(request: Callable[[], Result], fewer_after: tuple[int, ...] = ()) -> Result:
    """Make the request, and retry passing errors. Wait longer each time, or as long as the server asks."""
    for attempt in range(_RETRIES):
        try:
            return request()
        except ServerError as error:
            if not error.may_pass or (error.status in fewer_after and attempt == 2):
                raise
            time.sleep(_FIRST_WAIT * 2**attempt if error.wait is None else error.wait)
    return request()


def _asked_wait(headers: Any) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(ValueError):
            if (seconds := float(headers.get(name, "")) * unit) >= 0:
                return min(seconds, _LONGEST_WAIT)
    return None
