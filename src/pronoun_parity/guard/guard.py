"""The guard in a program of your own."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any

from pronoun_parity.checking.checker import Checker
from pronoun_parity.checking.findings import Review
from pronoun_parity.errors import ParityError, require
from pronoun_parity.guard.apis.adapter import with_first_line
from pronoun_parity.guard.inspector import Conversation, Inspector, Unchecked
from pronoun_parity.guard.reminding import reminder
from pronoun_parity.guard.reply import Reply, Text
from pronoun_parity.guard.settings import MAX_HISTORY, TIMEOUT
from pronoun_parity.people.files import People
from pronoun_parity.text.chats import read_chat

Messages = Sequence[Any]


class Guard:
    """Mends the replies of a chat model, whole or as they stream. One serves any number of chats at once.

    `people` is what `Checker` takes, or a `Checker`. The model is loaded here. If a check fails, or takes over
    `timeout` seconds, the reply goes on unchanged, a warning is logged, and `unchecked` rises.
    """

    def __init__(
        self,
        people: People | Checker = None,
        *,
        timeout: float = TIMEOUT,
        max_history: int = MAX_HISTORY,
    ) -> None:
        checker = people if isinstance(people, Checker) else Checker(people)
        self._inspector = Inspector(checker, timeout=timeout, max_history=max_history)
        checker.load()

    @property
    def unchecked(self) -> int:
        """How many replies went on unchanged because the checker failed or was late."""
        return self._inspector.metrics.unchecked

    def remind(self, messages: Messages) -> list[Any]:
        """The messages, with a line that says who uses which pronouns, if anyone's are known."""
        self._inspector.wait([reading := self._read(messages)])
        conversation = self._conversation(reading)
        if not conversation or not conversation.people:
            return list(messages)
        self._inspector.metrics.reminders.inc()
        return with_first_line(_plain(messages), reminder(conversation.people), "text")

    def repair(self, messages: Messages, reply: str) -> str:
        """The reply to these messages, with the confident fixes."""
        return "".join(self._mended(messages, [reply], is_whole=True)) or reply

    async def arepair(self, messages: Messages, reply: str) -> str:
        """`repair` that leaves the event loop free."""

        async def once() -> AsyncIterator[str]:
            yield reply

        return "".join([text async for text in self._amended(messages, once(), is_whole=True)]) or reply

    def stream(self, messages: Messages, deltas: Iterable[str | None]) -> Iterator[str]:
        """The reply's text, mended a sentence at a time. If nobody's pronouns are known, nothing is held back."""
        return self._mended(messages, deltas, is_whole=False)

    def astream(self, messages: Messages, deltas: AsyncIterable[str | None]) -> AsyncIterator[str]:
        """`stream` that leaves the event loop free."""
        return self._amended(messages, deltas, is_whole=False)

    def _mended(self, messages: Messages, deltas: Iterable[str | None], *, is_whole: bool) -> Iterator[str]:
        self._inspector.wait([reading := self._read(messages)])
        flow = _Flow(self._inspector, self._conversation(reading), is_whole=is_whole)
        for delta in deltas:
            self._inspector.wait(flow.add(_text(delta)))
            yield from flow.released()
        self._inspector.wait(flow.end())
        yield from flow.released()

    async def _amended(
        self, messages: Messages, deltas: AsyncIterable[str | None], *, is_whole: bool
    ) -> AsyncIterator[str]:
        await self._inspector.await_([reading := self._read(messages)])
        flow = _Flow(self._inspector, self._conversation(reading), is_whole=is_whole)
        async for delta in deltas:
            await self._inspector.await_(flow.add(_text(delta)))
            for text in flow.released():
                yield text
        await self._inspector.await_(flow.end())
        for text in flow.released():
            yield text

    def _read(self, messages: Messages) -> Future[Conversation]:
        try:
            return self._inspector.read(read_chat(_plain(messages)))
        except ValueError as error:
            raise ParityError(f"This is not a chat: {error}.") from None

    def _conversation(self, reading: Future[Conversation]) -> Conversation | None:
        try:
            return self._inspector.result(reading)
        except Unchecked as failure:
            self._inspector.metrics.count_unchecked(failure.reason)
            return None


class _Flow:
    """A reply of one text. `add` and `end` return the checks to wait for before `released`."""

    def __init__(self, inspector: Inspector, conversation: Conversation | None, *, is_whole: bool) -> None:
        self._reply = Reply(inspector, conversation) if conversation and conversation.can_be_mended else None
        self._text = self._reply and Text(self._reply, is_whole=is_whole)
        self._sent, self._passing = 0, ""

    def add(self, delta: str) -> list[Future[Review]]:
        if not (self._reply and self._text):
            self._passing = delta
            return []
        self._text.add(delta)
        return self._reply.checks

    def end(self) -> list[Future[Review]]:
        if self._text:
            self._text.end()
        return self.add("")

    def released(self) -> list[str]:
        text = self._passing
        if self._reply and self._text:
            was_checked = not self._reply.unchecked
            self._reply.settle()
            if was_checked and self._reply.unchecked:
                self._reply.inspector.metrics.count_unchecked(self._reply.unchecked)
            text, self._sent = self._text.mended(self._sent, self._text.decided), self._text.decided
        return [text] if text else []


def _plain(messages: Messages) -> list[Any]:
    """Programs often put the openai client's own objects back in the history."""
    return [one.model_dump(exclude_none=True) if hasattr(one, "model_dump") else one for one in messages]


def _text(value: object) -> str:
    require(
        value is None or isinstance(value, str),
        f"The guard takes a reply's text, not a {type(value).__name__}. Give it the message's or the delta's content.",
    )
    return value if isinstance(value, str) else ""
