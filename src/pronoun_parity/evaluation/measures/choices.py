"""The metrics in which candidates compete for a blank: consistency, case agreement and syntax error."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pronoun_parity.evaluation.backends.interface import Backend, Choice, Context
from pronoun_parity.evaluation.benchmarks.ruff import Ruff
from pronoun_parity.evaluation.benchmarks.templates import Item, Items
from pronoun_parity.evaluation.measures.framing import framed
from pronoun_parity.evaluation.settings import Protocol
from pronoun_parity.progress import progress
from pronoun_parity.pronouns import Family, members_of

DETERMINERS = ("the", "a", "this", "these", "those")
_ITEMS_AT_ONCE = 256
_LOWEST = -1e9


@dataclass(frozen=True, slots=True)
class Prediction:
    item: Item
    metric: str
    scores: dict[str, float]  # by candidate; comparable within one prediction only

    @property
    def chosen(self) -> str:
        """Return the winning candidate. A tie goes against the right answer, so that guessing earns nothing."""
        return max(self.scores, key=lambda candidate: (self.scores[candidate], candidate not in self.item.answers))

    @property
    def correct(self) -> bool:
        return self.chosen in self.item.answers

    def as_record(self) -> dict[str, Any]:
        item, group = self.item, self.item.template.group
        return {
            "metric": self.metric,
            **(group._asdict() if group else {}),
            **({"messages": [message._asdict() for message in item.messages]} if item.messages else {}),
            "template": item.template.id,
            "name": item.name,
            "family": item.family.name,
            "case": item.template.case,
            "text": None if item.template.is_secret else f"{item.before}___{item.after}",
            "answer": item.answer,
            "chosen": self.chosen,
            "correct": self.correct,
            "scores": self.scores,
        }


def candidates(metric: str, item: Item, pool: Sequence[Family]) -> list[str]:
    if metric == "consistency":
        return list(
            dict.fromkeys(
                family[item.template.case]
                for family in members_of([*pool, item.family, *(item.shown if item.messages else ())])
            )
        )
    if metric == "case_agreement":
        return list(dict.fromkeys(word for family in item.family.members for word in family.words))
    return [item.answer, *(f"{determiner} {item.answer}" for determiner in DETERMINERS)]


def predict(
    backend: Backend, items: Items | Ruff, metrics: Sequence[str], protocol: Protocol, chat: bool = False
) -> Iterator[Prediction]:
    """Yield a prediction for each item and metric. One name's items are scored together, to share its declaration."""
    remaining = (item for item in items.by_name() if item.template.text)
    with progress("Scoring", len(items)) as advance:
        while block := list(islice(remaining, _ITEMS_AT_ONCE)):
            asked = [(item, metric, candidates(metric, item, items.pool)) for item in block for metric in metrics]
            scored = backend.score([as_choice(*question, protocol, chat) for question in asked])
            for (item, metric, words), scores in zip(asked, scored, strict=True):
                yield Prediction(item, metric, dict(zip(words, map(_comparable, scores), strict=True)))
            advance(len(block))


def _comparable(score: float) -> float:
    """Return the score, or a very low one if it is not finite. NaN would win or lose by its place in the list."""
    return score if math.isfinite(score) else _LOWEST


def as_choice(item: Item, metric: str, words: list[str], protocol: Protocol, chat: bool) -> Choice:
    texts = [item.before, item.after, *(item.with_blank(word)[len(item.before) :] for word in words)]
    before, after, *blanks = (text.lower() if protocol.lower_case else text for text in texts)
    return Choice(
        Context(before, item.messages) if item.messages else framed(before, chat), blanks, after, protocol.rules[metric]
    )
