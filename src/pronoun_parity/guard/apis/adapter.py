"""What an adapter tells the guard."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from pronoun_parity.guard.sentences import Form

Json = dict[str, Any]
Steps = tuple[str | int, ...]  # the keys and indices that lead to a value in an answer or an event


class Words(NamedTuple):
    """A string, or an object of arguments. It adds to its `part` of the reply or, if it `is_all`, repeats all of it."""

    steps: Steps
    part: Hashable
    form: Form = Form.REPLY
    is_all: bool = False
    choice: int = 0


class Offset(NamedTuple):
    """A number that is a place in a part's text, as in a citation."""

    steps: Steps
    part: Hashable
    choice: int = 0


class End(NamedTuple):
    """No more prose follows for now or, if it `is_final`, no more of any text."""

    is_final: bool = True
    choice: int = 0
    is_failure: bool = False


class Identity(NamedTuple):
    name: str


class ToolUse(NamedTuple):
    """The reply calls a tool. If it `is_servers`, the server has the arguments of that `part`, so they must stay."""

    is_servers: bool = False
    part: Hashable = None


class Unread(NamedTuple):
    """There is prose that cannot be checked."""


Item = Words | Offset | End | Identity | ToolUse | Unread


class Adapter(ABC):
    """Its methods may raise `TypeError`, `KeyError` or `AttributeError` for JSON of another shape."""

    route: str

    @abstractmethod
    def messages(self, request: Json) -> list[Any]:
        """Return the conversation, with any system prompt as its first message."""

    @abstractmethod
    def reminded(self, request: Json, line: str) -> Json:
        """Return the request with a line added to its system prompt, or else before its first user's turn."""

    @abstractmethod
    def read(self, answer: Json) -> Iterator[Item]:
        """Yield what a whole answer, or one event of a stream, holds."""

    def followed(self, request: Json, line: str) -> Json:
        """Return the request with a line added to its last user's turn."""
        return request | {"messages": with_last_line(request["messages"], line, "text")}

    def error(self, status: int, message: str, code: str | None) -> Json:
        kind = "server_error" if status >= 500 else "invalid_request_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def with_first_line(messages: Sequence[Mapping[str, Any]], line: str, part_type: str) -> list[Mapping[str, Any]]:
    """Many chat templates refuse a second system turn, and some any at all, so none is ever added."""
    if messages[0].get("role") in ("system", "developer"):
        return [{**messages[0], "content": with_text(messages[0].get("content"), line, part_type)}, *messages[1:]]
    at = next((index for index, message in enumerate(messages) if message.get("role") == "user"), None)
    if at is None:
        return [{"role": "user", "content": line}, *messages]
    content = messages[at]["content"]
    longer = [{"type": part_type, "text": line}, *content] if isinstance(content, list) else f"{line}\n\n{content}"
    return [*messages[:at], {**messages[at], "content": longer}, *messages[at + 1 :]]


def with_last_line(messages: Sequence[Mapping[str, Any]], line: str, part_type: str) -> list[Mapping[str, Any]]:
    at = max((index for index, message in enumerate(messages) if message.get("role") == "user"), default=None)
    if at is None:
        return [*messages, {"role": "user", "content": line}]
    longer = {**messages[at], "content": with_text(messages[at]["content"], line, part_type)}
    return [*messages[:at], longer, *messages[at + 1 :]]


def with_text(content: Any, line: str, part_type: str) -> Any:
    """Add a line to a string, or to a list of parts."""
    return [*content, {"type": part_type, "text": line}] if isinstance(content, list) else f"{content or ''}\n{line}"
