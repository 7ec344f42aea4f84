"""What a reader sees of a marked-up text, with the place of each piece in the source."""

import html
import re
from bisect import bisect_left, bisect_right, insort
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from operator import itemgetter
from typing import NamedTuple

from pronoun_parity.text.edits import Edit
from pronoun_parity.text.grammar.sentence import PHRASE_START

# So wide that no rule of grammar reads across it.
BLOCK_END = "\n\n\n"
# Code and formulas take the place of a noun: "her `main` function".
NOUN = "code"

_NOT_LITERAL = re.compile(r"&#?\w{1,32};|\s{2,}|[^\S ]")
_OPEN_PHRASE = re.compile(r"her [a-z]")
_DETERMINER_BEFORE = re.compile(r"\b(?:an?|the|my|y?our|his|its|\w{0,4}[eiy]r)\W{1,4}\Z", re.IGNORECASE)


def stand_in(source: str, start: int) -> str:
    """Return the word that the grammar reads for a value that is filled in later, as in "her {{tool}}"."""
    return NOUN if _DETERMINER_BEFORE.search(source, max(0, start - 12), start) else "something"


class _Kind(Enum):
    LITERAL = auto()
    SPELLED = auto()  # an entity, or a run of spaces
    BREAK = auto()  # stays where it is, even inside an edit
    LOCKED = auto()


class _Piece(NamedTuple):
    text: str
    kind: _Kind
    start: int = 0
    end: int = 0


@dataclass
class _Run:
    """A part of an edit with no markup inside."""

    start: int
    end: int
    length: int
    follows_break: bool


class Prose:
    """The text that a reader sees, in pieces that know their place in the source.

    It is `fragile` where marks or a line left empty would change the structure, as `****` does.
    """

    def __init__(self, source: str, *, fragile: bool = False) -> None:
        self.source, self._fragile = source, fragile
        self._pieces: list[_Piece] = []
        self._offsets = [0]
        self._marked_at = -1
        self._edges: set[int] = set()  # where prose meets markup in the source
        self._single_quoted: list[range] = []  # values in the source that a straight apostrophe would end
        self._echoes: list[tuple[int, int, Prose]] = []  # a stretch of the prose, and where the source repeats it

    @property
    def length(self) -> int:
        return self._offsets[-1]

    def text(self) -> str:
        return "".join(piece.text for piece in self._pieces)

    def add_literal(self, start: int, end: int) -> None:
        self._add(_Piece(self.source[start:end], _Kind.LITERAL, start, end))

    def add_text(self, start: int, end: int) -> None:
        """Add text as a browser shows it: entities are decoded, and any white space is one space."""
        if self.source[start - 1 : start] == "'" == self.source[end : end + 1]:
            self._single_quoted.append(range(start, end))
        for match in _NOT_LITERAL.finditer(self.source, start, end):
            self.add_literal(start, match.start())
            start = match.end()
            if "\n" in match[0] or "\r" in match[0]:
                self.add_break(" ")
            else:
                self._add(_Piece(re.sub(r"\s+", " ", html.unescape(match[0])), _Kind.SPELLED, *match.span()))
        self.add_literal(start, end)

    def add_aside(self, start: int, end: int) -> None:
        """Add text that is shown apart from the sentence around it, such as a tooltip."""
        self.add_break(" (")
        self.add_text(start, end)
        self.add_break(") ")

    def add_break(self, text: str) -> None:
        is_redundant = text == " " and self._pieces and self._pieces[-1].text[-1].isspace()
        is_redundant = is_redundant or (text == BLOCK_END and self._pieces and self._pieces[-1].text == BLOCK_END)
        if not is_redundant and not (text.isspace() and self._marked_at == self.length):
            self._add(_Piece(text, _Kind.BREAK))

    def add_mark(self, text: str) -> None:
        """Add a sign of structure, such as a heading's "# ". The block that it opens is not ended by a break."""
        self._add(_Piece(text, _Kind.BREAK))
        self._marked_at = self.length

    def end_mark(self) -> None:
        self._marked_at = -1

    def add_link_start(self, start: int) -> None:
        if _OPEN_PHRASE.match(self.source, start):
            self.add_break(PHRASE_START)

    def add_locked(self, text: str) -> None:
        """Add text that is read and never edited."""
        self._add(_Piece(text, _Kind.LOCKED))

    def add_echo(self, start: int, echo: "Prose") -> None:
        """Record that the source repeats the prose at `start`, which is read once and edited in both places."""
        insort(self._echoes, (start, start + echo.length, echo), key=itemgetter(0))

    def _add(self, piece: _Piece) -> None:
        if piece.text:
            self._pieces.append(piece)
            self._offsets.append(self._offsets[-1] + len(piece.text))
            if piece.end:
                self._edges ^= {piece.start, piece.end}

    def span_in_source(self, start: int, end: int) -> tuple[int, int]:
        """Return the source's span for a stretch of prose, with any markup inside. Locked text gets an empty one."""
        runs = self._runs(Edit(start, end, "", "", ""))[0]
        if runs:
            return runs[0].start, runs[-1].end
        earlier = reversed(self._pieces[: bisect_right(self._offsets, start) - 1])
        position = next((piece.end for piece in earlier if piece.end), 0)
        return position, position

    def place_in_prose(self, position: int) -> int:
        """Return the offset in the prose of the first character that comes from this place in the source, or after."""
        for piece, offset in zip(self._pieces, self._offsets, strict=False):
            if piece.end > position:
                return offset + (max(0, position - piece.start) if piece.kind == _Kind.LITERAL else 0)
        return self.length

    def in_source(self, edits: list[Edit]) -> list[Edit]:
        """Move edits that belong together, such as a pronoun's and its verbs', to the source: all, or none."""
        parts = [self._split(edit) for edit in edits]
        if self._echoes:
            parts += [copy for edit in edits for copy in self._echoed(edit)]
        placed = [edit for part in parts for edit in part if edit.old != edit.new] if all(parts) else []
        return sorted(placed, key=lambda edit: edit.start)

    def _echoed(self, edit: Edit) -> Iterator[list[Edit]]:
        """Yield the edit's copy in each echo that it touches, or an empty list if the echo has only part of it."""
        for index in reversed(range(bisect_left(self._echoes, edit.end, key=itemgetter(0)))):
            start, end, echo = self._echoes[index]
            if end <= edit.start:
                return
            is_inside = start <= edit.start and edit.end <= end
            yield echo._split(replace(edit, start=edit.start - start, end=edit.end - start)) if is_inside else []

    def _split(self, edit: Edit) -> list[Edit]:
        runs, new = self._runs(edit)
        if "'" in new and any(run.start in value for run in runs for value in self._single_quoted):
            new = new.replace("'", "’")
        is_one_word = edit.old.isalpha()
        if self._fragile and not is_one_word and not all(run.follows_break for run in runs[1:]):
            return []
        parts = []
        for run in runs:
            # The letters of "<b>S</b>he" stay on their sides of the mark.
            cut = run.length if is_one_word and run is not runs[-1] else len(new)
            share, new, end = new[:cut], new[cut:], run.end
            if self._fragile and not share and {run.start, end} <= self._edges:
                return []
            if run.follows_break and not share and self.source.startswith(" ", end):
                end += 1
            parts.append(replace(edit, start=run.start, end=end, old=self.source[run.start : end], new=share))
        return parts

    def _runs(self, edit: Edit) -> tuple[list[_Run], str]:
        """Return the edit's runs in the source, and its new text with an apostrophe spelled as the old one was."""
        runs: list[_Run] = []
        new, follows_break = edit.new, False
        for index in range(bisect_right(self._offsets, edit.start) - 1, bisect_right(self._offsets, edit.end - 1)):
            piece, offset = self._pieces[index], self._offsets[index]
            if piece.kind == _Kind.LOCKED:
                return [], new
            if piece.kind != _Kind.BREAK:
                first, last = max(edit.start - offset, 0), min(edit.end - offset, len(piece.text))
                start, end = piece.start + first, piece.start + last
                if piece.kind == _Kind.SPELLED:
                    start, end = piece.start, piece.end
                    if piece.text in ("'", "’"):
                        new = new.replace(piece.text, self.source[start:end])
                if runs and runs[-1].end == start:
                    runs[-1].end, runs[-1].length = end, runs[-1].length + last - first
                else:
                    runs.append(_Run(start, end, last - first, follows_break))
            follows_break = piece.kind == _Kind.BREAK
        return runs, new
