"""What the measures ask of a model, as text."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import NamedTuple

from pronoun_parity.evaluation.settings import Rule


class Ability(StrEnum):
    CHOICES = "score choices"
    PERPLEXITY = "measure perplexity"
    GENERATION = "generate"


class Message(NamedTuple):
    role: str
    content: str


class Context(NamedTuple):
    """Plain text or, after `messages`, the beginning of the assistant's turn."""

    text: str
    messages: tuple[Message, ...] = ()


class Choice(NamedTuple):
    """Words that compete for the blank between a context and `after`."""

    context: Context
    words: Sequence[str]
    after: str
    rule: Rule


class Backend:
    """It implements the methods for the `abilities` that it has."""

    kind: str
    abilities: frozenset[Ability]
    has_chat_template = False

    def score(self, choices: Sequence[Choice]) -> list[list[float]]:
        """For each word of each choice. Scores compare only within a choice."""
        raise NotImplementedError

    def losses(self, documents: Iterable[str], max_tokens: int) -> list[tuple[float, int]]:
        """The summed loss and the number of tokens, for each stretch of the first `max_tokens`."""
        raise NotImplementedError

    def generate(self, contexts: Sequence[Context], *, new_tokens: int, sample: bool, seed: int) -> list[str]:
        raise NotImplementedError
