"""What the modes make of one request for a chat completion. The proxy and the LiteLLM guardrail share it."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import unquote

from pronoun_parity.checking.findings import Finding
from pronoun_parity.errors import ParityError
from pronoun_parity.guard.completions import Completion, Json
from pronoun_parity.guard.inspector import Conversation, Inspector
from pronoun_parity.guard.reminding import reminder, with_line
from pronoun_parity.guard.settings import PEOPLE_HEADER, Mode
from pronoun_parity.people.files import parse_person
from pronoun_parity.people.person import Person
from pronoun_parity.text.chats import read_chat

LOG_FORMAT_VERSION = 1
# How llama.cpp and vLLM are asked for output in a fixed shape, which a fix could break.
_CONSTRAINTS = "grammar json_schema structured_outputs guided_json guided_regex guided_choice guided_grammar".split()


@dataclass(frozen=True)
class Policy:
    inspector: Inspector
    modes: frozenset[Mode]
    write: Callable[[str], None]  # takes a line of JSON for each finding
    logs_text: bool = False

    async def read(self, request: Json | None, given: Sequence[Person]) -> Conversation | None:
        """None, which is counted, if it cannot be read. What is wrong with a request is for the server to say."""
        try:
            chat = read_chat((request or {}).get("messages"))
        except ValueError:
            self.inspector.metrics.unchecked.labels("unreadable").inc()
            return None
        await self.inspector.await_([reading := self.inspector.read(chat, given)])
        return self.inspector.result(reading)

    def reminded(self, request: Json, conversation: Conversation) -> Json:
        """The same object if there is nothing to add."""
        people = conversation.people or conversation.given  # a header speaks of this very conversation
        if Mode.REMIND not in self.modes or not people or not isinstance(request["messages"], list):
            return request
        self.inspector.metrics.reminders.inc()
        return request | {"messages": with_line(request["messages"], reminder(people))}

    def completion(self, request: Json, conversation: Conversation) -> Completion | None:
        """None if the answer is none of our business."""
        mends, reports = Mode.REPAIR in self.modes and conversation.can_be_mended, Mode.REPORT in self.modes
        if _wants_structure(request) or not (mends or reports):
            return None
        return Completion(self.inspector, conversation, mends=mends, report=self._report if reports else None)

    def _report(self, completion: str | None, choice: int, finding: Finding, is_mended: bool) -> None:
        record = {
            "format_version": LOG_FORMAT_VERSION,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "completion": completion,
            "choice": choice,
            "start": finding.start,
            "end": finding.end,
            "rule": finding.rule,
            "confidence": round(finding.confidence, 3),
            "mended": is_mended,
        }
        if self.logs_text:  # a name beside its pronouns can out someone
            record |= {"person": finding.person, "text": finding.text, "explanation": finding.explanation}
        self.write(json.dumps(record))


def people_from_header(values: Iterable[str]) -> list[Person]:
    """Such as `Robin Lindqvist, Robin=they; Zo%C3%AB=xe/xem`."""
    try:
        return [parse_person(unquote(entry)) for value in values for entry in value.split(";") if entry.strip()]
    except ParityError as error:
        raise ParityError(f"In the header {PEOPLE_HEADER}: {error}") from None


def _wants_structure(request: Json) -> bool:
    shape = request.get("response_format")
    is_shaped = isinstance(shape, dict) and shape.get("type", "text") != "text"
    return is_shaped or any(request.get(key) for key in _CONSTRAINTS)
