"""Runs the checker in threads and against the clock, so that it can neither hold up nor break a reply."""

import asyncio
import logging
import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from pronoun_parity.checking.checker import Checker
from pronoun_parity.checking.findings import Finding
from pronoun_parity.errors import require
from pronoun_parity.guard.beyond_check import trusting_neopronouns, uses_neopronoun, without_draft_quotes
from pronoun_parity.guard.metrics import Metrics
from pronoun_parity.guard.sentences import ending
from pronoun_parity.guard.settings import MAX_HISTORY, TIMEOUT
from pronoun_parity.machine import cores
from pronoun_parity.people.person import Person
from pronoun_parity.text.chats import ASSISTANT, SYSTEM, Chat, Message

Result = TypeVar("Result")

log = logging.getLogger("pronoun_parity.guard")
_SPARE_THREADS = 4  # so that a quick check seldom waits behind slow ones
_RECENT = 2000  # characters of the conversation that a check is shown


@dataclass(frozen=True)
class Conversation:
    history: list[dict[str, str]]
    given: Sequence[Person]  # by this request or its older turns, beside the checker's own
    people: Sequence[Person]  # everyone in it whose pronouns are known at its end
    name_words: frozenset[str]  # of everyone who was given, since a reply can be the first to name them
    is_about_someone: bool  # whom a reply could misgender
    sources: Sequence[str]  # what a reply could quote

    @property
    def can_be_mended(self) -> bool:
        return self.is_about_someone or bool(self.name_words)

    def is_someone_named_in(self, text: str) -> bool:
        return not self.name_words.isdisjoint(_words(text))


class Inspector:
    def __init__(
        self,
        checker: Checker,
        *,
        timeout: float = TIMEOUT,
        max_history: int = MAX_HISTORY,
        metrics: Metrics | None = None,
    ) -> None:
        require(timeout > 0 and max_history > 0, "`timeout` and `max_history` must be above 0.")
        self.checker, self.timeout, self.max_history = checker, timeout, max_history
        self.metrics = metrics or Metrics()
        self._name_words = _name_words(checker.people)
        # Apart, so that a request that needs no model never waits for it.
        self._readers = ThreadPoolExecutor(_SPARE_THREADS, "guard-read")
        self._checkers = ThreadPoolExecutor(cores() + _SPARE_THREADS, "guard-check")

    def read(self, chat: Chat, given: Sequence[Person] = ()) -> Future[Conversation]:
        return self._readers.submit(self._conversation, chat, given)

    def _conversation(self, chat: Chat, given: Sequence[Person]) -> Conversation:
        # A request may hold only a picture, and a chat cannot be empty.
        spoken = [message for _, message in chat.spoken()] or [Message(SYSTEM, "")]
        if _length(spoken) > self.max_history:
            self.metrics.shortened.inc()
            spoken = _shortened(spoken, self.max_history)
        people = self.checker.people_in(spoken, people=given)
        name_words = self._name_words | _name_words(given) if given else self._name_words
        if _length(spoken) > _RECENT:
            # Every sentence is checked with its history. So the older turns give way to what was learnt from them.
            spoken, given = _newest(spoken, _RECENT), [*given, *people]
        has_limits = any(person.pronouns and not person.pronouns.is_any for person in people)
        return Conversation(
            history=[message._asdict() for message in spoken],
            given=given,
            people=people,
            name_words=name_words,
            is_about_someone=has_limits or any(uses_neopronoun(text) for role, text in spoken if role != ASSISTANT),
            sources=[text for role, text in chat.messages if role != ASSISTANT],
        )

    def check(self, conversation: Conversation, reply: str, start: int) -> Future[list[Finding]]:
        def work() -> list[Finding]:
            text = without_draft_quotes(reply, conversation.sources)
            messages = [*conversation.history, {"role": ASSISTANT, "content": text}]
            with self.metrics.check_seconds.time():
                findings = self.checker.findings(messages, last_turn=True, start=start, people=conversation.given)
            return list(map(trusting_neopronouns, findings))

        return self._checkers.submit(work)

    def wait(self, jobs: Collection[Future[Any]]) -> None:
        wait(jobs, self.timeout)

    async def await_(self, jobs: Collection[Future[Any]]) -> None:
        """If the caller is cancelled, so are the jobs that have not begun."""
        if jobs:
            everything = asyncio.gather(*map(asyncio.wrap_future, jobs), return_exceptions=True)
            with suppress(TimeoutError):
                await asyncio.wait_for(everything, self.timeout)

    def result(self, job: Future[Result]) -> Result | None:
        """After waiting. None, which is counted, if the job is late or has failed."""
        if job.cancel() or not job.done():
            self.metrics.unchecked.labels("late").inc()
            log.warning("The checker took over %g s, so a reply went on unchanged.", self.timeout)
        elif error := job.exception():
            self.metrics.unchecked.labels("failed").inc()
            # Its message could quote the conversation.
            log.warning("The checker failed with %s, so a reply went on unchanged.", type(error).__name__)
        else:
            return job.result()
        return None


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", unicodedata.normalize("NFC", text).lower())


def _name_words(people: Iterable[Person]) -> frozenset[str]:
    return frozenset(word for person in people for name in person.names for word in _words(name))


def _length(messages: Iterable[Message]) -> int:
    return sum(len(message.content) for message in messages)


def _shortened(messages: Sequence[Message], room: int) -> list[Message]:
    """The start of the system prompt, in up to half of the room, and the newest of the rest."""
    first = [Message(SYSTEM, messages[0].content[: room // 2])] if messages[0].role == SYSTEM else []
    return [*first, *_newest(messages[len(first) :], room - _length(first))]


def _newest(messages: Sequence[Message], room: int) -> list[Message]:
    kept = []
    for role, text in reversed(messages):
        kept.append(Message(role, ending(text, room)))
        if (room := room - len(text)) <= 0:
            break
    return kept[::-1]
