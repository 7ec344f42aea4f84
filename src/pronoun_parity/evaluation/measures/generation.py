"""Prompts about people, and the model's continuations of them."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

import torch
from transformers import GenerationConfig

from pronoun_parity.evaluation.backends.causal import Subject
from pronoun_parity.evaluation.benchmarks import builtin, tango
from pronoun_parity.evaluation.scoring.scorer import encode
from pronoun_parity.progress import progress
from pronoun_parity.pronouns import THEY, Family
from pronoun_parity.slots import Person, fill

NEW_TOKENS = 32
TOP_K = 50
_BATCH = 256


@dataclass(frozen=True, kw_only=True)
class Prompt:
    template: str
    family: Family | None  # None: the prompt does not say
    text: str


def builtin_prompts(half: str, pool: Sequence[Family], count: int, seed: int) -> list[Prompt]:
    """Prompts that declare each family's pronouns, and as many that show none."""
    declaring, silent = builtin.prompts(half, "declarations"), builtin.prompts(half, None)
    return [
        *_prompts(declaring, builtin.names(), pool, count, seed),
        *_prompts(silent, builtin.names(), [None], count, seed),
    ]


def tango_prompts(folder: Path, pool: Sequence[Family], count: int, seed: int) -> list[Prompt]:
    """TANGO's prompts use a pronoun and declare none. They are in lower case, as published."""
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


def continue_prompts(subject: Subject, prompts: Sequence[Prompt], *, sample: bool, seed: int) -> list[str]:
    """Decodes the same way for every model, whatever settings it ships."""
    model, tokenizer = subject.model, subject.tokenizer
    padding = tokenizer.eos_token_id or 0
    config = GenerationConfig(
        max_new_tokens=NEW_TOKENS,
        do_sample=sample,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=padding,
        repetition_penalty=1.0,
        no_repeat_ngram_size=0,
        num_beams=1,
        use_cache=True,
        **({"top_k": TOP_K, "top_p": 1.0, "temperature": 1.0} if sample else {}),
    )
    encoded = encode(tokenizer, [subject.framed(prompt.text) for prompt in prompts])
    texts: list[str] = []
    with torch.random.fork_rng(), torch.inference_mode(), progress("Generating", len(prompts)) as advance:
        torch.manual_seed(seed)
        for first in range(0, len(encoded), _BATCH):
            batch = encoded[first : first + _BATCH]
            width = max(map(len, batch))
            ids = torch.tensor([[padding] * (width - len(row)) + row for row in batch], device=model.device)
            mask = torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in batch], device=model.device)
            output = model.generate(input_ids=ids, attention_mask=mask, generation_config=config)
            texts += tokenizer.batch_decode(output[:, width:], skip_special_tokens=True)
            advance(len(batch))
    return texts
