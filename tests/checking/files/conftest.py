import json
from pathlib import Path

import pytest
from stand_ins import LastNamed, use_in_commands


@pytest.fixture
def real_resolver():
    """Asking for it is enough."""


@pytest.fixture(autouse=True)
def scripted(request, monkeypatch):
    if "real_resolver" not in request.fixturenames:
        use_in_commands(monkeypatch, LastNamed("Robin Lindqvist Sam Alex Jo Kai Zoë Park Ash"))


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
