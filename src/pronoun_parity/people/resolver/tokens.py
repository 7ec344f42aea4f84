"""An excerpt as the encoder sees it.

A hidden pronoun becomes the mean of the embeddings of he and she in its case. So the encoder cannot go by a name's
usual gender, and a made-up family reads as well as any other.
"""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pronoun_parity.formats.wrapping import is_wrapped_at
from pronoun_parity.people.resolver.interface import NOTHING, USER, WORD, Cue, Excerpt
from pronoun_parity.people.resolver.shape import LONGEST_WINDOW
from pronoun_parity.pronouns import HE, SHE

_FIRST, _LAST, _SPACE, _LINE_END = "<s>", "</s>", "Ġ", "Ċ"
_PLAIN = str.maketrans(dict.fromkeys("\r\n\t\xa0*_", " ") | {"“": '"', "”": '"', "‘": "'", "’": "'"})
_SURROGATE = re.compile("[\ud800-\udfff]")
_LINE_BREAK = re.compile(r"\r\n|[\r\n]")
_OPENING, _OVERLAP = 96, 160  # tokens that each later part of an overlong excerpt repeats


class Tokens(NamedTuple):
    """A token's embedding is the mean of those of its id and its partner, which for most is the same id.

    The first token stands for nothing in sight, and the last for the user of a chat or the writer of a document.
    """

    ids: np.ndarray
    partners: np.ndarray
    cues: np.ndarray
    starts: np.ndarray  # in the excerpt
    is_target: np.ndarray  # true of those two, and of the first token of each word


def tokenize(tokenizer: Any, excerpt: Excerpt) -> list[Tokens]:
    """Return one row of tokens, or several that overlap if the excerpt is too long for the encoder."""
    rows, length = list(_rows(tokenizer, excerpt)), LONGEST_WINDOW - 2
    first, last = tokenizer.token_to_id(_FIRST), tokenizer.token_to_id(_LAST)
    parts = [rows[:length]]
    for start in range(length - _OVERLAP, len(rows) - _OVERLAP, length - _OPENING - _OVERLAP):
        parts.append(rows[:_OPENING] + rows[start : start + length - _OPENING])
    opening, closing = (first, first, Cue.PLAIN, NOTHING, True), (last, last, excerpt.user_cue, USER, True)
    tables = (np.array([opening, *part, closing], dtype=np.int64).T for part in parts)
    return [Tokens(ids, partners, cues, starts, targets > 0) for ids, partners, cues, starts, targets in tables]


def _rows(tokenizer: Any, excerpt: Excerpt) -> Iterator[tuple[int, int, int, int, bool]]:
    text = excerpt.text
    shown = _SURROGATE.sub("?", text.translate(_PLAIN))
    encoding, line_end = tokenizer.encode(shown, add_special_tokens=False), tokenizer.token_to_id(_LINE_END)
    hidden = {start: (end, case) for start, end, case in excerpt.hidden}
    cues = {place: cue for start, end, cue in excerpt.cues for place in range(start, end)}
    words = {word.start() for word in WORD.finditer(text)}
    position = 0
    for own_id, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
        start += shown[start : start + 1] == " " and end - start > 1
        if not shown[start:end].strip() or "\u0300" <= shown[start] <= "\u036f":
            continue
        if start < position and shown[start].isascii():  # the rest of a hidden word
            continue
        if position and start > position and _has_line_end(text, position, start):
            yield line_end, line_end, Cue.PLAIN, position, False
        partner = own_id
        if start in hidden:
            end, case = hidden[start]
            own_id, partner = (_pronoun_id(tokenizer, family[case], shown, start) for family in (HE, SHE))
        yield own_id, partner, cues.get(start, Cue.PLAIN), start, start >= position and start in words
        position = end


def _has_line_end(text: str, start: int, end: int) -> bool:
    return any(not is_wrapped_at(text, *found.span()) for found in _LINE_BREAK.finditer(text, start, end))


def _pronoun_id(tokenizer: Any, form: str, text: str, start: int) -> int:
    written = _SPACE * (text[start - 1 : start] == " ") + (form.capitalize() if text[start].isupper() else form)
    return tokenizer.token_to_id(written) or tokenizer.token_to_id(_SPACE + form) or 0
