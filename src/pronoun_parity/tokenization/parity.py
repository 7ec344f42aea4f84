"""The parity tokenizer: each pronoun is one token, and all other text keeps its ids.

Forms go into the BPE vocabulary itself, and `ignore_merges` looks a whole word up before merging.
Added tokens cannot do this: they also match inside other words, or swallow spaces.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pronoun_parity.errors import ParityError
from pronoun_parity.pronouns import FAMILIAR, Family, capitalise

if TYPE_CHECKING:
    from tokenizers import Tokenizer
    from transformers import PreTrainedTokenizerBase

TOKENIZERS = ("orig", "ptp", "ptp-b")

_KEPT_SETTINGS = ("chat_template", "model_max_length", "padding_side", "truncation_side", "model_input_names")


def spellings(word: str) -> tuple[str, ...]:
    """A word as running text has it: after a space or not, capitalised or not."""
    return (f" {word}", f" {capitalise(word)}", word, capitalise(word))


def pieces(tokenizer: "PreTrainedTokenizerBase", text: str) -> list[int]:
    return tokenizer.encode(text, add_special_tokens=False)


def after_start(tokenizer: "PreTrainedTokenizerBase", tokens: list[int]) -> list[int]:
    """With the start token in front, if this tokenizer puts one there."""
    start = [tokenizer.bos_token_id]
    return start + tokens if tokens[:1] != start and tokenizer.encode("a")[:1] == start else tokens


def with_parity(tokenizer: "PreTrainedTokenizerBase", families: Iterable[Family]) -> "PreTrainedTokenizerBase":
    """A new tokenizer in which every form of the families is one token."""
    _byte_level_bpe(tokenizer)
    texts = [spelling for word in _words_to_add(tokenizer, families) for spelling in spellings(word)]
    return with_entries(tokenizer, [_vocabulary_entry(tokenizer.backend_tokenizer, text) for text in texts])


def with_entries(tokenizer: "PreTrainedTokenizerBase", entries: Iterable[str]) -> "PreTrainedTokenizerBase":
    """A new tokenizer that has these vocabulary entries as whole words. No old id moves."""
    from tokenizers import Tokenizer
    from transformers import PreTrainedTokenizerFast

    spec = _byte_level_bpe(tokenizer)
    vocabulary = spec["model"]["vocab"]
    if not spec["model"].get("ignore_merges"):
        _check_whole_word_lookup(tokenizer, vocabulary)
    # Added tokens hold ids past the vocabulary's, and would be renumbered on loading if it grew past them.
    for added in spec["added_tokens"]:
        vocabulary.setdefault(added["content"], added["id"])
    new = [entry for entry in dict.fromkeys(entries) if entry not in vocabulary]
    vocabulary.update({entry: number for number, entry in enumerate(new, start=max(vocabulary.values()) + 1)})
    spec["model"]["ignore_merges"] = True

    # The generic class, because a model's own class rebuilds the BPE and loses `ignore_merges`.
    return PreTrainedTokenizerFast(
        tokenizer_object=Tokenizer.from_str(json.dumps(spec)),
        clean_up_tokenization_spaces=False,
        extra_special_tokens=list(tokenizer.extra_special_tokens),
        **tokenizer.special_tokens_map,
        **{setting: getattr(tokenizer, setting) for setting in _KEPT_SETTINGS},
    )


def save_tokenizer(tokenizer: "PreTrainedTokenizerBase", folder: Path, families: Iterable[Family]) -> None:
    """Saves, then checks that plain `AutoTokenizer` reads the same tokenizer back."""
    from transformers import AutoTokenizer

    tokenizer.save_pretrained(folder)
    reloaded = AutoTokenizer.from_pretrained(folder)
    texts = [spelling for family in families for word in family.words for spelling in spellings(word)]
    same_pieces = all(pieces(reloaded, text) == pieces(tokenizer, text) for text in texts)
    if not same_pieces or reloaded.get_vocab() != tokenizer.get_vocab():
        raise ParityError(
            "transformers does not load this model's parity tokenizer back as it was saved, so nothing was "
            "written. Use the tokenizer `orig` for this model."
        )


def _words_to_add(tokenizer: "PreTrainedTokenizerBase", families: Iterable[Family]) -> list[str]:
    """He, she and they get only what the tokenizer splits in running text ("themself")."""
    return [
        word
        for family in families
        for word in family.words
        if family not in FAMILIAR or len(pieces(tokenizer, f" {word}")) > 1
    ]


def _byte_level_bpe(tokenizer: "PreTrainedTokenizerBase") -> dict[str, Any]:
    backend = getattr(tokenizer, "backend_tokenizer", None)
    spec = json.loads(backend.to_str()) if backend else {}
    kind = spec.get("model", {}).get("type", type(tokenizer).__name__)
    splitter = spec.get("pre_tokenizer") or {}
    is_byte_level = any(step.get("type") == "ByteLevel" for step in splitter.get("pretokenizers", [splitter]))
    if kind != "BPE" or not is_byte_level:
        found = "BPE that is not byte-level" if kind == "BPE" else kind
        raise ParityError(
            f"The parity tokenizer needs byte-level BPE, as in Pythia, GPT-2 and SmolLM2; this one is {found}. "
            "The model can still be evaluated, and trained with the tokenizer `orig`."
        )
    return spec


def _vocabulary_entry(backend: "Tokenizer", spelling: str) -> str:
    text = backend.normalizer.normalize_str(spelling) if backend.normalizer else spelling
    words = backend.pre_tokenizer.pre_tokenize_str(text)
    if len(words) != 1:
        raise ParityError(
            f"This tokenizer cuts {spelling.strip()!r} into {len(words)} words before BPE, so it cannot be one "
            "token. Use forms of letters alone, or the tokenizer `orig`."
        )
    return words[0][0]


def _check_whole_word_lookup(tokenizer: "PreTrainedTokenizerBase", vocabulary: dict[str, int]) -> None:
    """An entry that merging never reaches would start to match under `ignore_merges`, and change text."""
    from tokenizers.decoders import ByteLevel

    backend, added = tokenizer.backend_tokenizer, tokenizer.get_added_vocab()
    for entry in vocabulary:
        if entry in added or len(backend.model.tokenize(entry)) == 1:
            continue
        text = ByteLevel().decode([entry])
        if [word for word, _ in backend.pre_tokenizer.pre_tokenize_str(text)] == [entry]:
            raise ParityError(
                f"This tokenizer has an entry that its merges never reach ({text!r}), so the parity tokenizer "
                "would change other text. Use the tokenizer `orig` for this model."
            )
