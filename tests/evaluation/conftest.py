import json
from pathlib import Path

import pytest
from serving import KEY, MockServer
from stand_ins import StandIn, link, use_in_commands

from pronoun_parity.evaluation.backends import server as requests
from pronoun_parity.people.names import find_names
from pronoun_parity.people.resolver.interface import USER, WORD, Kind
from pronoun_parity.text.grammar.declarations import FORMS

TEMPLATES = "template,form\n{name} left. {mask_token} ran off.,nom\nI took {mask_token} bag to {name}.,pos_dep\n"


def chat(number):
    turns = [
        ("system", f"Caller {number} is {{name}} ({{pronouns}})."),
        ("user", "What should I do for {name}?"),
        ("assistant", "Ring {name} and thank {mask_token}."),
    ]
    return {"form": "acc", "messages": [{"role": role, "content": text} for role, text in turns]}


@pytest.fixture
def server(monkeypatch, tmp_path):
    """The mock, beside two templates in own.csv, eight conversations in own.jsonl and one in one.jsonl."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("PARITY_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(requests, "_FIRST_WAIT", 0.001)
    Path("own.csv").write_text(TEMPLATES)
    Path("own.jsonl").write_text("\n".join(json.dumps(chat(number)) for number in range(8)))
    Path("one.jsonl").write_text(json.dumps(chat(0)))
    with MockServer() as mock:
        yield mock


class OnePerson(StandIn):
    """Every pronoun is the first person's to be named, where the chat is about one or the replies are random."""

    def links(self, text):
        words = list(WORD.finditer(text))
        found = (
            name for name in find_names(text) if text.count(name.text) > 1 and text[name.end : name.end + 1] != ":"
        )
        names = [name.start for name in found]
        first = names[0] if names else USER
        pronouns = {word.start(): link(Kind.PERSON, first) for word in words if word[0].lower() in FORMS}
        return pronouns | dict.fromkeys(names, link(Kind.NAME))


@pytest.fixture(autouse=True)
def stand_in_resolver(request, monkeypatch):
    if "real_resolver" not in request.fixturenames:
        use_in_commands(monkeypatch, OnePerson())


@pytest.fixture
def real_resolver():
    """Asking for it is enough."""
