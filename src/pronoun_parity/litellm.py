"""The guard as a guardrail of a LiteLLM proxy.

It uses LiteLLM's hooks directly: `apply_guardrail` is not shown the request's headers, nor a stream as it arrives.
"""

from collections.abc import AsyncIterable, AsyncIterator, Iterator, Mapping, MutableMapping
from contextlib import contextmanager
from functools import cache
from typing import Any
from uuid import uuid4

from cachetools import LRUCache
from prometheus_client import REGISTRY
from starlette.exceptions import HTTPException

from pronoun_parity.checking.checker import Checker
from pronoun_parity.errors import ParityError, require
from pronoun_parity.guard.answer import Answer, Changes, changed
from pronoun_parity.guard.apis import CHAT, MESSAGES, RESPONSES
from pronoun_parity.guard.apis.adapter import Json
from pronoun_parity.guard.events import EventReader
from pronoun_parity.guard.inspector import Inspector
from pronoun_parity.guard.metrics import Metrics, Reason
from pronoun_parity.guard.policy import Blocked, Call, Policy, people_from_header
from pronoun_parity.guard.relaying import add_event, as_bytes
from pronoun_parity.guard.settings import DEFAULT_MODE, MAX_HISTORY, PEOPLE_HEADER, TIMEOUT, Mode, parse_modes

try:
    from litellm.integrations.custom_guardrail import CustomGuardrail
except ImportError as error:
    raise ImportError(
        "This guardrail needs LiteLLM's proxy: run `pip install './skinny[litellm]'` in a clone."
    ) from error

__all__ = ["PronounGuardrail"]

_ADAPTERS = {
    "completion": CHAT,
    "acompletion": CHAT,
    "responses": RESPONSES,
    "aresponses": RESPONSES,
    "anthropic_messages": MESSAGES,
}
_UNGUARDED = ("text_completion", "generate_content")
_MOST_OPEN_CALLS, _DEEPEST_HEADERS = 10_000, 6


class PronounGuardrail(CustomGuardrail):
    """Its settings are those of `parity guard`, with `parity_` before them, as LiteLLM has its own of those names."""

    def __init__(
        self,
        *,
        parity_mode: str | list[str] = DEFAULT_MODE,
        parity_people: Mapping[str, Any] | str | None = None,
        parity_min_confidence: float = 0.5,
        parity_timeout: float = TIMEOUT,
        parity_max_history: int = MAX_HISTORY,
        parity_log_text: bool = False,
        parity_encoder: str | None = None,
        **settings: Any,
    ) -> None:
        # LiteLLM calls only the hooks that its own `mode` lists. Without the first, the header would leak.
        super().__init__(**settings | {"event_hook": ["pre_call", "post_call"]})
        modes = parse_modes(parity_mode)
        require(Mode.RETRY not in modes, "A guardrail cannot ask again. For the mode retry, run `parity guard`.")
        checker = Checker(parity_people, min_confidence=parity_min_confidence, encoder=parity_encoder)
        inspector = Inspector(checker, timeout=parity_timeout, max_history=parity_max_history, metrics=_metrics())
        self._policy = Policy(inspector, modes, lambda line: print(line, flush=True), parity_log_text)
        # Apart from the request, all of which LiteLLM hands to its logging.
        self._calls: LRUCache[Any, Call] = LRUCache(_MOST_OPEN_CALLS)
        checker.load()

    async def async_pre_call_hook(self, user_api_key_dict: Any, cache: Any, data: Json, call_type: str) -> Json:
        logged = vars(data["litellm_logging_obj"]) if data.get("litellm_logging_obj") else {}
        values = dict.fromkeys([*_removed_headers(data), *_removed_headers(logged)])
        if adapter := _ADAPTERS.get(call_type):
            with _as_http_errors():
                caller = str(getattr(user_api_key_dict, "api_key", ""))
                request = {key: value for key, value in data.items() if not _is_litellms_own(key)}
                call = await self._policy.call(adapter, request, people_from_header(values), caller)
                call.check_not_blocked()
            if _name_of(data) in self._calls:  # a client can choose the id, and may repeat it
                data["litellm_call_id"] = f"{_name_of(data)}-{uuid4().hex}"
            self._calls[_name_of(data)] = call
            data |= call.reminded()
        elif any(name in call_type for name in _UNGUARDED):
            self._policy.inspector.metrics.count_unchecked(Reason.ROUTE)
        return data

    async def async_post_call_failure_hook(self, request_data: Json, *_: Any, **__: Any) -> None:
        self._calls.pop(_name_of(request_data), None)

    async def async_post_call_success_hook(self, data: Json, user_api_key_dict: Any, response: Any) -> Any:
        if data.get("stream") or not (call := self._call_to_read(data)):
            return response
        answer = call.answer(is_whole=True)
        await answer.add(response, _as_json(response, answer))
        ((_, changes),) = await answer.finish()
        with _as_http_errors():
            call.check_not_blocked(answer)
        call.close(answer)
        return changed(response, changes)  # a copy, since LiteLLM keeps the original for its cache

    async def async_post_call_streaming_iterator_hook(
        self, user_api_key_dict: Any, response: AsyncIterable[Any], request_data: Json
    ) -> AsyncIterator[Any]:
        if not (call := self._call_to_read(request_data)):
            async for chunk in response:
                yield chunk
            return
        is_watched = not (call.mends or call.is_held)
        answer, reader, failure = call.answer(is_whole=call.is_held or is_watched), EventReader(), None
        try:
            async for chunk in response:
                released = await _added(chunk, answer, reader)
                for sent in [chunk] if is_watched else released:
                    yield sent
        except Exception as error:
            failure = error
        last = [await add_event(reader.rest(), answer)] if reader.rest() else []
        last += _as_sent(await answer.finish())
        with _as_http_errors():
            call.check_not_blocked(answer)
        call.close(answer)
        for sent in () if is_watched else filter(None, last):
            yield sent
        if failure:
            raise failure

    def _call_to_read(self, request: Json) -> Call | None:
        call = self._calls.pop(_name_of(request), None)
        if call and not call.is_read:
            call.close()
        return call if call and call.is_read else None


async def _added(chunk: Any, answer: Answer[Any], reader: EventReader) -> list[Any]:
    """Anthropic's events come as bytes, and the others as objects."""
    if isinstance(chunk, bytes | str):
        events = reader.add(chunk.encode() if isinstance(chunk, str) else chunk)
        return [sent for event in events if (sent := await add_event(event, answer))]
    return _as_sent(await answer.add(chunk, _as_json(chunk, answer)))


def _as_sent(released: list[tuple[Any, Changes]]) -> list[Any]:
    return [
        as_bytes([(one, changes)]) if isinstance(one, bytes) else changed(one, changes) for one, changes in released
    ]


def _as_json(value: Any, answer: Answer[Any]) -> Json | None:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", warnings=False)
    if not isinstance(value, dict):
        answer.mark(Reason.UNREADABLE)
    return value if isinstance(value, dict) else None


def _name_of(request: Json) -> Any:
    return request.get("litellm_call_id") or id(request)


def _is_litellms_own(key: str) -> bool:
    return key.startswith("litellm_") or key in ("metadata", "proxy_server_request", "secret_fields")


def _removed_headers(holder: Any, depth: int = 0) -> Iterator[str]:
    """Remove our header from each of the many copies that LiteLLM keeps of a request's, and yield its values."""
    if isinstance(holder, MutableMapping) and depth < _DEEPEST_HEADERS:
        for key in list(holder):
            if isinstance(key, str) and key.lower() == PEOPLE_HEADER.lower():
                yield str(holder.pop(key))
            else:
                yield from _removed_headers(holder[key], depth + 1)


@contextmanager
def _as_http_errors() -> Iterator[None]:
    try:
        yield
    except ParityError as error:
        raise HTTPException(400, str(error)) from None
    except Blocked as blocked:
        raise HTTPException(blocked.status, blocked.message) from None


@cache
def _metrics() -> Metrics:
    """In the registry that LiteLLM's own /metrics shows, which takes each name once."""
    return Metrics(REGISTRY)
