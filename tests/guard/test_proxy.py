"""The proxy, on real sockets, between real clients and a mock."""

import asyncio
import gzip
import json
import logging
import random
import threading
from concurrent.futures import ThreadPoolExecutor

import httpx2
import openai
import pytest
from guarding import (
    DONE,
    KNOWN,
    UNKNOWN,
    Mock,
    ScriptedChecker,
    chunk,
    closed_port,
    completion_of,
    event,
    guarding,
    running,
    saying,
    soon,
    stream_of,
    streaming,
    text_in,
    words,
)
from starlette.responses import Response, StreamingResponse

CHAT = "/v1/chat/completions"
WRITTEN, MENDED = "He took his hat. We saw him", "Xe took xir hat. We saw xem"
REMINDER = "Use the right pronouns. Refer to Robin as xe/xem/xir/xirs/xirself."


def test_the_openai_client_works_unchanged(guard, upstream):
    client = openai.OpenAI(base_url=guard(saying(WRITTEN)).url, api_key="sk-secret", max_retries=0)
    whole = client.chat.completions.create(model="m", messages=KNOWN)
    assert (whole.choices[0].message.content, whole.usage.total_tokens) == (MENDED, 7)
    with client.chat.completions.stream(model="m", messages=KNOWN) as stream:
        (choice,) = stream.get_final_completion().choices
    assert (choice.message.role, choice.message.content, choice.finish_reason) == ("assistant", MENDED, "stop")
    assert [seen.request.headers["authorization"] for seen in upstream.seen] == ["Bearer sk-secret"] * 2

    upstream.answer = lambda seen: Response('{"error": {"message": "he is busy"}}', 429, {"retry-after": "7"})
    with pytest.raises(openai.RateLimitError, match="he is busy") as refusal:
        client.chat.completions.create(model="m", messages=KNOWN, stream=True)
    assert refusal.value.response.headers["retry-after"] == "7"


def test_only_the_content_of_each_choice_changes(guard):
    others = {"reasoning_content": "he left", "tool_calls": [{"function": {"arguments": '"he"'}}]}
    answer = guard(lambda seen: completion_of("He won.", None, "Ask him.", **others)).ask()
    assert answer.json() == completion_of("Xe won.", None, "Ask xem.", **others)


@pytest.mark.parametrize(
    ("mode", "request_"),
    [
        ("remind,repair", {"messages": UNKNOWN}),
        ("remind,repair,report", {"messages": UNKNOWN}),
        ("report", {"messages": KNOWN}),
        ("repair", {"messages": KNOWN, "grammar": "root ::= .*"}),
        ("repair", {"messages": [{"role": "user", "content": "Robin uses any pronouns."}]}),
        ("remind,repair", {"messages": "not a list"}),
    ],
)
def test_with_nothing_to_mend_each_byte_passes_at_once(guard, upstream, mode, request_):
    has_arrived = threading.Event()
    first, rest = b':hi\r\n\r\ndata:{"choices" : [{"delta":{"content":"He \xc3', b'\xa9"}}]}\r\n\r\n' + DONE
    proxy, body = guard(lambda seen: streaming([first, has_arrived, rest]), mode), json.dumps(request_, indent=3)
    with proxy.client.stream("POST", CHAT, content=body) as answer:
        blocks = answer.iter_raw()
        assert next(blocks) == first
        has_arrived.set()
        assert b"".join(blocks) == rest
    assert upstream.seen[0].body == body.encode()


def test_a_right_reply_keeps_its_bytes(guard):
    body = json.dumps(completion_of("Xé left."), indent=3)
    assert guard(lambda seen: Response(body, media_type="application/json")).ask().text == body


def test_a_server_that_compresses_unasked_is_still_mended(guard):
    body = gzip.compress(json.dumps(completion_of(WRITTEN)).encode())
    proxy = guard(lambda seen: Response(body, headers={"content-encoding": "gzip"}))
    assert proxy.ask().json() == completion_of(MENDED)
    assert proxy.ask(UNKNOWN).headers["content-encoding"] == "gzip"


@pytest.mark.parametrize(
    ("base", "asked", "forwarded"),
    [
        ("/v1", "/v1/files/a%2Fb?limit=1&q=%20", "/v1/files/a%2Fb?limit=1&q=%20"),
        ("/team/v1/", "/tokenize", "/team/tokenize"),
        ("/v1beta/openai", "/v1/models", "/v1beta/openai/models"),
        ("", "/v1/completions", "/v1/completions"),
    ],
)
def test_other_routes_pass_as_they_came(guard, upstream, base, asked, forwarded):
    proxy = guard(lambda seen: Response(b"\xffhe", 207, {"x-request-id": "r1"}), path=base)
    answer = proxy.client.put(asked, content=b"\x00he")
    assert (answer.status_code, answer.content, answer.headers["x-request-id"]) == (207, b"\xffhe", "r1")
    ((seen, scope),) = [(seen, seen.request.scope) for seen in upstream.seen]
    assert (b"%s?%s" % (scope["raw_path"], scope["query_string"])).decode().rstrip("?") == forwarded
    assert (scope["method"], seen.body) == ("PUT", b"\x00he")


def test_it_keeps_no_cookie_and_stays_under_its_url(guard, upstream):
    proxy = guard(lambda seen: Response("{}", headers={"set-cookie": "who=first"}))
    for _ in range(2):
        proxy.client.cookies.clear()
        proxy.ask()
    assert proxy.client.get("/v1/%2e%2e/admin").status_code == 400
    assert [seen.request.cookies for seen in upstream.seen] == [{}, {}]


def test_a_client_never_sees_a_redirect(guard, upstream):
    def moving(location):
        return lambda seen: (
            completion_of(WRITTEN) if "moved" in seen.request.url.path else Response(None, 308, {"location": location})
        )

    proxy = guard(moving("/moved"))
    assert proxy.ask(headers={"X-Parity-People": "Ash=they"}).json() == completion_of(MENDED)
    assert ["x-parity-people" in seen.request.headers for seen in upstream.seen] == [False, False]
    with running((elsewhere := Mock(saying(WRITTEN))).app) as url:
        for location in (f"{url}/moved", CHAT):
            upstream.answer = moving(location)
            refusal = proxy.ask()
            assert refusal.status_code == 502 and "redirect" in refusal.text and not elsewhere.seen


def test_headers_that_the_connection_names_go_no_further(guard, upstream):
    proxy = guard(lambda seen: Response("{}", headers={"connection": "X-Theirs", "x-theirs": "1", "x-kept": "1"}))
    answer = proxy.ask(headers={"connection": "keep-alive, X-Ours", "x-ours": "1"})
    assert (
        "x-ours" not in upstream.seen[0].request.headers
        and "x-theirs" not in answer.headers
        and "x-kept" in answer.headers
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([{"role": "system", "content": "Be brief."}], [{"role": "system", "content": f"Be brief.\n{REMINDER}"}]),
        (
            [{"role": "developer", "content": []}],
            [{"role": "developer", "content": [{"type": "text", "text": REMINDER}]}],
        ),
    ],
)
def test_remind_adds_one_line_and_mends_nothing(guard, upstream, before, after):
    assert guard(saying(WRITTEN), "remind").ask([*before, *KNOWN], seed=3).json() == completion_of(WRITTEN)
    assert upstream.seen[0].json == {"messages": [*after, *KNOWN], "seed": 3}


def test_remind_works_with_a_template_that_refuses_a_system_turn(guard, upstream):
    def like_gemma(seen):
        has_system = any(message["role"] == "system" for message in seen.json["messages"])
        return Response("System role not supported", 400) if has_system else completion_of(MENDED)

    assert guard(like_gemma, "remind").ask().status_code == 200
    assert upstream.seen[0].json["messages"] == [{"role": "user", "content": f"{REMINDER}\n\n{KNOWN[0]['content']}"}]


def test_a_header_names_people_for_its_own_request(guard, upstream):
    proxy, asked = guard(saying(WRITTEN), "remind,repair"), [{"role": "user", "content": "Tell me of Zoë and Ash."}]
    assert proxy.ask(asked, {"X-Parity-People": "Zo%C3%AB=xe; Ash=she/they"}).json() == completion_of(MENDED)
    assert "x-parity-people" not in upstream.seen[0].request.headers
    assert upstream.seen[0].json["messages"][0]["content"] == (
        "Use the right pronouns. Refer to Ash as she/her/hers/herself or they/them/their/theirs/themself. "
        "Refer to Zoë as xe/xem/xir/xirs/xirself.\n\nTell me of Zoë and Ash."
    )
    assert proxy.ask(asked).json() == completion_of(WRITTEN)
    refusal = proxy.ask(asked, {"X-Parity-People": "Ash=thye"})
    assert refusal.status_code == 400 and "X-Parity-People" in refusal.json()["error"]["message"]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(("mode", "logs_text"), [("report", False), ("repair,report", False), ("report", True)])
def test_reports_give_places_and_no_text_unless_asked(guard, mode, logs_text, stream):
    written = "<think>he</think>He took a hat. We saw him"
    proxy = guard(saying(written), mode, logs_text=logs_text)
    proxy.ask(stream=stream)
    soon(lambda: len(proxy.reports) == 2)
    assert [written[one["start"] : one["end"]] for one in proxy.reports] == ["He", "him"]
    assert {(one["completion"], one["mended"]) for one in proxy.reports} == {("c1", "repair" in mode)}
    assert ("Robin" in str(proxy.reports)) == ("him" in str(proxy.reports)) == logs_text


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("reason", ["late", "failed"])
def test_a_late_or_failing_checker_lets_the_reply_go_on(guard, caplog, reason, stream):
    is_over = threading.Event()

    def trouble(text):
        if reason == "late":
            is_over.wait(20)
        raise RuntimeError(text)

    checker = ScriptedChecker(before=trouble)
    proxy = guard(saying(WRITTEN), checker=checker, timeout=0.3 if reason == "late" else 20)
    with caplog.at_level(logging.INFO):
        answer = proxy.ask(headers={"authorization": "Bearer sk-secret"}, stream=stream)
    is_over.set()
    assert text_in(answer.content) == WRITTEN if stream else answer.json() == completion_of(WRITTEN)
    assert f'parity_guard_unchecked_total{{reason="{reason}"}} 1.0' in proxy.client.get("/metrics").text
    assert len(checker.shown) <= 1 and "was not checked" in caplog.text
    assert "his hat" not in caplog.text and "sk-secret" not in caplog.text


def test_a_stuck_check_blocks_no_other_stream(guard):
    is_stuck, is_over = threading.Event(), threading.Event()
    checker = ScriptedChecker(before=lambda text: "stuck" in text and (is_stuck.set(), is_over.wait(20)))
    proxy = guard(lambda seen: saying(seen.json["model"])(seen), checker=checker, timeout=30)
    with ThreadPoolExecutor(1) as pool:
        stuck = pool.submit(proxy.ask, model="He is stuck.", stream=True)
        assert is_stuck.wait(20)
        assert text_in(proxy.ask(model=WRITTEN, stream=True).content) == MENDED
        assert proxy.client.get("/health").json() == {"status": "ok"} and not stuck.done()
        is_over.set()
        assert text_in(stuck.result().content) == "Xe is stuck."


@pytest.mark.parametrize("messages", [KNOWN, UNKNOWN])
@pytest.mark.parametrize("has_begun", [False, True])
def test_a_client_that_leaves_cancels_its_request(guard, upstream, messages, has_begun):
    is_cancelled = threading.Event()

    async def silence(seen):
        await asyncio.wait_for(seen.request.receive(), 20)
        is_cancelled.set()
        return Response()

    async def first_word():
        yield event(chunk("He"))
        try:
            await asyncio.sleep(20)
        except asyncio.CancelledError:
            is_cancelled.set()
            raise

    proxy = guard(lambda seen: StreamingResponse(first_word(), media_type="text/event-stream"))
    if has_begun:
        with proxy.client.stream("POST", CHAT, json={"messages": messages}) as answer:
            next(answer.iter_raw())
    else:
        upstream.answer = silence
        with pytest.raises(httpx2.ReadTimeout):
            proxy.client.post(CHAT, json={"messages": messages}, timeout=0.5)
    assert is_cancelled.wait(15)
    soon(lambda: proxy.count("requests_total", outcome="client_left") == 1 and not proxy.count("open_requests"))


def test_a_stream_that_breaks_gives_what_was_held_and_breaks(guard):
    async def breaking():
        yield event(chunk("So he"))
        raise RuntimeError

    proxy, received = guard(lambda seen: StreamingResponse(breaking(), media_type="text/event-stream")), []
    with pytest.raises(httpx2.RemoteProtocolError), proxy.client.stream("POST", CHAT, json={"messages": KNOWN}) as sent:
        received.extend(sent.iter_raw())
    assert text_in(b"".join(received)) == "So xe"


def test_a_server_that_is_down_gives_502():
    with closed_port() as port, guarding(f"http://127.0.0.1:{port}/v1", ScriptedChecker()) as proxy:
        answer = proxy.ask()
        assert answer.status_code == 502 and "ConnectError" in answer.json()["error"]["message"]


def test_limits_on_the_body_and_the_history(guard, upstream):
    checker = ScriptedChecker()
    proxy = guard(saying(WRITTEN), checker=checker, max_body=0.01, max_history=200)
    refusal = proxy.client.post(CHAT, content=iter([b" " * 6000] * 2))
    assert refusal.status_code == 413 and "0.01 MB" in refusal.text and not upstream.seen

    messages = [{"role": "system", "content": "Robin uses xe/xem."}]
    messages += [{"role": "user", "content": f"Robin asks question {number}."} for number in range(100)]
    assert proxy.ask(messages).json() == completion_of(MENDED) and upstream.seen[0].json["messages"] == messages
    *history, _ = checker.shown[0]
    assert (history[0], history[-1]) == (messages[0], messages[-1])
    assert 150 < sum(len(message["content"]) for message in history) <= 200
    assert proxy.count("shortened_histories_total") == 1


def test_a_declaration_is_kept_from_a_history_of_any_length(guard):
    filler = "The weather was fine all day. " * 40
    messages = [{"role": "user", "content": text} for text in (f"{filler}Robin uses xe/xem. {filler}", *[filler] * 100)]
    assert guard(saying(WRITTEN)).ask(messages).json() == completion_of(MENDED)


def test_clients_that_leave_at_once_leave_nothing_open(guard, upstream):
    waiting = []

    async def hung(seen):
        waiting.append(seen)
        await asyncio.wait_for(seen.request.receive(), 30)
        waiting.remove(seen)
        return Response()

    async def leave(number):
        body = json.dumps({"messages": KNOWN if number % 2 else UNKNOWN}).encode()
        _, writer = await asyncio.open_connection("127.0.0.1", httpx2.URL(proxy.url).port)
        writer.write(b"POST %s HTTP/1.1\r\nhost: a\r\ncontent-length: %d\r\n\r\n%s" % (CHAT.encode(), len(body), body))
        await asyncio.sleep(number / 1000)
        writer.close()

    async def all_leave():
        await asyncio.gather(*map(leave, range(100)))

    proxy = guard(hung)
    asyncio.run(all_leave())
    soon(lambda: proxy.count("requests_total", outcome="client_left") == 100 and not waiting)


@pytest.mark.slow
def test_200_streams_at_once_lose_nothing_and_mix_nothing_up(guard, upstream):
    are_all_open = threading.Event()

    def text(number, he="he"):
        return f"Reply {number}: {he} left. Then {he} said {number}"

    def answer(seen):
        body = b"".join(stream_of(words(text(number := seen.json["seed"]))))
        cuts = sorted(random.Random(number).sample(range(1, len(body)), 4))
        first, *rest = (body[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True))
        if len(upstream.seen) == 200:
            are_all_open.set()
        return streaming([first, are_all_open, *rest])

    async def ask(client, number):
        request = {"messages": KNOWN if number % 4 else UNKNOWN, "seed": number}
        return text_in((await client.post(f"{proxy.url}/chat/completions", json=request)).content)

    async def ask_all():
        async with httpx2.AsyncClient(limits=httpx2.Limits(max_connections=None), timeout=120) as client:
            return await asyncio.gather(*(ask(client, number) for number in range(200)))

    proxy = guard(answer, timeout=60)
    assert asyncio.run(ask_all()) == [text(number, "xe" if number % 4 else "he") for number in range(200)]
    assert proxy.count("findings_total", rule="misgendered", action="mended") == 300
