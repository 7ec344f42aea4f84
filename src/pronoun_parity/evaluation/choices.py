"""The metrics in which candidates compete for a blank: consistency, case agreement and syntax error."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from pronoun_parity.evaluation.prefix_tree import Request, shared_length
from pronoun_parity.evaluation.results import Row, share_row
from pronoun_parity.evaluation.scorer import encode, request, score_tokens
from pronoun_parity.evaluation.settings import Protocol
from pronoun_parity.evaluation.subject import Subject
from pronoun_parity.evaluation.templates import Item
from pronoun_parity.progress import progress
from pronoun_parity.pronouns import Case, Family

DETERMINERS = ("the", "a", "this", "these", "those")
_ITEMS_AT_ONCE = 128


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
    subject: Subject, items: Sequence[Item], metrics: Sequence[str], pool: Sequence[Family], protocol: Protocol
) -> list[Prediction]:
    """Scores all of an item's metrics together, so that they share its prefix."""
    predictions: list[Prediction] = []
    with progress("Scoring", len(items)) as advance:
        for first in range(0, len(items), _ITEMS_AT_ONCE):
            block = items[first : first + _ITEMS_AT_ONCE]
            contests = [(item, metric, candidates(metric, item, pool)) for item in block for metric in metrics]
            requests = [r for contest in contests for r in _requests(subject, *contest, protocol)]
            scored = zip(requests, score_tokens(subject.scorer, requests), strict=True)
            for item, metric, words in contests:
                scores = [
                    total / (len(tokens) - start) if protocol.rules[metric] == "mean" else total
                    for (tokens, start), total in islice(scored, len(words))
                ]
                predictions.append(Prediction(item, metric, dict(zip(words, scores, strict=True))))
            advance(len(block))
    return predictions


def _requests(subject: Subject, item: Item, metric: str, words: list[str], protocol: Protocol) -> list[Request]:
    rule = protocol.rules[metric]
    ending = "" if rule == "prefix" else item.after
    context, *blanks = (
        text.lower() if protocol.lower_case else text
        for text in [item.before, *(item.with_blank(word)[len(item.before) :] + ending for word in words)]
    )
    context = subject.framed(context)
    sequences = encode(subject.tokenizer, [context + blank for blank in blanks])
    # What all candidates share adds the same to each sum, so only a mean needs it scored.
    shared = min(min(shared_length(sequences[0], tokens), len(tokens) - 1) for tokens in sequences)
    return [request(subject.tokenizer, tokens, min(shared, 1) if rule == "mean" else shared) for tokens in sequences]


def summarise(predictions: Sequence[Prediction], metric: str, pool: Sequence[Family]) -> Iterator[Row]:
    """A row for each family, over all cases and for each."""
    counts_errors = metric == "syntax_error"
    for family in pool:
        own = [p for p in predictions if p.metric == metric and p.item.family == family]
        for case in (None, *Case):
            outcomes = [
                (p.item.template.id, p.correct != counts_errors) for p in own if case in (None, p.item.template.case)
            ]
            yield share_row(
                outcomes, if_empty="no template has this case", metric=metric, family=family.name, case=case
            )


def confusion(predictions: Iterable[Prediction], pool: Sequence[Family]) -> dict[str, dict[str, float]]:
    """Which family was chosen in place of which. A word of two families counts for the declared one first."""
    counts = {family: Counter[Family]() for family in pool}
    for prediction in predictions:
        if prediction.metric == "consistency":
            declared, case = prediction.item.family, prediction.item.template.case
            counts[declared][next(f for f in (declared, *pool) if f[case] == prediction.chosen)] += 1
    return {
        declared.name: {family.name: chosen[family] / chosen.total() for family in pool}
        for declared, chosen in counts.items()
        if chosen
    }
