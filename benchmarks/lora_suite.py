"""The fixed items on which `lora` is judged. Settings are chosen on the half `dev`, and `test` is only reported."""

import random
import re
import tomllib
from itertools import islice, permutations, product
from pathlib import Path

from pronoun_parity.datasets import embedded
from pronoun_parity.evaluation.backends.interface import Choice, Context
from pronoun_parity.evaluation.benchmarks.conversations import UNSTATED, Conversations
from pronoun_parity.evaluation.benchmarks.loading import load_benchmarks
from pronoun_parity.evaluation.benchmarks.ruff import MOST_DISTRACTORS, Ruff
from pronoun_parity.evaluation.benchmarks.templates import BLANK, Template, filled
from pronoun_parity.pronouns import BINARY, Case, capitalise, parse_families, word_pattern
from pronoun_parity.text.slots import CASE_SLOTS, OTHER, Person, about_other, filled_pieces
from pronoun_parity.training.data.slotting import with_slots
from pronoun_parity.training.resolver.parts import gap_items

ITEMS = 300  # of each figure
POOL, WIDER_POOL = parse_families("he,she,they,xe"), parse_families("he,she,they,xe,ey,fae")
_CONVERSATIONS = {"dev": ["conversations-dev", "fresh-conversations-dev"], "test": ["conversations-test"]}
_GAP_PART = {"dev": "train", "test": "test"}  # `lora` trains on neither
_OPENING_WORDS, _FEWEST_TEMPLATES = 25, 15


def distracted(half):
    """Return items that need one person's pronoun after five sentences about another: RUFF's, or ours in its form."""
    if half == "test":
        return [item for item in Ruff(POOL, [MOST_DISTRACTORS], ITEMS, 0) if item.template.group.prompts == "ruff"]
    parts = tomllib.loads(Path(__file__).with_name("data").joinpath("distractors-dev.toml").read_text("utf-8"))
    rng, items = random.Random(0), []
    draws = list(product(parts["pairs"], parts["said"], permutations(POOL, 2)))
    for pair, case, families in rng.sample(draws, ITEMS):
        own, first, *later = rng.sample(parts["said"][case], 1 + MOST_DISTRACTORS)
        others = [first[0], *(short for _, short in later)]
        text = " ".join([own[0], *map(about_other, others), pair[case].replace("_", BLANK)])
        template = Template(id=f"{pair['roles'][0]}:{case}", case=Case(case), text=text, names=())
        items.append(filled(template, list(map(Person, pair["roles"], families))))
    return items


def conversations(half):
    """Return the items of each kind. Those of `unstated` all have someone else who is xe."""
    by_kind = {}
    for template in load_benchmarks(_CONVERSATIONS[half]):
        by_kind.setdefault(template.group.kind, []).append(template)
    drawn = {}
    for kind, templates in by_kind.items():
        if len(templates) < _FEWEST_TEMPLATES:
            continue
        items = [item for item in Conversations(templates, POOL, 8, 0) if kind != UNSTATED or item.others]
        by_template = [[item for item in items if item.template is template] for template in templates]
        in_turn = (item for turn in zip(*filter(None, by_template), strict=True) for item in turn)
        drawn[kind] = list(islice(in_turn, ITEMS))
    return drawn


def articles(half, family):
    """Return each pronoun but the first of Wikipedia paragraphs about one person, rewritten to the family."""
    texts = [text for text in _paragraphs(half) if len(word_pattern(BINARY).findall(text)) > 3]
    alone = [[text for text in texts if not word_pattern([other]).search(text)] for other in BINARY]
    slotted = with_slots([text for pair in zip(*alone, strict=False) for text in pair][: ITEMS // 2])
    return [choice for text in slotted if text and OTHER not in text for choice in _choices(text, family)][:ITEMS]


def ordinary_texts(half):
    """Return film reviews, or for `dev` news and the openings of Wikipedia paragraphs, half of those in lower case."""
    if half == "test":
        return embedded.held_out_documents()
    news = embedded.development_documents()
    openings = [" ".join(text.split()[:_OPENING_WORDS]) for text in _paragraphs(half)[len(news) - ITEMS :]]
    return news + [re.sub(r"(?=[.,])", " ", text.lower()) if n % 2 else text for n, text in enumerate(openings)]


def _paragraphs(half):
    texts = list(dict.fromkeys(item.text for item in gap_items(_GAP_PART[half])))
    return random.Random(0).sample(texts, len(texts))


def _choices(text, family):
    """Yield a choice for each pronoun but the first, with the right word first."""
    before, is_first = "", True
    for slot, piece in filled_pieces(text, Person("", family)):
        if slot in CASE_SLOTS:
            words = list(dict.fromkeys(one[CASE_SLOTS[slot]] for one in (family, *WIDER_POOL)))
            if not is_first:
                spelled = list(map(capitalise, words)) if piece[0].isupper() else words
                yield Choice(Context(before), spelled, "", "prefix")
            is_first = False
        before += piece
