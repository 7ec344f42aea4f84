"""A reasoning model's thoughts, which are no part of its reply."""

import re

_OPENING = re.compile(
    r"\s*(?:<(?:\w+:)?(?:think|thinking|thought|reasoning)>|\[THINK\]|◁think▷|<\|begin_of_thought\|>"
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis|analysis(?=[A-Z]))"
)
_CLOSING = re.compile(
    r"</(?:\w+:)?(?:think|thinking|thought|reasoning)>|\[/THINK\]|◁/think▷|<\|end_of_thought\|>"
    r"|<\|channel\|>final<\|message\|>|assistantfinal"  # gpt-oss, with and without its special tokens
)


def without_thoughts(text: str) -> str:
    """Return the text after the thoughts, or "" if they never end.

    Some templates open the thoughts in the prompt, so a closing tag alone counts.
    """
    *thoughts, reply = _CLOSING.split(text)
    return "" if not thoughts and _OPENING.match(text) else reply
