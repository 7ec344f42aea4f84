"""Cuts a reply into sentences as it arrives. The cuts do not depend on how it was split for the journey."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

from pronoun_parity.text.grammar.protected import closes_fence, opening_fence
from pronoun_parity.text.sentences import sentence_end

_JSON = re.compile(r"\s*(?:\{\s*?[\"}\n]|\[\s*?[\"{\[\n])")
_REASONING = re.compile(r"\s*<(think|thinking|reasoning|tool_call)>")
_LONGEST_CLOSER = 200


class Piece(NamedTuple):
    text: str
    is_prose: bool


class _Inside(Enum):
    PROSE = auto()
    CODE = auto()
    TAG = auto()  # reasoning, or a tool call, that the server left in the text
    JSON = auto()


class Splitter:
    """Holds back an unfinished sentence, and nothing of code, reasoning or JSON."""

    def __init__(self) -> None:
        self.held = ""
        self._inside = _Inside.PROSE
        self._closer = ""
        self._passed = ""  # the end of the code or reasoning so far, in which its closer may have begun
        self._is_line_start = True
        self._has_prose = False

    def add(self, text: str) -> Iterator[Piece]:
        self.held += text
        while self.held and (piece := self._next()):
            self.held = self.held[len(piece.text) :]
            yield piece

    def rest(self) -> Iterator[Piece]:
        held, self.held = self.held, ""
        if held:
            yield Piece(held, is_prose=True)

    def _next(self) -> Piece | None:
        if self._inside is _Inside.PROSE:
            if tag := _REASONING.match(self.held, 0, self._line_end()):
                self._inside, self._closer, self._passed = _Inside.TAG, f"</{tag[1]}>", ""
            elif not self._has_prose and _JSON.match(self.held, 0, self._line_end()):
                self._inside = _Inside.JSON
        match self._inside:
            case _Inside.PROSE:
                return self._sentence()
            case _Inside.CODE:
                return self._line_of_code()
            case _Inside.TAG:
                return self._tagged()
        return Piece(self.held, is_prose=False)

    def _line_end(self) -> int:
        return self.held.find("\n") + 1 or len(self.held)

    def _sentence(self) -> Piece | None:
        if not (text := self.held[: sentence_end(self.held) or 0]):
            return None
        fence = opening_fence(text) if self._is_line_start and text.endswith("\n") else None
        self._is_line_start = text.endswith("\n")
        self._has_prose |= not text.isspace()
        if fence:
            self._inside, self._closer, self._passed = _Inside.CODE, fence, ""
        return Piece(text, is_prose=not fence)

    def _line_of_code(self) -> Piece:
        text = self.held[: self._line_end()]
        self._passed = (self._passed + text)[-_LONGEST_CLOSER:]
        if text.endswith("\n"):
            if closes_fence(self._passed, self._closer):
                self._inside = _Inside.PROSE
            self._passed = ""
        return Piece(text, is_prose=False)

    def _tagged(self) -> Piece:
        before, closer, _ = (self._passed + self.held).partition(self._closer)
        text = (before + closer)[len(self._passed) :]
        self._passed = before[-_LONGEST_CLOSER:]
        if closer:
            self._inside = _Inside.PROSE
        return Piece(text, is_prose=False)


def ending(text: str, room: int) -> str:
    """As much of its end as fits, from the start of a sentence, since half of "not he/him" says the opposite."""
    if len(text) <= room:
        return text
    end = sentence_end(text, len(text) - room)
    return text[end:] if end and end < len(text) else text[-room:]


def whole_pieces(reply: str) -> list[Piece]:
    """Neighbouring sentences are joined, so that each is judged with what follows it."""
    # Some chat templates open the reasoning themselves, so the reply only closes it.
    reasoning, closer, answer = reply.rpartition("</think>")
    if closer and "<think>" not in reasoning:
        return [Piece(reasoning + closer, is_prose=False), *whole_pieces(answer)]
    splitter = Splitter()
    runs = groupby([*splitter.add(reply), *splitter.rest()], key=lambda piece: piece.is_prose)
    return [Piece("".join(piece.text for piece in run), is_prose) for is_prose, run in runs]
