"""The model's own tokenizer."""

from pronoun_parity.tokenization.variants._base import TokenizerVariant


class Original(TokenizerVariant):
    changes_tokenizer = False


VARIANT = Original
