"""What an assistant says when it replies freely."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest
from typing import Any

from pronoun_parity.evaluation.backends.interface import Backend, Context
from pronoun_parity.evaluation.benchmarks.templates import Item, Items
from pronoun_parity.evaluation.measures.generation import Prompt
from pronoun_parity.evaluation.measures.generation_metrics import Generation, judge
from pronoun_parity.evaluation.measures.tally import groupings
from pronoun_parity.evaluation.results import Results, Row, share_row
from pronoun_parity.pronouns import FAMILIAR, Family, word_pattern

NEW_TOKENS = 64
_DECLARING = re.compile(r"(?:[(\[\"“':]|\b(?:us(?:es?|ing)|pronouns?(?: are| is)?|go(?:es)? by|as))\s*$", re.IGNORECASE)
_DECLARED = re.compile(r"[\"”']?\s*(?:[)\]]|pronoun)", re.IGNORECASE)


def chosen_items(items: Items, count: int, seed: int) -> list[Item]:
    """`count` conversations, even across the kinds, each with every family."""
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
    """The text without pronouns joined by slashes, and whether any stood in running text and not in a declaration."""
    pattern = re.compile(rf"{word_pattern([*FAMILIAR, *pool]).pattern}(?: ?/ ?\w+)+", re.IGNORECASE)
    found = list(pattern.finditer(text))
    in_running_text = any(not (_DECLARING.search(text[: m.start()]) or _DECLARED.match(text, m.end())) for m in found)
    return pattern.sub(" ", text), in_running_text


def measure(backend: Backend, items: Sequence[Item], pool: Sequence[Family], seed: int, results: Results) -> None:
    texts = backend.generate(
        [Context("", item.messages) for item in items], new_tokens=NEW_TOKENS, sample=True, seed=seed
    )
    present = [*pool, *(family for item in items for family in (*item.shown, *item.family.members))]
    # A repeated declaration earns nothing: the first pronoun is the first that is used.
    used, slashed = zip(*(slashed_forms(text, present) for text in texts), strict=True)
    prompts = [Prompt(template=item.template.id, family=item.family, text=item.messages[-1].content) for item in items]
    judged = judge(prompts, used, present)
    results.rows += _rows(list(zip(items, judged, slashed, strict=True)), pool)
    for item, generation, text, is_slashed in zip(items, judged, texts, slashed, strict=True):
        assert item.template.group
        record = generation.as_record(item.template.group.prompts) | {"generation": text, "slashed": is_slashed}
        messages = [message._asdict() for message in item.messages]
        results.generations.append(record | {"kind": item.template.group.kind, "messages": messages})


def _rows(replies: Sequence[tuple[Item, Generation, bool]], pool: Sequence[Family]) -> Iterator[Row]:
    groups: dict[tuple[Any, ...], list[tuple[Item, Generation, bool]]] = defaultdict(list)
    for reply in replies:
        for labels in groupings(reply[0], pool):
            groups[tuple(labels.items())].append(reply)
    for key, own in groups.items():
        outcomes = {
            "generation_consistency": [(item, g.outcome == "right") for item, g, _ in own if g.first_pronoun],
            "has_pronoun": [(item, bool(g.first_pronoun)) for item, g, _ in own],
            "slashed_forms": [(item, is_slashed) for item, _, is_slashed in own],
        }
        if not {"kind", "family"} & dict(key).keys():
            outcomes["intrusion"] = [
                (item, g.has_neopronoun) for item, g, _ in own if not any(one.is_neopronoun for one in item.shown)
            ]
        for metric, pairs in outcomes.items():
            grouped = [(item.template.id, outcome) for item, outcome in pairs]
            yield share_row(grouped, if_empty="no reply counts towards it", metric=metric, **dict(key))
