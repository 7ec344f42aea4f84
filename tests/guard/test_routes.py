"""Each API with its official client, whole and streamed, on the real rules. Every pronoun is Robin's."""

import json

import anthropic
import openai
import pytest
from api_mocks import messaging, pieces, responding
from guarding import DONE, chunk, completion_of, event, soon, streaming, words
from stand_ins import LastNamed

from pronoun_parity import Checker

ASKED = [{"role": "user", "content": "Robin uses they/them. Write to Jo."}]
WRITTEN, MENDED = "He leads the lab (source). Ask him", "They lead the lab (source). Ask them"
CITATION = {"start_index": 18, "end_index": 24, "url": "u", "title": "t"}
SCHEMA = {"type": "object", "properties": {"tone": {"enum": ["he is fine with it"]}}}
FIXED = {"to": "him", "he": 1, "tone": "he is fine with it", "code": "if he is None: pass", "was": "Write to Jo."}
ARGUMENTS = FIXED | {"body": ['Zoë,\n\nHe leads our "lab".']}
MENDED_ARGUMENTS = FIXED | {"body": ['Zoë,\n\nThey lead our "lab".']}

both_ways = pytest.mark.parametrize("stream", [False, True])


@pytest.fixture
def start(guard):
    return lambda answer, mode="repair": guard(answer, mode, Checker(resolver=LastNamed("Robin")), timeout=60)


def client_of(proxy, key="k"):
    return openai.OpenAI(base_url=proxy.url, api_key=key, max_retries=0)


def cited(text, citation):
    return text[citation.start_index : citation.end_index]


@both_ways
def test_chat_completions(start, stream):
    call = {"id": "t", "type": "function", "function": {"name": "mail", "arguments": json.dumps(ARGUMENTS)}}
    notes = [{"type": "url_citation", "url_citation": CITATION}]
    opened = call | {"index": 0, "function": {"name": "mail", "arguments": ""}}
    chunks = [
        chunk("", role="assistant"),
        *map(chunk, words(WRITTEN)),
        chunk(annotations=notes),
        chunk(tool_calls=[opened]),
    ]
    chunks += [
        chunk(tool_calls=[{"index": 0, "function": {"arguments": one}}]) for one in pieces(json.dumps(ARGUMENTS))
    ]
    whole = completion_of(WRITTEN, tool_calls=[call], annotations=notes)
    proxy = start(
        lambda seen: streaming([*map(event, [*chunks, chunk(finish="tool_calls")]), DONE]) if stream else whole
    )
    request = {
        "model": "m",
        "messages": ASKED,
        "tools": [{"type": "function", "function": {"name": "mail", "parameters": SCHEMA}}],
    }
    if stream:
        with client_of(proxy).chat.completions.stream(**request) as events:
            message = events.get_final_completion().choices[0].message
    else:
        message = client_of(proxy).chat.completions.create(**request).choices[0].message
    assert message.content == MENDED and cited(MENDED, message.annotations[0].url_citation) == "source"
    assert message.tool_calls[0].function.arguments == json.dumps(MENDED_ARGUMENTS)
    soon(lambda: proxy.count("requests_total", outcome="checked") == 1)


def test_parts_refusals_and_structured_output(start, upstream):
    def parts(*texts):
        return [{"type": "thinking", "thinking": "he is"}, *({"type": "text", "text": text} for text in texts)]

    proxy = start(lambda seen: completion_of(parts("He ", "leads.", "He ", "is in."), refusal="I won't ask him."))
    assert proxy.ask(ASKED).json() == completion_of(
        parts("They ", "lead.", "They ", "are in."), refusal="I won't ask them."
    )
    upstream.answer = lambda seen: completion_of(json.dumps(ARGUMENTS))
    answer = proxy.ask(ASKED, response_format={"type": "json_schema", "json_schema": {"schema": SCHEMA}})
    assert answer.json() == completion_of(json.dumps(MENDED_ARGUMENTS))


@both_ways
def test_responses(start, stream):
    thought = {"type": "reasoning", "id": "t", "summary": [{"type": "summary_text", "text": "So he leads."}]}
    notes = [CITATION | {"type": "url_citation"}]
    proxy = start(responding(WRITTEN, annotations=notes, arguments=json.dumps(ARGUMENTS), before=[thought]))
    tools = [{"type": "function", "name": "mail", "parameters": SCHEMA}]
    response = client_of(proxy).responses.create(
        model="m", instructions=ASKED[0]["content"], input="Go.", tools=tools, stream=stream
    )
    if stream:
        events = list(response)
        response, of = events[-1].response, lambda kind: [one for one in events if one.type == f"response.{kind}"]
        assert [one.sequence_number for one in events] == list(range(len(events)))
        texts = ["".join(one.delta for one in of("output_text.delta")), of("output_text.done")[0].text]
        assert {*texts, of("content_part.done")[0].part.text, of("output_item.done")[1].item.content[0].text} == {
            MENDED
        }
        arguments = "".join(one.delta for one in of("function_call_arguments.delta"))
        assert arguments == of("function_call_arguments.done")[0].arguments == json.dumps(MENDED_ARGUMENTS)
        assert of("output_text.annotation.added")[0].to_dict()["annotation"]["start_index"] == MENDED.index("source")
    reasoning, message, call = response.output
    assert response.output_text == MENDED and cited(MENDED, message.content[0].annotations[0]) == "source"
    assert json.loads(call.arguments) == MENDED_ARGUMENTS and reasoning.summary[0].text == "So he leads."
    soon(lambda: proxy.count("requests_total", outcome="checked") == 1)
    assert proxy.count("findings_total", rule="misgendered", action="mended") == 3


@both_ways
def test_the_people_of_a_previous_response_are_remembered_for_its_own_key(start, stream):
    proxy = start(responding(WRITTEN))

    def ask(said, previous, key="k"):
        got = client_of(proxy, key).responses.create(
            model="m", input=said, previous_response_id=previous, stream=stream
        )
        return list(got)[-1].response if stream else got

    second = ask(ASKED, ask("Hello.", None).id)
    assert ask("And?", ask("Go on.", second.id).id).output_text == MENDED
    assert client_of(proxy).responses.retrieve(second.id).output_text == MENDED
    assert not proxy.count("unchecked_total", reason="history")
    assert ask("And?", second.id, "another key").output_text == WRITTEN
    soon(lambda: proxy.count("unchecked_total", reason="history") == 1)


def test_a_conversation_that_the_server_keeps_is_known_from_its_start(start, upstream):
    client = client_of(start(lambda seen: {"id": "c1", "object": "conversation"}, "repair,block"))
    kept = client.conversations.create(items=ASKED)
    upstream.answer = responding(WRITTEN)
    assert client.responses.create(model="m", input="Go.", conversation=kept.id).output_text == MENDED


@both_ways
def test_arguments_that_the_server_holds_are_checked_and_not_edited(start, stream):
    asking = {"type": "mcp_approval_request", "id": "a", "name": "mail", "server_label": "s"}
    proxy = start(responding("Done.", before=[asking | {"arguments": json.dumps(ARGUMENTS)}]))
    got = client_of(proxy).responses.create(model="m", input=ASKED, stream=stream)
    assert json.loads((list(got)[-1].response if stream else got).output[0].arguments) == ARGUMENTS
    soon(lambda: proxy.count("findings_total", rule="misgendered", action="left") == 2)


@both_ways
def test_anthropics_messages(start, upstream, stream):
    def blocks(subject, verb, arguments):
        return [
            {"type": "thinking", "thinking": "So he leads.", "signature": "signed"},
            {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"topic": "where he works now"}},
            {"type": "text", "text": subject},
            {"type": "text", "text": f"{verb} the lab."},
            {"type": "tool_use", "id": "t", "name": "mail", "input": arguments},
        ]

    proxy = start(messaging(blocks("He ", "leads", ARGUMENTS)), "remind,repair")
    messages = anthropic.Anthropic(base_url=proxy.url.removesuffix("/v1"), api_key="secret", max_retries=0).messages
    result = {"type": "tool_result", "tool_use_id": "a", "content": [{"type": "text", "text": ASKED[0]["content"]}]}
    request = {
        "model": "a",
        "max_tokens": 9,
        "system": "Be brief.",
        "messages": [{"role": "user", "content": [result]}],
    }
    request["extra_headers"] = {"x-api-key": "secret"}
    request["tools"] = [{"name": "mail", "input_schema": SCHEMA}]
    if stream:
        with messages.stream(**request) as events:
            message = events.get_final_message()
    else:
        message = messages.create(**request)
    assert [one.model_dump(exclude_none=True) for one in message.content] == blocks("They ", "lead", MENDED_ARGUMENTS)
    (seen,) = upstream.seen
    assert seen.request.headers["x-api-key"] == "secret" and seen.json["system"].startswith("Be brief.\nUse the right")


@both_ways
def test_block_answers_in_each_apis_own_shape(start, upstream, stream):
    proxy = start(responding(WRITTEN), "block")
    with pytest.raises(openai.UnprocessableEntityError, match="misgenders someone") as refusal:
        client_of(proxy).responses.create(model="m", input=ASKED, stream=stream)
    assert refusal.value.code == "misgendering"
    upstream.answer = messaging([{"type": "text", "text": WRITTEN}])
    messages = anthropic.Anthropic(base_url=proxy.url.removesuffix("/v1"), api_key="k", max_retries=0).messages
    with pytest.raises(anthropic.UnprocessableEntityError) as refusal:
        messages.create(model="a", max_tokens=9, messages=ASKED, stream=stream)
    assert (refusal.value.body["type"], refusal.value.body["error"]["type"]) == ("error", "invalid_request_error")
    soon(lambda: proxy.count("requests_total", outcome="blocked") == 2)
