"""A chat as the text that a model reads."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

from pronoun_parity.errors import ParityError, first_line
from pronoun_parity.text.chats import ASSISTANT, SYSTEM, USER, Message

# What templates that ask for today's date are told, so that a prompt is the same tomorrow.
TEMPLATE_DATE = datetime(2025, 1, 15, 12)
_TODAY = re.compile(r"""strftime_now\(\s*(["'])(.*?)\1\s*\)""")
_ASKED, _ANSWERED = "\ue002asked\ue003", "\ue002answered\ue003"
_SPEAKER = re.compile(r"(?:^|\n)(System|User|Assistant): ")


def transcript(messages: Sequence[Message]) -> str:
    return "\n".join(f"{role.capitalize()}: {content}" for role, content in messages)


def read_transcript(text: str) -> list[Message]:
    """Return the messages of a transcript, or none if the text is not a transcript."""
    before, *parts = _SPEAKER.split(text)
    return [] if before else [Message(role.lower(), said) for role, said in zip(parts[::2], parts[1::2], strict=True)]


def prompt_for_reply(tokenizer: Any, messages: Sequence[Message]) -> str:
    """Return the text before the assistant's answer: in the model's chat template, or else as a transcript.

    It may end in a space, which belongs to the answer's first token. Strip that before generating.
    """
    if not getattr(tokenizer, "chat_template", None):
        return transcript([*messages, Message(ASSISTANT, "")])
    from jinja2 import TemplateError

    try:
        prompt = _rendered(tokenizer, messages, add_generation_prompt=True)
    except TemplateError as error:
        if [message.role for message in messages[:2]] == [SYSTEM, USER]:  # some templates have no system turn
            joined = Message(USER, f"{messages[0].content}\n\n{messages[1].content}")
            return prompt_for_reply(tokenizer, [joined, *messages[2:]])
        raise ParityError(f"The model's chat template refuses a conversation: {first_line(error)}") from error
    before_generating, before_answer = _endings(tokenizer, str(tokenizer.chat_template))
    return prompt.removesuffix(before_generating) + before_answer if prompt.endswith(before_generating) else prompt


@lru_cache(maxsize=4)
def _endings(tokenizer: Any, template: str) -> tuple[str, str]:
    """Return what follows the user's words in a prompt for generating, and what does so before a real answer.

    They differ where a model first opens its thoughts (DeepSeek), picks a channel (gpt-oss) or breaks the line (GLM).
    Only the ending is taken from a real turn, since Mistral Nemo drops the system prompt when the assistant is last.
    """
    from jinja2 import TemplateError

    question = Message(USER, _ASKED)
    try:
        generating = _rendered(tokenizer, [question], add_generation_prompt=True)
        answered = _rendered(tokenizer, [question, Message(ASSISTANT, _ANSWERED)], add_generation_prompt=False)
    except TemplateError:
        return "", ""
    before_answer, answer, _ = answered.partition(_ANSWERED)
    if not answer or _ASKED not in before_answer or _ASKED not in generating:
        return "", ""
    return generating.rpartition(_ASKED)[2], before_answer.rpartition(_ASKED)[2]


def _rendered(tokenizer: Any, messages: Sequence[Message], *, add_generation_prompt: bool) -> str:
    return tokenizer.apply_chat_template(
        [message._asdict() for message in messages],
        tokenize=False,
        add_generation_prompt=add_generation_prompt,
        enable_thinking=False,  # a reasoning model would otherwise begin with its thoughts
        chat_template=_TODAY.sub(lambda call: repr(TEMPLATE_DATE.strftime(call[2])), tokenizer.get_chat_template()),
    )
