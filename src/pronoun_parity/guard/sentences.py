"""Cuts a reply into sentences as it arrives. The cuts do not depend on how it was split for the journey."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import groupby
from typing import NamedTuple

from pronoun_parity.guard.values import JsonReader, Token
from pronoun_parity.text.grammar.protected import closes_fence, opening_fence
from pronoun_parity.text.markup.drafts import holds_prose
from pronoun_parity.text.sentences import sentence_end

_JSON = re.compile(r"\s*(?:\{\s*?[\"}\n]|\[\s*?[\"{\[\n])")
_TAG = re.compile(r"\s*<(think|thinking|reasoning|tool_call)>")
_LONGEST_CLOSER = 200


class Form(Enum):
    """What a text is meant to be."""

    REPLY = auto()  # prose, which may hold code, reasoning and JSON
    JSON = auto()  # a tool's arguments
    VALUE = auto()  # a tool's input in free form, which is judged as one value of JSON would be


class Kind(Enum):
    PROSE = auto()
    CODE = auto()  # or anything else that is not for a reader, such as reasoning and JSON's keys
    VALUE = auto()  # a string of JSON
    UNREADABLE = auto()


class Piece(NamedTuple):
    text: str
    kind: Kind
    value: str = ""
    key: str = ""


class Splitter:
    """Holds back an unfinished sentence or string of JSON, and nothing of code or reasoning."""

    def __init__(self, form: Form = Form.REPLY, begun: str = "") -> None:
        """`begun` is the start of a reply that the request has written for the model."""
        self.held, self.form = "", form
        self._json = JsonReader() if form is Form.JSON else None
        self._fence = self._draft_fence = self._closing_tag = ""  # whichever the text is inside
        self._passed = ""  # the end of the code or reasoning so far, in which its closer may have begun
        self._is_line_start, self._fence_has_json = True, False
        if begun.lstrip().startswith(("{", "[")):
            self._json = JsonReader()
            if list(self.add(begun)) and self.held:  # it ends inside a string
                self._json, self.held = None, ""

    def add(self, text: str) -> Iterator[Piece]:
        self.held += text
        while self.held and self.form is not Form.VALUE and (piece := self._next()):
            self.held = self.held[len(piece.text) :]
            yield piece

    def rest(self) -> Iterator[Piece]:
        held, self.held = self.held, ""
        if not held:
            return
        if self.form is Form.VALUE:
            yield Piece(held, Kind.VALUE, held)
        elif self._json and held.startswith('"'):
            yield _of_json(self._json.cut_short(held))
        else:
            yield Piece(held, Kind.CODE if self.form is Form.JSON else Kind.PROSE)

    def _next(self) -> Piece | None:
        if self._fence:
            return self._line_of_code()
        if self._closing_tag:
            return self._tagged()
        if not self._json and self._is_line_start and _JSON.match(self.held, 0, self._line_end()):
            self._json = JsonReader()
        if self._json:
            return self._in_json(self._json)
        if tag := _TAG.match(self.held, 0, self._line_end()):
            return self._opened(tag)
        return self._sentence()

    def _line_end(self) -> int:
        return self.held.find("\n") + 1 or len(self.held)

    def _in_json(self, reader: JsonReader) -> Piece | None:
        token = None if reader.is_broken else reader.next(self.held)
        if reader.is_broken and self.form is Form.JSON:
            return Piece(self.held, Kind.UNREADABLE)
        if reader.is_over and self.form is not Form.JSON:
            self._json, self._is_line_start = None, False
        return _of_json(token) if token else self._next() if reader.is_broken else None

    def _opened(self, tag: re.Match[str]) -> Piece | None:
        """Some servers leave reasoning and tool calls in the text."""
        following = self.held[tag.end() :].lstrip()
        if tag[1] == "tool_call" and not following:
            return None
        if tag[1] == "tool_call" and following.startswith("{"):
            self._json = JsonReader()
        else:
            self._closing_tag, self._passed = f"</{tag[1]}>", ""
        return Piece(tag[0], Kind.CODE)

    def _sentence(self) -> Piece | None:
        if not (text := self.held[: sentence_end(self.held) or 0]):
            return None
        is_line = self._is_line_start and text.endswith("\n")
        is_code = self._fence_has_json and bool(self._draft_fence)
        if self._draft_fence:
            self._draft_fence *= not (is_line and closes_fence(text, self._draft_fence))
        elif is_line and (fence := opening_fence(text)):
            is_code = self._fence_has_json = text.strip().lstrip("`~").strip().lower() == "json"
            if (is_draft := is_code or holds_prose(text, self.held[len(text) :])) is None:
                return None
            self._fence, self._draft_fence, self._passed = fence * (not is_draft), fence * is_draft, ""
        self._is_line_start = text.endswith("\n")
        return Piece(text, Kind.CODE if self._fence or is_code else Kind.PROSE)

    def _line_of_code(self) -> Piece:
        text = self.held[: self._line_end()]
        self._passed = (self._passed + text)[-_LONGEST_CLOSER:]
        if text.endswith("\n"):
            self._fence *= not closes_fence(self._passed, self._fence)
            self._passed = ""
        return Piece(text, Kind.CODE)

    def _tagged(self) -> Piece:
        before, closer, _ = (self._passed + self.held).partition(self._closing_tag)
        text = (before + closer)[len(self._passed) :]
        self._passed = before[-_LONGEST_CLOSER:]
        if closer:
            self._closing_tag, self._is_line_start = "", True
        return Piece(text, Kind.CODE)


def _of_json(token: Token) -> Piece:
    return (
        Piece(token.text, Kind.CODE) if token.value is None else Piece(token.text, Kind.VALUE, token.value, token.key)
    )


def ending(text: str, room: int) -> str:
    """As much of its end as fits, from the start of a sentence, since half of "not he/him" says the opposite."""
    if len(text) <= room:
        return text
    end = sentence_end(text, len(text) - room)
    return text[end:] if end and end < len(text) else text[-room:]


def whole_pieces(text: str, splitter: Splitter) -> Iterator[Piece]:
    """Neighbouring sentences are joined, so that each is judged with what follows it."""
    # Some chat templates open the reasoning themselves, so the reply only closes it.
    reasoning, closer, answer = text.rpartition("</think>")
    if closer and "<think>" not in reasoning and splitter.form is Form.REPLY and not reasoning.endswith(("`", " ")):
        yield Piece(reasoning + closer, Kind.CODE)
        text = answer
    for kind, run in groupby([*splitter.add(text), *splitter.rest()], key=lambda piece: piece.kind):
        pieces = list(run)
        yield from pieces if kind is Kind.VALUE else [Piece("".join(piece.text for piece in pieces), kind)]
