"""From a record's texts to the chats and documents that the checker reads, and from its offsets back."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace
from itertools import product

from pronoun_parity.documents.parts import Document, Part
from pronoun_parity.documents.shapes import PREFERENCES
from pronoun_parity.people.outline import Note
from pronoun_parity.people.turns import Turn


@dataclass
class StoredMessage:
    """A message, or a document. It may be stored in several of the record's parts, or in another file."""

    role: str | None
    name: str | None
    notes: tuple[Note, ...]
    text: str = ""
    parts: list[int] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)  # of those parts, in the text

    def add(self, index: int, part: Part) -> None:
        if self.role is None and self.parts:
            self.text += "\n\n"
        elif self.text[-1:].strip() and part.text[:1].strip():
            self.text += "\n"
        self.parts.append(index)
        self.starts.append(len(self.text))
        self.text += part.text

    def part_at(self, offset: int) -> tuple[int, int]:
        """The index of the part that holds the offset, and where that part starts."""
        position = bisect_right(self.starts, offset) - 1
        return self.parts[position], self.starts[position]


@dataclass
class Thread:
    """What is read together: a chat, or a document as its only turn."""

    messages: list[StoredMessage]

    def as_turns(self, markup: str | None) -> list[Turn]:
        return [Turn(one.role, one.text, markup, one.name, one.notes) for one in self.messages]


def threads_of(document: Document, *, with_rejected: bool) -> list[Thread]:
    """A preference record has a thread for each reply, and a log one for each call. They must not see each other."""
    parts = [(index, part) for index, part in enumerate(document.parts) if with_rejected or not part.is_rejected]
    replies = list(dict.fromkeys(part.key for _, part in parts if part.key in PREFERENCES))
    threads = []
    for reply, call in product(replies or [""], dict.fromkeys(part.thread for _, part in parts)):
        chosen = [
            (at, part) for at, part in parts if part.thread == call and (part.key == reply or part.key not in replies)
        ]
        spoken = [(index, part) for index, part in chosen if part.role]
        written = [(index, part) for index, part in chosen if not part.role and not part.is_context]
        threads += [_thread(one) for one in (spoken, written) if one]
    earlier = [replace(one, parts=[], starts=[]) for one in _thread(list(enumerate(document.request))).messages]
    return [Thread([*earlier, *thread.messages]) for thread in threads]


def _thread(parts: list[tuple[int, Part]]) -> Thread:
    messages: list[StoredMessage] = []
    previous = None
    for index, part in parts:
        message = (part.key, part.turn, part.role) if part.role else None
        if not messages or message != previous:
            messages.append(StoredMessage(part.role, part.name, tuple(Note(*note) for note in part.notes)))
        messages[-1].add(index, part)
        previous = message
    return Thread(messages)
