"""Conversations as text."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from pronoun_parity.errors import ParityError, first_line

ROLES = ("system", "user", "assistant")
_SPEAKER = re.compile(r"(?:^|\n)(System|User|Assistant): ")


class Message(NamedTuple):
    role: str
    content: str


def transcript(messages: Sequence[Message]) -> str:
    return "\n".join(f"{role.capitalize()}: {content}" for role, content in messages)


def read_transcript(text: str) -> list[Message]:
    """No messages, if the text is not one."""
    before, *parts = _SPEAKER.split(text)
    return [] if before else [Message(role.lower(), said) for role, said in zip(parts[::2], parts[1::2], strict=True)]


def prompt_for_reply(tokenizer: Any, messages: Sequence[Message]) -> str:
    """Up to where the assistant begins: in the model's chat template, or as a transcript where it has none."""
    if not getattr(tokenizer, "chat_template", None):
        return transcript([*messages, Message("assistant", "")])
    from jinja2 import TemplateError

    turns = [message._asdict() for message in messages]
    try:
        # A reasoning model would otherwise begin with its thoughts.
        return tokenizer.apply_chat_template(turns, tokenize=False, add_generation_prompt=True, enable_thinking=False)
    except TemplateError as error:
        if [message.role for message in messages[:2]] == ["system", "user"]:  # some templates have no system turn
            joined = Message("user", f"{messages[0].content}\n\n{messages[1].content}")
            return prompt_for_reply(tokenizer, [joined, *messages[2:]])
        raise ParityError(f"The model's chat template refuses a conversation: {first_line(error)}") from error


def as_messages(value: Any) -> list[Message]:
    """From JSON. Raises ValueError with the cause."""
    if not isinstance(value, list) or not value or not all(isinstance(message, dict) for message in value):
        raise ValueError('"messages" must be a list of objects, each with "role" and "content"')
    messages = []
    for message in value:
        role, content = str(message.get("role")).strip().lower(), message.get("content")
        if isinstance(content, list) and all(isinstance(part, dict) and "text" in part for part in content):
            content = "".join(str(part["text"]) for part in content)
        if role not in ROLES:
            raise ValueError(f"the role {message.get('role')!r} is not one of {', '.join(ROLES)}")
        if not isinstance(content, str):
            raise ValueError(f'a {role} message has no text in "content"')
        messages.append(Message(role, content))
    return messages
