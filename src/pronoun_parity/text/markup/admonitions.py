"""MkDocs' admonitions and tabs, whose indented bodies are prose and not code."""

import re

from pronoun_parity.text.grammar.protected import closes_fence, opening_fence
from pronoun_parity.text.markup.prose import Prose

_HEADER = re.compile(r'[ \t]*(?:(?:!!!|\?\?\?\+?) ?[\w-]+[\w -]*|===[!+]* (?="))(?:"(?P<title>.*)")?\s*$')
_LINE = re.compile(r"(?P<indent>[ \t]*)[^\r\n]*(?:\r\n?|\n|\Z)")
_BODY_INDENT = 4


def has_admonitions(text: str) -> bool:
    return "!!!" in text or "???" in text or '=== "' in text


def unindented(source: str) -> Prose:
    prose, fence = Prose(source), None
    bodies: list[int] = []  # the indent of each open body
    for line in _LINE.finditer(source):
        indent = len(line["indent"].expandtabs(_BODY_INDENT))
        while bodies and line[0].strip() and indent < bodies[-1]:
            bodies.pop()
        if not fence and (header := _HEADER.match(source, *line.span())):
            prose.add_break("\n")
            if header["title"]:
                prose.add_literal(*header.span("title"))
            prose.add_break("\n\n")
            bodies.append(indent + _BODY_INDENT)
            continue
        if bodies:
            prose.add_locked(" " * (indent - bodies[-1]))
        prose.add_literal(line.end("indent") if bodies else line.start(), line.end())
        fence = opening_fence(line[0]) if fence is None else None if closes_fence(line[0], fence) else fence
    return prose
