"""What every tokenizer variant has."""

from collections.abc import Sequence
from typing import ClassVar

from transformers import PreTrainedModel, PreTrainedTokenizerBase

from pronoun_parity.pronouns import Family
from pronoun_parity.tokenization.initial_rows import make_room, set_partial_rows, set_random_rows
from pronoun_parity.tokenization.parity import with_parity


class TokenizerVariant:
    """A tokenizer for training, and the first rows of its new tokens. This base has whole tokens with random rows."""

    changes_tokenizer: ClassVar[bool] = True
    has_random_rows: ClassVar[bool] = True  # which `centre_new_rows` moves
    starts_from_binary_rows: ClassVar[bool] = False
    # Losses on the choice of a pronoun read its first token, which must then be no bare space.
    marks_pronouns: ClassVar[bool] = True

    def apply(
        self, model: PreTrainedModel, base: PreTrainedTokenizerBase, families: Sequence[Family], seed: int
    ) -> tuple[PreTrainedTokenizerBase, set[int]]:
        """Return the new tokenizer and its new tokens, and set their rows in the model."""
        if not self.changes_tokenizer:
            return base, set()
        tokenizer = self.tokenizer(base, families)
        new_tokens = set(tokenizer.get_vocab().values()) - set(base.get_vocab().values())
        make_room(model, tokenizer)
        set_random_rows(model, new_tokens, seed)
        self.set_rows(model, base, tokenizer, families, new_tokens)
        return tokenizer, new_tokens

    def tokenizer(self, base: PreTrainedTokenizerBase, families: Sequence[Family]) -> PreTrainedTokenizerBase:
        """Return a changed copy of the model's tokenizer."""
        return with_parity(base, families)

    def set_rows(
        self,
        model: PreTrainedModel,
        base: PreTrainedTokenizerBase,
        tokenizer: PreTrainedTokenizerBase,
        families: Sequence[Family],
        new_tokens: set[int],
    ) -> None:
        """Set those rows of the new tokens that should not stay random."""
        set_partial_rows(model, base, tokenizer, families)
