"""Every update's windows, in order, drawn before training starts."""

import random
from collections.abc import Mapping
from typing import Any

from pronoun_parity.progress import note
from pronoun_parity.training.resolver.examples import Example, examples_of
from pronoun_parity.training.resolver.parts import SOURCES, Part
from pronoun_parity.training.resolver.recasting import binary_mentions
from pronoun_parity.training.resolver.renaming import NameStock

Batch = list[Example]

_SORTED_TOGETHER = 192  # windows, so that those of a batch are of about one length


def draw_batches(
    part: Part,
    tokens: Mapping[str, int],
    tokenizer: Any,
    *,
    seed: int,
    window: int,
    they: float,
    batch_tokens: int,
    renamed: float = 0.0,
) -> list[Batch]:
    """`tokens` is how many come from each source, in as many passes over it as that takes."""
    chance = random.Random(seed)
    timed: list[tuple[float, Example]] = []
    for name, wanted in tokens.items():
        if not wanted:
            continue
        texts = SOURCES[name](part)
        chance.shuffle(texts)
        mentions, taken, passes = binary_mentions(texts), 0, 0.0
        stock = NameStock.of(texts)
        while taken < wanted:
            examples: list[Example] = []
            for text, own in zip(texts, mentions, strict=True):
                new_names = stock.edits(text, chance) if renamed and chance.random() < renamed else []
                drawn = examples_of(text, own, tokenizer, chance, window=window, they=they, new_names=new_names)
                examples += (example for example in drawn if example.questions)
            chance.shuffle(examples)
            for example in examples:
                if taken < wanted:
                    # Each source is spread over the whole run, one pass after another.
                    timed.append((taken / wanted, example))
                    taken += len(example.tokens.ids)
                    passes += 1 / len(examples)
        note(f"{name}, {part}: {taken:,} tokens, which is {passes:.1f} passes over {len(texts):,} texts")
    in_order = [example for _, example in sorted(timed, key=lambda pair: pair[0])]
    batches = []
    for first in range(0, len(in_order), _SORTED_TOGETHER):
        own_batches = _by_length(in_order[first : first + _SORTED_TOGETHER], batch_tokens)
        batches += chance.sample(own_batches, len(own_batches))
    return batches


def _by_length(examples: list[Example], batch_tokens: int) -> list[Batch]:
    batches: list[Batch] = [[]]
    for example in sorted(examples, key=lambda example: len(example.tokens.ids)):
        if batches[-1] and (len(batches[-1]) + 1) * len(example.tokens.ids) > batch_tokens:
            batches.append([])
        batches[-1].append(example)
    return batches
