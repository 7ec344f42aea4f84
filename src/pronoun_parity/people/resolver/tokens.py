"""A text as the encoder sees it: with no way to tell he, she and neopronouns apart.

Each singular pronoun becomes the mean of the embeddings of he and she in its case. So the encoder cannot go by a
name's usual gender, and a made-up family reads as well as any other.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from pronoun_parity.formats.wrapping import is_wrapped_at
from pronoun_parity.people.resolver.answers import Span
from pronoun_parity.pronouns import FAMILIES, HE, SHE, Case, Family

FIRST, LAST = "<s>", "</s>"
_SPACE, _LINE_END = "Ġ", "Ċ"
_PLAIN = str.maketrans(dict.fromkeys("\r\n\t\xa0*_", " ") | {"“": '"', "”": '"', "‘": "'", "’": "'"})
_SURROGATE = re.compile("[\ud800-\udfff]")
_LINE_BREAK = re.compile(r"\r\n|[\r\n]")


@dataclass
class Tokens:
    """A token's embedding is the mean of those of its id and its partner, which for most is the same id."""

    ids: list[int]
    partners: list[int]
    starts: list[int]  # in the text
    begins_word: list[bool]

    def add(self, own_id: int, partner: int, start: int, *, begins_word: bool) -> None:
        self.ids.append(own_id)
        self.partners.append(partner)
        self.starts.append(start)
        self.begins_word.append(begins_word)

    def window(self, first: int, last: int, tokenizer: Any) -> "Tokens":
        """With the marks that the encoder expects at both ends. The first stands for "nothing in sight"."""
        opening, closing = tokenizer.token_to_id(FIRST), tokenizer.token_to_id(LAST)
        return Tokens(
            [opening, *self.ids[first:last], closing],
            [opening, *self.partners[first:last], closing],
            [-1, *self.starts[first:last], -1],
            [False, *self.begins_word[first:last], False],
        )


def tokenize(tokenizer: Any, text: str, hidden: Mapping[Span, Case]) -> Tokens:
    """`hidden` has the case of each pronoun whose family must not show."""
    shown = _SURROGATE.sub("?", text.translate(_PLAIN))
    encoding = tokenizer.encode(shown, add_special_tokens=False)
    by_start = {start: (end, case) for (start, end), case in hidden.items()}
    tokens, position = Tokens([], [], [], []), 0
    for own_id, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
        start += shown[start : start + 1] == " " and end - start > 1
        if not shown[start:end].strip() or (start < position and shown[start].isascii()):
            continue
        if tokens.ids and _has_line_end(text, position, start):
            line_end = tokenizer.token_to_id(_LINE_END)
            tokens.add(line_end, line_end, position, begins_word=False)
        partner = own_id
        if start in by_start:
            end, case = by_start[start]
            own_id, partner = (_pronoun_id(tokenizer, family[case], shown, start) for family in (HE, SHE))
        is_first = start >= position and shown[start].isalnum() and not shown[start - 1 : start].isalnum()
        tokens.add(own_id, partner, start, begins_word=is_first)
        position = end
    return tokens


def _has_line_end(text: str, start: int, end: int) -> bool:
    return any(not is_wrapped_at(text, *found.span()) for found in _LINE_BREAK.finditer(text, start, max(start, end)))


def _pronoun_id(tokenizer: Any, form: str, text: str, start: int) -> int:
    written = _SPACE * (text[start - 1 : start] == " ") + (form.capitalize() if text[start].isupper() else form)
    return tokenizer.token_to_id(written) or tokenizer.token_to_id(_SPACE + form) or 0


def listed_pronouns(text: str, families: Iterable[Family] = ()) -> dict[Span, Case]:
    """The words of "xe/xem" and the like, to hide as well. What people use is weighed after the encoder."""
    subjects = {family[Case.NOMINATIVE] for family in (*FAMILIES.values(), *families)}
    listing = re.compile(rf"\b(?:{'|'.join(map(re.escape, subjects))})(?:/[^\W\d_]+)+", re.IGNORECASE)
    return {
        word.span(): Case.ACCUSATIVE if number else Case.NOMINATIVE
        for listed in (listing.finditer(text) if "/" in text else ())
        for number, word in enumerate(re.compile(r"\w+").finditer(text, *listed.span()))
    }
