"""Training examples as tensors, and the pronouns that compete in them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedTokenizerBase

from pronoun_parity.pronouns import Family
from pronoun_parity.tokenization.forms import pieces, spellings
from pronoun_parity.training.data.batches import Batch, shuffled_updates

NO_CHOICE = -1
_TEXTS_AT_ONCE = 256
_SPELLINGS = 4  # with and without a space, and with and without a capital


class Use(NamedTuple):
    """A pronoun in a text, and whether the text before it shows which family it must be."""

    start: int
    end: int
    predictable: bool


class MarkedText(NamedTuple):
    text: str
    uses: list[Use]


@dataclass(frozen=True)
class Examples:
    """Tokenised examples. Entry [i, t] of `weights` and `choices` is about predicting token t of example i."""

    ids: torch.Tensor
    lengths: torch.Tensor  # with the start token
    weights: torch.Tensor | None = None  # None: every token counts once
    choices: torch.Tensor | None = None  # rows of the table of rivals
    start: tuple[int, ...] = ()  # the start token, which goes before each example as it is read

    def __len__(self) -> int:
        return len(self.ids)

    def updates(self, count: int, size: int, seed: int) -> torch.Tensor:
        return shuffled_updates(len(self), updates=count, size=size, seed=seed)

    def tokens(self, rows: torch.Tensor | slice) -> torch.Tensor:
        ids = self.ids[rows].long()
        return torch.cat([ids.new_tensor(self.start).expand(len(ids), -1), ids], dim=1)

    def text(self, example: int) -> torch.Tensor:
        return self.ids[example, : self.lengths[example] - len(self.start)]

    def batch(self, update: torch.Tensor, rows: torch.Tensor, counts: bool) -> Batch:
        ids, without_start = self.tokens(update), self.ids[update].long()
        weights = torch.ones(without_start.shape) if self.weights is None else self.weights[update]
        choices = torch.full_like(without_start, NO_CHOICE) if self.choices is None else self.choices[update]
        first = 1 - len(self.start)  # to be predicted
        weights, choices, lengths = weights[:, first:], choices[:, first:].long(), self.lengths[update] - 1
        width = int(lengths[rows].max())
        return Batch(
            inputs=ids[rows, :width],
            targets=ids[rows, 1 : width + 1],
            weights=weights[rows, :width] * counts / lengths.sum(),
            even_weights=(torch.arange(width) < lengths[rows, None]) * counts / lengths.sum(),
            choices=choices[rows, :width],
            choice_weight=counts / (choices != NO_CHOICE).sum().clamp(min=1),
        )


class Rivals:
    """The tokens that compete where a pronoun stands: every form of every family, in the same spelling."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, families: Sequence[Family]) -> None:
        self.words = list(dict.fromkeys(word for family in families for word in family.words))
        self._first_pieces = [[pieces(tokenizer, spelled)[0] for spelled in spellings(word)] for word in self.words]

    def choice(self, text: str, use: Use) -> int:
        variant = (0 if text[use.start - 1] == " " else 2) + text[use.start].isupper()
        return self.words.index(text[use.start : use.end].lower()) * _SPELLINGS + variant

    def table(self) -> torch.Tensor:
        """Return a row for each choice: the right token, then its rivals, padded with -1."""
        rows = [
            torch.tensor(list(dict.fromkeys(word[variant] for word in (right, *self._first_pieces))))
            for right in self._first_pieces
            for variant in range(_SPELLINGS)
        ]
        return pad_sequence(rows, batch_first=True, padding_value=-1)


def located(
    passages: Iterable[MarkedText], tokenizer: PreTrainedTokenizerBase
) -> Iterator[tuple[MarkedText, list[int], list[range]]]:
    """Yield each passage with its token ids and the token range of each use."""
    remaining = iter(passages)
    while block := list(islice(remaining, _TEXTS_AT_ONCE)):
        encoded = tokenizer([passage.text for passage in block], add_special_tokens=False)
        for index, passage in enumerate(block):
            spans = [
                range(encoded.char_to_token(index, use.start), encoded.char_to_token(index, use.end - 1) + 1)
                for use in passage.uses
            ]
            yield passage, encoded["input_ids"][index], spans
