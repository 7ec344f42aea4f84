"""The prose of reStructuredText, AsciiDoc and LaTeX, roughly: well enough to find a fault, not to edit unasked."""

import re

from pronoun_parity.text.markup.prose import BLOCK_END, NOUN, Prose

_INDENTED = r"(?:\r?\n(?:[ \t]+.*|[ \t]*(?=\r?\n)))*"
_RST_PROSE = "note|warning|tip|important|caution|attention|hint|admonition|seealso|topic|sidebar|figure|container"
_TEX_CODE = r"verbatim|Verbatim|lstlisting|minted|comment|equation|align|gather|multline|eqnarray|tikzpicture"
_TEX_NOT_PROSE = (
    r"\w*cite\w*|\w*ref|label|url|href|input|include\w*|usepackage|documentclass|bibliography\w*|bibitem|texttt"
    r"|begin|end|[hv]space|(?:re)?newcommand|setlength|email"
)
_TEX_BLOCKS = r"(?:sub)*section|chapter|paragraph|title|author|caption|item|par"

# What a group matches is left out. `noun` reads as a noun, and `block` ends a block.
_NOT_PROSE = {
    "rst": rf"""(?P<block>^\.\.[ ](?!(?:{_RST_PROSE})::|\[).*{_INDENTED} | ^\.\.[ ](?:figure::.*|[\w-]+::)
            | (?<=:):[ \t]*(?=\r?\n){_INDENTED} | ^[=~^"'`*+\#-]{{3,}}[ \t\r]*$ | ^>>>.* | ^[ \t]+:[\w-]+:.*)
        | (?P<noun>``.+?`` | :[\w:-]+:`[^`]+`) | [ ]?<[^<>\s]+>(?=`_) | `_{{0,2}} | \*+(?=\S) | (?<=\S)\*+""",
    "asciidoc": r"""(?P<block>^(?P<fence>-{4,}|\.{4,}|/{4,}|\+{4,}|`{3}).*\n(?s:.*?)^(?P=fence) | ^//.* | ^:[\w!-]+:.*
            | ^\[.*\][ \t\r]*$ | ^\w+::\S*\[.*\] | ^=+[ ] | ^[=*_|]{4,})
        | (?P<noun>`[^`\n]+` | \{[\w-]+\} | <<[^<>]+>>) | \b(?:https?|link|xref|mailto|image):[^\s\[]+(?=\[)""",
    "latex": rf"""(?P<block>\\begin\{{(?P<env>(?:{_TEX_CODE})\*?)\}}(?s:.*?)\\end\{{(?P=env)\}}
            | \\(?:{_TEX_BLOCKS})\b\*?)
        | (?P<noun>\$\$?[^$]+\$\$? | \\\((?s:.*?)\\\) | \\\[(?s:.*?)\\\] | \\verb(?P<mark>\W).*?(?P=mark))
        | \\(?:{_TEX_NOT_PROSE})\*?(?:\[[^\]]*\])*\{{[^{{}}]*\}} | \\[A-Za-z]+\*? | (?P<space>\\.|~) | %.* | [{{}}]""",
}
_PATTERNS = {name: re.compile(pattern, re.MULTILINE | re.VERBOSE) for name, pattern in _NOT_PROSE.items()}

ONLY_CHECKED = tuple(_NOT_PROSE)


def read_roughly(markup: str, source: str) -> Prose:
    prose, position = Prose(source), 0
    for match in _PATTERNS[markup].finditer(source):
        prose.add_literal(position, match.start())
        if match["block"]:
            prose.add_break(BLOCK_END)
        elif match["noun"]:
            prose.add_locked(NOUN)
        elif match.lastgroup == "space":
            prose.add_break(" ")
        position = match.end()
    prose.add_literal(position, len(source))
    return prose
