"""Plain text as a chat, for `chat`."""

import re

from pronoun_parity.evaluation.backends.interface import Context
from pronoun_parity.text.chats import Message

_FINISHED_SENTENCES = re.compile(r"(.*[.!?])(?:\s+|$)(.*)", re.DOTALL)


def framed(text: str, chat: bool) -> Context:
    """Return the text as a context. With `chat`, the user says the finished sentences and the assistant the rest."""
    if not chat:
        return Context(text)
    finished = _FINISHED_SENTENCES.fullmatch(text)
    said, begun = finished.groups() if finished else ("", text)
    return Context(begun, (Message("user", f"{said} Continue the story.".strip()),))
