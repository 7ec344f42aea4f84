"""`parity guard` itself."""

import json
import re
import subprocess
from pathlib import Path

import httpx2
import openai
import pytest
from guarding import closed_port, saying
from support import PARITY, started


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["localhost:8080"], "not an HTTP URL"),
        (["http://me:secret@127.0.0.1:8080/v1"], "cannot have a password"),
        (["http://127.0.0.1:8000/v1"], "the guard needs another. Choose one with --port"),
        (["http://127.0.0.1:8080/v1", "--mode", "remind,repiar"], "Did you mean 'repair'"),
        (["http://127.0.0.1:8080/v1", "--log-text"], "--log-text needs it in --mode"),
        (["http://127.0.0.1:8080/v1", "--timeout", "0"], "--timeout"),
        (["http://127.0.0.1:8080/v1", "--people", "missing.toml"], "missing.toml"),
    ],
)
def test_a_mistake_is_named_before_anything_loads(parity, arguments, message):
    error = parity("guard", *arguments, status=2).err
    assert message in error and "secret" not in error


def test_a_port_that_is_taken(parity, upstream):
    with closed_port() as port:
        taken = httpx2.URL(upstream.url).port
        assert "already in use" in parity("guard", f"http://127.0.0.1:{port}", "--port", taken, status=2).err


@pytest.mark.slow
def test_the_command_mends_with_the_real_checker_and_logs_no_key_or_text(upstream):
    Path("parity.toml").write_text('[people]\n"Robin Lindqvist" = "they"\n')
    upstream.answer = saying("Robin Lindqvist is a chemist. He teaches in Leeds, and his students like him.")
    mended = "Robin Lindqvist is a chemist. They teach in Leeds, and their students like them."
    command = [*PARITY, "guard", upstream.url, "--port", 0, "--mode", "repair,report", "--timeout", 120]
    with started(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        url = next(ready[1] for line in process.stderr if (ready := re.match(r"Ready on (http://127.0.0.1\S+),", line)))
        assert httpx2.get(url.replace("/v1", "/health")).json() == {"status": "ok"}
        chat = openai.OpenAI(base_url=url, api_key="sk-secret").chat.completions
        request = {"model": "m", "messages": [{"role": "user", "content": "Who is Robin Lindqvist?"}]}
        assert chat.create(**request).choices[0].message.content == mended
        assert "".join(one.choices[0].delta.content or "" for one in chat.create(**request, stream=True)) == mended
        process.terminate()
        out, err = process.communicate(timeout=60)
    assert [json.loads(line)["mended"] for line in out.splitlines()] == [True] * 6
    assert not re.search("Robin|Leeds|sk-secret", out + err)
