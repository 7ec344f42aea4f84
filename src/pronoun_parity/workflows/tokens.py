"""How a model's tokenizer splits pronouns, and how the parity tokenizer would."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pronoun_parity.models import ModelSource
from pronoun_parity.pronouns import BINARY, Case, Family, distinct
from pronoun_parity.storage import FORMAT_VERSION, atomic_folder, write_manifest
from pronoun_parity.tokenization.fertility import fertility, word_groups
from pronoun_parity.tokenization.parity import pieces, save_tokenizer, with_parity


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
            save_tokenizer(tokenizers["ptp"], temporary, families)
            write_manifest(temporary, "tokenizer", **inputs)
    return {
        "format_version": FORMAT_VERSION,
        **inputs,
        "new_tokens": len(tokenizers["ptp"]) - len(original),
        "results": rows,
    }
