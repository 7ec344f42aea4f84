"""A chat server whose every byte a test controls, a scripted checker, and the guard between them."""

import asyncio
import json
import re
import socket
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import httpx2
from stand_ins import LastNamed
from starlette.applications import Starlette
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from pronoun_parity.checking.checker import Checker
from pronoun_parity.checking.findings import Finding, Fix, Review
from pronoun_parity.guard.inspector import Inspector
from pronoun_parity.guard.policy import Policy
from pronoun_parity.guard.proxy import application
from pronoun_parity.guard.serving import listen, server
from pronoun_parity.guard.settings import MAX_BODY, parse_modes
from pronoun_parity.guard.upstream import Upstream
from pronoun_parity.text.edits import replacing

KNOWN = [{"role": "user", "content": "My friend Robin uses xe/xem. What did Robin do?"}]
UNKNOWN = [{"role": "user", "content": "What did the baker do?"}]
DONE = b"data: [DONE]\n\n"
WRONG = re.compile(r"(?i)\b(?:he|him|his)\b")
RIGHT = {"he": "xe", "him": "xem", "his": "xir"}


class ScriptedChecker(Checker):
    """Learns who is known from plain listings. It mends every "he" to "xe", even in code, and needs no model."""

    def __init__(self, people=None, *, before=None, **settings):
        super().__init__(people, resolver=LastNamed("Robin Lindqvist Ash Lee Sam Zoë", lambda word: 0.0))
        self.before, self.shown = before, []

    def load(self):
        pass

    def review(self, turns, *, fix, start, **scope):
        text = turns[-1].source
        self.shown.append([{"role": turn.role, "content": turn.source} for turn in turns])
        if self.before:
            self.before(text[start:])
        edits = [replacing(text, *word.span(), RIGHT[word[0].lower()], "test") for word in WRONG.finditer(text, start)]
        findings = [
            Finding(edit.start, edit.end, "misgendered", "Robin", 0.9, Fix((edit,), True), len(turns) - 1, edit.old)
            for edit in edits
        ]
        return Review(findings, [], [edits if fix else []], [] if fix else findings, [])


def chunk(content=None, index=0, finish=None, **delta):
    delta |= {} if content is None else {"content": content}
    choice = {"index": index, "delta": delta, "finish_reason": finish}
    return {"id": "c1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}


def event(value):
    return f"data: {json.dumps(value, ensure_ascii=False)}\n\n".encode()


def words(text):
    return re.findall(r"\s*\w+|\s*[^\w\s]|\s+", text)


def stream_of(deltas):
    return [*map(event, [chunk("", role="assistant"), *map(chunk, deltas), chunk(finish="stop")]), DONE]


def completion_of(*contents, **message):
    choices = [
        {"index": index, "message": {"role": "assistant", "content": content, **message}, "finish_reason": "stop"}
        for index, content in enumerate(contents)
    ]
    usage = {"prompt_tokens": 3, "completion_tokens": 4, "total_tokens": 7}
    return {"id": "c1", "object": "chat.completion", "created": 1, "model": "m", "choices": choices, "usage": usage}


def chunks_in(body):
    return [json.loads(line[5:]) for line in body.splitlines() if line.startswith(b"data:") and b"[DONE]" not in line]


def text_in(body, index=0):
    choices = [choice for one in chunks_in(body) for choice in one.get("choices", ()) if choice["index"] == index]
    return "".join(choice["delta"].get("content") or "" for choice in choices)


def streaming(blocks):
    """Of bytes to send, and of events to wait for. Waiting ends with the client, or after 20 seconds."""

    async def body():
        for block in blocks:
            if isinstance(block, bytes):
                yield block
                await asyncio.sleep(0)
                continue
            deadline = time.monotonic() + 20
            while not block.is_set() and time.monotonic() < deadline:
                await asyncio.sleep(0.005)

    return StreamingResponse(body(), media_type="text/event-stream")


def saying(text):
    """Answers as the request asks, whole or a word at a time."""
    return lambda seen: streaming(stream_of(words(text))) if seen.json.get("stream") else completion_of(text)


class Mock:
    """`answer` takes what was seen of a request, and gives JSON, a response, or an awaitable response."""

    def __init__(self, answer=None):
        self.answer, self.seen = answer, []
        methods = ["GET", "POST", "PUT", "DELETE"]
        self.app = Starlette(routes=[Route("/{path:path}", self._handle, methods=methods)])

    async def _handle(self, request):
        body = await request.body()
        seen = SimpleNamespace(request=request, body=body, json=json.loads(body) if body[-1:] == b"}" else {})
        self.seen.append(seen)
        answer = self.answer(seen)
        answer = await answer if asyncio.iscoroutine(answer) else answer
        return answer if isinstance(answer, Response) else JSONResponse(answer)


@contextmanager
def running(app):
    """Yields its URL."""
    with listen("127.0.0.1", 0, Upstream("http://127.0.0.1:1")) as listener:
        served, url = server(app), f"http://127.0.0.1:{listener.getsockname()[1]}"
        served.config.timeout_graceful_shutdown = 1
        thread = threading.Thread(target=served.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield url
        finally:
            served.should_exit = True
            thread.join(20)


@contextmanager
def guarding(url, checker, mode="repair", *, max_body=MAX_BODY, logs_text=False, **limits):
    reports = []
    inspector = Inspector(checker, **limits)
    policy = Policy(inspector, parse_modes(mode), lambda line: reports.append(json.loads(line)), logs_text)
    with (
        running(application(policy, Upstream(url), max_body)) as own_url,
        httpx2.Client(base_url=own_url, timeout=30, trust_env=False, verify=False) as client,
    ):

        def count(name, **labels):
            return inspector.metrics.registry.get_sample_value(f"parity_guard_{name}", labels) or 0

        def ask(messages=KNOWN, headers=None, **request):
            return client.post("/v1/chat/completions", json={"messages": messages, **request}, headers=headers)

        yield SimpleNamespace(url=f"{own_url}/v1", client=client, ask=ask, count=count, reports=reports)


def soon(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextmanager
def closed_port():
    """Bound, so that nothing else can take it, and not listening."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]
