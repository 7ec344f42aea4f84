"""Tokens as the text that a model wrote."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


def written_text(tokenizer: "PreTrainedTokenizerBase", tokens: list[int]) -> str:
    """Decode without special tokens, except those that are plain words: skipping them would delete pronouns."""
    if not any(token.isalpha() for token in tokenizer.all_special_tokens):
        return tokenizer.decode(tokens, skip_special_tokens=True)
    added = tokenizer.added_tokens_decoder.items()
    marks = {number for number, token in added if token.special and not token.content.isalpha()}
    return tokenizer.decode([token for token in tokens if token not in marks])
