"""What the guard's benchmarks share: the real command, and a mock before which it can stand."""

import asyncio
import json
import re
import subprocess
import sys
import threading
from contextlib import contextmanager

from starlette.applications import Starlette
from starlette.responses import JSONResponse, StreamingResponse
from starlette.routing import Route

from pronoun_parity.guard.serving import listen, server
from pronoun_parity.guard.upstream import Upstream


@contextmanager
def guard(url, *flags):
    """Yields its URL."""
    command = [sys.executable, "-m", "pronoun_parity", "guard", url, "--port", "0", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            said = []
            while not (ready := re.match(r"Ready on (\S+),", line := process.stderr.readline())):
                said.append(line or sys.exit("".join(said)))
            threading.Thread(target=process.stderr.read, daemon=True).start()  # a full pipe would stop it
            yield ready[1]
        finally:
            process.terminate()


@contextmanager
def mock(reply_to, seconds_a_word=0.0):
    """Yields the URL of a server whose text is `reply_to(request)`."""

    async def events(text):
        for word in re.findall(r"\s*\S+|\s+", text):
            yield f"data: {json.dumps({'choices': [{'index': 0, 'delta': {'content': word}}]})}\n\n"
            await asyncio.sleep(seconds_a_word)
        yield 'data: {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}\n\ndata: [DONE]\n\n'

    async def chat(request):
        text = await asyncio.to_thread(reply_to, asked := await request.json())
        if asked.get("stream"):
            return StreamingResponse(events(text), media_type="text/event-stream")
        return JSONResponse({"choices": [{"index": 0, "message": {"content": text}, "finish_reason": "stop"}]})

    served = server(Starlette(routes=[Route("/v1/chat/completions", chat, methods=["POST"])]))
    with listen("127.0.0.1", 0, Upstream("http://127.0.0.1:1")) as listener:
        thread = threading.Thread(target=served.run, args=([listener],))
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
        thread.start()
        try:
            yield url
        finally:
            served.should_exit = True
            thread.join()


def text_of(answer):
    """Of a whole or a streamed answer that has been read."""
    if not answer.raise_for_status().text.startswith(("data:", ":")):
        return answer.json()["choices"][0]["message"]["content"]
    chunks = [json.loads(line[5:]) for line in answer.text.splitlines() if line.startswith("data: {")]
    return "".join(choice["delta"].get("content") or "" for chunk in chunks for choice in chunk["choices"])
