"""Short texts about a named person, whose pronouns are drawn evenly from the families."""

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, permutations

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedTokenizerBase

from pronoun_parity.datasets.chat_files import as_text
from pronoun_parity.pronouns import FAMILIAR, Family
from pronoun_parity.text.grammar.mentions import find_mentions
from pronoun_parity.text.slots import CASE_SLOTS, OTHER, Person, about_other, filled_pieces
from pronoun_parity.tokenization.forms import start_tokens
from pronoun_parity.training.context import TrainingContext
from pronoun_parity.training.data.slotting import BINARY_PRONOUN, SENTENCE_END, SLOT_SYNTAX, slotted
from pronoun_parity.training.data.standing import base_standing
from pronoun_parity.training.data.tensors import NO_CHOICE, Examples, MarkedText, Rivals, Use, located
from pronoun_parity.training.data.wordings import naming_sentences, wordings
from pronoun_parity.training.settings import TrainingSettings

LOWER_CASED = 0.3
# The projection costs more than the rest of a small model, so a passage's other tokens are sampled.
_SAMPLED_SHARE = 0.125
_ENOUGH_FRAMES = 300
_TOKENS_A_PASSAGE = 64  # more than their mean
_MAX_FRAMES, _MAX_WORDS = 8000, 36
_DECLARED_PAIRS = 0.3  # of `declarations`, in passages with two people
_LEAST_STANDING, _STANDING_POWER = 0.1, 12  # at 0.7 against 0.5, the first is asked about 32 times in 33


def build(context: TrainingContext, part: str) -> Examples:
    settings, schedule = context.settings, context.settings.schedule
    texts = [as_text(document) for document, _ in context.parts[part]] if settings.data.written < 1 else []
    frames = corpus_frames(texts, settings.seed) if texts else []
    if part == "train" and 0 < len(frames) < _ENOUGH_FRAMES:  # a few sentences would be learnt by heart
        settings = settings.changed(written=1 - (1 - settings.data.written) * len(frames) / _ENOUGH_FRAMES)
    rng = random.Random(f"{settings.seed}:{part}")
    standing = base_standing(context) if part == "train" and settings.data.two_people else {}
    passages = draw_passages(frames, context.pool, settings, rng, standing)
    tokens = schedule.max_tokens if part == "train" else (schedule.validation_examples or 256) * _TOKENS_A_PASSAGE
    assert tokens
    return passage_examples(passages, context.tokenizer, context.rivals, tokens, settings)


def declaration(rng: random.Random) -> str:
    return rng.choice(wordings()["declarations"]).replace("{forms}", rng.choice(wordings()["forms"]))


def corpus_frames(documents: Sequence[str], seed: int) -> list[str]:
    """Return frames: one or two real sentences about one person, with slots for their pronouns and verbs."""
    texts: list[str] = []
    for document in random.Random(seed).sample(documents, len(documents)):
        sentences = SENTENCE_END.split(document)
        for first, second in zip(sentences, [*sentences[1:], ""], strict=True):
            both = f"{first} {second}"
            text = both if BINARY_PRONOUN.search(second) and len(both.split()) <= _MAX_WORDS else first
            if BINARY_PRONOUN.search(first) and len(text.split()) <= _MAX_WORDS and not SLOT_SYNTAX.search(text):
                texts.append(text.strip())
        if len(texts) >= _MAX_FRAMES:
            break
    return [
        slotted(text, mentions, name_first=True)
        for text, mentions in zip(texts, find_mentions(texts, agreement=True), strict=True)
        if len({mention.families for mention in mentions}) == 1
    ]


def draw_passages(
    frames: Sequence[str],
    families: Sequence[Family],
    settings: TrainingSettings,
    rng: random.Random,
    standing: Mapping[Family, float],
) -> Iterator[MarkedText]:
    """Yield passages without end. Names are drawn independently of pronouns, so that a name tells nothing.

    Rows cannot learn which of two people a pronoun in use belongs to, so there one family gains what another loses.
    The one with the higher `standing` is asked about more often, so that it keeps what it had.
    """
    parts = wordings()
    sentences, naming = list(chain(*parts["sentences"].values())), naming_sentences()
    pairs = list(permutations(families, 2))
    weights = [_pair_weight(*(standing.get(family, 0) + _LEAST_STANDING for family in pair)) for pair in pairs]
    while True:
        names, pair = rng.sample(parts["names"], 2), rng.choice(pairs)
        has_second = rng.random() < settings.data.two_people
        declares = rng.random() < settings.data.declarations * (_DECLARED_PAIRS if has_second else 1)
        if has_second and not declares:
            (pair,) = rng.choices(pairs, weights)
        people = list(map(Person, names, pair))
        lead, second_lead = (declaration(rng) if declares else rng.choice(naming) for _ in people)
        is_written = not frames or rng.random() < settings.data.written
        body = rng.sample(sentences, rng.randint(1, 2)) if is_written else [rng.choice(frames)]
        leads = rng.sample([lead, about_other(second_lead)], 2) if has_second else [lead]
        asides = rng.sample(parts["asides"], rng.choice((0, 1, 1) if is_written else (0, 0, 1)))
        if has_second and not body[0].startswith("{name}"):
            asides = [rng.choice([aside for aside in parts["asides"] if "{name}" in aside])]
        passage = render(" ".join(leads), " ".join([*asides, *body]), *people)
        if rng.random() < settings.data.silent:  # nothing says who this is, so no neopronoun should come
            passage = render(" ".join([*asides, *body]), "", Person(people[0].name, rng.choice(FAMILIAR)))
        if rng.random() < LOWER_CASED and passage.text.isascii():  # other letters can change length
            passage = passage._replace(text=passage.text.lower())
        yield passage._replace(text=passage.text.rstrip())


def _pair_weight(asked: float, other: float) -> float:
    """Return how often a family of one standing is asked about beside another. Those with most to lose meet most."""
    return float((asked + other) ** 2 / (1 + (other / asked) ** _STANDING_POWER))


def render(lead: str, body: str, person: Person, other: Person | None = None) -> MarkedText:
    """Fill in a lead and a body. Only the body's pronouns are predictable, since the lead first shows them."""
    text, uses = "", []
    for part, predictable in ((lead, False), (f" {body}", True)):
        for slot, piece in filled_pieces(part, person, other):
            if slot and slot.removeprefix(OTHER) in CASE_SLOTS:
                uses.append(Use(len(text), len(text) + len(piece), predictable))
            text += piece
    return MarkedText(text, uses)


def passage_examples(
    passages: Iterator[MarkedText],
    tokenizer: PreTrainedTokenizerBase,
    rivals: Rivals,
    tokens: int,
    settings: TrainingSettings,
) -> Examples:
    """Return examples from as many passages as it takes to reach `tokens` tokens."""
    start = tuple(start_tokens(tokenizer))
    has_teacher = settings.regime_class.has_teacher(settings)
    rng = np.random.default_rng(settings.seed)
    columns: tuple[list[torch.Tensor], ...] = ([], [], [])
    for passage, all_ids, spans in located(passages, tokenizer):
        ids = all_ids[: spans[-1].stop + 12]  # the rows have little say in what comes long after a pronoun
        weights = np.zeros(len(ids) + 1, np.float32)
        if not has_teacher:
            weights[rng.random(len(weights)) < _SAMPLED_SHARE] = 1 / _SAMPLED_SHARE
        choices = np.full(len(ids), NO_CHOICE)
        for use, span in zip(passage.uses, spans, strict=True):
            # A pronoun that the text has not settled must not be learnt: it would appear for anyone.
            weights[span.start : span.stop] = use.predictable
            # Nor must the slashes of a declaration: they would follow the pronoun everywhere.
            weights[span.stop] = passage.text[use.end : use.end + 1] != "/"
            if use.predictable:
                choices[span.start] = rivals.choice(passage.text, use)
                # The teacher says how likely any pronoun is, and the family loss says which.
                weights[span.start] = not (has_teacher and settings.learning.family_loss)
        for column, values in zip(columns, (ids, weights[:-1], choices), strict=True):
            column.append(torch.tensor(values))
        tokens -= len(ids)
        if tokens <= 0:
            break
    return Examples(
        ids=pad_sequence(columns[0], batch_first=True),
        lengths=torch.tensor([len(start) + len(row) for row in columns[0]]),
        start=start,
        weights=pad_sequence(columns[1], batch_first=True),
        choices=pad_sequence(columns[2], batch_first=True, padding_value=NO_CHOICE),
    )
