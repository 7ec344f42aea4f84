"""Runs the checker in threads and against the clock, so that it can neither hold up nor break a reply."""

import asyncio
import logging
from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from pronoun_parity.checking.checker import Checker, Scope
from pronoun_parity.checking.findings import Review
from pronoun_parity.errors import require
from pronoun_parity.guard.metrics import Metrics
from pronoun_parity.guard.sentences import ending
from pronoun_parity.guard.settings import MAX_HISTORY, TIMEOUT
from pronoun_parity.machine import cores
from pronoun_parity.people.person import Directory, Person, plain_words
from pronoun_parity.people.resolver.remembering import Remembering
from pronoun_parity.people.turns import Turn
from pronoun_parity.people.usage import is_anyone_called
from pronoun_parity.people.words import GENDERED_PARTS
from pronoun_parity.text.chats import ASSISTANT, SYSTEM, Chat, Message

Result = TypeVar("Result")

log = logging.getLogger("pronoun_parity.guard")
_OTHER_ENDINGS = ("self", "selves")
_UNMARKED = frozenset("hes shes theyre theyve xes zes".split())  # contractions with no apostrophe
_SPARE_THREADS = 4  # so that a quick check seldom waits behind slow ones


@dataclass(frozen=True)
class Conversation:
    """A chat that has been read, and to which a reply is appended."""

    history: list[Turn]
    memory: Remembering
    given: Sequence[Person]  # by this request, beside the checker's own
    directory: Directory  # everyone who was given, since a reply can be the first to name them
    people: Sequence[Person]  # everyone in it whose pronouns are known at its end
    is_about_someone: bool  # whom a reply could misgender
    sought: frozenset[str]  # the pronouns and gendered words that a finding could be about

    @property
    def can_be_mended(self) -> bool:
        return self.is_about_someone or any(person.names for person in self.directory.people)

    def could_have_finding(self, text: str) -> bool:
        """Whether the text has a pronoun, a gendered word or a listing. Most sentences need no check."""
        words = plain_words(text)
        return (
            "/" in text
            or not self.sought.isdisjoint(words)
            or any(word.endswith(_OTHER_ENDINGS) for word in words)
            or not _UNMARKED.isdisjoint(words)
        )

    def is_someone_named_in(self, text: str) -> bool:
        return bool(self.directory.possibly_in(text))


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
        # Apart, so that a new request never waits behind the checks of other replies.
        self._readers = ThreadPoolExecutor(_SPARE_THREADS, "guard-read")
        self._checkers = ThreadPoolExecutor(cores() + _SPARE_THREADS, "guard-check")

    def read(self, chat: Chat, given: Sequence[Person] = ()) -> Future[Conversation]:
        return self._readers.submit(self._conversation, chat, given)

    def _conversation(self, chat: Chat, given: Sequence[Person]) -> Conversation:
        history, memory = self.checker.turns(chat), self.checker.memory()
        if sum(len(turn.source) for turn in history) > self.max_history:
            self.metrics.shortened.inc()
            history = _shortened(history, self.max_history)
        # With the reply's turn, still empty, the history is read just as each later check will read it.
        reading = self.checker.scene([*history, Turn(ASSISTANT, "")], people=given, memory=memory).reading
        people = reading.people
        has_limits = any(person.pronouns and not person.pronouns.is_any for person in people)
        directory = self.checker.directory | given
        sought = GENDERED_PARTS.union(*(family.words for family in (*reading.document.families, *directory.families)))
        return Conversation(history, memory, given, directory, people, has_limits or is_anyone_called(reading), sought)

    def check(self, conversation: Conversation, reply: str, start: int, *, fix: bool) -> Future[Review]:
        """Check the reply from `start` on, as `parity check` would."""

        def work() -> Review:
            turns = [*conversation.history, *self.checker.turns([Message(ASSISTANT, reply)])]
            scope: Scope = {
                "last_turn": True,
                "start": start,
                "people": conversation.given,
                "memory": conversation.memory,
            }
            with self.metrics.check_seconds.time():
                return self.checker.review(turns, fix=fix, **scope)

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


def _shortened(turns: list[Turn], room: int) -> list[Turn]:
    """Keep the start of the system prompt, in up to half of the room, and the newest of the rest."""
    first = [Turn(SYSTEM, turns[0].source[: room // 2], turns[0].markup)] if turns[0].role == SYSTEM else []
    room, newest = room - sum(len(turn.source) for turn in first), []
    for turn in reversed(turns[len(first) :]):
        newest.append(Turn(turn.role, ending(turn.source, room), turn.markup, turn.name))
        if (room := room - len(turn.source)) <= 0:
            break
    return [*first, *reversed(newest)]
