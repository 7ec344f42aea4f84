"""An adapter for each API. It says where a request has its messages, and where an answer has its texts."""

from pronoun_parity.guard.apis.adapter import Adapter
from pronoun_parity.guard.apis.chat_completions import ChatCompletions
from pronoun_parity.guard.apis.messages import Messages
from pronoun_parity.guard.apis.responses import Responses

CHAT, RESPONSES, MESSAGES = ADAPTERS = (ChatCompletions(), Responses(), Messages())


def adapter_for(path: str) -> Adapter:
    """Return the one whose errors a route's clients understand."""
    return next((one for one in ADAPTERS if one.route in path), CHAT)
