"""OpenAI's Responses API. Its closing events repeat the text of its deltas."""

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
    with_last_line,
)
from pronoun_parity.guard.sentences import Form

# By the kind of event or item: the key of its whole text, and that text's form.
_TEXTS = {
    "output_text": ("text", Form.REPLY),
    "refusal": ("refusal", Form.REPLY),
    **dict.fromkeys(
        ("function_call", "function_call_arguments", "mcp_call", "mcp_approval_request"), ("arguments", Form.JSON)
    ),
    **dict.fromkeys(("custom_tool_call", "custom_tool_call_input"), ("input", Form.VALUE)),
}
_OFFSETS = ("start_index", "end_index", "index")


class Responses(Adapter):
    route = "/responses"

    def messages(self, request: Json) -> list[Any]:
        system = [{"role": "system", "content": request["instructions"]}] if request.get("instructions") else []
        return [*system, *_input(request)]

    def reminded(self, request: Json, line: str) -> Json:
        if request.get("instructions") or not any(item.get("role") for item in _input(request)):
            return request | {"instructions": f"{request.get('instructions') or ''}\n{line}".lstrip()}
        return request | {"input": with_first_line(_input(request), line, "input_text")}

    def followed(self, request: Json, line: str) -> Json:
        return request | {"input": with_last_line(_input(request), line, "input_text")}

    def read(self, answer: Json) -> Iterator[Item]:
        if "type" not in answer:
            yield from _of_response(answer, ()) if "output" in answer or not answer.get("error") else ()
            return
        kind, _, stage = answer["type"].removeprefix("response.").rpartition(".")
        item = answer.get("item_id", answer.get("output_index"))
        part = item, answer.get("content_index") or 0
        if "response" in answer:
            yield from _of_response(answer["response"], ("response",))
        elif kind == "output_item":
            yield from _of_item(answer["item"], ("item",), item)
        elif kind == "content_part":
            yield from _of_part(answer["part"], ("part",), part)
        elif kind == "output_text.annotation":
            yield from _of_annotation(answer["annotation"], ("annotation",), part)
        elif kind in _TEXTS:
            key, form = _TEXTS[kind]
            yield Words(("delta" if stage == "delta" else key,), part, form, is_all=stage != "delta")
        elif "transcript" in kind:
            yield Unread()
        if stage in ("done", "completed", "incomplete", "failed"):
            yield End(is_final=not kind, is_failure=stage == "failed" and not kind)


def _input(request: Json) -> list[Any]:
    said = request.get("input") or []
    return [{"role": "user", "content": said}] if isinstance(said, str) else said


def _of_response(response: Json, steps: Steps) -> Iterator[Item]:
    yield Identity(response.get("id") or "")
    if response.get("error"):
        yield End(is_failure=True)
    for index, item in enumerate((response.get("output") if steps else response["output"]) or ()):
        yield from _of_item(item, (*steps, "output", index), index)
    if response.get("output_text"):  # some servers join the texts here
        yield Words((*steps, "output_text"), "output_text", is_all=True)


def _of_item(item: Json, steps: Steps, index: Any) -> Iterator[Item]:
    name = item.get("id") or index
    if item["type"] == "message":
        for number, part in enumerate(item.get("content") or ()):
            yield from _of_part(part, (*steps, "content", number), (name, number))
    elif item["type"] != "reasoning":
        yield from (End(is_final=False), ToolUse(is_servers=item["type"].startswith("mcp"), part=(name, 0)))
        yield from _of_part(item, steps, (name, 0)) if item["type"] in _TEXTS else ()


def _of_part(part: Json, steps: Steps, name: tuple[Any, int]) -> Iterator[Item]:
    if part["type"] in _TEXTS:
        key, form = _TEXTS[part["type"]]
        yield from [Words((*steps, key), name, form, is_all=True)] * bool(part.get(key))
    elif part["type"] != "reasoning_text":
        yield Unread()
    for index, annotation in enumerate(part.get("annotations") or ()):
        yield from _of_annotation(annotation, (*steps, "annotations", index), name)


def _of_annotation(annotation: Json, steps: Steps, name: tuple[Any, int]) -> Iterator[Item]:
    return (Offset((*steps, key), name) for key in _OFFSETS if isinstance(annotation.get(key), int))
