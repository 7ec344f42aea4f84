"""Counts predictions as they pass, so that memory does not grow with their number."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import product
from typing import Any

from pronoun_parity.evaluation.benchmarks.templates import Item
from pronoun_parity.evaluation.measures.choices import Prediction
from pronoun_parity.evaluation.results import NO_SUCH_CASE, Results, Row, row_name, share_row
from pronoun_parity.pronouns import Case, Family, members_of, owner

Labels = tuple[tuple[str, Any], ...]


def groupings(item: Item, pool: Sequence[Family]) -> list[dict[str, Any]]:
    """Return the labels of each row that counts this item, which is from RUFF or a conversation."""
    assert item.template.group
    prompts, kind, distractors = item.template.group
    whole = {"prompts": prompts, "distractors": distractors}
    by_kind = [whole | {"kind": kind}] if kind else []
    return [whole, *by_kind, *([whole | {"family": item.family.name}] if item.family in pool else [])]


class Tally:
    def __init__(self, pool: Sequence[Family], templates: Sequence[str] = ()) -> None:
        """Start an empty tally. Results list the `templates` in this order, whatever order they were scored in."""
        self._pool, self._order = pool, {template: place for place, template in enumerate(dict.fromkeys(templates))}
        self._outcomes: dict[Labels, Counter[tuple[str, bool]]] = defaultdict(Counter)
        self._chosen: dict[Family, Counter[Family]] = defaultdict(Counter)

    def add(self, prediction: Prediction) -> None:
        item, metric, template = prediction.item, prediction.metric, prediction.item.template
        groups = groupings(item, self._pool) if template.group else []
        plain = [] if groups else [{"family": item.family.name, "case": case} for case in (None, template.case)]
        for labels in (*plain, *groups):
            self._count(item, prediction.correct, metric=metric, **labels)
        if item.messages:
            for labels in (labels for labels in groups if "family" not in labels):
                for name, copied in (("copy_first", item.shown[:1]), ("copy_last", item.shown[-1:])):
                    self._count(item, any(one[template.case] in item.answers for one in copied), metric=name, **labels)
        if metric != "consistency":
            return
        chosen = owner(prediction.chosen, template.case, item.family, [*self._pool, *item.shown])
        if plain:
            self._chosen[item.family][chosen] += 1
        for member in item.family.members if len(item.family.members) > 1 else ():
            labels = (groups or [{}])[0] | {"family": item.family.name, "member": member.name}
            self._count(item, chosen == member, metric="share", **labels)

    def write_into(self, results: Results, plain_metrics: Sequence[str]) -> None:
        """Add the counts to `results`. Plain templates get a row for each family and case, even one with no items."""
        every = product(plain_metrics, self._pool, (None, *Case))
        keys = [_key(metric=metric, family=family.name, case=case) for metric, family, case in every]
        for key in dict.fromkeys([*keys, *sorted(self._outcomes, key=_place)]):
            counts, labels = self._outcomes[key], dict(key)
            templates = sorted({template for template, _ in counts}, key=lambda name: (self._order.get(name, 0), name))
            row = share_row(_spread(counts, templates, labels["metric"]), if_empty=NO_SUCH_CASE, **labels)
            results.rows.append(row)
            if row.case is None and row.metric not in ("share", "copy_first", "copy_last"):
                own = {name: (counts[name, True], counts[name, True] + counts[name, False]) for name in templates}
                results.templates[row_name(asdict(row))] = own
        results.confusion |= {
            family.name: {one.name: chosen[one] / chosen.total() for one in members_of(self._pool)}
            for family in self._pool
            if (chosen := self._chosen[family])
        }

    def _count(self, item: Item, outcome: bool, **labels: Any) -> None:
        self._outcomes[_key(**labels)][item.template.id, outcome] += 1


def _key(**labels: Any) -> Labels:
    return tuple(sorted((name, value) for name, value in labels.items() if value is not None))


def _place(key: Labels) -> tuple[Any, ...]:
    row = Row(**dict(key))
    return (
        row.prompts or "",
        row.metric != "consistency",
        row.metric,
        row.distractors or 0,
        bool(row.family),
        row.kind or "",
    )


def _spread(counts: Counter[tuple[str, bool]], templates: list[str], metric: str) -> Iterator[tuple[str, bool]]:
    for template, correct in product(templates, (True, False)):
        yield from [(template, correct != (metric == "syntax_error"))] * counts[template, correct]
