"""Whole tokens for the pronouns, with random rows."""

from pronoun_parity.tokenization.variants._base import TokenizerVariant

VARIANT = TokenizerVariant
