"""Training examples as tensors: fixed windows of a corpus, or passages."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedTokenizerBase

from pronoun_parity.pronouns import BINARY, Family, word_pattern
from pronoun_parity.slots import Person
from pronoun_parity.tokenization.parity import pieces, spellings
from pronoun_parity.training.passages import Passage, Use, declaration, render, wordings
from pronoun_parity.training.settings import TrainingSettings

NO_CONTEST = -1
# The projection costs more than the rest of a small model, so a passage's other tokens are sampled.
_SAMPLED_SHARE = 0.125
_TEXTS_AT_ONCE = 256


@dataclass(frozen=True)
class Examples:
    """Entry [i, t] of `weights` and `contests` is about predicting token t of example i."""

    ids: torch.Tensor
    lengths: torch.Tensor
    weights: torch.Tensor | None = None  # None: every token counts once
    contests: torch.Tensor | None = None  # rows of the table of rivals

    def __len__(self) -> int:
        return len(self.ids)


class Rivals:
    """The tokens that compete where a pronoun stands: every form of every family, in the same spelling."""

    def __init__(self, tokenizer: PreTrainedTokenizerBase, families: Sequence[Family]) -> None:
        self._tokenizer = tokenizer
        self._words = [word for family in families for word in family.words]
        self._contests: dict[tuple[str, int], int] = {}
        self._tokens: list[list[int]] = []

    def contest(self, text: str, use: Use) -> int:
        variant = (0 if text[use.start - 1] == " " else 2) + text[use.start].isupper()
        right = text[use.start : use.end].lower()
        if (right, variant) not in self._contests:
            first_pieces = (pieces(self._tokenizer, spellings(word)[variant])[0] for word in (right, *self._words))
            self._contests[right, variant] = len(self._tokens)
            self._tokens.append(list(dict.fromkeys(first_pieces)))
        return self._contests[right, variant]

    def table(self) -> torch.Tensor:
        """A row a contest: the right token, then its rivals, padded with -1."""
        rows = [torch.tensor(tokens) for tokens in self._tokens or [[0]]]
        return pad_sequence(rows, batch_first=True, padding_value=-1)


def _located(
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
    chance = np.random.default_rng(settings.seed)
    columns: tuple[list[torch.Tensor], ...] = ([], [], [])
    for passage, all_ids, spans in _located(passages, tokenizer):
        ids = all_ids[: spans[-1].stop + 12]  # the rows have little say in what comes long after a pronoun
        weights = np.zeros(len(ids) + 1, np.float32)
        if not settings.has_teacher:
            weights[chance.random(len(weights)) < _SAMPLED_SHARE] = 1 / _SAMPLED_SHARE
        contests = np.full(len(ids), NO_CONTEST)
        for use, span in zip(passage.uses, spans, strict=True):
            # A pronoun that nothing foretells must not be learnt: it would appear for anyone.
            weights[span.start : span.stop] = use.predictable
            # Nor must the slashes of a declaration: they would follow the pronoun everywhere.
            weights[span.stop] = passage.text[use.end : use.end + 1] != "/"
            if use.predictable:
                contests[span.start] = rivals.contest(passage.text, use)
                # The teacher says how likely any pronoun is, and the family loss says which.
                weights[span.start] = not (settings.has_teacher and settings.family_loss)
        for column, values in zip(columns, (ids, weights[:-1], contests), strict=True):
            column.append(torch.tensor(values))
        tokens -= len(ids)
        if tokens <= 0:
            break
    return Examples(
        ids=pad_sequence(columns[0], batch_first=True),
        lengths=torch.tensor([len(row) for row in columns[0]]),
        weights=pad_sequence(columns[1], batch_first=True),
        contests=pad_sequence(columns[2], batch_first=True, padding_value=NO_CONTEST),
    )


def window_examples(
    documents: Iterable[tuple[str, Family | None]],
    tokenizer: PreTrainedTokenizerBase,
    rivals: Rivals,
    settings: TrainingSettings,
) -> Examples:
    """Joins the documents, each with the family that it was rewritten to, and cuts windows."""
    # Not the end-of-text token: Pythia never learnt to predict it, and its loss of 1,000 would drown the rest.
    separator = pieces(tokenizer, "\n\n")
    chance = random.Random(settings.seed)
    passages = (_as_passage(text, family, settings, chance) for text, family in documents)
    all_ids, all_contests = [np.empty(0, np.int32)], [np.empty(0, np.int16)]
    for passage, ids, spans in _located(passages, tokenizer):
        all_ids.append(np.array([*ids, *separator], np.int32))
        if settings.family_loss:
            contests = np.full(len(ids) + len(separator), NO_CONTEST, np.int16)
            for use, span in zip(passage.uses, spans, strict=True):
                if use.predictable:
                    contests[span.start] = rivals.contest(passage.text, use)
            all_contests.append(contests)

    def cut(arrays: list[np.ndarray]) -> torch.Tensor:
        stream = np.concatenate(arrays)
        width = max(1, min(settings.window, len(stream)))
        return torch.from_numpy(stream[: len(stream) // width * width].reshape(-1, width))

    ids_table = cut(all_ids)
    lengths = torch.full((len(ids_table),), ids_table.shape[1])
    return Examples(ids_table, lengths, contests=cut(all_contests) if settings.family_loss else None)


def _as_passage(text: str, family: Family | None, settings: TrainingSettings, chance: random.Random) -> Passage:
    if not (settings.declarations or settings.family_loss):
        return Passage(text, [])
    if family is None:
        present = [binary for binary in BINARY if word_pattern([binary]).search(text)]
        if len(present) != 1:
            return Passage(text, [])
        family = present[0]
    lead = ""
    if chance.random() < settings.declarations:
        lead = render(declaration(chance), "", Person(chance.choice(wordings()["names"]), family)).text
    uses = [
        Use(len(lead) + match.start(), len(lead) + match.end(), bool(lead or number))
        for number, match in enumerate(word_pattern([family]).finditer(text))
    ]
    return Passage(lead + text, uses)
