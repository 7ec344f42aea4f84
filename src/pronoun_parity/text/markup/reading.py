"""Turns a text into the prose that the grammar reads."""

import re
from collections.abc import Callable
from functools import partial

from pronoun_parity.text.markup.admonitions import has_admonitions, unindented
from pronoun_parity.text.markup.markdown import read_markdown
from pronoun_parity.text.markup.mdx import without_scripts
from pronoun_parity.text.markup.other_markups import ONLY_CHECKED, read_roughly
from pronoun_parity.text.markup.prose import Prose
from pronoun_parity.text.markup.subtitles import read_subtitles
from pronoun_parity.text.markup.templates import has_templates, without_templates
from pronoun_parity.text.markup.web import read_html

MARKUPS: dict[str, Callable[..., Prose]] = {
    "markdown": read_markdown,
    "mdx": read_markdown,
    "html": read_html,
    "srt": read_subtitles,
    "vtt": read_subtitles,
    **{name: partial(read_roughly, name) for name in ONLY_CHECKED},
}
_WITH_OUTLINE = {name: partial(MARKUPS[name], with_outline=True) for name in ("markdown", "mdx", "html")}

# Any text can have a terminal's colours, and an editor's brackets: "[H]e", "[his]". "[S]he" has them only where it
# opens a quotation, and is "he or she" elsewhere.
_MARKS = re.compile(
    r"""(\x1b\[[\d;:]*[A-Za-z])
    | (\[)(?:[Hh]|(?<=["“‘'`]\[)S)(\])(?=(?:e|er|ers|erself|im|is|imself|he)\b)
    | (\[)(?i:s?he|hi[ms]|hers?)(\])(?=[ '’])""",
    re.VERBOSE,
)
_FIXED_SPACES = "\xa0\u202f\u2009"  # word processors are full of them


def read_prose(text: str, markup: str | None, *, with_outline: bool = False) -> tuple[str, list[Prose]]:
    """Return the prose, and the layers through which its edits go back, the innermost first.

    `with_outline` keeps what shows whom a block is about, written as in Markdown: the marks of headings, items, rows,
    quotations and notes, a front matter's title, and the descriptions of images, links and pages.
    """
    layers: list[Prose] = []
    if not markup and "{" not in text and "[" not in text and text.isascii():
        return text, layers

    def through(read: Callable[[str], Prose]) -> str:
        layers.insert(0, read(text))
        return layers[0].text()

    if markup == "mdx":
        text = through(without_scripts)
    elif markup != "latex" and has_templates(text):
        text = through(without_templates)
    if markup == "markdown" and has_admonitions(text):
        text = through(unindented)
    if markup:
        text = through(_WITH_OUTLINE.get(markup, MARKUPS[markup]) if with_outline else MARKUPS[markup])
    if any(space in text for space in _FIXED_SPACES):
        text = through(_with_plain_spaces)
    if "[" in text and _MARKS.search(text):
        text = through(_without_marks)
    return text, layers


def _with_plain_spaces(source: str) -> Prose:
    prose, position = Prose(source), 0
    for match in re.finditer(f"[{_FIXED_SPACES}]", source):
        prose.add_literal(position, match.start())
        prose.add_text(*match.span())
        position = match.end()
    prose.add_literal(position, len(source))
    return prose


def _without_marks(source: str) -> Prose:
    prose, position = Prose(source), 0
    for match in _MARKS.finditer(source):
        for group, mark in enumerate(match.groups(), start=1):
            if mark:
                prose.add_literal(position, match.start(group))
                position = match.end(group)
    prose.add_literal(position, len(source))
    return prose
