"""MDX as plain Markdown: without its imports, exports, JSX tags and expressions."""

import re

from pronoun_parity.errors import ParityError
from pronoun_parity.text.markup.markdown import front_matter_end
from pronoun_parity.text.markup.prose import Prose, stand_in

_NOT_PROSE = re.compile(
    r"""(?P<fence>^[ \t>]*(?:[-*+][ ]|\d+\.[ ])?(?P<marks>`{3,}+(?![^\n]*`)|~{3,}+)(?s:.*?)(?:\n[ \t>]*(?P=marks)|\Z))
    | (?P<literal>\\. | (?<!`)(?P<ticks>`++)[^\n]{1,1000}?(?<!`)(?P=ticks)(?!`) | <\w+:[^\s<>]+> | \$\$[^$]{1,5000}\$\$)
    | (?P<module>^(?:import|export)(?=[ {*]))
    | (?P<indent>^[ \t]+(?=\S)(?![`~]{3}))
    | (?P<expression>\{)
    | <(?P<closing>/?)(?P<tag>[A-Za-z][\w.:-]*|(?=>))""",
    re.MULTILINE | re.VERBOSE,
)
# A quote that its line does not close is an apostrophe in JSX's text.
_SCRIPT = re.compile(
    r"""/\*(?s:.*?)(?:\*/|\Z) | (?<![:\w])//[^\n]* | `(?:\\.|[^`\\])*+` | (?<==)"[^"]*+" | "(?:\\.|[^"\\\n])*+"
    | (?<!\w)'(?:\\.|[^'\\\n])*+' | (?P<blank>\n[ \t]*\r?\n) | [{}()\[\]>]""",
    re.VERBOSE,
)
_CODE_ELEMENTS = frozenset("code pre kbd script style Code CodeBlock InlineCode SyntaxHighlighter Math Mermaid".split())
_REST_OF_LINE = re.compile(r"[ \t]*(?:[\r\n<]|\Z)")
_LONGEST_SCRIPT = 20_000  # characters
_MOST_UNCLOSED = 50  # each is read that far


def without_scripts(source: str) -> Prose:
    """Return MDX without its scripts and tags, and without its indents, which in MDX make no code."""
    prose, position, unclosed = Prose(source), 0, 0
    at = front_matter_end(source)
    while match := _NOT_PROSE.search(source, at):
        start, at = match.span()
        if match["fence"]:
            prose.add_literal(position, start)
            _add_unindented(prose, start, at)
            position = at
        elif match["literal"]:
            continue
        elif end := _end_of(source, match):
            prose.add_literal(position, start)
            prose.add_locked(_in_place_of(source, match, end))
            position = at = end
        elif not match["module"] and (unclosed := unclosed + 1) > _MOST_UNCLOSED:
            line = source.count("\n", 0, start) + 1
            raise ParityError(f"This is not MDX: many a {{ or < never closes, as on line {line}. Read it as markdown.")
    prose.add_literal(position, len(source))
    return prose


def _add_unindented(prose: Prose, start: int, end: int) -> None:
    """Add a fenced block with its first and last lines unindented, since four spaces in they would not be fences."""
    block = prose.source[start:end]
    last_line = start + block.rfind("\n") + 1
    prose.add_literal(end - len(block.lstrip(" \t")), last_line)
    prose.add_literal(end - len(prose.source[last_line:end].lstrip(" \t")), end)


def _end_of(source: str, match: re.Match[str]) -> int | None:
    start = match.start()
    if match["indent"]:
        return match.end()
    if match["module"]:
        line_before = source[source.rfind("\n", 0, max(0, start - 1)) + 1 : start].strip()
        opens_block = line_before in ("", "---", "+++") or line_before.startswith("#")
        return (_script_end(source, start, "blank") or len(source)) if opens_block else None
    if match["expression"]:
        return _script_end(source, start, "}")
    end = _script_end(source, start, ">")
    if end and match["tag"] in _CODE_ELEMENTS and not match["closing"] and source[end - 2] != "/":
        closing = f"</{match['tag']}>"
        found = source.find(closing, end, end + _LONGEST_SCRIPT)
        return found + len(closing) if found >= 0 else end
    return end


def _script_end(source: str, start: int, closer: str) -> int | None:
    """Return where a script ends: at the first `closer` outside brackets, strings and comments, if there is one."""
    depth = 0
    for token in _SCRIPT.finditer(source, start, len(source) if closer == "blank" else start + _LONGEST_SCRIPT):
        opening, closing = ("{([", "})]") if closer == "blank" else ("{", "}")
        depth += (token[0] in opening) - (token[0] in closing)
        if depth <= 0 and token["blank"]:
            return token.start() if closer == "blank" else None
        if depth <= 0 and token[0] == closer:
            return token.end()
    return None


def _in_place_of(source: str, match: re.Match[str], end: int) -> str:
    start = match.start()
    if match["indent"] or match["module"] or source.startswith("{/*", start):
        return ""
    is_alone = not source[max(0, start - 200) : start].rpartition("\n")[2].strip() and _REST_OF_LINE.match(source, end)
    if match["expression"] or (match["tag"] in _CODE_ELEMENTS and not is_alone):
        return stand_in(source, start)
    if is_alone:
        return "\n\n"
    if match["tag"].islower():  # HTML's own elements part blocks as they do there
        return f"<{match['closing']}{match['tag']}>"
    return stand_in(source, start) if source[end - 2] == "/" else ""
