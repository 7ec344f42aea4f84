"""Chats, as OpenAI's API, ShareGPT and data sets in Parquet hold them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

SYSTEM, USER, ASSISTANT, TOOL = ROLES = ("system", "user", "assistant", "tool")
# Where a record keeps its chat.
CHAT_KEYS = ("messages", "conversations", "conversation")

_USUAL_ROLES = {
    "developer": SYSTEM,
    **dict.fromkeys(("human", "prompter"), USER),
    **dict.fromkeys(("gpt", "chatgpt", "bing", "bard", "bot", "ai", "model"), ASSISTANT),
    **dict.fromkeys(("function", "function_call", "function_call_output", "function_response"), TOOL),
    **dict.fromkeys(("tool_call", "tool_response", "tool_result", "observation", "ipython"), TOOL),
}
_TOOL_CALLS = ("function_call", "tool_call")
# Items of the Responses API that are neither a message nor a tool's result.
_OWN_WORK = re.compile(r"\w+_call|reasoning|item_reference|compaction|mcp_\w+|tool_search_output|additional_tools")
_ROLE_KEYS = ("role", "from", "speaker")
_CONTENT_KEYS = ("content", "value", "parts", "text", "output")
_TEXT_TYPES = (None, "text", "input_text", "output_text")
_RESULT_TYPES = ("tool_result", "tool_call_response")

Steps = tuple[str | int, ...]


class Message(NamedTuple):
    role: str
    content: str


class TextPart(NamedTuple):
    """One string of a message, and where it is stored, so that it can be edited in place."""

    message: int  # the index in the chat
    steps: Steps  # the keys and indices that lead to it from the chat's list
    start: int  # where it begins in the message's content
    text: str
    is_result: bool = False  # a tool's, inside a message of another role


@dataclass(frozen=True)
class Chat:
    """A chat whose `messages[i]` is item i of the stored list. One with no text, such as a tool call, is empty."""

    messages: tuple[Message, ...]
    parts: tuple[TextPart, ...] = ()
    names: tuple[str | None, ...] = ()  # each message's `name`, if any has one
    calls: tuple[int, ...] = ()  # the tool's turns that hold the model's own arguments, and so no fact

    def spoken(self) -> list[tuple[int, Message]]:
        """Return the messages that have text and are not a tool's, each with its index."""
        return [(index, one) for index, one in enumerate(self.messages) if one.content and one.role != TOOL]

    def with_contents(self, contents: Sequence[str]) -> "Chat":
        """Return a chat with the same speakers and these contents. It is not tied to a stored list."""
        messages = tuple(Message(one.role, text) for one, text in zip(self.messages, contents, strict=True))
        return Chat(messages, (), self.names, self.calls)

    def as_json(self) -> list[dict[str, str]]:
        return [message._asdict() for message in self.messages]

    def check_roles(self) -> None:
        for role, _ in self.messages:
            if role not in ROLES:
                raise ValueError(f"the role {role!r} is not one of {', '.join(ROLES)}")


def usual_role(name: str) -> str:
    """Return the one of ROLES that a name stands for. Any other speaker's name is only put in lower case."""
    name = name.strip().lower()
    return _USUAL_ROLES.get(name, name)


def read_chat(value: Any) -> Chat:
    """Read a list of messages from JSON or a row of Parquet. Raise ValueError with the cause if it is malformed."""
    by_column = _is_by_column(value)
    items = _rows(value) if by_column else value
    if not isinstance(items, list | tuple) or not items or not all(isinstance(item, Mapping) for item in items):
        raise ValueError('"messages" must be a list of objects, each with "role" and "content"')
    messages, parts = [], []
    for index, item in enumerate(items):
        role, content = _role(item, index), ""
        texts = list(_texts(item, role))
        for (key, *inner), text, is_result in texts:
            if content[-1:].strip() and text[:1].strip():  # two parts must not run into one word
                content += "\n"
            place = (key, index) if by_column else (index, key)
            parts.append(TextPart(index, (*place, *inner), len(content), text, is_result))
            content += text
        messages.append(Message(TOOL if texts and all(one[2] for one in texts) else role, content))
    names = tuple(item["name"] if isinstance(item.get("name"), str) else None for item in items)
    calls = tuple(at for at, item in enumerate(items) if any(item.get(key) in _TOOL_CALLS for key in _ROLE_KEYS))
    return Chat(tuple(messages), tuple(parts), names if any(names) else (), calls)


def find_chat(record: Mapping[str, Any]) -> tuple[str, Chat] | None:
    """Return a record's key and chat, if one of CHAT_KEYS holds one. Raise ValueError if that one is malformed."""
    key = next((key for key in CHAT_KEYS if is_chat(record.get(key))), None)
    return None if key is None else (key, read_chat(record[key]))


def is_chat(value: Any) -> bool:
    """Whether the value is meant as a chat, be it well formed or not."""
    if isinstance(value, list | tuple):
        return any(isinstance(item, Mapping) and any(key in item for key in _ROLE_KEYS) for item in value)
    return _is_by_column(value)


def as_messages(value: Any) -> list[Message]:
    """Return the chat as any model takes it: with no tool calls, and a tool's result in the user's turn.

    Raise ValueError if it is malformed or has no text.
    """
    chat = read_chat(value)
    chat.check_roles()
    messages: list[Message] = []
    previous_role = None
    for role, content in chat.messages:
        if not content:
            continue
        turn = Message(USER, f"Tool result: {content}") if role == TOOL else Message(role, content)
        if TOOL in (role, previous_role) and turn.role == USER and messages and messages[-1].role == USER:
            turn = Message(USER, f"{messages.pop().content}\n\n{turn.content}")
        messages.append(turn)
        previous_role = role
    if not messages:
        raise ValueError('no message has text in "content"')
    return messages


def _is_by_column(value: Any) -> bool:
    """Whether a chat is stored as an object of lists, as older releases of `datasets` store a list of objects."""
    return isinstance(value, Mapping) and any(isinstance(value.get(key), list) for key in _ROLE_KEYS)


def _rows(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    lists = {key: column for key, column in columns.items() if isinstance(column, list)}
    if len(set(map(len, lists.values()))) > 1:
        raise ValueError("the chat's lists of roles and contents differ in length")
    return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]


def _first_key(item: Mapping[str, Any], keys: Sequence[str]) -> str | None:
    """Return the first key whose value is not null. In Parquet a message has every key, with unused ones null."""
    return next((key for key in keys if item.get(key) is not None), None)


def _role(item: Mapping[str, Any], index: int) -> str:
    # Items of the Responses API, and LangChain's messages, have only a type.
    key = _first_key(item, _ROLE_KEYS) or "type"
    role = usual_role(item[key]) if isinstance(item.get(key), str) else ""
    if key == "type" and (_OWN_WORK.fullmatch(role) or role.endswith("_call_output")):
        return TOOL
    if not role or (key == "type" and role not in ROLES):
        raise ValueError(f'message {index + 1} has no "role"')
    return role


def _texts(item: Mapping[str, Any], role: str) -> Iterator[tuple[Steps, str, bool]]:
    """Yield each text with its place, and whether it is a tool's result among the message's parts."""
    key = _first_key(item, _CONTENT_KEYS)
    if key is None:
        if role in (SYSTEM, USER) and not any(name in item for name in _CONTENT_KEYS):
            raise ValueError(f'a {role} message has no text in "content"')
        return
    if isinstance(item[key], str | list | tuple):
        yield from _parts(item[key], (key,))
    elif role != TOOL:  # a tool may return any JSON
        raise ValueError(f'a {role} message has no text in "{key}"')


def _parts(content: Any, steps: Steps, *, is_result: bool = False) -> Iterator[tuple[Steps, str, bool]]:
    if isinstance(content, str):
        yield steps, content, is_result
    for number, part in enumerate(content if isinstance(content, list | tuple) else ()):
        if isinstance(part, str):
            yield (*steps, number), part, is_result
        elif not isinstance(part, Mapping):
            continue
        elif part.get("type") in _TEXT_TYPES:
            key = "content" if part.get("type") and "text" not in part else "text"  # OpenTelemetry has the first
            if isinstance(part.get(key), str):
                yield (*steps, number, key), part[key], is_result
        elif part.get("type") in _RESULT_TYPES and (key := _first_key(part, ("content", "response", "result")) or ""):
            yield from _parts(part[key], (*steps, number, key), is_result=True)
