"""What the modes make of one request and its answer. The proxy and the LiteLLM guardrail share it."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote

from pronoun_parity.errors import ParityError
from pronoun_parity.guard.answer import Answer
from pronoun_parity.guard.apis import RESPONSES
from pronoun_parity.guard.apis.adapter import Adapter, Json
from pronoun_parity.guard.inspector import Conversation, Inspector, Unchecked
from pronoun_parity.guard.metrics import EXPLANATIONS, Reason
from pronoun_parity.guard.reminding import correction, reminder
from pronoun_parity.guard.reply import Noted
from pronoun_parity.guard.sentences import Form
from pronoun_parity.guard.settings import PEOPLE_HEADER, Mode
from pronoun_parity.guard.stored import Stored, StoredConversations, conversation_id
from pronoun_parity.guard.values import enum_values
from pronoun_parity.people.files import parse_person
from pronoun_parity.people.person import Person
from pronoun_parity.people.turns import Turn
from pronoun_parity.text.chats import ASSISTANT, Chat, read_chat

LOG_FORMAT_VERSION = 1
# How llama.cpp and vLLM are asked for text in a fixed shape, which a fix could break.
_CONSTRAINTS = ("grammar", "guided_regex", "guided_choice", "guided_grammar", "regex", "choice")
_CLIENTS_TOOLS = (None, "function", "custom")


class Blocked(Exception):
    """The mode `block` refuses an answer."""

    def __init__(self, status: int, message: str, code: str) -> None:
        self.status, self.message, self.code = status, message, code


@dataclass(frozen=True)
class Policy:
    inspector: Inspector
    modes: frozenset[Mode]
    write: Callable[[str], None]  # takes a line of JSON for each finding
    logs_text: bool = False
    stored: StoredConversations = field(default_factory=StoredConversations)

    async def call(self, adapter: Adapter, request: Json | None, given: Sequence[Person], caller: str = "") -> "Call":
        """Read a request. What is wrong with one is for the server to say. `caller` tells one key from another."""
        call = Call(self, adapter, request or {}, caller)
        try:
            messages = adapter.messages(call.request)
            chat = read_chat(messages) if messages or adapter is not RESPONSES else Chat(())
            earlier = call.earlier()
            reading = self.inspector.read(chat, [*earlier.given, *given], earlier.history)
            await self.inspector.await_([reading])
            call.conversation = self.inspector.result(reading)
        except (ValueError, TypeError, KeyError):
            call.unchecked = Reason.UNREADABLE
        except Unchecked as failure:
            call.unchecked = failure.reason
        return call

    def report(self, name: str | None, choice: int, noted: Noted) -> None:
        finding = noted.finding
        self.inspector.metrics.findings.labels(finding.rule, "mended" if noted.is_mended else "left").inc()
        record = {
            "format_version": LOG_FORMAT_VERSION,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "completion": name,
            "choice": choice,
            "in": "text" if noted.form is Form.REPLY else "arguments",
            "start": finding.start,
            "end": finding.end,
            "rule": finding.rule,
            "confidence": round(finding.confidence, 3),
            "mended": noted.is_mended,
        }
        if self.logs_text:  # a name beside its pronouns can out someone
            text = None if finding.is_private else finding.text
            record |= {"person": finding.person, "text": text, "explanation": finding.explanation}
        if Mode.REPORT in self.modes:
            self.write(json.dumps(record))


@dataclass
class Call:
    """One request. It has no `conversation` if it could not be read, and `unchecked` then says why."""

    policy: Policy
    adapter: Adapter
    request: Json
    caller: str
    conversation: Conversation | None = None
    unchecked: Reason | None = None
    is_lookup: bool = False  # it only fetches a stored response
    is_deposit: bool = False  # it only adds turns to a conversation that the server keeps

    @property
    def is_checked(self) -> bool:
        """Whether its answer could have a finding that a mode cares about."""
        modes = frozenset() if self.is_deposit else self.policy.modes - {Mode.REMIND}
        return bool(self.conversation and modes) and (Mode.REPORT in modes or self._can_be_mended)

    @property
    def is_read(self) -> bool:
        """Whether its answer must be read, if only for the id by which the next request names it."""
        return self.is_checked or (self.conversation is not None and self.adapter is RESPONSES)

    @property
    def mends(self) -> bool:
        shapes = self.request.get("structured_outputs")
        is_constrained = any(
            (self.request | (shapes if isinstance(shapes, dict) else {})).get(key) for key in _CONSTRAINTS
        )
        return Mode.REPAIR in self.policy.modes and self._can_be_mended and not is_constrained

    @property
    def is_held(self) -> bool:
        """Whether all of a stream must be seen before any of it goes out."""
        return (Mode.BLOCK in self.policy.modes and self._can_be_mended) or self._may_retry

    @property
    def _can_be_mended(self) -> bool:
        return bool(self.conversation and self.conversation.can_be_mended)

    @property
    def _may_retry(self) -> bool:
        """A tool that the server runs would run twice, and a conversation that it keeps would get the turn twice."""
        tools = self.request.get("tools")
        kinds = [tool.get("type") for tool in tools if isinstance(tool, dict)] if isinstance(tools, list) else []
        has_effects = any(
            map(self.request.get, ("conversation", "background", "mcp_servers", "web_search_options", "prompt"))
        )
        is_safe = not has_effects and all(kind in _CLIENTS_TOOLS for kind in kinds) and not self.is_lookup
        return (
            Mode.RETRY in self.policy.modes
            and is_safe
            and bool(self.conversation and self.conversation.is_about_someone)
        )

    def earlier(self) -> Stored:
        """Return the turns before this request that only the server has."""
        name = self.request.get("previous_response_id") or conversation_id(self.request)
        if self.adapter is not RESPONSES or not name:
            return Stored([], (), is_whole=True)
        stored = self.policy.stored.find(self.caller, name) or Stored([], (), is_whole=False)
        self.unchecked = None if stored.is_whole else Reason.HISTORY
        return stored

    def reminded(self) -> Json:
        """Return the request to send, which is the same object if there is nothing to add."""
        people = self.conversation and (self.conversation.people or self.conversation.given)
        if Mode.REMIND not in self.policy.modes or not people or self.is_lookup or self.is_deposit:
            return self.request
        self.policy.inspector.metrics.reminders.inc()
        return self.adapter.reminded(self.request, reminder(people))

    def answer(self, *, is_whole: bool) -> Answer[Any]:
        assert self.conversation
        enums = frozenset(enum_values(self.request)) if self.mends else ()
        return Answer(
            self.adapter,
            self.policy.inspector,
            self.conversation,
            self.mends,
            enums,
            is_whole,
            self.is_checked,
            has_grammar='"grammar"' in json.dumps(self.request.get("tools"), default=str),
        )

    def retried(self, sent: Json, first: Answer[Any]) -> Json | None:
        """Return the request with what was wrong added, if it is worth asking again."""
        if not self._may_retry or not first.left or first.uses_tool or first.unchecked:
            return None
        return self.adapter.followed(sent, correction(first.left))

    def prefers(self, second: Answer[Any], first: Answer[Any]) -> bool:
        is_better = bool(second.prose.strip()) and not second.unchecked and len(second.left) < len(first.left)
        return is_better and second.has_ended and not (second.has_failed or second.uses_tool)

    def close(self, answer: Answer[Any] | None = None) -> str:
        """Count, report and remember the answer that goes out. Return `checked`, `passed`, or `unchecked` and why."""
        for number, reply in answer.replies.items() if answer else ():
            for noted in reply.noted:
                self.policy.report(answer.name if answer else None, number, noted)
        if answer:
            self.remember(answer)
        if reason := self._reason(answer):
            self.policy.inspector.metrics.count_unchecked(reason)
            return f"unchecked; reason={reason}"
        return "checked" if self.is_checked else "passed"

    def check_not_blocked(self, answer: Answer[Any] | None = None) -> None:
        """Under `block`, close the call and raise `Blocked` if it has a finding left or could not be checked."""
        reason, rules = self._reason(answer), sorted({finding.rule for finding in answer.left} if answer else ())
        if Mode.BLOCK not in self.policy.modes or not (reason or rules):
            return
        self.close(answer)
        if not reason:
            message = f"The guard blocked the reply, since it misgenders someone ({', '.join(rules)}). Ask again."
            raise Blocked(422, message, "misgendering")
        message = f"The guard blocked the reply, since it could not be checked: {EXPLANATIONS[reason]}."
        raise Blocked(503 if reason in (Reason.LATE, Reason.FAILED) else 422, message, "unchecked")

    def _reason(self, answer: Answer[Any] | None) -> Reason | None:
        return None if self.is_deposit else self.unchecked or (answer.unchecked if answer and self.is_checked else None)

    def remember(self, answer: Answer[Any]) -> None:
        """Keep the conversation for a request that names this response."""
        conversation = self.conversation
        if not conversation or self.adapter is not RESPONSES or self.is_lookup:
            return
        history = [*conversation.history, Turn(ASSISTANT, answer.prose)]
        stored = Stored(history, list(dict.fromkeys(conversation.given)), is_whole=not self.unchecked)
        for name in filter(None, (answer.name, conversation_id(self.request))):
            self.policy.stored.keep(self.caller, name, stored)


def people_from_header(values: Iterable[str]) -> list[Person]:
    """Such as `Robin Lindqvist, Robin=they; Zo%C3%AB=xe/xem`."""
    try:
        return [parse_person(unquote(entry)) for value in values for entry in value.split(";") if entry.strip()]
    except ParityError as error:
        raise ParityError(f"In the header {PEOPLE_HEADER}: {error}") from None
