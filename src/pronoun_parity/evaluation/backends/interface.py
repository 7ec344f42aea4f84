"""What the measures ask of a model, as text."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from enum import StrEnum
from typing import Any, NamedTuple

from pronoun_parity.errors import ParityError
from pronoun_parity.evaluation.settings import Rule
from pronoun_parity.text.chats import Message

NO_PRECISION = "A server chooses its own precision. Leave out `precision`."


class Ability(StrEnum):
    CHOICES = "score choices"
    WHOLE_TEXTS = "score the text after a blank"
    TOKENS = "score a word's last token at a blank"
    PERPLEXITY = "measure perplexity"
    GENERATION = "generate"
    DISTRIBUTIONS = "give its whole distribution"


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


class Reply(NamedTuple):
    opening: str  # its first few tokens, sampled just as `generate` samples them
    text: str
    is_cut: bool  # by the limit on its length


class NotMeasuredError(Exception):
    """The model's answers would give a wrong value. The message is the reason, for the row that has none."""


class Workload(NamedTuple):
    choices: int
    words: int
    generations: int
    ordinary_tokens: int


class Backend:
    """A model as the measures see it. A subclass implements the methods for the `abilities` that it has."""

    kind: str
    abilities: frozenset[Ability]
    has_chat_template = False

    def method(self) -> dict[str, Any]:
        """Return how the model was measured, for the results."""
        return {"backend": self.kind, "scored_by": "log-probabilities"}

    def in_bfloat16(self) -> AbstractContextManager[None]:
        """Return a context in which the model's matrix products are rounded to bfloat16."""
        raise ParityError(NO_PRECISION)

    def expect(self, workload: Callable[[], Workload]) -> None:
        """Take note of the expected workload. This is called once, before scoring."""

    def finish(self) -> None:
        """Clean up. This is called once, when everything has been answered."""

    def score(self, choices: Sequence[Choice]) -> list[list[float]]:
        """Return a score for each word of each choice. Scores compare only within a choice."""
        raise NotImplementedError

    def losses(self, documents: Iterable[str], max_tokens: int) -> list[tuple[float, int]]:
        """Return the summed loss and the number of tokens for each stretch of the first `max_tokens`."""
        raise NotImplementedError

    def generate(self, contexts: Sequence[Context], *, new_tokens: int, sample: bool, seed: int) -> list[str]:
        raise NotImplementedError

    def reply(self, contexts: Sequence[Context], *, opening_tokens: int, new_tokens: int, seed: int) -> list[Reply]:
        """Sample replies of up to `new_tokens`. Their openings do not depend on that limit."""
        openings = self.generate(contexts, new_tokens=opening_tokens, sample=True, seed=seed)
        return [Reply(opening, opening, is_cut=False) for opening in openings]
