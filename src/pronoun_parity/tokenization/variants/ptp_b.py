"""Whole tokens for the pronouns, with the mean of the he and she rows of each case."""

from collections.abc import Sequence

from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pronoun_parity.pronouns import Family
from pronoun_parity.tokenization.initial_rows import set_binary_mean_rows
from pronoun_parity.tokenization.variants._base import TokenizerVariant


class BinaryMean(TokenizerVariant):
    has_random_rows = False
    starts_from_binary_rows = True

    def set_rows(
        self,
        model: PreTrainedModel,
        base: PreTrainedTokenizerBase,
        tokenizer: PreTrainedTokenizerBase,
        families: Sequence[Family],
        new_tokens: set[int],
    ) -> None:
        super().set_rows(model, base, tokenizer, families, new_tokens)
        set_binary_mean_rows(model, tokenizer, families, new_tokens)


VARIANT = BinaryMean
