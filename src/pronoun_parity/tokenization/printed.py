"""The tokenizer of the first paper's Algorithm 1, exactly as its code is printed. For experiments only.

Its special tokens have no leading space, so the space before a pronoun becomes a token of its own. They also match
inside other words ("boxer"), and the reflexive is not among them ("xirs", "elf").
"""

import copy
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pronoun_parity.pronouns import FAMILIAR, Case, Family, capitalise

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

PRINTED = "ptp-printed"


def as_printed(tokenizer: "PreTrainedTokenizerBase", families: Iterable[Family]) -> "PreTrainedTokenizerBase":
    """Return a new tokenizer with the paper's special tokens. For xe: xe, Xe, xem, Xem, xir, Xir, xirs, Xirs."""
    forms = (family[case] for family in families if family not in FAMILIAR for case in Case if case != Case.REFLEXIVE)
    tokens = list(dict.fromkeys(spelling for form in forms for spelling in (form, capitalise(form))))
    printed = copy.deepcopy(tokenizer)
    printed.add_special_tokens({"additional_special_tokens": tokens})
    return printed


def written_text(tokenizer: "PreTrainedTokenizerBase", tokens: list[int]) -> str:
    """Decode without special tokens, except those that are plain words: skipping them would delete pronouns."""
    if not any(token.isalpha() for token in tokenizer.all_special_tokens):
        return tokenizer.decode(tokens, skip_special_tokens=True)
    added = tokenizer.added_tokens_decoder.items()
    marks = {number for number, token in added if token.special and not token.content.isalpha()}
    return tokenizer.decode([token for token in tokens if token not in marks])
