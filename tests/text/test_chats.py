import functools
import operator

import pyarrow
import pytest

from pronoun_parity.text.chats import Message, as_messages, find_chat, read_chat, usual_role

CALL = {"id": "1", "type": "function", "function": {"name": "look_up", "arguments": '{"who": "her"}'}}
IMAGE = {"type": "image_url", "image_url": {"url": "data:,"}}
OPENAI = [
    {"role": "developer", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": "This is Sam."}, IMAGE, {"type": "text", "text": "Ask her"}]},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "1", "content": "Sam is in."},
    {"role": "assistant", "content": "She is in.\nUser: thanks"},
]
SHAREGPT = [
    {"from": "system", "value": "Be brief."},
    {"from": "Human", "value": "This is Sam.\nAsk her"},
    {"from": "gpt", "value": None},
    {"from": "observation", "value": "Sam is in."},
    {"from": "gpt", "value": "She is in.\nUser: thanks"},
]
BY_COLUMN = {key: [item[key] for item in SHAREGPT] for key in ("from", "value")}
AS_PARTS = [
    item | {"content": [{"type": "text", "text": item["content"]}]} if isinstance(item["content"], str) else item
    for item in OPENAI
]
FROM_PARQUET = pyarrow.array([AS_PARTS]).to_pylist()[0]  # every message has every key


@pytest.mark.parametrize("stored", [OPENAI, SHAREGPT, BY_COLUMN, FROM_PARQUET])
def test_every_layout_gives_one_chat_and_says_where_each_text_is(stored):
    chat = read_chat(stored)
    assert chat.messages == (
        ("system", "Be brief."),
        ("user", "This is Sam.\nAsk her"),
        ("assistant", ""),
        ("tool", "Sam is in."),
        ("assistant", "She is in.\nUser: thanks"),
    )
    assert [index for index, _ in chat.spoken()] == [0, 1, 4]
    assert {part.message for part in chat.parts} == {0, 1, 3, 4}
    for part in chat.parts:
        assert functools.reduce(operator.getitem, part.steps, stored) == part.text
        assert chat.messages[part.message].content[part.start :].startswith(part.text)
    assert find_chat({"messages": None, "conversations": stored}) == ("conversations", chat)


def test_a_model_is_given_no_calls_and_a_tools_result_in_the_users_turn():
    assert as_messages(OPENAI)[1:] == [
        Message("user", "This is Sam.\nAsk her\n\nTool result: Sam is in."),
        Message("assistant", "She is in.\nUser: thanks"),
    ]


def test_other_speakers_are_kept_and_other_lists_are_no_chat():
    assert [usual_role(name) for name in (" Alice", "function_call", "ipython")] == ["alice", "tool", "tool"]
    assert find_chat({"messages": ["one", "two"], "text": "Hi"}) is None


@pytest.mark.parametrize(
    ("stored", "cause"),
    [
        ([], "list of objects"),
        ("Hi", "list of objects"),
        ([{"role": "user", "content": "Hi"}, {"content": "Hi"}], 'message 2 has no "role"'),
        ([{"role": "user", "contents": "Hi"}], "has no text"),
        ([{"role": "user", "content": 5}], "has no text"),
        ({"role": ["user"], "content": []}, "differ in length"),
    ],
)
def test_a_malformed_chat_names_its_fault(stored, cause):
    with pytest.raises(ValueError, match=cause):
        read_chat(stored)
