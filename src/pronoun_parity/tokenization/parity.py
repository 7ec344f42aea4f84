"""The parity tokenizer: each pronoun is one token, and no old id moves.

Merges at the lowest priority reach the new tokens, which every implementation of BPE honours. Added tokens would also
match inside other words, and llama.cpp does not read `ignore_merges`.
"""

import copy
import json
import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, NamedTuple

from pronoun_parity.errors import ParityError, require
from pronoun_parity.pronouns import FAMILIAR, Family, word_pattern
from pronoun_parity.tokenization.forms import all_spellings, pieces

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

_USE_ORIG = "The model can still be evaluated, and trained with `tokenizer='orig'`."

Merge = tuple[str, str]


class Extension(NamedTuple):
    """The entries and merges that are appended to a BPE model."""

    entries: list[str]  # in the order of their ids
    merges: list[Merge]

    def apply(self, spec: dict[str, Any]) -> dict[str, Any]:
        """Append the entries and merges to the contents of a tokenizer.json, in place, and return them."""
        model = spec["model"]
        # Added tokens hold ids past the vocabulary's, and would be renumbered on loading if it grew past them.
        for added in spec["added_tokens"]:
            model["vocab"].setdefault(added["content"], added["id"])
        first = max(model["vocab"].values()) + 1
        model["vocab"].update({entry: number for number, entry in enumerate(self.entries, start=first)})
        as_text = bool(model["merges"]) and isinstance(model["merges"][0], str)
        model["merges"] += [" ".join(merge) if as_text else list(merge) for merge in self.merges]
        return spec


def with_parity(tokenizer: "PreTrainedTokenizerBase", families: Iterable[Family]) -> "PreTrainedTokenizerBase":
    """Return a new tokenizer in which every form of the families is one token."""
    spec = bpe_spec(tokenizer)
    texts = [spelling for word in _words_to_add(tokenizer, families) for spelling in all_spellings(tokenizer, word)]
    parity = extended(tokenizer, _reaching(spec, [_entry(tokenizer, text) for text in texts]))
    for text in texts:
        require(len(pieces(parity, text)) == 1, f"This tokenizer cannot make {text.strip()!r} one token. {_USE_ORIG}")
    return parity


def extended(tokenizer: "PreTrainedTokenizerBase", extension: Extension) -> "PreTrainedTokenizerBase":
    from tokenizers import Tokenizer

    parity = copy.copy(tokenizer)
    parity._tokenizer = Tokenizer.from_str(json.dumps(extension.apply(bpe_spec(tokenizer))))
    return parity


def extension_between(before: "PreTrainedTokenizerBase", after: "PreTrainedTokenizerBase") -> Extension:
    if after is before:
        return Extension([], [])
    old, vocabulary = before.get_vocab(), after.get_vocab()
    merges = bpe_spec(after)["model"]["merges"][len(bpe_spec(before)["model"]["merges"]) :]
    return Extension(sorted(vocabulary.keys() - old.keys(), key=vocabulary.__getitem__), list(map(tuple, merges)))


def other_changed_words(
    before: "PreTrainedTokenizerBase",
    after: "PreTrainedTokenizerBase",
    families: Sequence[Family],
    texts: Iterable[str],
) -> list[str]:
    """Return the other words whose tokens change, since a merge also applies inside a word such as "xemacs"."""
    merged = (after.convert_tokens_to_string(["".join(merge)]) for merge in extension_between(before, after).merges)
    parts = [part.strip(" /\ufffd") for part in merged]  # a merge can end inside a character
    pronoun, every = word_pattern([*FAMILIAR, *families]), set(re.findall(r"[^\W\d_]+", " ".join(texts)))
    words = sorted(word for word in every if any(part in word for part in parts) and not pronoun.fullmatch(word))
    if not words:
        return []
    old, new = (
        one([f"{word} {word}" for word in words], add_special_tokens=False).input_ids for one in (before, after)
    )
    return [word for word, first, second in zip(words, old, new, strict=True) if first != second]


def bpe_spec(tokenizer: "PreTrainedTokenizerBase") -> dict[str, Any]:
    backend = getattr(tokenizer, "backend_tokenizer", None)
    spec = json.loads(backend.to_str()) if backend else {}
    model = spec.get("model", {})
    kind = model.get("type", type(tokenizer).__name__)
    if kind != "BPE" or model.get("end_of_word_suffix") or model.get("continuing_subword_prefix"):
        raise ParityError(
            "The parity tokenizer needs byte-level BPE, as in Pythia and Qwen, or SentencePiece's, as in Llama 2 and "
            f"Gemma. This one is {'another BPE' if kind == 'BPE' else kind}. {_USE_ORIG}"
        )
    return spec


def _words_to_add(tokenizer: "PreTrainedTokenizerBase", families: Iterable[Family]) -> list[str]:
    """Return the forms to make one token. Of he, she and they, only those split in running text ("themself")."""
    return [
        word
        for family in families
        for word in family.words
        if family not in FAMILIAR or len(pieces(tokenizer, f" {word}")) > 1
    ]


def _is_byte_level(spec: dict[str, Any]) -> bool:
    return "ByteLevel" in json.dumps(spec["pre_tokenizer"])


def _entry(tokenizer: "PreTrainedTokenizerBase", spelling: str) -> str:
    split = tokenizer.convert_ids_to_tokens(pieces(tokenizer, spelling))
    is_spelled = not any(re.fullmatch("<0x..>", piece) or piece == tokenizer.unk_token for piece in split)
    require(
        is_spelled, f"This tokenizer lacks a letter of {spelling.strip()!r}, so it cannot be one token. {_USE_ORIG}"
    )
    return "".join(split)


def _reaching(spec: dict[str, Any], forms: list[str]) -> Extension:
    """Return the extension that makes each form one token, by merging its first two pieces until one is left."""
    vocabulary = spec["model"]["vocab"]
    ranks = {tuple(merge): rank for rank, merge in enumerate(spec["model"]["merges"])}
    entries = dict.fromkeys(form for form in forms if form not in vocabulary)
    merges: list[Merge] = []
    known = {*vocabulary}
    for form in forms:
        while len(split := _split(form, ranks)) > 1:
            whole = split[0] + split[1]
            if whole not in vocabulary:
                entries[whole] = None
            known.add(whole)
            # SentencePiece has no list of merges: any two pieces that spell a third are joined.
            for merge in [(split[0], split[1]), *([] if _is_byte_level(spec) else _ways_with(whole, known))]:
                if merge not in ranks:
                    ranks[merge] = len(spec["model"]["merges"]) + len(merges)
                    merges.append(merge)
    return Extension(list(entries), merges)


def _split(word: str, ranks: dict[Any, int]) -> list[str]:
    split = list(word)
    while pairs := [(ranks[pair], place) for place, pair in enumerate(pairwise(split)) if pair in ranks]:
        place = min(pairs)[1]
        split[place : place + 2] = [split[place] + split[place + 1]]
    return split


def _ways_with(piece: str, known: set[str]) -> list[Merge]:
    """Return each pair of known pieces that makes this one, or that includes it and makes another."""
    wholes = sorted((whole for whole in known if piece in whole), key=lambda whole: (len(whole), whole))
    pairs = ((whole[:cut], whole[cut:]) for whole in wholes for cut in range(1, len(whole)))
    return [pair for pair in pairs if piece in (*pair, "".join(pair)) and known.issuperset(pair)]
