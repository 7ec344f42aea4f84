"""The parts of a text that are not prose, and so are never edited."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from pronoun_parity.formats.wrapping import is_wrapped_at

_REACH = 512
_CHUNK_END = re.compile(r"[^\s<>\"“”]*")
_ADDRESS = re.compile(
    r"""(?:://|\bwww\.|\bmailto:).*                              # a URL
    | (?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)*                   # an e-mail address
    | (?<!\w)[@\#]\w+(?:[.-]\w+)*                                # a handle or a hashtag
    | (?<![\w.-])(?:[\w-]+\.)+                                    # a host or a file
      (?:com|org|net|edu|gov|io|co|uk|de|ly|tv|info|txt|html?|pdf|jpe?g|png|csv|json|py|md)\b(?:[/?]\S*)?
    | (?<![\w/])(?:~|\.{1,2}|[A-Za-z]:)?[/\\][\w.-]+[/\\]\S*     # a path
    | (?<![\w/])[ru]/\w+                                         # a Reddit name
    """,
    re.VERBOSE,
)
_OPENING_FENCE = re.compile(r"[ \t]*(`{3,}+(?=[^`]*$)|~{3,}+(?=\w+\s*$))")
_END_OF_PRE = "</pre>"
# Backticks are also opening quotes, in ``this'' style and `this' one, and stand-ins for apostrophes.
_INLINE_CODE = re.compile(
    r"(?<![\w`])(`{1,3})(?![`\s])(?:(?!'')[^`\n]){1,1000}+(?<! )\1(?!`)"
    r"|<(code|pre|tt)\b[^<>]{0,200}>(?s:(?!<\2\b).){0,10000}?</\2>"
)
_QUOTE_MARK = re.compile(r"``|''|[\"“”„«»‘]|(?<!\w)'(?=\w)|(?<=\S)['’](?!\w)|\n")
_CLOSERS = {"``": "''\"", '"': '"”', "“": '”"', "„": "“”", "«": "»", "‘": "’'", "'": "'’"}


class Protected:
    def __init__(self, text: str, *, quotes: bool = False) -> None:
        self._text = text
        spans = [*_code(text), *(_quotations(text) if quotes else ())]
        self._starts: list[int] = []
        self._ends: list[int] = []
        for start, end in sorted(spans):
            self._starts.append(start)
            self._ends.append(max([end, *self._ends[-1:]]))

    def covers(self, start: int, end: int) -> bool:
        index = bisect_right(self._starts, start) - 1
        return (index >= 0 and start < self._ends[index]) or self._in_address(start, end)

    def _in_address(self, start: int, end: int) -> bool:
        text = self._text
        if text[start - 1 : start] in (" ", "") and text[end : end + 1] in (" ", ""):
            return False
        first = start - _chunk_length(text[max(0, start - _REACH) : start][::-1])
        last = end + _chunk_length(text[end : end + _REACH])
        return any(found.start() <= start < found.end() for found in _ADDRESS.finditer(text, first, last))


def _chunk_length(text: str) -> int:
    match = _CHUNK_END.match(text)
    return match.end() if match else 0


def opening_fence(line: str) -> str | None:
    """Return what will close the block of code that a line opens, if any. Bare tildes count as a divider."""
    match = _OPENING_FENCE.match(line)
    return match[1] if match else _END_OF_PRE if line.lstrip().startswith("<pre") and _END_OF_PRE not in line else None


def closes_fence(line: str, fence: str) -> bool:
    return fence in line and (fence == _END_OF_PRE or not line.strip().strip(fence[0]))


def _code(text: str) -> Iterator[tuple[int, int]]:
    if "```" in text or "~~~" in text or _END_OF_PRE in text:
        fence, start, position = None, 0, 0
        for line in text.splitlines(keepends=True):
            if fence is None:
                fence, start = opening_fence(line), position
            elif closes_fence(line, fence):
                yield start, position
                fence = None
            position += len(line)
    if "`" in text or "</" in text:
        yield from (match.span() for match in _INLINE_CODE.finditer(text))


def _quotations(text: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each quotation. An unclosed double quote runs to its line's end, as in a long speech."""
    opened: dict[str, int] = {}
    line_start = 0
    for match in _QUOTE_MARK.finditer(text + "\n"):
        mark, at = match[0], match.start()
        follows_space = at == 0 or text[at - 1].isspace() or text[at - 1] in '([—"“'
        if mark == "\n":
            if not is_wrapped_at(text, at, at + 1):
                yield from ((start, at) for opener, start in opened.items() if opener not in "'‘")
                opened, line_start = {}, at
        elif mark == "'" and follows_space:
            opened["'"] = at
        elif opener := next((opener for opener in opened if mark in _CLOSERS[opener]), None):
            yield opened.pop(opener), match.end()
        elif mark == "”":
            yield line_start, at
        elif mark in _CLOSERS and (follows_space or mark not in "\"'" or text[at - 1] in ":,"):  # not 6'2"
            opened.setdefault(mark, at)
