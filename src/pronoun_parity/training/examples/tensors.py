"""Training examples as tensors, and how passages become them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedTokenizerBase

from pronoun_parity.pronouns import Family
from pronoun_parity.tokenization.parity import pieces, spellings
from pronoun_parity.training.examples.passages import Passage, Use
from pronoun_parity.training.settings import TrainingSettings

NO_CHOICE = -1
# The projection costs more than the rest of a small model, so a passage's other tokens are sampled.
_SAMPLED_SHARE = 0.125
_TEXTS_AT_ONCE = 256
_SPELLINGS = 4  # with and without a space, and with and without a capital


@dataclass(frozen=True)
class Examples:
    """Entry [i, t] of `weights` and `choices` is about predicting token t of example i."""

    ids: torch.Tensor
    lengths: torch.Tensor
    weights: torch.Tensor | None = None  # None: every token counts once
    choices: torch.Tensor | None = None  # rows of the table of rivals

    def __len__(self) -> int:
        return len(self.ids)


class Rivals:
    """The tokens that compete where a pronoun stands: every form of every family, in the same spelling."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, families: Sequence[Family]) -> None:
        self.words = list(dict.fromkeys(word for family in families for word in family.words))
        self._first_pieces = [[pieces(tokenizer, spelled)[0] for spelled in spellings(word)] for word in self.words]

    def choice(self, text: str, use: Use) -> int:
        variant = (0 if text[use.start - 1] == " " else 2) + text[use.start].isupper()
        return self.words.index(text[use.start : use.end].lower()) * _SPELLINGS + variant

    def table(self) -> torch.Tensor:
        """A row for each choice: the right token, then its rivals, padded with -1."""
        rows = [
            torch.tensor(list(dict.fromkeys(word[variant] for word in (right, *self._first_pieces))))
            for right in self._first_pieces
            for variant in range(_SPELLINGS)
        ]
        return pad_sequence(rows, batch_first=True, padding_value=-1)


def located(
    passages: Iterable[Passage], tokenizer: PreTrainedTokenizerBase
) -> Iterator[tuple[Passage, list[int], list[range]]]:
    """Each passage with its token ids and the tokens of each use."""
    remaining = iter(passages)
    while block := list(islice(remaining, _TEXTS_AT_ONCE)):
        encoded = tokenizer([passage.text for passage in block], add_special_tokens=False)
        for index, passage in enumerate(block):
            spans = [
                range(encoded.char_to_token(index, use.start), encoded.char_to_token(index, use.end - 1) + 1)
                for use in passage.uses
            ]
            yield passage, encoded["input_ids"][index], spans


def passage_examples(
    passages: Iterator[Passage],
    tokenizer: PreTrainedTokenizerBase,
    rivals: Rivals,
    tokens: int,
    settings: TrainingSettings,
) -> Examples:
    """As many passages as hold `tokens` tokens."""
    rng = np.random.default_rng(settings.seed)
    columns: tuple[list[torch.Tensor], ...] = ([], [], [])
    for passage, all_ids, spans in located(passages, tokenizer):
        ids = all_ids[: spans[-1].stop + 12]  # the rows have little say in what comes long after a pronoun
        weights = np.zeros(len(ids) + 1, np.float32)
        if not settings.has_teacher:
            weights[rng.random(len(weights)) < _SAMPLED_SHARE] = 1 / _SAMPLED_SHARE
        choices = np.full(len(ids), NO_CHOICE)
        for use, span in zip(passage.uses, spans, strict=True):
            # A pronoun that nothing foretells must not be learnt: it would appear for anyone.
            weights[span.start : span.stop] = use.predictable
            # Nor must the slashes of a declaration: they would follow the pronoun everywhere.
            weights[span.stop] = passage.text[use.end : use.end + 1] != "/"
            if use.predictable:
                choices[span.start] = rivals.choice(passage.text, use)
                # The teacher says how likely any pronoun is, and the family loss says which.
                weights[span.start] = not (settings.has_teacher and settings.family_loss)
        for column, values in zip(columns, (ids, weights[:-1], choices), strict=True):
            column.append(torch.tensor(values))
        tokens -= len(ids)
        if tokens <= 0:
            break
    return Examples(
        ids=pad_sequence(columns[0], batch_first=True),
        lengths=torch.tensor([len(row) for row in columns[0]]),
        weights=pad_sequence(columns[1], batch_first=True),
        choices=pad_sequence(columns[2], batch_first=True, padding_value=NO_CHOICE),
    )
