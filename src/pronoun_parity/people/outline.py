"""A text's structure, and the windows in which the networks read it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pronoun_parity.text.sentences import Span, sentences

GAP = "\n...\n"  # stands for what a window leaves out

# In characters. The room is about as much as the encoder takes at once.
ROOM, _LONGEST_SENTENCE, _LEAD = 2000, 400, 600
_SHORT_TEXT = 8000
# A long document gets less context, since that is what its time depends on.
_CONTEXT, _CONTEXT_AFTER_WINDOW = 500, 250
_MOST_ANCHORS = 3

_HEADING = re.compile(r"^(?:#{1,6} |(?:title|name) ?[:=] )", re.MULTILINE)
_NOTE_MARK = re.compile(r"\[\^([^\]\s]+)\](?!:)")
_NOTE = re.compile(r"^\[\^([^\]\s]+)\]:.*(?:\n+(?: {4}|\t).*)*\n?", re.MULTILINE)
_BLOCK_START = re.compile(r"\n\s*\n|\n[ \t]*(?=[-*+•|#] ?|\d+[.)] )")


class Note(NamedTuple):
    """A footnote or a comment, and the place that it belongs to."""

    start: int
    end: int
    anchor: int


@dataclass(frozen=True)
class Window:
    """Stretches of a text that are read together. Only the words in `body` have all the context that they need."""

    spans: tuple[Span, ...]
    body: Span

    def placed(self) -> Iterator[tuple[Span, int]]:
        """Yield each stretch, with the offset at which the excerpt has it."""
        offset = 0
        for start, end in self.spans:
            yield (start, end), offset
            offset += end - start + len(GAP)

    def excerpt(self, text: str) -> str:
        return GAP.join(text[start:end] for start, end in self.spans)

    def in_excerpt(self, position: int) -> int | None:
        return next((at + position - start for (start, end), at in self.placed() if start <= position < end), None)

    def in_text(self, offset: int) -> int:
        return next(start + offset - at for (start, end), at in self.placed() if offset < at + end - start + len(GAP))


class Outline:
    """The turns, sentences, blocks, headings and notes of a text. `labels` are those of its turns, such as "User: "."""

    def __init__(self, text: str, labels: Sequence[Span] = (), notes: Iterable[Note] = ()) -> None:
        self.text, self._labels = text, labels
        self._turn_starts = [start for start, _ in labels]
        self._starts = [start for start, end in sentences(text, _LONGEST_SENTENCE) if text[start:end].strip()]
        self._ends = [*self._starts[1:], len(text)]
        self._blocks = [found.end() for found in _BLOCK_START.finditer(text)]
        self._headings = [found.start() for found in _HEADING.finditer(text)]
        self._notes = sorted([*notes, *_marked_notes(text)])

    def sentence_at(self, position: int) -> Span:
        index = self._sentence(position)
        return self._starts[index], self._ends[index]

    def block_at(self, position: int) -> int:
        """Return the number of the paragraph, list item or row."""
        return bisect_right(self._blocks, position)

    def block_span(self, number: int) -> Span:
        edges = [0, *self._blocks[max(0, number - 1) : number + 1], len(self.text)][bool(number) :]
        return edges[0], edges[1]

    def windows(
        self, asked: Iterable[int], anchors: Sequence[Sequence[int]] = (), room: int = ROOM
    ) -> Iterator[Window]:
        """Yield windows that hold the asked places, in order.

        `anchors` has, for each person of interest, the places that name them. A window that lacks one is led by the
        nearest. A chat's last turn is never in the windows of earlier turns, so a reply cannot change what was said.
        """
        waiting = sorted({self._sentence(position) for position in asked}, reverse=True)
        is_generous, done = bool(self._labels) or len(self.text) <= _SHORT_TEXT, 0
        while waiting:
            first = last = waiting.pop()
            floor, ceiling = self._bounds(first)
            if self._size(floor, ceiling) <= room and not self._note_at(self._starts[first]):
                first, last, context = floor, ceiling, 0
            else:
                is_next = done > 0 and self._starts[first] - done < _CONTEXT
                context = min(_CONTEXT_AFTER_WINDOW if is_next and not is_generous else _CONTEXT, room // 4)
                while waiting and waiting[-1] <= ceiling and self._size(first, waiting[-1]) <= room * 0.85 - context:
                    if not is_generous and self._size(last + 1, waiting[-1] - 1) > _CONTEXT:
                        break
                    last = waiting.pop()
                if is_generous:
                    last += last < ceiling and self._size(first, last + 1) <= room * 0.85 - context
                    context = max(context, room * 4 // 5 - self._size(first, last))
            waiting = [index for index in waiting if index > last] if waiting and waiting[-1] <= last else waiting
            yield self._window(first, last, context, anchors)
            done = self._ends[last]

    def _sentence(self, position: int) -> int:
        return max(0, bisect_right(self._starts, position) - 1)

    def _size(self, first: int, last: int) -> int:
        return self._ends[last] - self._starts[first] if first <= last else 0

    def _note_at(self, position: int) -> Note | None:
        index = bisect_right(self._notes, position, key=lambda note: note.start) - 1
        return self._notes[index] if index >= 0 and position < self._notes[index].end else None

    def _bounds(self, sentence: int) -> tuple[int, int]:
        """Return the first and last sentences that may share a window's body with this one."""
        position = self._starts[sentence]
        if note := self._note_at(position):
            return self._sentence(note.start), self._sentence(note.end - 1)
        following = bisect_right(self._notes, position, key=lambda note: note.start)
        start = self._notes[following - 1].end if following else 0
        stops = [*(note.start for note in self._notes[following : following + 1]), *self._turn_starts[-1:]]
        end = min([len(self.text), *(stop for stop in stops if stop > position)])
        return min(sentence, bisect_left(self._starts, start)), self._sentence(end - 1)

    def _before(self, sentence: int) -> Iterator[int]:
        """Yield the sentences that a reader has just read, the nearest first. A note is read at its anchor."""
        if note := self._note_at(self._starts[sentence]):
            yield from range(sentence - 1, self._sentence(note.start) - 1, -1)
            anchored = self._sentence(note.anchor - 1)
            sentence = min(anchored + 1, self._sentence(note.start))
        yield from (index for index in range(sentence - 1, -1, -1) if not self._note_at(self._starts[index]))

    def _window(self, first: int, last: int, context: int, anchors: Sequence[Sequence[int]]) -> Window:
        chosen = list(range(first, last + 1))
        for index in self._before(first):
            if context <= 0:
                break
            chosen.append(index)
            context -= self._size(index, index)
        room = _LEAD
        for index in self._leads(chosen, anchors):
            if index not in chosen and self._size(index, index) <= room:
                chosen.append(index)
                room -= self._size(index, index)
        spans = sorted((self._starts[index], self._ends[index]) for index in chosen)
        turns = {bisect_right(self._turn_starts, start) - 1 for start, _ in spans}
        joined = _joined(sorted([*spans, *(self._labels[turn] for turn in turns if turn >= 0)]))
        body = self._starts[first], self._ends[last]
        return Window(joined, (0, body[1]) if len(joined) == 1 and joined[0][0] <= self._starts[0] else body)

    def _leads(self, chosen: list[int], anchors: Sequence[Sequence[int]]) -> Iterator[int]:
        """Yield the sentences that say whom a window is about: those that name people, headings and the request."""
        start, end, nearest = self._starts[min(chosen)], self._ends[max(chosen)], []
        for places in filter(None, anchors):
            index = bisect_left(places, start)
            if index == len(places) or places[index] >= end:
                nearest.append(places[max(0, index - 1)])
        limit = self._turn_starts[-1] if self._labels and end <= self._turn_starts[-1] else len(self.text)
        nearest = sorted((place for place in nearest if place < limit), key=lambda place: abs(start - place))
        yield from map(self._sentence, nearest[:_MOST_ANCHORS])
        above = self._headings[: bisect_left(self._headings, start)]
        yield from map(self._sentence, [*above[-1:], *above[:1]])
        turn = bisect_right(self._turn_starts, self._starts[chosen[0]]) - 1
        if turn > 0:
            yield from range(*map(self._sentence, self._turn_starts[turn - 1 : turn + 1]))[:3]


def _marked_notes(text: str) -> Iterator[Note]:
    if "[^" in text:
        anchors: dict[str, int] = {}
        # Each reply in a chat numbers its notes anew.
        for found in sorted([*_NOTE_MARK.finditer(text), *_NOTE.finditer(text)], key=lambda one: one.start()):
            if found.re is _NOTE_MARK:
                anchors.setdefault(found[1], found.end())
            elif found[1] in anchors:
                yield Note(*found.span(), anchors.pop(found[1]))


def _joined(spans: list[Span]) -> tuple[Span, ...]:
    joined = spans[:1]
    for start, end in spans[1:]:
        if start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return tuple(joined)
