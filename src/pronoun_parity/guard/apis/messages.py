"""Anthropic's Messages API. Thinking blocks are signed, and so are never touched."""

from collections.abc import Iterator
from typing import Any

from pronoun_parity.guard.apis.adapter import (
    Adapter,
    End,
    Identity,
    Item,
    Json,
    Steps,
    ToolUse,
    Unread,
    Words,
    with_first_line,
    with_text,
)
from pronoun_parity.guard.sentences import Form

_ERRORS = {413: "request_too_large", 502: "api_error", 503: "overloaded_error"}


class Messages(Adapter):
    route = "/messages"

    def messages(self, request: Json) -> list[Any]:
        system = [{"role": "system", "content": request["system"]}] if request.get("system") else []
        return [*system, *request["messages"]]

    def reminded(self, request: Json, line: str) -> Json:
        if request.get("system"):
            return request | {"system": with_text(request["system"], line, "text")}
        return request | {"messages": with_first_line(request["messages"], line, "text")}

    def read(self, answer: Json) -> Iterator[Item]:
        match answer["type"]:
            case "message":
                yield from _of_message(answer, ())
            case "message_start":
                yield from _of_message(answer["message"], ("message",))
            case "content_block_start":
                yield from _of_block(answer["content_block"], ("content_block",), answer["index"])
            case "content_block_delta" if answer["delta"]["type"] == "text_delta":
                yield Words(("delta", "text"), answer["index"])
            case "content_block_delta" if answer["delta"]["type"] == "input_json_delta":
                yield Words(("delta", "partial_json"), answer["index"], Form.JSON)
            case "message_delta" | "message_stop" | "error":
                yield End(is_failure=answer["type"] == "error")
            case "content_block_delta" | "content_block_stop" | "ping":
                pass
            case _:
                yield Unread()

    def error(self, status: int, message: str, code: str | None) -> Json:
        return {"type": "error", "error": {"type": _ERRORS.get(status, "invalid_request_error"), "message": message}}


def _of_message(message: Json, steps: Steps) -> Iterator[Item]:
    yield Identity(message.get("id") or "")
    for index, block in enumerate(message["content"]):
        yield from _of_block(block, (*steps, "content", index), index)


def _of_block(block: Json, steps: Steps, index: int) -> Iterator[Item]:
    # A citation cuts a sentence into several blocks of text, so only another kind of block ends the prose.
    if block["type"] == "text":
        yield Words((*steps, "text"), index)
        return
    yield End(is_final=False)
    if "tool" in block["type"]:
        yield ToolUse(is_servers=block["type"] != "tool_use", part=index)
    if block["type"].endswith("tool_use") and block.get("input"):
        yield Words((*steps, "input"), index, Form.JSON)
