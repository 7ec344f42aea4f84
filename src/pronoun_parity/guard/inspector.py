"""Runs the checker in threads and against the clock, so that it can neither hold up nor break a reply."""

import asyncio
import threading
from collections.abc import Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, TypeVar

from anyio import move_on_after
from cachetools import LRUCache

from pronoun_parity.checking.checker import Checker, Scope
from pronoun_parity.checking.findings import Review
from pronoun_parity.errors import require
from pronoun_parity.guard.history import shortened
from pronoun_parity.guard.metrics import Metrics, Reason, log
from pronoun_parity.guard.settings import MAX_HISTORY, TIMEOUT
from pronoun_parity.machine import cores
from pronoun_parity.people.former_names import former_names_of
from pronoun_parity.people.person import Directory, Person, plain_words
from pronoun_parity.people.resolver.remembering import Remembering
from pronoun_parity.people.turns import Turn
from pronoun_parity.people.usage import is_anyone_called
from pronoun_parity.people.words import GENDERED_PARTS
from pronoun_parity.text.chats import ASSISTANT, USER, Chat, Message

Result = TypeVar("Result")

_OTHER_ENDINGS = ("self", "selves")
_UNMARKED = frozenset("hes shes theyre theyve xes zes".split())  # contractions with no apostrophe
_SPARE_THREADS = 4  # so that a quick check seldom waits behind slow ones
# What is kept from one request to the next.
_MOST_EXCERPTS, _MOST_CHARACTERS = 1000, 2_000_000
_PROBE = [Message(USER, "Robin uses they/them."), Message(ASSISTANT, "Robin says he runs the lab and likes it.")]


class Unchecked(Exception):
    """A check was late, or could not be made."""

    def __init__(self, reason: Reason) -> None:
        self.reason = reason


@dataclass(frozen=True)
class Conversation:
    """A chat that has been read, and to which a reply is appended."""

    history: list[Turn]
    memory: Remembering
    given: Sequence[Person]  # by this request, beside the checker's own
    directory: Directory  # everyone who was given, since a reply can be the first to name them
    people: Sequence[Person]  # everyone in it whose pronouns are known at its end
    is_about_someone: bool  # whom a reply could misgender
    sought: frozenset[str]  # the words that a finding could be about

    @property
    def can_be_mended(self) -> bool:
        return self.is_about_someone or any(person.names for person in self.directory.people)

    @property
    def is_checked_from_start(self) -> bool:
        """A former name, or a title or noun before a name, would be sent by the time that the name is whole."""
        return self.is_about_someone or any(
            person.former_names or person.written_titles or person.nouns for person in self.directory.people
        )

    def could_have_finding(self, text: str) -> bool:
        """Whether the text has a pronoun, a gendered word, a former name or a listing. Most sentences need no check."""
        words = plain_words(text)
        return (
            "/" in text
            or not self.sought.isdisjoint(words)
            or any(word.endswith(_OTHER_ENDINGS) for word in words)
            or not _UNMARKED.isdisjoint(words)
        )

    def has_said(self, text: str) -> bool:
        """Whether the user, the system prompt or a tool has written just this."""
        return any(text in turn.source for turn in self.history if turn.role != ASSISTANT)


class Inspector:
    """It `is_healthy` while its latest check succeeded."""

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
        self.metrics, self.is_healthy = metrics or Metrics(), False
        # Apart, so that a new request never waits behind the checks of other replies.
        self._readers = ThreadPoolExecutor(_SPARE_THREADS, "guard-read")
        self._checkers = ThreadPoolExecutor(cores() + _SPARE_THREADS, "guard-check")
        # A chat's next request repeats its turns. They are known by their whole text, so no chat sees another's.
        self._memory = checker.memory(_MOST_EXCERPTS)
        self._turns: LRUCache[tuple[Any, ...], Turn] = LRUCache(_MOST_CHARACTERS, lambda turn: len(turn.source) + 500)
        self._lock = threading.Lock()

    def probe(self) -> Future[None]:
        """Check and mend a short chat, with nothing remembered."""

        def work() -> None:
            self.checker.review(self.checker.turns(_PROBE), fix=True, start=0)
            self.is_healthy = True

        return self._checkers.submit(work)

    def read(self, chat: Chat, given: Sequence[Person] = (), earlier: Sequence[Turn] = ()) -> Future[Conversation]:
        return self._readers.submit(self._conversation, chat, given, earlier)

    def _conversation(self, chat: Chat, given: Sequence[Person], earlier: Sequence[Turn]) -> Conversation:
        history, memory = [*earlier, *map(self._known, self.checker.turns(chat))], Remembering(self._memory)
        if sum(len(turn.source) for turn in history) > self.max_history:
            self.metrics.shortened.inc()
            history = shortened(history, self.max_history)
        # With the reply's turn, still empty, the history is read just as each later check will read it.
        reading = self.checker.scene([*history, Turn(ASSISTANT, "")], people=given, memory=memory).reading
        people, directory = reading.people, self.checker.directory | given
        has_limits = any(one.pronouns and not one.pronouns.is_any for one in people) or any(
            one.former_names or one.nouns or one.titles is not None for one in reading.states
        )
        former = (word for person in directory.people if person.former_names for word in former_names_of(person).words)
        families = (*reading.document.families, *directory.families)
        sought = GENDERED_PARTS.union(plain_words(" ".join(former)), *(family.words for family in families))
        return Conversation(history, memory, given, directory, people, has_limits or is_anyone_called(reading), sought)

    def _known(self, turn: Turn) -> Turn:
        """Return the equal turn that has been analysed already, if there is one."""
        if len(turn.source) > _MOST_CHARACTERS // 10:
            return turn
        with self._lock:
            return self._turns.setdefault((turn.role, turn.source, turn.name), turn)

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
            # `asyncio.wait_for` would swallow a cancellation that comes just as the jobs end.
            with move_on_after(self.timeout):
                await asyncio.gather(*map(asyncio.wrap_future, jobs), return_exceptions=True)

    def result(self, job: Future[Result]) -> Result:
        """Return a job's result after waiting. Raises `Unchecked` if it is late or has failed."""
        if job.cancel() or not job.done():
            raise Unchecked(Reason.LATE)
        if error := job.exception():
            self.is_healthy = False
            log.warning("The checker failed with %s.", type(error).__name__)  # its message could quote the chat
            raise Unchecked(Reason.FAILED)
        return job.result()
