"""Fertility: the mean number of tokens in a word, as it stands after a space."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pronoun_parity.datasets import embedded
from pronoun_parity.models.loading import ModelSource
from pronoun_parity.pronouns import BINARY, COMMON_NEOPRONOUNS, Case, Family, distinct
from pronoun_parity.storage import FORMAT_VERSION, atomic_folder, write_manifest
from pronoun_parity.tokenization.files import TOKENIZER_FILES, save_tokenizer
from pronoun_parity.tokenization.forms import pieces
from pronoun_parity.tokenization.parity import other_changed_words, with_parity

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

COMMON_WORDS = 1000


def fertility(tokenizer: "PreTrainedTokenizerBase", words: Sequence[str]) -> float:
    return sum(len(pieces(tokenizer, f" {word}")) for word in words) / len(words)


def word_groups(families: Iterable[Family]) -> dict[str, list[str]]:
    """Return the words of the paper's three groups, then those of each family asked for."""
    counts = Counter(word for text in embedded.news() for word in text.split() if word.isalpha() and word.islower())
    return {
        "common words": [word for word, _ in counts.most_common(COMMON_WORDS)],
        **{
            ", ".join(family.name for family in group): [form for family in group for form in family.forms]
            for group in (BINARY, COMMON_NEOPRONOUNS, *([family] for family in families))
        },
    }


def compare_tokenizers(
    source: ModelSource, families: Sequence[Family], save: Path | None = None, *, overwrite: bool = False
) -> dict[str, Any]:
    original = source.load_tokenizer()
    tokenizers = {"orig": original, "ptp": with_parity(original, families)}
    groups, rows = word_groups(families), []
    for name, tokenizer in tokenizers.items():
        for family in distinct([*BINARY, *families]):
            for case in Case:
                split = tokenizer.convert_ids_to_tokens(pieces(tokenizer, f" {family[case]}"))
                labels = {"family": family.name, "case": case, "form": family[case], "pieces": split}
                rows.append({"metric": "tokens", "value": len(split), "tokenizer": name, **labels})
        for group, words in groups.items():
            rows.append(
                {"metric": "fertility", "value": fertility(tokenizer, words), "tokenizer": name, "words": group}
            )

    inputs = {"model": source.id, "revision": source.commit(), "pronouns": [family.spec for family in families]}
    if save:
        with atomic_folder(save, "tokenizer", overwrite=overwrite) as temporary:
            save_tokenizer(original, tokenizers["ptp"], source.files(TOKENIZER_FILES), temporary, families)
            write_manifest(temporary, "tokenizer", **inputs)
    return {
        "format_version": FORMAT_VERSION,
        **inputs,
        "new_tokens": len(tokenizers["ptp"]) - len(original),
        "other_changed_words": other_changed_words(original, tokenizers["ptp"], families, embedded.words()),
        "results": rows,
    }
