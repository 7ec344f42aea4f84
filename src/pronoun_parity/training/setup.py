"""From a base model and a corpus to a module that is ready to train."""

import random
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pronoun_parity.errors import require
from pronoun_parity.models import context_length
from pronoun_parity.pronouns import FAMILIAR, Family, distinct
from pronoun_parity.tokenization.initial_rows import (
    centre_output_rows,
    make_room,
    set_binary_mean_rows,
    set_random_rows,
)
from pronoun_parity.tokenization.parity import pieces, with_parity
from pronoun_parity.training.examples.passages import corpus_frames, draw_passages
from pronoun_parity.training.examples.tensors import Examples, Rivals, passage_examples
from pronoun_parity.training.examples.windows import Documents, window_examples
from pronoun_parity.training.module import PronounModule
from pronoun_parity.training.pronoun_rows.anchor import Anchor
from pronoun_parity.training.pronoun_rows.offsets import PronounRows, family_tokens
from pronoun_parity.training.pronoun_rows.teacher import Teacher
from pronoun_parity.training.settings import TrainingSettings

_ORDINARY_DOCUMENTS, _ORDINARY_WINDOW = 2000, 128
_TOKENS_A_PASSAGE = 64  # more than their mean
_RARE = 5e-5


def apply_tokenizer(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, kind: str, families: Sequence[Family], seed: int
) -> tuple[PreTrainedTokenizerBase, set[int]]:
    """The tokenizer of that kind and its new tokens, whose rows are now set in the model."""
    if kind == "orig":
        return tokenizer, set()
    parity = with_parity(tokenizer, families)
    new_tokens = set(parity.get_vocab().values()) - set(tokenizer.get_vocab().values())
    make_room(model, parity)
    set_random_rows(model, new_tokens, seed)
    if kind == "ptp-b":
        set_binary_mean_rows(model, parity, families, new_tokens)
    return parity, new_tokens


def build_module(
    model: PreTrainedModel,
    tokenizer: PreTrainedTokenizerBase,
    kind: str,
    families: Sequence[Family],
    parts: Mapping[str, Documents],
    settings: TrainingSettings,
    windows: Path | None = None,
) -> tuple[PronounModule, PreTrainedTokenizerBase]:
    """`windows` is a folder for the tokens of this corpus alone."""
    pool = distinct([*FAMILIAR, *families])
    limit = context_length(model) or settings.window
    require(settings.window <= limit, f"window is {settings.window}, and the model reads only {limit} tokens.")
    # Passages teach singular they as well, whose reflexive most tokenizers split.
    whole = pool if settings.examples == "passages" else families
    tokenizer, new_tokens = apply_tokenizer(model, tokenizer, kind, whole, settings.seed)

    if kind == "ptp" and new_tokens and settings.centre_new_rows:
        centre_output_rows(model, new_tokens, min(new_tokens))

    rivals = Rivals(tokenizer, pool)
    train, validation = (
        _examples(part, parts[part], tokenizer, rivals, pool, settings, windows) for part in ("train", "validation")
    )
    rows = None
    if settings.regime == "rows":
        rows = _rows(model, tokenizer, kind, families, new_tokens, parts["train"], settings)
    module = PronounModule(model, settings, train=train, validation=validation, rivals=rivals.table(), rows=rows)
    return module, tokenizer


def _examples(
    part: str,
    documents: Documents,
    tokenizer: PreTrainedTokenizerBase,
    rivals: Rivals,
    pool: Sequence[Family],
    settings: TrainingSettings,
    windows: Path | None,
) -> Examples:
    if settings.examples == "windows":
        return window_examples(documents, tokenizer, rivals, settings, windows and windows / part)
    frames = corpus_frames([text for text, _ in documents], settings.seed) if settings.written < 1 else []
    passages = draw_passages(frames, pool, settings, random.Random(f"{settings.seed}:{part}"))
    tokens = settings.max_tokens if part == "train" else (settings.validation_examples or 256) * _TOKENS_A_PASSAGE
    assert tokens
    return passage_examples(passages, tokenizer, rivals, tokens, settings)


def _rows(
    model: PreTrainedModel,
    tokenizer: PreTrainedTokenizerBase,
    kind: str,
    families: Sequence[Family],
    new_tokens: set[int],
    documents: Documents,
    settings: TrainingSettings,
) -> PronounRows:
    pool = distinct([*FAMILIAR, *families])
    members = [family_tokens(tokenizer, family) for family in pool]
    ids = torch.tensor(sorted(set().union(*members)))
    membership = torch.tensor([[token in tokens for tokens in members] for token in ids.tolist()])
    familiar = torch.tensor([family in FAMILIAR for family in pool])
    trained = torch.tensor([settings.rows.familiar or family in families for family in pool])

    unchanged = [document for document in documents if document[1] is None]
    require(unchanged, "The `rows` regime needs some documents that are not rewritten. Lower the split.")
    sample = random.Random(settings.seed).sample(unchanged, min(len(unchanged), _ORDINARY_DOCUMENTS))
    plain = TrainingSettings(regime="none", window=min(_ORDINARY_WINDOW, settings.window))
    windows = window_examples(sample, tokenizer, Rivals(tokenizer, ()), plain).ids
    frequencies = torch.bincount(windows.flatten(), minlength=int(ids.max()) + 1)[ids] / windows.numel()
    is_new = torch.tensor([token in new_tokens for token in ids.tolist()])
    anchor = Anchor(model, windows[: -(-settings.rows.anchor_tokens // plain.window)], ids, is_new)

    fresh = is_new.clone()
    if kind == "ptp-b":
        # A form that was a token already (" xe") starts as a pronoun too, unless other words need it (" em").
        fresh |= (frequencies < _RARE) & ~membership[:, familiar].any(dim=1)
        set_binary_mean_rows(model, tokenizer, pool, set(ids[fresh].tolist()))
    teacher = Teacher(
        anchor.usage, torch.tensor([pieces(tokenizer, slash)[-1] for slash in ("/", " /")]), membership, familiar, fresh
    )
    return PronounRows(ids, membership, trained, model, anchor, teacher, frequencies, settings.rows)
