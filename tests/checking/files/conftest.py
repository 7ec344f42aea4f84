import json
from pathlib import Path

import pytest

from pronoun_parity.checking.checker import Checker
from pronoun_parity.people.resolver.answers import Answer, Kind, Referent


class LastNamed:
    """In place of the resolver: a word is the known person's who was named last. After "maybe", it is unsure."""

    def resolve(self, passages, known):
        answers, earlier = [], ""
        for passage in passages:
            answers.append({span: self._answer(earlier + passage.text[: span[0]], known) for span in passage.asked})
            earlier += passage.text + "\n"
        return answers

    def _answer(self, before, known):
        places = [(before.rfind(one.names[0].split()[0]), index) for index, one in enumerate(known)]
        place, index = max(places, default=(-1, None))
        if place < 0:
            return Answer({Referent(Kind.GROUP): 1.0})
        chance = 0.6 if before.lower().endswith("maybe ") else 1.0
        return Answer({Referent(Kind.NAME, known[index].names[0], index): chance, Referent(Kind.GROUP): 1 - chance})


@pytest.fixture(autouse=True)
def scripted(monkeypatch, tmp_path_factory):
    monkeypatch.setattr(Checker, "_resolver", lambda self: LastNamed())
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))


@pytest.fixture
def write():
    """Writes a text, or a list as JSON Lines."""

    def write(name, content):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else "".join(json.dumps(record) + "\n" for record in content)
        path.write_bytes(text.encode())
        return path

    return write


@pytest.fixture
def chat():
    """A record in which the user and the assistant take turns."""
    return lambda *turns: {
        "messages": [{"role": ("user", "assistant")[index % 2], "content": text} for index, text in enumerate(turns)]
    }


@pytest.fixture
def report(parity):
    """The command's JSON."""
    return lambda *arguments, status=1, **options: json.loads(
        parity("check", *arguments, "--json", status=status, **options).out
    )
