"""One answer of a server, whole or as events. Each event waits until its text is decided, and keeps its place."""

import json
from collections import deque
from collections.abc import Callable, Collection, Hashable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, TypeVar

from pronoun_parity.checking.findings import Finding
from pronoun_parity.guard.apis.adapter import Adapter, End, Identity, Item, Json, Offset, Steps, ToolUse, Words
from pronoun_parity.guard.inspector import Conversation, Inspector
from pronoun_parity.guard.metrics import Reason
from pronoun_parity.guard.reply import Reply, Text
from pronoun_parity.guard.sentences import Form

Event = TypeVar("Event")
Changes = dict[Steps, Any]


class _Slot(NamedTuple):
    """A value in an event. It can be `mended` once its text is decided as far as `end`."""

    steps: Steps
    written: Any
    text: Text
    end: int
    mended: Callable[[], Any]


@dataclass
class _Part:
    """The stretch of a text that is one part of a reply. Parts that share a sentence share a text."""

    text: Text
    start: int
    end: int
    event: int  # the number of the one that began it

    @property
    def written(self) -> str:
        return self.text.written[self.start : self.end]


@dataclass
class _Choice:
    reply: Reply
    parts: dict[Hashable, _Part] = field(default_factory=dict)
    prose: Text | None = None  # that which is still being written
    texts: list[Text] = field(default_factory=list)


@dataclass
class Answer(Generic[Event]):
    """Give `add` each event, and then call `finish`. Both return the events that can go on, each with its changes.

    If it `is_whole`, nothing goes on before the end, and each sentence is judged with those that follow it.
    """

    adapter: Adapter
    inspector: Inspector
    conversation: Conversation
    mends: bool
    enums: Collection[str] = ()
    is_whole: bool = False
    is_checked: bool = True  # or only read
    name: str | None = None  # its first id that is not empty
    has_grammar: bool = False  # for a tool's input in free form, which an edit could break
    uses_tool: bool = False
    has_ended: bool = False  # as a finished answer does
    has_failed: bool = False
    _events: int = 0
    _unread: Reason | None = None

    def __post_init__(self) -> None:
        self._choices: dict[int, _Choice] = {}
        self._queue: deque[tuple[Event, list[_Slot]]] = deque()
        self._servers_parts: set[Hashable] = set()

    @property
    def replies(self) -> dict[int, Reply]:
        return {number: choice.reply for number, choice in self._choices.items()}

    @property
    def unchecked(self) -> Reason | None:
        return next((reply.unchecked for reply in self.replies.values() if reply.unchecked), self._unread)

    @property
    def left(self) -> list[Finding]:
        """The findings that the answer still has. A quotation is not the model's to put right."""
        return [finding for reply in self.replies.values() for finding in reply.left if not finding.is_quoted]

    @property
    def prose(self) -> str:
        texts = (text for choice in self._choices.values() for text in choice.texts)
        return "\n\n".join(text.mended() for text in texts if text.form is Form.REPLY)

    def mark(self, reason: Reason) -> None:
        """Note that something of it goes unchecked."""
        self._unread = self._unread or reason

    async def add(self, event: Event, value: Json | None) -> list[tuple[Event, Changes]]:
        """`value` is None for an event that has no JSON, which only keeps its place."""
        slots: list[_Slot] = []
        self._events += 1
        try:
            for item in self.adapter.read(value) if value is not None else ():
                slots += self._take(item, value)
        except (TypeError, KeyError, AttributeError):
            self.mark(Reason.UNREADABLE)
        self._queue.append((event, slots))
        return [] if self.is_whole else await self._released()

    async def finish(self) -> list[tuple[Event, Changes]]:
        for choice in self._choices.values():
            for text in choice.texts:
                text.end()
                choice.reply.find_former_names(text)
        return await self._released(is_over=True)

    async def _released(self, *, is_over: bool = False) -> list[tuple[Event, Changes]]:
        replies = self.replies.values()
        await self.inspector.await_([check for reply in replies for check in reply.checks])
        for reply in replies:
            reply.settle()
        released = []
        while self._queue and (is_over or all(slot.end <= slot.text.decided for slot in self._queue[0][1])):
            event, slots = self._queue.popleft()
            released.append((event, {slot.steps: new for slot in slots if (new := slot.mended()) != slot.written}))
        return released

    def _choice(self, number: int) -> _Choice:
        if number not in self._choices:
            self._choices[number] = _Choice(
                Reply(self.inspector, self.conversation, self.mends, self.enums, self.is_checked)
            )
        return self._choices[number]

    def _take(self, item: Item, value: Any) -> Iterator[_Slot]:
        if isinstance(item, Words):
            yield from self._words(item, value_at(value, item.steps))
        elif isinstance(item, Offset):
            yield from self._offset(item, value_at(value, item.steps))
        elif isinstance(item, End):
            choice = self._choice(item.choice)
            self.has_ended, self.has_failed = self.has_ended or item.is_final, self.has_failed or item.is_failure
            for text in choice.texts if item.is_final else filter(None, [choice.prose]):
                self._end(choice, text)
        elif isinstance(item, Identity):
            self.name = self.name or item.name or None
        elif isinstance(item, ToolUse):
            self.uses_tool = True
            self._servers_parts |= {item.part} if item.is_servers else set()
        else:
            self.mark(Reason.UNREADABLE)

    def _end(self, choice: _Choice, text: Text) -> None:
        if not self.is_whole:
            text.end()
        choice.prose = None if text is choice.prose else choice.prose

    def _words(self, item: Words, written: Any) -> Iterator[_Slot]:
        is_object = isinstance(written, dict) and item.form is Form.JSON
        string = json.dumps(written, ensure_ascii=False) if is_object else "" + written
        if not string:
            return
        part = self._part(self._choice(item.choice), item, string)
        start, text = part.start if item.is_all else part.end, part.text
        text.add(string[part.end - start :])
        part.end = end = start + len(string)
        if item.is_all and item.form is not Form.REPLY and not self.is_whole:
            text.end()
        yield _Slot(item.steps, written, text, end, lambda: (json.loads if is_object else str)(text.mended(start, end)))

    def _part(self, choice: _Choice, item: Words, string: str) -> _Part:
        """Return the part that the string adds to or repeats, or else a new one."""
        own = choice.parts.get(item.part)
        if item.is_all:  # servers do not always name a part alike each time
            earlier = (one for one in choice.parts.values() if one.event < self._events and one.text.form is item.form)
            if found := next((one for one in (own, *earlier) if one and one.written == string), None):
                choice.parts[item.part] = found
                return found
        if own and own.end == len(own.text.written) and (not item.is_all or string.startswith(own.written)):
            choice.prose = own.text if item.form is Form.REPLY else choice.prose
            return own
        text = choice.prose if item.form is Form.REPLY else None
        if text and not (text.written[-1:].isspace() or string[0].isspace() or string[0] in ".,;:!?)'’"):
            self._end(choice, text)
            text = None
        return self._new_part(choice, item.part, item.form, text)

    def _new_part(self, choice: _Choice, name: Hashable, form: Form, text: Text | None) -> _Part:
        if not text:
            may_change = name not in self._servers_parts and not (self.has_grammar and form is Form.VALUE)
            choice.texts.append(text := Text(choice.reply, form, is_whole=self.is_whole, may_change=may_change))
            choice.prose = text if form is Form.REPLY else choice.prose
        choice.parts[name] = _Part(text, len(text.written), len(text.written), self._events)
        return choice.parts[name]

    def _offset(self, item: Offset, offset: int) -> Iterator[_Slot]:
        choice = self._choice(item.choice)
        part = choice.parts.get(item.part) or self._new_part(choice, item.part, Form.REPLY, None)
        text, place = part.text, part.start + offset
        yield _Slot(item.steps, offset, text, place, lambda: text.moved(place) - text.moved(part.start))


def value_at(holder: Any, steps: Steps) -> Any:
    """Follow the steps through JSON, or through a library's objects for it."""
    for step in steps:
        holder = holder[step] if isinstance(holder, dict | list) else getattr(holder, str(step))  # type: ignore[index]
    return holder


def changed(original: Any, changes: Changes) -> Any:
    """Return a copy with the changes made, or the same object if there are none."""
    copy = deepcopy(original) if changes else original
    for (*steps, last), new in changes.items():
        holder = value_at(copy, tuple(steps))
        if isinstance(holder, dict):
            holder[last] = new
        else:
            setattr(holder, str(last), new)
    return copy
