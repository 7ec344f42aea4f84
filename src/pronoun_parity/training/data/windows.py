"""Fixed windows of a corpus. They are tokenised once, into files that every cell maps into memory."""

import random
from collections.abc import Iterable, Iterator
from operator import length_hint
from pathlib import Path

import numpy as np
import torch
from transformers import PreTrainedTokenizerBase

from pronoun_parity.datasets.chat_files import as_text
from pronoun_parity.progress import progress
from pronoun_parity.pronouns import BINARY, Family, word_pattern
from pronoun_parity.storage import atomic_folder, build_once, write_manifest
from pronoun_parity.text.slots import Person
from pronoun_parity.tokenization.forms import pieces, start_tokens
from pronoun_parity.training.context import Documents, TrainingContext
from pronoun_parity.training.data.passages import declaration, render
from pronoun_parity.training.data.tensors import NO_CHOICE, Examples, MarkedText, Rivals, Use, located
from pronoun_parity.training.data.wordings import wordings
from pronoun_parity.training.settings import TrainingSettings

_IDS, _CHOICES = np.dtype("<i4"), np.dtype("<i2")


def build(context: TrainingContext, part: str) -> Examples:
    stem = context.cache and context.cache / part
    return window_examples(context.parts[part], context.tokenizer, context.rivals, context.settings, stem)


def window_examples(
    documents: Documents,
    tokenizer: PreTrainedTokenizerBase,
    rivals: Rivals,
    settings: TrainingSettings,
    stem: Path | None = None,
) -> Examples:
    """Joins the documents and cuts windows. With a `stem` that names the documents, the tokens are kept there."""
    encoded = _encoded(documents, tokenizer, rivals, settings)
    if stem is None:
        ids, choices = map(np.concatenate, zip(*encoded, strict=True))
    else:
        vocabulary = tokenizer.backend_tokenizer.to_str() if tokenizer.is_fast else tokenizer.get_vocab()
        declared = settings.data.declarations and [settings.data.declarations, settings.seed, wordings()]
        identity = [vocabulary, declared, bool(settings.learning.family_loss) and rivals.words]
        folder = build_once(stem, identity, lambda folder: _write(encoded, length_hint(documents), folder))
        ids, choices = np.memmap(folder / "ids", _IDS, "c"), np.memmap(folder / "contests", _CHOICES, "c")
    start = tuple(start_tokens(tokenizer))
    width = min(settings.data.window - len(start), len(ids))

    def cut(stream: np.ndarray) -> torch.Tensor:
        return torch.from_numpy(stream[: len(stream) // width * width].reshape(-1, width))

    lengths = torch.full((len(ids) // width,), width + len(start))
    return Examples(cut(ids), lengths, choices=cut(choices) if settings.learning.family_loss else None, start=start)


def _write(encoded: Iterable[tuple[np.ndarray, np.ndarray]], documents: int, folder: Path) -> None:
    with atomic_folder(folder, "tokens") as temporary, progress("Tokenising", documents) as advance:
        with (temporary / "ids").open("wb") as id_file, (temporary / "contests").open("wb") as choice_file:
            for ids, choices in encoded:
                id_file.write(ids.tobytes())
                choice_file.write(choices.tobytes())
                advance(1)
        write_manifest(temporary, "tokens", ids=_IDS.str, contests=_CHOICES.str)


def _encoded(
    documents: Documents, tokenizer: PreTrainedTokenizerBase, rivals: Rivals, settings: TrainingSettings
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    # Not the end-of-text token: Pythia never learnt to predict it, and its loss of 1,000 would drown the rest.
    separator = pieces(tokenizer, "\n\n")
    rng = random.Random(settings.seed)
    passages = (_as_passage(as_text(document), family, settings, rng) for document, family in documents)
    for passage, ids, spans in located(passages, tokenizer):
        choices = np.full(len(ids) + len(separator), NO_CHOICE, _CHOICES)
        for use, span in zip(passage.uses, spans, strict=True):
            if use.predictable and settings.learning.family_loss:
                choices[span.start] = rivals.choice(passage.text, use)
        yield np.array([*ids, *separator], _IDS), choices


def _as_passage(text: str, family: Family | None, settings: TrainingSettings, rng: random.Random) -> MarkedText:
    if not (settings.data.declarations or settings.learning.family_loss):
        return MarkedText(text, [])
    if family is None:
        present = [binary for binary in BINARY if word_pattern([binary]).search(text)]
        if len(present) != 1:
            return MarkedText(text, [])
        family = present[0]
    lead = ""
    if rng.random() < settings.data.declarations:
        lead = render(declaration(rng), "", Person(rng.choice(wordings()["names"]), family)).text
    uses = [
        Use(len(lead) + match.start(), len(lead) + match.end(), bool(lead or number))
        for number, match in enumerate(word_pattern([family]).finditer(text))
    ]
    return MarkedText(lead + text, uses)
