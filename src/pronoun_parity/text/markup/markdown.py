"""The prose of Markdown, by pulldown-cmark: CommonMark with GitHub's tables, footnotes and formulas."""

import re
from collections.abc import Iterator
from typing import Any

from pronoun_parity.text.markup.prose import BLOCK_END, NOUN, Prose
from pronoun_parity.text.markup.web import HtmlReader

# YAML, TOML, or Hugo's JSON. A rule that opens a page is not followed by a key.
_FRONT_MATTER = re.compile(
    r"""(?:(---|\+\+\+)[ \t]*[\r\n]\s*(?=[\w$@][\w .:/-]*[:=]|["'][^\r\n]*["'][ ]*[:=]|[\#\[{])
           .*?[\r\n](?:\1|\.\.\.)
         | \{[ \t]*[\r\n]\s*"[^\r\n]*"[ ]*:.*?[\r\n]\}
       )[ \t]*(?:\r\n?|\n|\Z)""",
    re.DOTALL | re.VERBOSE,
)
_INLINE = ("Emphasis", "Strong", "Strikethrough", "Link", "Image")
# An image's text is its `alt` attribute.
_NOT_PROSE = ("CodeBlock", "Image")
# The text of these links is their target, or the name by which they find it.
_OWN_TARGET = ("Shortcut", "Collapsed", "Autolink", "Email", {"WikiLink": {"has_pothole": False}})


def read_markdown(source: str) -> Prose:
    prose = Prose(source, fragile=True)
    html, hidden, is_locked, is_link_start = HtmlReader(prose), 0, False, False
    closing_tags = {match[1].lower(): match.start() for match in re.finditer(r"</(\w+)", source)}
    for event, detail, start, end in _events(source):
        if event in ("Start", "End"):
            tag, about = _named(detail)
            if tag in _NOT_PROSE:
                hidden += 1 if event == "Start" else -1
            if tag == "Link":
                is_locked = event == "Start" and about["link_type"] in _OWN_TARGET
            is_link_start = (event, tag) == ("Start", "Link")
            if tag not in _INLINE:
                prose.add_break(BLOCK_END)
        elif hidden:
            continue
        elif event in ("InlineHtml", "HtmlBlock"):
            html.read(start, end)
            if html.inside and closing_tags.get(html.inside, -1) < end:  # "use a <script> tag"
                html.inside = None
        elif html.inside:
            continue
        elif event == "Text" and is_locked:
            prose.add_locked(detail)
        elif event == "Text" or (event == "InlineMath" and source[end : end + 1].isdigit()):  # "$5, or US$6"
            if is_link_start:
                prose.add_link_start(start)
            is_link_start = False
            prose.add_text(start, end)
        elif event in ("Code", "InlineMath", "DisplayMath"):
            prose.add_locked(NOUN)
        elif event in ("SoftBreak", "HardBreak"):
            prose.add_break(" " if event == "SoftBreak" else "\n")
    return prose


def front_matter_end(source: str) -> int:
    front = _FRONT_MATTER.match(source)
    return front.end() if front else 0


def _named(value: Any) -> tuple[str, Any]:
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def _events(source: str) -> Iterator[tuple[str, Any, int, int]]:
    """Offsets count characters, where the parser's count bytes. An HTML block is one event."""
    from pyromark import Options, events_with_range

    options = Options.ENABLE_TABLES | Options.ENABLE_FOOTNOTES | Options.ENABLE_STRIKETHROUGH | Options.ENABLE_MATH
    options |= Options.ENABLE_TASKLISTS | Options.ENABLE_HEADING_ATTRIBUTES | Options.ENABLE_WIKILINKS
    byte, character = 0, front_matter_end(source)
    # Neither a lone CR nor half of a surrogate pair suits the parser. What replaces them is as long.
    data = re.sub(r"\r(?!\n)", "\n", source[character:]).encode(errors="replace")
    for item, place in events_with_range(data.decode(), options=options):
        event, detail = _named(item)
        if (event, detail) == ("Start", "HtmlBlock"):
            yield event, detail, 0, 0
            event = "HtmlBlock"
        if event not in ("Text", "InlineMath", "InlineHtml", "HtmlBlock"):
            yield event, detail, 0, 0
        elif place["start"] >= byte:
            start = character + len(data[byte : place["start"]].decode())
            byte, character = place["end"], start + len(data[place["start"] : place["end"]].decode())
            yield event, detail, start, character
