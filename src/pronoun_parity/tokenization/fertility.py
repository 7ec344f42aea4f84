"""Fertility: the mean number of tokens in a word, as it stands after a space."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from pronoun_parity.corpora import embedded
from pronoun_parity.pronouns import BINARY, COMMON_NEOPRONOUNS, Family
from pronoun_parity.tokenization.parity import pieces

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

COMMON_WORDS = 1000


def fertility(tokenizer: "PreTrainedTokenizerBase", words: Sequence[str]) -> float:
    return sum(len(pieces(tokenizer, f" {word}")) for word in words) / len(words)


def word_groups(families: Iterable[Family]) -> dict[str, list[str]]:
    """The paper's three groups, then each family asked for."""
    counts = Counter(word for text in embedded.news() for word in text.split() if word.isalpha() and word.islower())
    return {
        "common words": [word for word, _ in counts.most_common(COMMON_WORDS)],
        **{
            ", ".join(family.name for family in group): [form for family in group for form in family.forms]
            for group in (BINARY, COMMON_NEOPRONOUNS, *([family] for family in families))
        },
    }
