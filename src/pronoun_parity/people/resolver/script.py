"""A document or a chat as the one text that the encoder reads, and the windows in which it does."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pronoun_parity.people.resolver.answers import Passage, Span
from pronoun_parity.text.grammar.mentions import Mention

SENTENCE_END = re.compile(r"(?<![A-Z])(?<!\b[MD][rsx])(?<!\bMrs)[.!?][\"”’']?\s+(?=[\"“‘']?[A-Z])|\n\s*\n")

# In characters. A window ends between words if no sentence ends within reach.
_LONGEST_WINDOW, _REACH = 1400, 300
_CONTEXT, _CONTEXT_AFTER_WINDOW = 450, 150


class Script:
    """Its offsets are those of the joined text."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        parts: list[str] = []
        self.offsets: list[int] = []
        self.mentions: list[Mention] = []
        self.asked: list[Span] = []
        self._speakers = [passage.speaker for passage in passages]
        position = 0
        for passage in passages:
            opening = "\n" * bool(parts) + (f"{passage.speaker.capitalize()}: " if passage.speaker else "")
            parts += (opening, passage.text)
            at = position + len(opening)
            position = at + len(passage.text)
            self.offsets.append(at)
            self.mentions += [replace(one, start=one.start + at, end=one.end + at) for one in passage.mentions]
            self.asked += sorted((start + at, end + at) for start, end in asked_of(passage))
        self.text = "".join(parts)

    def speaker_at(self, position: int) -> str | None:
        return self._speakers[bisect_right(self.offsets, position) - 1]

    def windows(self, starts: list[int]) -> Iterator[Span]:
        """Stretches of whole sentences that hold the words at `starts`, each with what came before it."""
        if starts and len(self.text) <= _LONGEST_WINDOW:
            yield 0, len(self.text)
            return
        cuts = [0, *(end.end() for end in SENTENCE_END.finditer(self.text)), len(self.text)]
        index, done = 0, 0
        while index < len(starts):
            # Right after another window, its pronouns carry the people over, so less need be read again.
            context = _CONTEXT_AFTER_WINDOW if done and starts[index] - done < _CONTEXT else _CONTEXT
            first = self._cut_before(cuts, starts[index] - context)
            last = self._cut_after(cuts, starts[index])
            while (index := bisect_left(starts, last)) < len(starts):
                following = self._cut_after(cuts, starts[index])
                if following - first > _LONGEST_WINDOW or starts[index] - last > _CONTEXT:
                    break
                last = following
            yield first, last
            done = last

    def _cut_before(self, cuts: list[int], position: int) -> int:
        cut = cuts[max(0, bisect_right(cuts, position) - 1)]
        reach = position - _REACH
        return cut if cut > reach else self.text.rfind(" ", reach, position) + 1 or position

    def _cut_after(self, cuts: list[int], position: int) -> int:
        cut, reach = cuts[bisect_right(cuts, position)], position + _REACH
        return cut if cut <= reach else max(self.text.rfind(" ", position + _REACH // 2, reach), 0) or reach


def asked_of(passage: Passage) -> Sequence[Span]:
    return [(one.start, one.end) for one in passage.mentions] if passage.asked is None else passage.asked
