"""Answers of the Responses and Messages APIs, whole or streamed. The official clients' own types check each."""

import json
from itertools import count

from anthropic.types import Message, RawMessageStreamEvent
from guarding import streaming, words
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import TypeAdapter

RESPONSE_EVENT, MESSAGE_EVENT = TypeAdapter(ResponseStreamEvent), TypeAdapter(RawMessageStreamEvent)


def as_stream(events, kind):
    for one in events:
        kind.validate_python(one)
    return streaming([f"event: {one['type']}\ndata: {json.dumps(one)}\n\n".encode() for one in events])


def pieces(text):
    return [text[at : at + 3] for at in range(0, len(text), 3)]


def responding(text, *, annotations=(), arguments=None, before=()):
    numbers = count(1)

    def answer(seen):
        part = {"type": "output_text", "text": text, "annotations": list(annotations)}
        items = [
            *before,
            {"type": "message", "id": "m1", "role": "assistant", "status": "completed", "content": [part]},
        ]
        items += [{"type": "function_call", "id": "f1", "call_id": "c", "name": "mail", "arguments": arguments}] * bool(
            arguments
        )
        whole = {"id": f"r{next(numbers)}", "object": "response", "created_at": 1, "model": "m", "output": items}
        whole |= {"parallel_tool_calls": True, "tool_choice": "auto", "tools": [], "status": "completed"}
        Response.model_validate(whole)
        events = [
            {"type": f"response.{kind}", "sequence_number": at, **rest}
            for at, (kind, rest) in enumerate(_events(whole))
        ]
        return as_stream(events, RESPONSE_EVENT) if seen.json.get("stream") else whole

    return answer


def _events(whole):
    yield "created", {"response": whole | {"output": [], "status": "in_progress"}}
    for index, item in enumerate(whole["output"]):
        at = {"output_index": index, "item_id": item["id"]}
        empty = {"message": {"content": []}, "function_call": {"arguments": ""}}.get(item["type"], {})
        yield "output_item.added", {"output_index": index, "item": item | empty}
        if item["type"] == "function_call":
            yield from (("function_call_arguments.delta", at | {"delta": one}) for one in pieces(item["arguments"]))
            yield "function_call_arguments.done", at | {"arguments": item["arguments"], "name": item["name"]}
        for part in item["content"] if item["type"] == "message" else ():
            at, written = at | {"content_index": 0}, ""
            yield "content_part.added", at | {"part": part | {"text": "", "annotations": []}}
            for word in words(part["text"]):
                yield "output_text.delta", at | {"delta": word, "logprobs": []}
                written += word
                cited = (one for one in part["annotations"] if one["end_index"] == len(written))
                yield from (
                    ("output_text.annotation.added", at | {"annotation_index": 0, "annotation": one}) for one in cited
                )
            yield "output_text.done", at | {"text": part["text"], "logprobs": []}
            yield "content_part.done", at | {"part": part}
        yield "output_item.done", {"output_index": index, "item": item}
    yield "completed", {"response": whole}


def messaging(blocks):
    def answer(seen):
        whole = {"id": "m1", "type": "message", "role": "assistant", "model": "a", "content": blocks}
        whole |= {"stop_reason": "end_turn", "usage": {"input_tokens": 1, "output_tokens": 2}}
        Message.model_validate(whole)
        events = [{"type": "message_start", "message": whole | {"content": [], "stop_reason": None}}]
        for index, block in enumerate(blocks):
            empty, deltas = _in_deltas(block)
            events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
            events += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            events.append({"type": "content_block_stop", "index": index})
        events.append({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 2}})
        return as_stream([*events, {"type": "message_stop"}], MESSAGE_EVENT) if seen.json.get("stream") else whole

    return answer


def _in_deltas(block):
    if block["type"] == "text":
        return {"text": ""}, [{"type": "text_delta", "text": word} for word in words(block["text"])]
    if block["type"] == "thinking":
        deltas = [{"type": f"{key}_delta", key: block[key]} for key in ("thinking", "signature")]
        return {"thinking": "", "signature": ""}, deltas
    return {"input": {}}, [
        {"type": "input_json_delta", "partial_json": one} for one in pieces(json.dumps(block["input"]))
    ]
