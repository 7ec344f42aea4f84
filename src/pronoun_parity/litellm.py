"""The guard as a guardrail of a LiteLLM proxy.

It uses LiteLLM's hooks directly: `apply_guardrail` is not shown the request's headers, nor a stream as it arrives.
"""

from collections.abc import AsyncIterable, AsyncIterator, Mapping
from functools import cache
from typing import Any

from prometheus_client import REGISTRY
from starlette.exceptions import HTTPException

from pronoun_parity.checking.checker import Checker
from pronoun_parity.errors import ParityError, require
from pronoun_parity.guard.completions import Completion, Json
from pronoun_parity.guard.inspector import Inspector
from pronoun_parity.guard.metrics import Metrics
from pronoun_parity.guard.policy import Policy, people_from_header
from pronoun_parity.guard.settings import DEFAULT_MODE, MAX_HISTORY, PEOPLE_HEADER, TIMEOUT, Mode, parse_modes
from pronoun_parity.people.person import Person

try:
    from litellm.integrations.custom_guardrail import CustomGuardrail
    from litellm.types.utils import ModelResponse, ModelResponseStream
except ImportError as error:
    raise ImportError("This guardrail needs LiteLLM: pip install 'pronoun-parity[litellm]'.") from error

__all__ = ["PronounGuardrail"]


class PronounGuardrail(CustomGuardrail):
    """Its settings are those of `parity guard`, with `parity_` before them, as LiteLLM has its own of those names."""

    def __init__(
        self,
        *,
        parity_mode: str | list[str] = DEFAULT_MODE,
        parity_people: Mapping[str, str] | str | None = None,
        parity_timeout: float = TIMEOUT,
        parity_max_history: int = MAX_HISTORY,
        parity_log_text: bool = False,
        parity_encoder: str | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(**settings)
        modes, checker = parse_modes(parity_mode), Checker(parity_people, encoder=parity_encoder)
        _require_hooks(modes, settings.get("event_hook"))
        inspector = Inspector(checker, timeout=parity_timeout, max_history=parity_max_history, metrics=_metrics())
        self._policy = Policy(inspector, modes, lambda line: print(line, flush=True), parity_log_text)
        checker.load()

    async def async_pre_call_hook(self, user_api_key_dict: Any, cache: Any, data: Json, call_type: str) -> Json:
        if call_type not in ("completion", "acompletion"):
            return data
        given = _given_people(data)
        conversation = await self._policy.read(data, given) if Mode.REMIND in self._policy.modes else None
        if conversation:
            data["messages"] = self._policy.reminded(data, conversation)["messages"]
        return data

    async def async_post_call_success_hook(self, data: Json, user_api_key_dict: Any, response: Any) -> Any:
        if not isinstance(response, ModelResponse) or not (completion := await self._completion(data)):
            return response
        if not completion.mends:
            completion.watch(response.model_dump())
            completion.report_later()
            return response
        return _with_contents(response, "message", await completion.whole(response.model_dump()))

    async def async_post_call_streaming_iterator_hook(
        self, user_api_key_dict: Any, response: AsyncIterable[Any], request_data: Json
    ) -> AsyncIterator[Any]:
        if not (completion := await self._completion(request_data)):
            async for chunk in response:
                yield chunk
            return
        failure = None
        try:
            async for chunk in response:
                for sent in await _in_place_of(chunk, completion):
                    yield sent
        except Exception as error:
            failure = error
        finally:
            completion.report_later()
        for held in await completion.rest() if completion.mends else ():
            yield ModelResponseStream(**held)
        if failure:
            raise failure

    async def _completion(self, request: Json) -> Completion | None:
        if "messages" not in request or self._policy.modes == {Mode.REMIND}:
            return None
        conversation = await self._policy.read(request, _given_people(request))
        return self._policy.completion(request, conversation) if conversation else None


async def _in_place_of(chunk: Any, completion: Completion) -> list[Any]:
    if not isinstance(chunk, ModelResponseStream):
        return [chunk]
    if not completion.mends:
        completion.watch(chunk.model_dump())
        return [chunk]
    *before, last = await completion.chunks(chunk.model_dump())
    return [*(ModelResponseStream(**held) for held in before), _with_contents(chunk, "delta", last)]


def _with_contents(original: Any, key: str, mended: Json) -> Any:
    """A copy if anything differs, since LiteLLM keeps the original for its cache."""
    contents = [choice[key].get("content") for choice in mended["choices"]]
    if contents == [getattr(choice, key).content for choice in original.choices]:
        return original
    choices = [choice.model_copy(deep=True) for choice in original.choices]
    for choice, content in zip(choices, contents, strict=True):
        getattr(choice, key).content = content
    return original.model_copy(update={"choices": choices})


def _given_people(request: Json) -> list[Person]:
    headers = (request.get("proxy_server_request") or {}).get("headers") or {}
    try:
        return people_from_header(value for name, value in headers.items() if name.lower() == PEOPLE_HEADER.lower())
    except ParityError as error:
        raise HTTPException(400, str(error)) from None


def _require_hooks(modes: frozenset[Mode], hooks: Any) -> None:
    """LiteLLM calls only the hooks that its own `mode` lists, so without one the guard would silently do nothing."""
    if isinstance(hooks, str | list):
        for mode in modes:
            hook = "pre_call" if mode is Mode.REMIND else "post_call"
            require(hook in hooks, f"To {mode}, the guardrail needs {hook}. Set mode: [pre_call, post_call].")


@cache
def _metrics() -> Metrics:
    """In the registry that LiteLLM's own /metrics shows, which takes each name once."""
    return Metrics(REGISTRY)
