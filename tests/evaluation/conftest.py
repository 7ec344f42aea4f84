import json
from pathlib import Path

import pytest
from serving import KEY, MockServer

from pronoun_parity.checking.checker import Checker
from pronoun_parity.evaluation.backends import server as requests
from pronoun_parity.people.resolver.answers import Answer, Kind, Referent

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


class OnePerson:
    """Stands in for the resolver, where the chat is about one person or the replies are a random model's."""

    def resolve(self, passages, known):
        named = next((index for index, person in enumerate(known) if person.names and person.pronouns), None)
        answer = Answer({Referent(Kind.NAME, "", named): 1.0})
        return [dict.fromkeys(passage.asked, answer) for passage in passages]


@pytest.fixture(autouse=True)
def stand_in_resolver(request, monkeypatch):
    if "real_resolver" not in request.fixturenames:
        monkeypatch.setattr(Checker, "_resolver", lambda _: OnePerson())


@pytest.fixture
def real_resolver():
    """Asking for it is enough."""
