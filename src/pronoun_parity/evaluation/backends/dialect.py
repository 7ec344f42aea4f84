"""What one server takes and gives, and requests in that form."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pronoun_parity.evaluation.backends.interface import Context
from pronoun_parity.text.chats import ASSISTANT, SYSTEM, USER, Message

# Tokens for thoughts: a first try, and a last.
THINKING_ROOMS = (2048, 8192)
FRAMED = "plain text is sent as a chat"


@dataclass(kw_only=True)
class Dialect:
    completes: bool = False  # plain text, as it is given
    chats: bool = False
    echoes: bool = False  # gives the log-probabilities of a prompt
    text_top: int = 0  # how many next tokens it lists after plain text
    chat_top: int = 0  # and after the beginning of the assistant's turn
    continuing: dict[str, Any] | None = None  # what makes it go on with that turn. None: it does not
    length_key: str = "max_tokens"
    refused_keys: set[str] = field(default_factory=set)
    reads_system: bool = True
    reads_system_when_begun: bool = True
    no_thinking: dict[str, Any] = field(default_factory=dict)  # what turns thinking off
    thinks: bool = False  # even so
    never_stops_thinking: bool = False
    adjustments: list[str] = field(default_factory=list)  # what had to be done differently, for the results
    fingerprint: list[Any] = field(default_factory=list)

    def body(self, context: Context, new_tokens: int | None, **options: Any) -> dict[str, Any]:
        """Return the body of a request to this server. With no `new_tokens`, the server's own limit applies."""
        if context.messages:
            turns = [*self._readable(context), *([Message(ASSISTANT, context.text)] if context.text else [])]
            asked = {"messages": [turn._asdict() for turn in turns], self.length_key: new_tokens, **self.no_thinking}
            asked |= (context.text and self.continuing) or {}
        else:
            asked = {"prompt": context.text, "max_tokens": new_tokens}
        taken = {key: value for key, value in options.items() if key not in self.refused_keys}
        return {key: value for key, value in (asked | taken).items() if value is not None}

    def _readable(self, context: Context) -> Sequence[Message]:
        if not self.reads_system:
            return system_in_user_turn(context.messages, 0)
        if context.text and not self.reads_system_when_begun:
            return system_in_user_turn(context.messages, -1)  # where Mistral Nemo's template would have put it
        return context.messages


def system_in_user_turn(messages: Sequence[Message], which: int) -> list[Message]:
    turns = [message for message in messages if message.role != SYSTEM]
    place = [place for place, turn in enumerate(turns) if turn.role == USER][which]
    system = [message.content for message in messages if message.role == SYSTEM]
    turns[place] = Message(USER, "\n\n".join([*system, turns[place].content]))
    return turns
