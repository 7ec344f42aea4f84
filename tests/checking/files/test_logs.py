"""The logs of APIs are read with no --field, in the order of the conversation."""

import json

import pytest

ASKED, WRONG, RIGHT = (
    'Robin (they/them) is "new".',
    'Well,\n"é" \\ Robin says he is in.',
    'Well,\n"é" \\ Robin says they are in.',
)
MESSAGES = [{"role": "user", "content": ASKED}]


def completion(reply):
    return {"id": "c", "choices": [{"index": 0, "message": {"role": "assistant", "content": reply}}]}


def response(reply):
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    return {"object": "response", "output": [{"type": "reasoning", "summary": []}, message]}


def attributes(reply, asked=ASKED, spell=json.dumps):
    def said(role, text):
        return spell([{"role": role, "parts": [{"type": "text", "content": text}]}])

    return {"gen_ai.output.messages": said("assistant", reply), "gen_ai.input.messages": said("user", asked)}


def span(values):
    return {"attributes": [{"key": key, "value": {"stringValue": value}} for key, value in values.items()]}


def with_tool_result(reply):
    result = {"type": "tool_result", "tool_use_id": "t", "content": [{"type": "text", "text": ASKED}]}
    call = {"role": "assistant", "content": [{"type": "tool_use", "id": "t", "name": "find", "input": {}}]}
    turns = [{"role": "user", "content": "Who is in?"}, call, {"role": "user", "content": [result]}]
    return {"messages": [*turns, {"role": "assistant", "content": [{"type": "text", "text": reply}]}]}


LOGS = {
    "stored, choices first": lambda reply: completion(reply) | {"messages": MESSAGES},
    "pair": lambda reply: {"response": completion(reply), "request": {"model": "m", "messages": MESSAGES}},
    "pair of the Responses API": lambda reply: {"request": {"input": ASKED}, "response": response(reply)},
    "pair of Anthropic's": lambda reply: {
        "request": {"system": [{"type": "text", "text": ASKED}], "messages": [{"role": "user", "content": "Hi"}]},
        "response": {"type": "message", "role": "assistant", "content": [{"type": "text", "text": reply}]},
    },
    "LiteLLM": lambda reply: {"call_type": "acompletion", "messages": MESSAGES, "response": completion(reply)},
    "LiteLLM's database": lambda reply: {"messages": json.dumps(MESSAGES), "response": json.dumps(completion(reply))},
    "LiteLLM's spend log": lambda reply: {
        "messages": {},
        "proxy_server_request": {"messages": MESSAGES},
        "response": completion(reply),
    },
    "a page of stored completions": lambda reply: {
        "object": "list",
        "data": [completion(reply) | {"messages": MESSAGES}],
    },
    "OpenTelemetry": lambda reply: {"name": "chat", "attributes": attributes(reply)},
    "OpenTelemetry, structured": lambda reply: {"attributes": attributes(reply, spell=list)},
    "OpenTelemetry, numbered": lambda reply: {
        "attributes": {
            "gen_ai.completion.0.content": reply,
            "gen_ai.prompt.0.role": "user",
            "gen_ai.prompt.0.content": ASKED,
        }
    },
    "OTLP": lambda reply: {
        "resourceSpans": [{"scopeSpans": [{"spans": [span(attributes(reply)), span(attributes(WRONG, "Hi"))]}]}]
    },
    "tool_result": with_tool_result,
}


@pytest.mark.parametrize("shape", LOGS)
def test_a_log_is_checked_fixed_and_restored(parity, report, write, shape):
    log = write("log.jsonl", [LOGS[shape](WRONG)])
    before = log.read_text()
    (found,) = report(log)["findings"]
    assert found["role"] == "assistant" and before[found["column"] - 1 :].startswith("he is in")
    parity("check", log, "--fix")
    assert json.loads(log.read_text()) == LOGS[shape](RIGHT)
    parity("check", "--undo")
    assert log.read_text() == before


def test_named_fields_are_read_in_the_order_of_the_conversation(report, write):
    write("log.jsonl", [LOGS["stored, choices first"](WRONG)])
    assert report("log.jsonl", "--field", "messages.content", "--field", "choices.message.content")["findings"]


def test_a_batchs_output_is_joined_to_its_input(parity, write):
    def output(first):
        pairs = [("b", WRONG), ("a", first)]
        return [{"custom_id": key, "response": {"status_code": 200, "body": completion(one)}} for key, one in pairs]

    bodies = {"a": {"messages": MESSAGES}, "b": {"messages": [{"role": "user", "content": "Hi"}]}}
    write("logs/z-in.jsonl", [{"custom_id": key, "method": "POST", "body": body} for key, body in bodies.items()])
    replies = write("logs/out.jsonl", output(WRONG))
    assert "without their requests" in parity("check", replies).err
    assert "no reply to check" in parity("check", "logs/z-in.jsonl", status=2).err
    parity("check", "logs", "--fix")
    assert list(map(json.loads, replies.read_text().splitlines())) == output(RIGHT)


@pytest.mark.parametrize("record", [{"messages": MESSAGES}, {"messages": []}, {"request": {"messages": MESSAGES}}])
def test_a_file_in_which_no_turn_could_be_checked_is_an_error(parity, write, record):
    write("log.jsonl", [record])
    assert "No turn could be checked in log.jsonl" in parity("check", "log.jsonl", status=2).err
