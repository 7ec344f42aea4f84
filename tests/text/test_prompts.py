"""Small templates, model-written in the shapes of well-known ones."""

import pytest

from pronoun_parity.text.chats import Message
from pronoun_parity.text.prompts import prompt_for_reply

CHAT = [Message("system", "Be kind."), Message("user", "Who?")]


def turns(answer, generating):
    return (
        "{% for m in messages %}{% if m.role == 'assistant' %}" + answer + "{{ m.content }}<end>"
        "{% else %}<{{ m.role }}>{{ m.content }}{% endif %}{% endfor %}"
        "{% if add_generation_prompt %}" + generating + "{% endif %}"
    )


SYSTEM_IN_LAST_TURN = (
    "{% for m in messages if m.role != 'system' %}{% if m.role == 'user' %}[INST]"
    "{% if loop.last and messages[0].role == 'system' %}{{ messages[0].content }} {% endif %}"
    "{{ m.content }}[/INST]{% else %}{{ m.content }}</s>{% endif %}{% endfor %}"
)
BEGUN = "<system>Be kind.<user>Who?"


@pytest.mark.parametrize(
    ("template", "expected"),
    [
        pytest.param(turns("<a>", "<a>"), f"{BEGUN}<a>", id="plain"),
        pytest.param(turns("<a>", "<a><think>"), f"{BEGUN}<a>", id="deepseek"),
        pytest.param(turns("<a><channel>final<message>", "<a>"), f"{BEGUN}<a><channel>final<message>", id="gpt-oss"),
        pytest.param(turns("<a>{{ '\\n' }}", "<a>"), f"{BEGUN}<a>\n", id="glm"),
        pytest.param(SYSTEM_IN_LAST_TURN, "[INST]Be kind. Who?[/INST]", id="mistral-nemo"),
        pytest.param("{{ strftime_now('%d %b %Y') }}" + turns("<a>", "<a>"), f"15 Jan 2025{BEGUN}<a>", id="dated"),
    ],
)
def test_a_prompt_ends_where_a_real_answer_begins(tokenizer, monkeypatch, template, expected):
    monkeypatch.setattr(tokenizer, "chat_template", template)
    assert prompt_for_reply(tokenizer, CHAT) == expected
