"""Which words of a text are someone else's, and so are not the writer's to mend."""

import re
from collections.abc import Iterator
from functools import cache

from pronoun_parity.people.document import Document
from pronoun_parity.text.chats import ASSISTANT
from pronoun_parity.text.grammar.protected import Protected
from pronoun_parity.text.markup.drafts import find_drafts
from pronoun_parity.text.sentences import Span, Spans

_BLOCK_QUOTE = re.compile(r"^ {0,3}>.*(?:\n(?![ \t\r]*$|[#*-]).*)*", re.MULTILINE)
_QUOTE_TAG = re.compile(r"<(/?)(?:blockquote|q)[\s>]", re.IGNORECASE)
# It opens a line, and nothing follows it on its last line. One that a stream has not closed needs a colon or a bullet.
_DRAFT = re.compile(
    r"""(?:^[ \t]*(?:\d+[.)]|[-*])[ ][ *_]* | :[\s*_>]+) ["“][^"“”]++ (?:["”](?=[ \t\r*_]*$) | \Z)
      | ^[ \t>*_]* ["“][^"“”]++["”](?=[ \t\r*_]*$)""",
    re.MULTILINE | re.VERBOSE,
)
_COMPARED = 16  # characters on each side of a word


class Quotations:
    """Models put a draft in quotation marks, a block quotation or a fence. It is theirs, unless it is copied."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._marks = cache(lambda turn: Protected(document.turns[turn].prose, quotes=True))
        self._drafts = cache(lambda turn: Spans(draft.span() for draft in _DRAFT.finditer(document.turns[turn].prose)))
        self._blocks = cache(lambda turn: Spans(self._block_quotations(turn)))

    def covers(self, start: int, end: int) -> bool:
        index = self._document.turn_at(start)
        turn, at = self._document.turns[index], self._document.offsets[index]
        start, end = start - at, end - at
        in_block = (turn.source_span(start, end) or (-1,))[0] in self._blocks(index)
        in_marks = self._marks(index).covers(start, end)
        if turn.role == ASSISTANT and (start in self._drafts(index) if in_marks else in_block):
            return self._is_copied(index, start, end)
        return in_marks or in_block

    def _is_copied(self, index: int, start: int, end: int) -> bool:
        prose = self._document.turns[index].prose
        before = re.split(r'["“>\n] ?', prose[max(0, start - _COMPARED) : start])[-1]
        after = re.split(r'[.,!?]?["”]|\n', prose[end : end + _COMPARED])[0]
        sources = (turn.prose for turn in self._document.turns[:index] if turn.role != ASSISTANT)
        return any(before + prose[start:end] + after in source for source in sources)

    def _block_quotations(self, index: int) -> Iterator[Span]:
        """Yield those that markup shows, in the source's offsets. Chats are Markdown unless told otherwise."""
        turn = self._document.turns[index]
        if turn.markup in ("markdown", "mdx") or (turn.role and not turn.markup):
            yield from (match.span() for match in _BLOCK_QUOTE.finditer(turn.source))
        if turn.role == ASSISTANT:
            yield from ((draft.start, draft.end) for draft in find_drafts(turn.source))
        opened: list[int] = []
        for tag in _QUOTE_TAG.finditer(turn.source) if turn.markup else ():
            if not tag[1]:
                opened.append(tag.start())
            elif opened:
                yield opened.pop(), tag.start()
