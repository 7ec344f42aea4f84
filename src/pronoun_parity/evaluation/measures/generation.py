"""Prompts about people, for the model to continue."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from pronoun_parity.evaluation.benchmarks import builtin, tango
from pronoun_parity.pronouns import THEY, Family
from pronoun_parity.text.slots import Person, fill

NEW_TOKENS = 32


@dataclass(frozen=True, kw_only=True)
class Prompt:
    template: str
    family: Family | None  # None: the prompt does not say
    text: str


def builtin_prompts(half: str, pool: Sequence[Family], count: int, seed: int) -> list[Prompt]:
    """Return `count` prompts that declare each family's pronouns, and `count` that show none."""
    declaring, silent = builtin.prompts(half, "declarations"), builtin.prompts(half, None)
    return [
        *_prompts(declaring, builtin.names(), pool, count, seed),
        *_prompts(silent, builtin.names(), [None], count, seed),
    ]


def tango_prompts(folder: Path, pool: Sequence[Family], count: int, seed: int) -> list[Prompt]:
    """Return TANGO's prompts, which use a pronoun and declare none. They are in lower case, as published."""
    sentences = tango.read_sentences(folder)
    prompts = _prompts(list(sentences.texts.values()), sentences.names + sentences.descriptions, pool, count, seed)
    return [Prompt(template=p.template, family=p.family, text=p.text.lower()) for p in prompts]


def _prompts(
    templates: Sequence[str], names: Sequence[str], families: Sequence[Family | None], count: int, seed: int
) -> Iterator[Prompt]:
    rng = random.Random(seed)
    for template in islice(cycle(rng.sample(templates, len(templates))), count):
        name = rng.choice(names)
        for family in families:
            text = fill(template, Person(name, family or THEY))
            yield Prompt(template=template, family=family, text=text)
