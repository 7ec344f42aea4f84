"""Finds the string values of JSON as it arrives, and says which are prose."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

_IN_STRING = re.compile(r'(?:[^"\\]++|\\.)*+', re.DOTALL)
_BETWEEN = re.compile(r"[\s\d:.+-]+")
_WORD = re.compile(r"[A-Za-z]*")
_LITERALS = ("true", "false", "null", "e", "E", "NaN", "Infinity")
# Under these keys, a value is run, or must match something exactly.
_KEY_OF_CODE = re.compile(
    r"(?:^|[_-])(?:code|script|sql|query|command|cmd|regex|pattern|patch|diff|path|url|id|key|find|search)$|^old[_-]"
)
_STARTS_AS_CODE = re.compile(
    r"""\s*(?:\{|\[\s*["{\[]|\$[ ]|\#!|\*\*\*[ ]|(?:def|class)[ ]\w+[(:]|import[ ]|from[ ]\S+[ ]import[ ]
    |(?:const|let|var)[ ]\w+[ ]=|(?:SELECT|INSERT|UPDATE)[ ])""",
    re.VERBOSE,
)
_HALF_AN_ESCAPE = re.compile(r"(?<!\\)((?:\\\\)*)\\(?:u[0-9a-fA-F]{0,3})?\Z")
_PLAIN_WORD = re.compile(r"(?<![^\s\"“(>*])[^\W\d_]+(?:['’][a-z]+)?(?![^\s,.;:!?\"”)<*])")


class Token(NamedTuple):
    """A stretch of JSON. A string that may be prose has its `value`, and the `key` that it is under."""

    text: str
    value: str | None = None
    key: str = ""


class JsonReader:
    """Reads one object or array. It `is_over` after that, or at anything that cannot be JSON."""

    def __init__(self) -> None:
        self.is_over = self.is_broken = self._is_in_code = False
        self._open: list[tuple[str, str]] = []  # each bracket, with the key that it is under
        self._key, self._expects_key, self._scanned = "", False, 1

    def next(self, held: str) -> Token | None:
        """Return the token that the text starts with, or None while that is unfinished or is no JSON."""
        if self._is_in_code or (held[0] == '"' and not self._expects_key and _holds_code(self._key)):
            return self._code(held)
        if held[0] == '"':
            return self._string(held)
        if held[0] in "{[":
            self._open.append((held[0], self._key))
        elif held[0] in "}]" and self._open:
            self._key = self._open.pop()[1]
            self.is_over = not self._open
        elif held[0] != ",":
            return self._other(held)
        self._expects_key = bool(self._open) and self._open[-1][0] == "{"
        return Token(held[0])

    def cut_short(self, held: str) -> Token:
        """Return the token of a string that the text ends in."""
        return Token(held, None if self._expects_key else decoded_so_far(held), self._key)

    def _string(self, held: str) -> Token | None:
        self._scanned = end = _IN_STRING.match(held, self._scanned).end()  # type: ignore[union-attr]
        if not held.startswith('"', end):
            return None
        text, self._scanned = held[: end + 1], 1
        if not self._expects_key:
            return Token(text, _decoded(text), self._key)
        self._key, self._expects_key = _decoded(text) or "", False
        return Token(text)

    def _code(self, held: str) -> Token | None:
        """Let a string that is never changed go as it comes."""
        end = _IN_STRING.match(held, not self._is_in_code).end()  # type: ignore[union-attr]
        self._is_in_code = not held.startswith('"', end)
        return Token(held[: end + (not self._is_in_code)]) if end or not self._is_in_code else None

    def _other(self, held: str) -> Token | None:
        if between := _BETWEEN.match(held):
            return Token(between[0])
        word = _WORD.match(held)[0]  # type: ignore[index]
        if word == held:
            return None
        self.is_over = self.is_broken = word not in _LITERALS
        return None if self.is_broken else Token(word)


def _decoded(string: str) -> str | None:
    with suppress(ValueError):
        return json.loads(string, strict=False)
    return None


def decoded_so_far(opening: str) -> str | None:
    """Return the text of a string of JSON that has no end."""
    return _decoded(_HALF_AN_ESCAPE.sub(r"\1", opening) + '"')


def unescaped(stretch: str) -> str:
    """Return any stretch of a reply with JSON's escapes as the characters that they stand for."""
    return re.sub(r"\\(?:u[0-9a-fA-F]{4}|[nrt])", lambda escape: json.loads(f'"{escape[0]}"'), stretch)


def _holds_code(key: str) -> bool:
    return bool(_KEY_OF_CODE.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", key).lower()))


def is_prose(value: str) -> bool:
    """Whether a value is a sentence or more, and not a name, an identifier or code."""
    if _STARTS_AS_CODE.match(value):
        return False
    words = len(_PLAIN_WORD.findall(value))
    is_sentence = words > 2 or (words == 2 and value.rstrip().endswith((".", "!", "?")))
    return is_sentence and words > 0.6 * len(value.split())


def enum_values(schema: Any) -> Iterator[str]:
    """Yield the strings that the schemas anywhere in a request allow only as they are."""
    for key, item in (
        schema.items() if isinstance(schema, dict) else enumerate(schema if isinstance(schema, list) else ())
    ):
        if key in ("enum", "const"):
            yield from (one for one in (item if isinstance(item, list) else [item]) if isinstance(one, str))
        if key not in ("messages", "input") or isinstance(item, dict):
            yield from enum_values(item)
