"""The conversations in a record of an API's log: batches, stored completions, LiteLLM and OpenTelemetry."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from pronoun_parity.formats.nested import INSIDE, Found, Steps
from pronoun_parity.text.chats import ASSISTANT, SYSTEM, TOOL, USER, is_chat, read_chat

# The keys under which a call's messages lie, in the order of the conversation, with the role of a bare text there.
_PLACES = {
    **dict.fromkeys(("system", "instructions", "gen_ai.system_instructions"), SYSTEM),
    **dict.fromkeys(("request", "proxy_server_request", "params", "body", "messages", "input_messages", "input"), USER),
    **dict.fromkeys(("gen_ai.input.messages", "gen_ai.prompt"), USER),
    **dict.fromkeys(("response", "result", "choices", "message", "output"), ASSISTANT),
    **dict.fromkeys(("gen_ai.output.messages", "gen_ai.completion"), ASSISTANT),
}
_NUMBERED = re.compile(r"gen_ai\.(prompt|completion)\.(\d+)\.content")
_SPAN_HOLDERS = ("resourceSpans", "scopeSpans", "spans", "resourceLogs", "scopeLogs", "logRecords", "events")

# A text with its place, its role and its speaker's name, for each text of one message.
_Said = list[tuple[Steps, str, str, str | None]]


def is_log(record: Mapping[str, Any]) -> bool:
    """Whether the record is of a call to a model, and not a data set's prompt and reply."""
    choices, response = record.get("choices"), record.get("response")
    return (
        (isinstance(choices, list) and any(isinstance(one, dict) and "message" in one for one in choices))
        or (isinstance(response, dict) and not response.keys().isdisjoint(("choices", "output", "body", "type")))
        or (isinstance(response, str) and response.startswith("{") and '"choices"' in response)
        or (isinstance(record.get("request"), dict) and not record["request"].keys().isdisjoint(_PLACES))
        or ("custom_id" in record and any(isinstance(record.get(key), dict) for key in ("body", "params", "result")))
        or (isinstance(request := record.get("request"), str) and request.startswith("{") and '"messages"' in request)
        or record.get("object") == "response"
        or any(map(is_log, _listed(record)))
        or any(_is_of_a_model(attributes) for attributes in _spans(record, ()))
    )


def logged_texts(record: Mapping[str, Any]) -> Iterator[Found]:
    """Yield each conversation's texts in order. A turn is counted through the request and then the response."""
    calls = [attributes for attributes in _spans(record, ()) if _is_of_a_model(attributes)]
    calls += [_members(one, ("data", index)) for index, one in enumerate(_listed(record))]
    for thread, call in enumerate(calls or [_members(record, ())]):
        for turn, message in enumerate(_of_call(call)):
            for steps, text, role, name in message:
                field = ".".join(step for step in steps if isinstance(step, str) and step != INSIDE).removesuffix(
                    ".text"
                )
                yield Found(field, steps, text, role, turn, name, thread)


def _listed(record: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Return the calls in one page of an API's list of them."""
    items = record.get("data") if record.get("object") == "list" else None
    return items if isinstance(items, list) and all(isinstance(one, dict) for one in items) else []


def _members(value: Mapping[str, Any], steps: Steps) -> dict[str, tuple[Any, Steps]]:
    return {key: (item, (*steps, key)) for key, item in value.items()}


def _is_of_a_model(attributes: Mapping[str, Any]) -> bool:
    return any(key.startswith("gen_ai.") for key in attributes)


def _spans(value: Any, steps: Steps) -> Iterator[dict[str, tuple[Any, Steps]]]:
    """Yield the attributes of each of OpenTelemetry's spans and events, which its wire format lists as pairs."""
    if not isinstance(value, dict):
        return
    attributes, place = value.get("attributes"), (*steps, "attributes")
    if isinstance(attributes, dict):
        yield _members(attributes, place)
    elif isinstance(attributes, list):
        pairs = (
            (at, one)
            for at, one in enumerate(attributes)
            if isinstance(one, dict) and isinstance(one.get("value"), dict)
        )
        yield {
            str(one.get("key")): (one["value"].get("stringValue"), (*place, at, "value", "stringValue"))
            for at, one in pairs
        }
    for key in _SPAN_HOLDERS:
        for index, item in enumerate(value[key] if isinstance(value.get(key), list) else ()):
            yield from _spans(item, (*steps, key, index))


def _of_call(call: Mapping[str, tuple[Any, Steps]]) -> Iterator[_Said]:
    for key, role in _PLACES.items():
        if key in call:
            yield from _messages(*call[key], role)
    numbered = (found for key in call if (found := _NUMBERED.fullmatch(key)))
    for found in sorted(numbered, key=lambda found: (found[1] == "completion", int(found[2]))):
        stated = call.get(found[0].removesuffix("content") + "role", (None,))[0]
        yield from _messages(*call[found[0]], stated or (USER if found[1] == "prompt" else ASSISTANT))


def _messages(value: Any, steps: Steps, role: str) -> Iterator[_Said]:
    if isinstance(value, str) and INSIDE not in steps and re.match(r'\s*(?:\[\s*)?\{\s*"', value):
        with suppress(ValueError):
            if inner := list(_messages(json.loads(value), (*steps, INSIDE), role)):
                yield from inner
                return
    if isinstance(value, dict) and "role" not in value:
        yield from _of_call(_members(value, steps))
    elif isinstance(value, dict):
        yield from _message(value, steps)
    elif isinstance(value, list) and (is_chat(value) or steps[-1] in ("choices", "output", "input")):
        for index, item in enumerate(value):
            if isinstance(item, dict):
                is_choice = steps[-1] == "choices" and isinstance(item.get("message"), dict)
                yield from (
                    _message(item["message"], (*steps, index, "message"))
                    if is_choice
                    else _message(item, (*steps, index))
                )
    elif value:  # a bare text, or the parts of one
        said = next(_message({"role": role, "content": value}, ()), [])
        yield [((*steps, *place[1:]), *rest) for place, *rest in said]  # type: ignore[misc]


def _message(item: dict[str, Any], steps: Steps) -> Iterator[_Said]:
    try:
        chat = read_chat([item])
    except ValueError:
        yield []
        return
    role, name = chat.messages[0].role, chat.names[0] if chat.names else None
    yield [((*steps, *part.steps[1:]), part.text, TOOL if part.is_result else role, name) for part in chat.parts]
