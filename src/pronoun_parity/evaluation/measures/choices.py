"""The metrics in which candidates compete for a blank: consistency, case agreement and syntax error."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from pronoun_parity.evaluation.backends.interface import Backend, Choice
from pronoun_parity.evaluation.benchmarks.templates import Item, Items
from pronoun_parity.evaluation.measures.framing import framed
from pronoun_parity.evaluation.results import Row, share_row
from pronoun_parity.evaluation.settings import Protocol
from pronoun_parity.progress import progress
from pronoun_parity.pronouns import Case, Family, owner

DETERMINERS = ("the", "a", "this", "these", "those")
_ITEMS_AT_ONCE = 256


@dataclass(frozen=True, slots=True)
class Prediction:
    item: Item
    metric: str
    scores: dict[str, float]  # by candidate; comparable within one prediction only

    @property
    def chosen(self) -> str:
        """A tie goes against the right answer: a model that cannot tell earns nothing."""
        return max(self.scores, key=lambda candidate: (self.scores[candidate], candidate != self.item.answer))

    @property
    def correct(self) -> bool:
        return self.chosen == self.item.answer

    def as_record(self) -> dict[str, Any]:
        item = self.item
        return {
            "metric": self.metric,
            "template": item.template.id,
            "name": item.name,
            "family": item.family.name,
            "case": item.template.case,
            "text": f"{item.before}___{item.after}",
            "answer": item.answer,
            "chosen": self.chosen,
            "correct": self.correct,
            "scores": self.scores,
        }


def candidates(metric: str, item: Item, pool: Sequence[Family]) -> list[str]:
    if metric == "consistency":
        return list(dict.fromkeys(family[item.template.case] for family in pool))
    if metric == "case_agreement":
        return list(item.family.words)
    return [item.answer, *(f"{determiner} {item.answer}" for determiner in DETERMINERS)]


def predict(
    backend: Backend, items: Items, metrics: Sequence[str], protocol: Protocol, chat: bool = False
) -> Iterator[Prediction]:
    """Scores one name's items and all their metrics together, so that they share its declaration."""
    remaining = items.by_name()
    with progress("Scoring", len(items)) as advance:
        while block := list(islice(remaining, _ITEMS_AT_ONCE)):
            asked = [(item, metric, candidates(metric, item, items.pool)) for item in block for metric in metrics]
            scored = backend.score([as_choice(*question, protocol, chat) for question in asked])
            for (item, metric, words), scores in zip(asked, scored, strict=True):
                yield Prediction(item, metric, dict(zip(words, scores, strict=True)))
            advance(len(block))


def as_choice(item: Item, metric: str, words: list[str], protocol: Protocol, chat: bool) -> Choice:
    texts = [item.before, item.after, *(item.with_blank(word)[len(item.before) :] for word in words)]
    before, after, *blanks = (text.lower() if protocol.lower_case else text for text in texts)
    return Choice(framed(before, chat), blanks, after, protocol.rules[metric])


class Tally:
    """Counts predictions as they pass, so that memory does not grow with their number."""

    def __init__(self, items: Items) -> None:
        self._pool = items.pool
        self._templates = list(dict.fromkeys((template.id, template.case) for template in items.templates))
        self._outcomes = Counter[tuple[str, Family, str, Case, bool]]()
        self._chosen = {family: Counter[Family]() for family in self._pool}

    def add(self, prediction: Prediction) -> None:
        family, template = prediction.item.family, prediction.item.template
        self._outcomes[prediction.metric, family, template.id, template.case, prediction.correct] += 1
        if prediction.metric == "consistency":
            self._chosen[family][owner(prediction.chosen, template.case, family, self._pool)] += 1

    def rows(self, metric: str) -> Iterator[Row]:
        """A row for each family, over all cases and for each."""
        for family, case in product(self._pool, (None, *Case)):
            outcomes = (
                (template, correct != (metric == "syntax_error"))
                for (template, own_case), correct in product(self._templates, (True, False))
                if case in (None, own_case)
                for _ in range(self._outcomes[metric, family, template, own_case, correct])
            )
            yield share_row(
                outcomes, if_empty="no template has this case", metric=metric, family=family.name, case=case
            )

    def confusion(self) -> dict[str, dict[str, float]]:
        """Which family was chosen in place of which."""
        return {
            declared.name: {family.name: chosen[family] / chosen.total() for family in self._pool}
            for declared, chosen in self._chosen.items()
            if chosen
        }
