"""What `conversations` lacks: the user's own pronouns, pronouns that are only used, and chats of over 1,000 words."""

import random
import tomllib
from collections.abc import Iterator, Sequence
from importlib.resources import files

from pronoun_parity.evaluation.benchmarks import builtin
from pronoun_parity.evaluation.benchmarks.conversations import SELF, read_conversation
from pronoun_parity.evaluation.benchmarks.templates import Template
from pronoun_parity.text.chats import ASSISTANT, USER

NAME = "more-conversations"
_KINDS = (SELF, "used", "long")
_SMALL_TALK = "..."
_FEWEST_WORDS = 1000  # of small talk in a long chat


def half(name: str) -> list[Template]:
    data = tomllib.loads(files(__package__).joinpath(f"data/{NAME}-{name}.toml").read_text(encoding="utf-8"))
    templates: list[Template] = []
    for kind in _KINDS:
        for form, *turns in data[kind]:
            label = f"{NAME}-{name}:{len(templates)}"
            messages = [{"role": role, "content": said} for role, said in _turns(turns, data["small_talk"], label)]
            record = {"kind": kind, "form": form, "messages": messages}
            templates.append(read_conversation(record, builtin.names(), NAME, label))
    return templates


def _turns(turns: Sequence[str], small_talk: Sequence[list[str]], seed: str) -> Iterator[tuple[str, str]]:
    """Yield a chat's roles and texts, with its own choice and order of small talk spread over the marked places."""
    exchanges = random.Random(seed).sample(small_talk, len(small_talk))
    while sum(len(said.split()) for exchange in exchanges[:-1] for said in exchange) > _FEWEST_WORDS:
        exchanges.pop()
    places = [number for number, turn in enumerate(turns) if turn == _SMALL_TALK]
    for number, turn in enumerate(turns):
        if number in places:
            for exchange in exchanges[places.index(number) :: len(places)]:
                yield from zip((USER, ASSISTANT), exchange, strict=True)
        else:
            role, _, said = turn.partition(": ")
            yield role, said
