"""The guard in a program of your own."""

from collections.abc import AsyncIterable, AsyncIterator, Iterable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any

from pronoun_parity.checking.checker import Checker
from pronoun_parity.errors import ParityError, require
from pronoun_parity.guard.inspector import Conversation, Inspector
from pronoun_parity.guard.metrics import REASONS
from pronoun_parity.guard.reminding import reminder, with_line
from pronoun_parity.guard.reply import Reply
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
        value = self._inspector.metrics.registry.get_sample_value
        return int(sum(value("parity_guard_unchecked_total", {"reason": reason}) or 0 for reason in REASONS))

    def remind(self, messages: Messages) -> list[Any]:
        """The messages, with a line in the system prompt that says who uses which pronouns, if anyone's are known."""
        self._inspector.wait([reading := self._read(messages)])
        conversation = self._inspector.result(reading)
        if not conversation or not conversation.people:
            return list(messages)
        self._inspector.metrics.reminders.inc()
        return with_line(_plain(messages), reminder(conversation.people))

    def repair(self, messages: Messages, reply: str) -> str:
        """The reply to these messages, with the confident fixes."""
        self._inspector.wait([reading := self._read(messages)])
        if not _text(reply) or not (mending := self._reply(reading)):
            return reply
        mending.add_whole(reply)
        return self._released(mending)

    async def arepair(self, messages: Messages, reply: str) -> str:
        """`repair` that leaves the event loop free."""
        await self._inspector.await_([reading := self._read(messages)])
        if not _text(reply) or not (mending := self._reply(reading)):
            return reply
        mending.add_whole(reply)
        return await self._areleased(mending)

    def stream(self, messages: Messages, deltas: Iterable[str | None]) -> Iterator[str]:
        """The reply's text, mended a sentence at a time. If nobody's pronouns are known, nothing is held back."""
        self._inspector.wait([reading := self._read(messages)])
        if not (mending := self._reply(reading)):
            yield from filter(None, map(_text, deltas))
            return
        for delta in deltas:
            mending.add(_text(delta))
            if text := self._released(mending):
                yield text
        mending.end_sentence()
        if text := self._released(mending):
            yield text

    async def astream(self, messages: Messages, deltas: AsyncIterable[str | None]) -> AsyncIterator[str]:
        """`stream` that leaves the event loop free."""
        await self._inspector.await_([reading := self._read(messages)])
        mending = self._reply(reading)
        async for delta in deltas:
            text = _text(delta)
            if mending:
                mending.add(text)
                text = await self._areleased(mending)
            if text:
                yield text
        if mending:
            mending.end_sentence()
            if text := await self._areleased(mending):
                yield text

    def _read(self, messages: Messages) -> Future[Conversation]:
        try:
            return self._inspector.read(read_chat(_plain(messages)))
        except ValueError as error:
            raise ParityError(f"This is not a chat: {error}.") from None

    def _reply(self, reading: Future[Conversation]) -> Reply | None:
        conversation = self._inspector.result(reading)
        return Reply(self._inspector, conversation) if conversation and conversation.can_be_mended else None

    def _released(self, reply: Reply) -> str:
        self._inspector.wait(reply.checks)
        return reply.release()

    async def _areleased(self, reply: Reply) -> str:
        await self._inspector.await_(reply.checks)
        return reply.release()


def _plain(messages: Messages) -> list[Any]:
    """Programs often put the openai client's own objects back in the history."""
    return [one.model_dump(exclude_none=True) if hasattr(one, "model_dump") else one for one in messages]


def _text(value: object) -> str:
    require(
        value is None or isinstance(value, str),
        f"The guard takes a reply's text, not a {type(value).__name__}. Give it the message's or the delta's content.",
    )
    return value if isinstance(value, str) else ""
