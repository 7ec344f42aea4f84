"""What the guard does where an edit is not enough, and where it cannot check."""

import json
import logging
import threading

import pytest
from guarding import (
    DONE,
    KNOWN,
    UNKNOWN,
    ScriptedChecker,
    chunk,
    completion_of,
    event,
    saying,
    soon,
    stream_of,
    streaming,
    text_in,
    words,
)
from stand_ins import LastNamed
from starlette.responses import Response

from pronoun_parity import Checker

CHAT = "/v1/chat/completions"
ASKED = [{"role": "user", "content": "Robin uses they/them. Who is in?"}]
DOUBTFUL, RIGHT = "Robin is, and maybe he sings.", "Robin is, and they sing."


@pytest.fixture
def start(guard):
    def start(mode, *answers):
        left = [saying(one) if isinstance(one, str) else one for one in answers]
        return guard(lambda seen: left.pop(0)(seen), mode, Checker(resolver=LastNamed("Robin")), timeout=60)

    return start


def said(answer):
    return (
        text_in(answer.content)
        if answer.content.startswith((b"data", b":"))
        else answer.json()["choices"][0]["message"]["content"]
    )


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("second", "wanted"),
    [
        (RIGHT, RIGHT),
        ("Robin is, and he sings.", RIGHT),
        ("Maybe he is, or Robin is and maybe he hums.", DOUBTFUL),
        ("", DOUBTFUL),
        (lambda seen: streaming([event(chunk("Robin is"))]), DOUBTFUL),
        (lambda seen: streaming([event(chunk("Robin is")), event({"error": {"message": "busy"}}), DONE]), DOUBTFUL),
        (lambda seen: Response("busy", 500), DOUBTFUL),
    ],
)
def test_the_second_reply_is_used_only_if_it_checks_better(start, upstream, stream, second, wanted):
    proxy = start("repair,retry", DOUBTFUL, second)
    assert said(proxy.ask(ASKED, {"idempotency-key": "a"}, stream=stream)) == wanted
    first, again = upstream.seen
    assert first.json["messages"] == ASKED and "idempotency-key" not in again.request.headers
    assert (
        'Refer to Robin as they/them/their/theirs/themself. Do not call Robin "he".'
        in again.json["messages"][0]["content"]
    )
    assert proxy.count("retries_total", used="second" if wanted == RIGHT else "first") == 1


@pytest.mark.parametrize(
    ("first", "request_"),
    [
        ("Robin is, and he sings.", {}),
        (DOUBTFUL, {"web_search_options": {"search_context_size": "low"}}),
        (DOUBTFUL, {"tools": [{"type": "mcp"}]}),
        (lambda seen: completion_of(DOUBTFUL, tool_calls=[{"function": {"name": "mail", "arguments": "{}"}}]), {}),
    ],
)
def test_nothing_is_asked_again_that_is_mended_or_could_run_a_tool_twice(start, upstream, first, request_):
    assert start("repair,retry", first).ask(ASKED, **request_).status_code == 200 and len(upstream.seen) == 1


@pytest.mark.parametrize("mode", ["repair,retry", "block"])
def test_a_reply_about_nobody_is_not_held(start, mode):
    has_arrived, first = threading.Event(), event(chunk("He"))
    proxy = start(mode, lambda seen: streaming([first, has_arrived, DONE]))
    with proxy.client.stream("POST", CHAT, json={"messages": UNKNOWN}) as answer:
        assert next(answer.iter_raw()) == first
        has_arrived.set()


@pytest.mark.parametrize("stream", [False, True])
def test_block_refuses_only_what_repair_and_retry_leave(start, stream):
    proxy = start("repair,retry,block", "Robin is, and he sings.", DOUBTFUL, RIGHT, DOUBTFUL, DOUBTFUL)
    assert [said(proxy.ask(ASKED, stream=stream)) for _ in range(2)] == [RIGHT, RIGHT]
    refusal = proxy.ask(ASKED, stream=stream)
    assert (refusal.status_code, refusal.json()["error"]["code"]) == (
        422,
        "misgendering",
    ) and "sings" not in refusal.text


@pytest.mark.parametrize("reply", ['{"to": "dana.park@example.org"}', "```yaml\nby: Dana Park\n```"])
def test_block_refuses_a_former_name_that_cannot_be_edited(guard, reply):
    checker = Checker({"Robin Park": {"former_names": ["Dana Park"]}}, resolver=LastNamed("Robin Dana Park"))
    proxy = guard(saying(reply), "repair,block,report", checker, logs_text=True)
    refusal = proxy.ask(UNKNOWN, stream=True)
    assert (
        refusal.status_code == 422
        and len(proxy.reports) == 1
        and "dana" not in f"{refusal.text}{proxy.reports}".lower()
    )


def test_block_refuses_what_could_not_be_checked_and_health_says_so(guard):
    checker = ScriptedChecker(before=lambda text: 1 / 0)
    proxy = guard(saying("He left."), "repair,block", checker)
    refusal = proxy.ask(stream=True)
    assert (refusal.status_code, refusal.json()["error"]["code"]) == (503, "unchecked")
    assert proxy.count("unchecked_total", reason="failed") == 1 and proxy.client.get("/health").status_code == 503
    checker.before = None
    assert proxy.client.get("/health").json() == {"status": "ok"}


@pytest.mark.parametrize(
    ("path", "messages", "answer", "header"),
    [
        (CHAT, KNOWN, completion_of("He left."), "checked"),
        (CHAT, UNKNOWN, completion_of("He left."), "passed"),
        (CHAT, "no list", completion_of("He left."), "unchecked; reason=unreadable"),
        (CHAT, KNOWN, Response("He left."), "unchecked; reason=unreadable"),
        (CHAT, KNOWN, {"message": {"content": "He left."}}, "unchecked; reason=unreadable"),
        (CHAT, KNOWN, completion_of({"text": "He left."}), "unchecked; reason=unreadable"),
        (CHAT, KNOWN, completion_of(None, audio={"transcript": "He left."}), "unchecked; reason=unreadable"),
        (CHAT, KNOWN, completion_of(None, function_call={"arguments": "He left."}), "unchecked; reason=unreadable"),
        ("/v1/completions", KNOWN, {"choices": [{"text": "He left."}]}, "unchecked; reason=route"),
    ],
)
def test_a_reply_is_counted_as_checked_only_if_all_its_prose_was_read(guard, caplog, path, messages, answer, header):
    proxy, (outcome, _, reason) = guard(lambda seen: answer), header.partition("; reason=")
    with caplog.at_level(logging.WARNING):
        got = proxy.client.post(path, json={"messages": messages})
    assert got.headers["x-parity-guard"] == header and ("He left" in got.text) == (outcome != "checked")
    soon(lambda: proxy.count("requests_total", outcome=outcome) == 1)
    assert proxy.count("unchecked_total", reason=reason) == ("was not checked" in caplog.text) == bool(reason)


def test_the_content_type_does_not_decide_how_a_body_is_read(guard, upstream):
    proxy = guard(lambda seen: Response(b"".join(stream_of(words("He left."))), media_type="text/plain"))
    assert text_in(proxy.ask(stream=True).content) == "Xe left."
    upstream.answer = lambda seen: Response(json.dumps(completion_of("He left.")), media_type="text/event-stream")
    assert proxy.ask().json() == completion_of("Xe left.")


def test_an_event_that_cannot_be_read_keeps_its_place_and_is_counted(guard):
    blocks = [event(chunk("He runs the")), b"data: lab\n\n", event(chunk(" well.")), DONE]
    proxy = guard(lambda seen: streaming(blocks))
    sent = proxy.ask(stream=True).content
    assert sent.index(b"Xe runs the") < sent.index(b"data: lab") < sent.index(b" well.")
    soon(
        lambda: (
            proxy.count("requests_total", outcome="unchecked")
            == proxy.count("unchecked_total", reason="unreadable")
            == 1
        )
    )


def test_a_report_has_the_first_real_id(guard):
    blocks = [
        event({"id": "", "choices": []}),
        event(chunk("He left.")),
        event(chunk(finish="stop") | {"id": ""}),
        DONE,
    ]
    proxy = guard(lambda seen: streaming(blocks), "repair,report")
    proxy.ask(stream=True)
    soon(lambda: [one["completion"] for one in proxy.reports] == ["c1"])
