"""Writes a tokenizer as its base model's own files, with only the new tokens added.

What transformers 5 would write does not load in version 4, and has no `tokenizer.model`, which GGUF needs.
"""

import json
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pronoun_parity.errors import require
from pronoun_parity.pronouns import Family
from pronoun_parity.tokenization.forms import all_spellings, pieces
from pronoun_parity.tokenization.parity import Extension, bpe_spec, extension_between

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

TOKENIZER_FILES = (
    *("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json", "added_tokens.json", "chat_template.jinja"),
    *("vocab.json", "merges.txt", "vocab.txt", "tokenizer.model", "spiece.model", "sentencepiece.bpe.model"),
)


def save_tokenizer(
    base: "PreTrainedTokenizerBase",
    tokenizer: "PreTrainedTokenizerBase",
    files: Mapping[str, Path],
    folder: Path,
    families: Iterable[Family],
    config: Any = None,
) -> None:
    """Write the tokenizer from its base's `files`, and check that plain `AutoTokenizer` reads it back.

    `config` is the model's, beside which it will be loaded.
    """
    from transformers import AutoTokenizer

    for name, path in files.items():
        shutil.copyfile(path, folder / name)
    settings = (
        json.loads(path.read_text(encoding="utf-8")) if (path := folder / "tokenizer_config.json").exists() else {}
    )
    if "tokenizer_class" not in settings:  # the model's type named it
        _write(path, settings | {"tokenizer_class": type(base).__name__})
    if tokenizer.get_added_vocab() != base.get_added_vocab():  # a variant that does not work by merges
        tokenizer.save_pretrained(folder)
    elif tokenizer is not base:
        _extend(folder, base, tokenizer)
    reloaded = AutoTokenizer.from_pretrained(folder, config=config)
    texts = [spelling for family in families for word in family.words for spelling in all_spellings(tokenizer, word)]
    same_pieces = all(pieces(reloaded, text) == pieces(tokenizer, text) for text in texts)
    require(
        same_pieces
        and bool(reloaded.chat_template) == bool(base.chat_template)
        and reloaded.get_vocab() == tokenizer.get_vocab(),
        "transformers does not load this model's tokenizer back as it was saved. Try `tokenizer='orig'`.",
    )


def save_whole_word_tokenizer(base: "PreTrainedTokenizerBase", entries: list[str], folder: Path) -> None:
    """Write the tokenizer of a format 1 patch. It needs `ignore_merges`, which only the generic class keeps."""
    from tokenizers import Tokenizer
    from transformers import PreTrainedTokenizerFast

    spec = Extension(entries, []).apply(bpe_spec(base))
    spec["model"]["ignore_merges"] = True
    kept = ("chat_template", "model_max_length", "padding_side", "truncation_side", "model_input_names")
    PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(json.dumps(spec)),
        clean_up_tokenization_spaces=False,
        extra_special_tokens=list(base.extra_special_tokens),
        **base.special_tokens_map,
        **{setting: getattr(base, setting) for setting in kept},
    ).save_pretrained(folder)


def _extend(folder: Path, base: "PreTrainedTokenizerBase", tokenizer: "PreTrainedTokenizerBase") -> None:
    extension, vocabulary, loaded_spec = extension_between(base, tokenizer), tokenizer.get_vocab(), bpe_spec(base)
    path = folder / "tokenizer.json"
    spec = json.loads(path.read_text(encoding="utf-8")) if path.exists() else loaded_spec
    spec["added_tokens"] += [
        token for token in loaded_spec["added_tokens"] if token["id"] not in {t["id"] for t in spec["added_tokens"]}
    ]
    _write(path, extension.apply(spec))
    if (path := folder / "vocab.json").exists():
        _write(path, spec["model"]["vocab"])
    if (path := folder / "merges.txt").exists():
        lines = [path.read_text(encoding="utf-8").rstrip("\n"), *map(" ".join, extension.merges), ""]
        path.write_text("\n".join(lines), encoding="utf-8", newline="\n")
    if (path := folder / "tokenizer.model").exists():
        _extend_sentencepiece(
            path, vocabulary, extension, {token["id"]: token["special"] for token in loaded_spec["added_tokens"]}
        )


def _extend_sentencepiece(path: Path, vocabulary: dict[str, int], extension: Extension, added: dict[int, bool]) -> None:
    """Append the new entries to a SentencePiece model, with the lowest scores and so the lowest priority.

    Added tokens after the last piece keep their ids by becoming pieces.
    """
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    model, by_id = ModelProto.FromString(path.read_bytes()), {number: entry for entry, number in vocabulary.items()}
    kinds, lowest = ModelProto.SentencePiece, min(piece.score for piece in model.pieces)
    order = list(dict.fromkeys("".join(merge) for merge in extension.merges))
    # Scores are float32, and some models' lowest is -1e9.
    step = max(1.0, abs(lowest) * 1e-6)
    for number in range(len(model.pieces), max(by_id) + 1):
        entry = by_id.get(number, f"<unused_{number}>")
        if entry in extension.entries:
            model.pieces.add(piece=entry, score=lowest - step * (1 + order.index(entry)))
        else:
            model.pieces.add(piece=entry, type=kinds.CONTROL if added.get(number, True) else kinds.USER_DEFINED)
    model.trainer_spec.vocab_size = len(model.pieces)
    path.write_bytes(model.SerializeToString())


def _write(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")
