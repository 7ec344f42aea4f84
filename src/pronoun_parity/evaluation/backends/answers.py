"""A server's JSON in one shape. Servers differ from OpenAI, and from each other."""

import json
import math
from dataclasses import dataclass
from typing import Any

from pronoun_parity.evaluation.backends.thoughts import without_thoughts

_THOUGHT_FIELDS = ("reasoning_content", "reasoning", "thinking", "reasoning_details")
_SPACES = str.maketrans("▁Ġ", "  ")  # as SentencePiece and byte-level BPE write one


@dataclass(frozen=True, kw_only=True)
class Answer:
    text: str  # without thoughts
    has_thoughts: bool
    is_cut: bool  # by the limit on tokens
    is_filtered: bool
    prompt_tokens: int  # 0: the server does not say
    next_tokens: dict[str, float]  # the likeliest first tokens
    echoed: list[float | None]  # the log-probabilities of the prompt's tokens, from the first that has one


def read_json(data: bytes) -> Any:
    """Parse JSON, or raise ValueError. NaN and infinities become None, and half a character becomes "?"."""
    value = json.loads(data.decode(errors="replace"), parse_constant=lambda _: None)
    return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))


def read_answer(given: dict[str, Any], limit: int | None) -> Answer:
    """Return the answer in the response's first choice. Raise ValueError if it has neither endpoint's shape."""
    try:
        choice, usage = given["choices"][0], given.get("usage") or {}
        message, scores = choice.get("message") or {}, choice.get("logprobs") or {}
        content = choice.get("text") or message.get("content") or ""
        parts = [content] if isinstance(content, str | dict) else list(content)
        written = "".join(map(_text_of, parts))
        text, finish = without_thoughts(written), choice.get("finish_reason")
        return Answer(
            text=text,
            has_thoughts=text != written
            or any(message.get(field) for field in _THOUGHT_FIELDS)
            or any(isinstance(part, dict) and part.get("type") in _THOUGHT_FIELDS for part in parts)
            or bool((usage.get("completion_tokens_details") or {}).get("reasoning_tokens")),
            is_cut=finish in ("length", "max_tokens") or bool(limit and (usage.get("completion_tokens") or 0) >= limit),
            is_filtered=finish in ("content_filter", "refusal") or bool(message.get("refusal")),
            prompt_tokens=int(usage.get("prompt_tokens") or 0),
            next_tokens=_next_tokens(scores),
            echoed=_echoed(scores, usage.get("completion_tokens")),
        )
    except (AttributeError, LookupError, TypeError) as error:
        raise ValueError("its JSON has another shape") from error


def _text_of(part: Any) -> str:
    if isinstance(part, str):
        return part
    return "" if part.get("type") in _THOUGHT_FIELDS else part.get("text") or ""


def _number(score: Any) -> float | None:
    return score if isinstance(score, int | float) and math.isfinite(score) else None


def _next_tokens(scores: dict[str, Any]) -> dict[str, float]:
    if scores.get("content"):
        listed = [(one["token"], one.get("logprob")) for one in scores["content"][0].get("top_logprobs") or ()]
    else:
        listed = list(((scores.get("top_logprobs") or [None])[0] or {}).items())
    known = [(token.translate(_SPACES), score) for token, score in listed if token and _number(score) is not None]
    return dict(sorted(known, key=lambda pair: pair[1]))  # of two tokens that look alike, the likelier stays


def _echoed(scores: dict[str, Any], generated: int | None) -> list[float | None]:
    given = scores.get("token_logprobs") or []
    numbers = list(map(_number, given[: len(given) - (1 if generated is None else generated)]))
    first = next((place for place, number in enumerate(numbers) if number is not None), len(numbers))
    return numbers[first:]
