"""OpenAI's Chat Completions."""

from collections.abc import Iterator
from typing import Any

from pronoun_parity.guard.apis.adapter import (
    Adapter,
    End,
    Identity,
    Item,
    Json,
    Offset,
    Steps,
    ToolUse,
    Unread,
    Words,
    with_first_line,
)
from pronoun_parity.guard.sentences import Form

_WITHOUT_TEXT = {"id", "object", "created", "model", "system_fingerprint", "usage", "timings", "prompt_filter_results"}


class ChatCompletions(Adapter):
    route = "/chat/completions"

    def messages(self, request: Json) -> list[Any]:
        return request["messages"]

    def reminded(self, request: Json, line: str) -> Json:
        return request | {"messages": with_first_line(request["messages"], line, "text")}

    def read(self, answer: Json) -> Iterator[Item]:
        yield Identity(answer.get("id") or "")
        if "choices" not in answer and "error" not in answer and not answer.keys() <= _WITHOUT_TEXT:
            yield Unread()
        if answer.get("error"):
            yield End(is_failure=True)
        for position, choice in enumerate(answer.get("choices") or ()):
            number = position if choice.get("index") is None else choice["index"]
            key = "delta" if choice.get("delta") is not None else "message"
            for item in _of_message(choice.get(key) or {}, ("choices", position, key), is_all=key == "message"):
                yield item._replace(choice=number) if isinstance(item, Words | Offset | End) else item
            if choice.get("text"):
                yield Unread()
            if choice.get("finish_reason"):
                yield End(choice=number)


def _of_message(message: Json, steps: Steps, *, is_all: bool) -> Iterator[Item]:
    content = message.get("content")
    for index, part in enumerate(content if isinstance(content, list) else ()):
        for key in ("text", "refusal"):
            if part.get(key) and part.get("type", key) in ("text", "output_text", "refusal"):
                yield Words((*steps, "content", index, key), (key, index), is_all=is_all)
    for key in ("content", "refusal"):
        if message.get(key) and not isinstance(message[key], list):
            yield Words((*steps, key), key, is_all=is_all)
    for index, annotation in enumerate(message.get("annotations") or ()):
        for key in ("start_index", "end_index"):
            if isinstance((annotation.get("url_citation") or {}).get(key), int):
                yield Offset((*steps, "annotations", index, "url_citation", key), "content")
    if message.get("audio"):
        yield Unread()
    calls = [
        ((*steps, "tool_calls", at), call.get("index", at), call)
        for at, call in enumerate(message.get("tool_calls") or ())
    ]
    for place, number, call in [*calls, *[(steps, -1, message)] * bool(message.get("function_call"))]:
        yield from (ToolUse(), End(is_final=False))
        for holder, key in (("function", "arguments"), ("function_call", "arguments"), ("custom", "input")):
            if (call.get(holder) or {}).get(key):
                yield Words((*place, holder, key), number, Form.VALUE if holder == "custom" else Form.JSON, is_all)
