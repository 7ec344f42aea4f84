"""The tokenizer of the first paper's Algorithm 1, exactly as its code is printed. For experiments only.

Its special tokens have no leading space, so the space before a pronoun becomes a token of its own. They also match
inside other words ("boxer"), and the reflexive is not among them ("xirs", "elf").
"""

import copy
from collections.abc import Sequence

from transformers import PreTrainedTokenizerBase

from pronoun_parity.pronouns import FAMILIAR, Case, Family, capitalise
from pronoun_parity.tokenization.variants._base import TokenizerVariant


class Printed(TokenizerVariant):
    marks_pronouns = False

    def tokenizer(self, base: PreTrainedTokenizerBase, families: Sequence[Family]) -> PreTrainedTokenizerBase:
        """Return a new tokenizer with the paper's special tokens. For xe: xe, Xe, xem, Xem, xir, Xir, xirs, Xirs."""
        new = (family for family in families if family not in FAMILIAR)
        forms = (family[case] for family in new for case in Case if case != Case.REFLEXIVE)
        tokens = list(dict.fromkeys(spelling for form in forms for spelling in (form, capitalise(form))))
        printed = copy.deepcopy(base)
        printed.add_special_tokens({"additional_special_tokens": tokens})
        return printed

    def set_rows(self, *_: object) -> None:
        """Leave every new row random."""


VARIANT = Printed
