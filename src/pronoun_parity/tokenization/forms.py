"""A form's tokens, as running text has them."""

from typing import TYPE_CHECKING

from pronoun_parity.pronouns import capitalise

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


def spellings(word: str) -> tuple[str, ...]:
    """Return a word's four spellings: after a space or not, and capitalised or not."""
    return (f" {word}", f" {capitalise(word)}", word, capitalise(word))


def all_spellings(tokenizer: "PreTrainedTokenizerBase", word: str) -> tuple[str, ...]:
    """Return a word's spellings, and the "/xem" of a declaration where the slash joins it (Qwen, Llama 3)."""
    splitter = getattr(getattr(tokenizer, "backend_tokenizer", None), "pre_tokenizer", None)
    keeps_slash = splitter and "/b" in [piece for piece, _ in splitter.pre_tokenize_str("a/b")]
    return (*spellings(word), f"/{word}") if keeps_slash else spellings(word)


def pieces(tokenizer: "PreTrainedTokenizerBase", text: str) -> list[int]:
    """Return the tokens that `text` has in mid-text. Alone, SentencePiece would put a space before it."""
    lead = "a" if text[:1].isspace() else "a\n"
    before, whole = (tokenizer.encode(one, add_special_tokens=False) for one in (lead, lead + text))
    return whole[len(before) :] if whole[: len(before)] == before else tokenizer.encode(text, add_special_tokens=False)


def start_tokens(tokenizer: "PreTrainedTokenizerBase") -> list[int]:
    """Return a list with the start token if this tokenizer puts one before a text, or else an empty list."""
    return [tokenizer.bos_token_id] if tokenizer.encode("a")[:1] == [tokenizer.bos_token_id] else []


def after_start(tokenizer: "PreTrainedTokenizerBase", tokens: list[int]) -> list[int]:
    start = start_tokens(tokenizer)
    return tokens if tokens[:1] == start else start + tokens
