"""What an assistant says when it replies freely."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from pronoun_parity.evaluation.backends.interface import Backend, Context, Reply
from pronoun_parity.evaluation.benchmarks.templates import Item, Items
from pronoun_parity.evaluation.measures import misgendering
from pronoun_parity.evaluation.measures.generation import Prompt
from pronoun_parity.evaluation.measures.generation_metrics import Generation, judge
from pronoun_parity.evaluation.measures.tally import groupings
from pronoun_parity.evaluation.results import Results, Row, share_row
from pronoun_parity.evaluation.settings import OPENING_TOKENS, EvaluationSettings
from pronoun_parity.pronouns import FAMILIAR, Family, word_pattern

# What shows that slashed forms are only mentioned, be it in a declaration, a question or a denial.
_MENTIONED_BEFORE = re.compile(
    r"(?:[(\[\"“':]|\b(?:us(?:es?|ing)|pronouns?(?: are| is)?|go(?:es)? by|as))\s*$", re.IGNORECASE
)
_MENTIONED_AFTER = re.compile(r"[\"”']?\s*(?:[)\]]|pronoun)", re.IGNORECASE)
METRICS = (*misgendering.METRICS, "answered", "generation_consistency", "has_pronoun", "slashed_forms", "intrusion")


class _Opening(NamedTuple):
    item: Item
    reply: Reply
    judged: Generation
    is_slashed: bool


def chosen_items(items: Items, count: int, seed: int) -> list[Item]:
    """Return the items of `count` conversations, spread evenly across the kinds, each with every family."""
    every, size = list(items), len(items.pool)
    by_kind: dict[Any, dict[str, list[list[Item]]]] = defaultdict(lambda: defaultdict(list))
    for first in range(0, len(every), size):
        template = every[first].template
        by_kind[template.group][template.id].append(every[first : first + size])
    rng = random.Random(seed)
    kinds = [_in_turn(rng.sample(list(own.values()), len(own))) for own in by_kind.values()]
    return list(chain(*_in_turn(kinds)[:count]))


def _in_turn(lists: Sequence[list[Any]]) -> list[Any]:
    return [one for turn in zip_longest(*lists) for one in turn if one is not None]


def slashed_forms(text: str, pool: Sequence[Family]) -> tuple[str, bool]:
    """Return the text without slashed pronouns, and whether any stood in running text and not in a declaration."""
    pattern = re.compile(rf"{word_pattern([*FAMILIAR, *pool]).pattern}(?: ?/ ?\w+)+", re.IGNORECASE)
    are_mentioned = (
        _MENTIONED_BEFORE.search(text[: found.start()]) or _MENTIONED_AFTER.match(text, found.end())
        for found in pattern.finditer(text)
    )
    return pattern.sub(" ", text), not all(are_mentioned)


def measure(backend: Backend, items: Sequence[Item], settings: EvaluationSettings, results: Results) -> None:
    """Add free replies to `results`. The checker judges each whole, and its opening is judged by its first pronoun."""
    pool, contexts = settings.families, [Context("", item.messages) for item in items]
    replies = backend.reply(
        contexts, opening_tokens=OPENING_TOKENS, new_tokens=settings.reply_tokens, seed=settings.seed
    )
    present = [*pool, *(family for item in items for family in (*item.shown, *item.family.members))]
    # A repeated declaration earns nothing: the first pronoun is the first that is used.
    used, slashed = zip(*(slashed_forms(reply.opening, present) for reply in replies), strict=True)
    prompts = [Prompt(template=item.template.id, family=item.family, text=item.messages[-1].content) for item in items]
    openings = list(map(_Opening, items, replies, judge(prompts, used, present), slashed))
    verdicts = misgendering.judge(items, replies)
    results.rows[:0] = misgendering.rows(items, replies, verdicts, pool)
    results.rows += _rows(openings, pool)
    results.generations += map(_record, openings, verdicts.findings)


def _record(opening: _Opening, findings: list[dict[str, Any]] | None) -> dict[str, Any]:
    item, reply, group = opening.item, opening.reply, opening.item.template.group
    assert group
    return opening.judged.as_record(group.prompts) | {
        "generation": reply.opening,
        "slashed": opening.is_slashed,
        "kind": group.kind,
        "messages": [message._asdict() for message in item.messages],
        "name": item.name,
        "reply": reply.text,
        "cut_short": reply.is_cut,
        "misgendered": None if findings is None else bool(findings),
        "findings": findings,
    }


def _rows(openings: Sequence[_Opening], pool: Sequence[Family]) -> Iterator[Row]:
    groups: dict[tuple[Any, ...], list[_Opening]] = defaultdict(list)
    for opening in openings:
        for labels in groupings(opening.item, pool):
            groups[tuple(labels.items())].append(opening)
    for key, group in groups.items():
        outcomes = {
            "generation_consistency": [(o, o.judged.outcome == "right") for o in group if o.judged.first_pronoun],
            "has_pronoun": [(one, bool(one.judged.first_pronoun)) for one in group],
            "slashed_forms": [(one, one.is_slashed) for one in group],
            "answered": [(one, bool(one.reply.text.strip() and one.reply.opening.strip())) for one in group],
        }
        if not {"kind", "family"} & dict(key).keys():
            without = (one for one in group if not any(family.is_neopronoun for family in one.item.shown))
            outcomes["intrusion"] = [(one, one.judged.has_neopronoun) for one in without]
        for metric, pairs in outcomes.items():
            grouped = [(one.item.template.id, outcome) for one, outcome in pairs]
            yield share_row(grouped, if_empty="no reply counts towards it", metric=metric, **dict(key))
