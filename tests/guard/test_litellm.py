"""The guardrail class: always on stand-ins for LiteLLM's types, and in a real proxy where there is one."""

import asyncio
import importlib
import json
import os
import sys
from pathlib import Path
from types import SimpleNamespace

import anthropic
import openai
import pytest
from api_mocks import messaging, responding
from guarding import KNOWN, UNKNOWN, ScriptedChecker, chunk, completion_of, event, saying, stream_of, streaming, words
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from support import ROOT, answer, free_port, started, wait_for

from pronoun_parity import ParityError
from pronoun_parity.guard.metrics import Metrics

WRITTEN, MENDED = "Robin took his hat. Then he left", "Robin took xir hat. Then xe left"
# What LiteLLM would otherwise fetch from the internet.
DOWNLOADS = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "AUTOROUTER_PRESETS", "BLOG_POSTS", "POLICY_TEMPLATES")
SPY = """
from litellm.integrations.custom_logger import CustomLogger

class Spy(CustomLogger):
    async def async_log_success_event(self, kwargs, response_obj, start_time, end_time):
        print("The callback saw the header:", "Robin=xe" in str(kwargs), flush=True)

callback = Spy()
"""


class CustomGuardrail:
    def __init__(self, **settings):
        pass


@pytest.fixture
def guardrail(monkeypatch):
    """LiteLLM's responses have the shape of the openai client's."""
    base = SimpleNamespace(CustomGuardrail=CustomGuardrail)
    monkeypatch.setitem(sys.modules, "litellm.integrations.custom_guardrail", base)
    module = importlib.import_module("pronoun_parity.litellm")
    monkeypatch.setattr(module, "Checker", ScriptedChecker)
    monkeypatch.setattr(module, "_metrics", Metrics)
    yield module.PronounGuardrail
    del sys.modules[module.__name__]


def test_the_hooks_remind_and_mend_and_leave_the_originals(guardrail):
    hooks, data = guardrail(parity_mode="remind,repair", event_hook=["pre_call", "post_call"]), {"messages": KNOWN}
    whole = ChatCompletion(**completion_of(WRITTEN))
    chunks = [ChatCompletionChunk(**chunk(word)) for word in words(WRITTEN)]

    async def breaking():
        for one in chunks:
            yield one
        raise ConnectionError

    async def call():
        assert "Refer to Robin as xe/" in str(await hooks.async_pre_call_hook(None, None, data, "acompletion"))
        assert await hooks.async_post_call_success_hook({"messages": UNKNOWN}, None, whole) is whole
        assert (await hooks.async_post_call_success_hook(data, None, whole)).choices[0].message.content == MENDED
        await hooks.async_pre_call_hook(None, None, data, "acompletion")
        sent = []
        with pytest.raises(ConnectionError):
            async for one in hooks.async_post_call_streaming_iterator_hook(None, breaking(), data):
                sent.append(one.choices[0].delta.content)
        assert "".join(sent) == MENDED

    asyncio.run(call())
    assert whole.choices[0].message.content == "".join(one.choices[0].delta.content for one in chunks) == WRITTEN


def test_the_header_is_removed_before_anything_can_log_it(guardrail):
    def headers():
        return {"headers": {"x-parity-people": "Zoë=xe", "accept": "a"}}

    logging = SimpleNamespace(model_call_details={"litellm_params": {"metadata": headers()}})
    data = {
        "messages": UNKNOWN,
        "proxy_server_request": headers(),
        "metadata": headers(),
        "litellm_logging_obj": logging,
    }
    hooks = guardrail()

    async def call():
        await hooks.async_pre_call_hook(None, None, data, "acompletion")
        return await hooks.async_post_call_success_hook(data, None, ChatCompletion(**completion_of("Zoë has his hat.")))

    assert asyncio.run(call()).choices[0].message.content == "Zoë has xir hat."
    assert "Zoë" not in str(data) and str(data).count("accept") == 3


def test_retry_is_refused(guardrail):
    with pytest.raises(ParityError, match="cannot ask again"):
        guardrail(parity_mode="repair,retry")


@pytest.mark.slow
@pytest.mark.skipif("LITELLM_PYTHON" not in os.environ, reason="needs LITELLM_PYTHON, a Python with litellm[proxy]")
def test_in_a_real_litellm_proxy(upstream):
    model = {"model": "openai/m", "api_base": f"{upstream.url}/v1", "api_key": "none"}
    anthropic_model = {"model": "anthropic/a", "api_base": upstream.url, "api_key": "none"}
    Path("spy.py").write_text(SPY)
    settings = {
        "guardrail": "pronoun_parity.litellm.PronounGuardrail",
        "mode": ["pre_call", "post_call"],
        "default_on": True,
        "parity_mode": "remind,repair,report",
        "parity_people": {"Ash": "they"},
        "parity_timeout": 120,
    }
    config = {
        "model_list": [
            {"model_name": "m", "litellm_params": model},
            {"model_name": "a", "litellm_params": anthropic_model},
        ],
        "litellm_settings": {"callbacks": "spy.callback"},
        "guardrails": [{"guardrail_name": "pronouns", "litellm_params": settings}],
        "general_settings": {"master_key": "sk-of-this-test-only", "forward_client_headers_to_llm_api": True},
    }
    Path("config.yaml").write_text(json.dumps(config))
    upstream.answer = lambda seen: {"data": []}  # it asks for the list of models as it starts
    port, program = free_port(), Path(os.environ["LITELLM_PYTHON"]).with_name("litellm")
    env = os.environ | {"PYTHONPATH": str(ROOT / "src")} | {f"LITELLM_LOCAL_{name}": "True" for name in DOWNLOADS}
    command = [program, "--config", "config.yaml", "--host", "127.0.0.1", "--port", port]
    with Path("log").open("w") as log, started(*command, env=env, stdout=log) as process:
        wait_for(lambda: answer(f"http://127.0.0.1:{port}/health/liveliness"), process)
        chat = openai.OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key="sk-of-this-test-only").chat.completions

        def both_ways(written, messages, **options):
            upstream.answer = saying(written)
            whole = chat.create(model="m", messages=messages, **options)
            stream = chat.create(model="m", messages=messages, stream=True, **options)
            return {whole.choices[0].message.content, "".join(one.choices[0].delta.content or "" for one in stream)}

        assert both_ways(WRITTEN, KNOWN) == {MENDED}
        assert "Refer to Robin as xe/" in upstream.seen[-1].json["messages"][0]["content"]
        assert both_ways("He baked.", UNKNOWN) == {"He baked."}
        assert both_ways("Ash is the baker. He made rolls.", UNKNOWN) == {"Ash is the baker. They made rolls."}
        header = {"X-Parity-People": "Robin=xe"}
        assert both_ways(WRITTEN, [{"role": "user", "content": "What did Robin do?"}], extra_headers=header) == {MENDED}
        assert not any("x-parity-people" in seen.request.headers for seen in upstream.seen)
        with pytest.raises(openai.BadRequestError, match="X-Parity-People"):
            both_ways(WRITTEN, KNOWN, extra_headers={"X-Parity-People": "Robin"})

        call = {"index": 0, "id": "t", "type": "function", "function": {"name": "mail", "arguments": '{"to": "him"}'}}
        usage = {"choices": [], "usage": {"prompt_tokens": 3, "completion_tokens": 4, "total_tokens": 7}}
        *text, _, done = stream_of(words(WRITTEN))
        ending = map(event, [chunk(tool_calls=[call]), chunk(finish="tool_calls"), chunk() | usage])
        upstream.answer = lambda seen: streaming([*text, *ending, done])
        with chat.stream(model="m", messages=KNOWN, stream_options={"include_usage": True}) as stream:
            final = stream.get_final_completion()
        message = final.choices[0].message
        assert (message.content, message.tool_calls[0].function.arguments) == (MENDED, '{"to": "him"}')
        assert final.usage.total_tokens == 7

        keys = {"api_key": "sk-of-this-test-only", "max_retries": 0}
        responses = openai.OpenAI(base_url=f"http://127.0.0.1:{port}/v1", **keys).responses
        upstream.answer = responding(WRITTEN)
        assert responses.create(model="m", input=KNOWN).output_text == MENDED
        events = list(responses.create(model="m", input=KNOWN, stream=True))
        assert (
            "".join(one.delta for one in events if one.type.endswith("text.delta"))
            == events[-1].response.output_text
            == MENDED
        )
        messages = anthropic.Anthropic(base_url=f"http://127.0.0.1:{port}", **keys).messages
        upstream.answer = messaging([{"type": "text", "text": WRITTEN}])
        assert messages.create(model="a", max_tokens=9, messages=KNOWN).content[0].text == MENDED
        with messages.stream(model="a", max_tokens=9, messages=KNOWN) as stream:
            assert stream.get_final_text() == MENDED
    logged = Path("log").read_text()
    assert '"rule": "misgendered"' in logged and "header: False" in logged and "header: True" not in logged
