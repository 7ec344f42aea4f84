"""Servers differ in what they give, so each is asked."""

from dataclasses import dataclass
from typing import Any

from pronoun_parity.errors import require
from pronoun_parity.evaluation.backends.server import Server

_TEXT = "One, two, three, four, five, six,"
_HELLO = [{"role": "user", "content": "Count to ten."}]
_TOP_SIZES = (200, 20, 5)
# Not OpenAI's own. With these, llama.cpp and vLLM sample as a local model does, and go on with a turn.
_SAMPLING = {"top_k": 50, "min_p": 0.0}
_CONTINUING = {"continue_final_message": True, "add_generation_prompt": False}


@dataclass(kw_only=True)
class Dialect:
    completes: bool = False
    chats: bool = False
    echoes: bool = False  # gives the log-probabilities of a prompt
    text_top: int = 0  # how many next tokens it lists after plain text
    chat_top: int = 0  # and after the beginning of the assistant's turn
    continuing: dict[str, Any] | None = None  # what makes it go on with that turn. None: it does not
    sampling: dict[str, Any] | None = None
    length_key: str = "max_tokens"
    fingerprint: Any = None


def probe(server: Server) -> Dialect:
    found = Dialect()
    text = server.probe({"prompt": _TEXT, "max_tokens": 8, "temperature": 0})
    for key in ("max_tokens", "max_completion_tokens"):
        if chat := server.probe({"messages": _HELLO, key: 8, "temperature": 0}):
            found.length_key = key
            break
    require(
        text or chat, f"{server.url} answers neither completions nor chats for {server.model}: {server.last_refusal}"
    )
    found.completes, found.chats = bool(text), bool(chat)
    found.fingerprint = [answer and reply_text(answer) for answer in (text, chat)]
    short = {"messages": _HELLO, found.length_key: 1} if chat else {"prompt": _TEXT, "max_tokens": 1}
    found.sampling = _SAMPLING if server.probe(short | _SAMPLING) else {}
    if text:
        echo = server.probe({"prompt": _TEXT, "max_tokens": 1, "echo": True, "logprobs": 1})
        found.echoes = len(prompt_log_probabilities(echo or {})) > 5
        found.text_top = _top_size(server, found, lambda size: {"prompt": _TEXT, "max_tokens": 1, "logprobs": size})
    if chat:
        found.continuing = _continuing(server, short, chat)
    if found.continuing is not None:
        begun = short | found.continuing | {"messages": [*_HELLO, {"role": "assistant", "content": _TEXT}]}
        found.chat_top = _top_size(server, found, lambda size: begun | {"logprobs": True, "top_logprobs": size})
    return found


def _top_size(server: Server, found: Dialect, body: Any) -> int:
    for size in _TOP_SIZES:
        if len(top := next_tokens(server.probe(body(size) | {"temperature": 0}) or {})) > 1:
            found.fingerprint.append([round(score, 1) for score in sorted(top.values())[-5:]])
            return size
    return 0


def _continuing(server: Server, short: dict[str, Any], unbegun: dict[str, Any]) -> dict[str, Any] | None:
    """A server that closed the turn and opened another would count more tokens than the one word's."""
    begun = short | {"messages": [*_HELLO, {"role": "assistant", "content": "One"}]}
    for extra in (_CONTINUING, {}):
        counts = [
            ((answer or {}).get("usage") or {}).get("prompt_tokens", 0)
            for answer in (unbegun, server.probe(begun | extra))
        ]
        if all(counts) and 0 < counts[1] - counts[0] <= 3:
            return extra
    return None


def reply_text(answer: dict[str, Any]) -> str:
    choice = answer["choices"][0]
    return (choice.get("text") or (choice.get("message") or {}).get("content") or "").rpartition("</think>")[2]


def next_tokens(answer: dict[str, Any]) -> dict[str, float]:
    """The likeliest first tokens of a reply, in the shape of either endpoint."""
    given = _log_probabilities(answer)
    if not given.get("content"):
        return (given.get("top_logprobs") or [None])[0] or {}
    listed = [one for one in given["content"][0].get("top_logprobs") or () if one["logprob"] is not None]
    return {one["token"]: one["logprob"] for one in sorted(listed, key=lambda one: one["logprob"])}


def prompt_log_probabilities(answer: dict[str, Any]) -> list[float]:
    """Of an echoed prompt, without its first token and the one that was generated."""
    scores = _log_probabilities(answer).get("token_logprobs") or []
    generated = (answer.get("usage") or {}).get("completion_tokens", 1)
    return [score for score in scores[: len(scores) - generated] if score is not None]


def _log_probabilities(answer: dict[str, Any]) -> dict[str, Any]:
    return (answer.get("choices") or [{}])[0].get("logprobs") or {}
