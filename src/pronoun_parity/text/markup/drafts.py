"""Fences that hold prose. Models put the e-mails and posts that they draft in one, so that they are easy to copy."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pronoun_parity.text.grammar.protected import closes_fence, opening_fence
from pronoun_parity.text.markup.prose import Prose

_LABELS = ("", "text", "txt", "plain", "plaintext", "markdown", "md", "email", "letter", "message")
_JUDGED = 60  # characters of the first line
_CODE = re.compile(r"[=;{}<>$\\|]|\w[_(\[]\S|^[^\w\"“]*(?:[a-z\d]|[A-Z]{2,} )|Error\b|Traceback")
_WORDS = re.compile(r"[^\W\d_][,.:!?]|[^\W\d_] [^\W\d_]")


class Draft(NamedTuple):
    start: int
    body_start: int
    body_end: int
    end: int


def holds_prose(opening: str, body: str) -> bool | None:
    """Whether a fence holds prose, by its label and first line. Return None while too little of it has come."""
    if opening.strip().lstrip("`~").strip().lower() not in _LABELS:
        return False
    line, line_end, _ = body.lstrip()[:_JUDGED].partition("\n")
    if _CODE.search(line):
        return False
    return bool(_WORDS.search(line)) if line_end or len(line) == _JUDGED else None


def find_drafts(text: str) -> Iterator[Draft]:
    """Yield the fences that hold prose. The last may be open, as in a stream."""
    fence, start, body_start = None, 0, 0
    for line in re.finditer(r".*\n|.+", text) if "```" in text or "~~~" in text else ():
        if fence is None:
            fence, (start, body_start) = opening_fence(line[0]), line.span()
        elif closes_fence(line[0], fence):
            if holds_prose(text[start:body_start], text[body_start : line.start()]):
                yield Draft(start, body_start, *line.span())
            fence = None
    if fence and holds_prose(text[start:body_start], text[body_start:] + "\n"):
        yield Draft(start, body_start, len(text), len(text))


def without_fences_of_drafts(source: str) -> Prose:
    prose, position = Prose(source), 0
    for draft in find_drafts(source):
        prose.add_literal(position, draft.start)
        prose.add_break("\n")
        prose.add_literal(draft.body_start, draft.body_end)
        prose.add_break("\n" * (draft.end > draft.body_end))
        position = draft.end
    prose.add_literal(position, len(source))
    return prose
