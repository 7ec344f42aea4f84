"""Asks in a terminal whether to make an edit, which it shows in the prose that a reader would see."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from functools import lru_cache

from typer import echo

from pronoun_parity.errors import ParityError, require
from pronoun_parity.progress import note
from pronoun_parity.rewriting.files.marking import marked
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.markup.reading import read_prose

_CHARACTERS_BEFORE, _CHARACTERS_AFTER = 240, 80
_HELP = (
    "y: make this edit. n: leave it. Enter: the answer in capitals.\n"
    "a: ask no more, and make only the edits that need no asking. q: leave all the rest, and write the edits so far.\n"
    "Ctrl-C: stop, and leave this file as it was."
)
_read_prose = lru_cache(maxsize=1)(read_prose)


class Answer(StrEnum):
    YES = "yes"
    NO = "no"
    ALL = "all"
    QUIT = "quit"


def check_can_ask(paths: Sequence[str] | None) -> None:
    require(paths and list(paths) != ["-"], "--interactive reads answers from standard input. Give the text as a file.")
    require(sys.stdin.isatty(), "--interactive needs a terminal. Without one, look over the edits with --diff.")


class Asker:
    """A prompt for each edit. Once it is told `all` or `quit`, it gives that answer with no question."""

    def __init__(self) -> None:
        self._for_the_rest: Answer | None = None

    def ask(self, heading: str, text: str, markup: str | None, edits: Sequence[Edit], *, is_sure: bool) -> Answer:
        """Show the edits and return the user's answer. Enter means yes if `is_sure`, and no otherwise."""
        if self._for_the_rest:
            return self._for_the_rest
        echo(f"\n{heading}\n{_passage(text, markup, edits)}", err=True)
        while True:
            print(f"Change it? [{'Y/n' if is_sure else 'y/N'}/a/q/?] ", end="", file=sys.stderr, flush=True)
            if not (line := sys.stdin.readline()):
                raise ParityError("The question got no answer, so this file is left as it was.")
            typed = line.strip().lower() or ("y" if is_sure else "n")
            if answer := next((one for one in Answer if typed in (one, one[0])), None):
                self._for_the_rest = answer if answer in (Answer.ALL, Answer.QUIT) else None
                return answer
            note(_HELP)


def _passage(text: str, markup: str | None, edits: Sequence[Edit]) -> str:
    prose, layers = _read_prose(text, markup, with_outline=True)

    def in_prose(position: int) -> int:
        for layer in reversed(layers):
            position = layer.place_in_prose(position)
        return position

    spans = [(in_prose(edit.start), in_prose(edit.end - 1) + 1) for edit in edits]
    shown = [
        replace(edit, start=start, end=end, old=prose[start:end])
        for edit, (start, end) in zip(edits, spans, strict=True)
    ]
    start, end = max(0, spans[0][0] - _CHARACTERS_BEFORE), spans[-1][1] + _CHARACTERS_AFTER
    return "…" * (start > 0) + " ".join(marked(prose, shown, start, end).split()) + "…" * (end < len(prose))
