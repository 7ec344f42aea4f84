"""The prose of Markdown, by pulldown-cmark: CommonMark with GitHub's tables, footnotes and formulas."""

import re
from collections.abc import Iterator
from typing import Any

from pronoun_parity.formats.wrapping import is_wrapped_at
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
# The fields of a front matter that a reader sees, or that say whom the page is about.
_FIELD = re.compile(
    r"""^(?P<key>title|name|subtitle|description|summary|excerpt|bio|pronouns|role|position)
    [ ]?[:=][ \t]*(?P<block>[>|][-+]?\s*?\n)?
    (?P<value>.*(?:\n\s*[ \t]\S.*)*)""",
    re.MULTILINE | re.VERBOSE | re.IGNORECASE,
)
# A quoted string or a plain one, up to any comment. Anything else is a mapping, a list, an alias or has escapes.
_SCALAR = re.compile(
    r"""\s*(?:"([^"\\]*)" | '((?:[^']|'')*)' | (?![-*&!{\["'\#])((?:(?!:\s|\s\#).)+?))(?:\s+\#[^\n]*)?\s*\Z""",
    re.DOTALL | re.VERBOSE,
)
_LIST_OF_WORDS = re.compile(r"\s*\[([\w/, ]+)\]\s*\Z")  # pronouns: [he, him]
_LINK_TITLE = re.compile(r"""\s(?:"([^"]+)"|'([^']+)')\s*\)\Z""")
# The text of these links is their target, or the name by which they find it.
_OWN_TARGET = ("Shortcut", "Collapsed", "Autolink", "Email", {"WikiLink": {"has_pothole": False}})


def read_markdown(source: str, *, with_outline: bool = False) -> Prose:
    prose = Prose(source, fragile=True)
    html, hidden, is_locked, is_link_start = HtmlReader(prose, with_outline=with_outline), 0, False, False
    closing_tags = {match[1].lower(): match.start() for match in re.finditer(r"</(\w+)", source)}
    if with_outline:
        _add_front_matter(prose)
    for event, detail, start, end in _events(source):
        if event in ("Start", "End"):
            tag, about = _named(detail)
            if tag == "CodeBlock" or (tag == "Image" and not with_outline):
                hidden += 1 if event == "Start" else -1
            if tag in ("Link", "Image"):
                is_locked = event == "Start" and about["link_type"] in _OWN_TARGET
            is_link_start = (event, tag) == ("Start", "Link")
            if with_outline:
                _add_outline(prose, tag, about, is_start=event == "Start")
            elif tag not in _INLINE:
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
            is_own_line = event == "HardBreak" or (with_outline and _opens_own_line(source, start, end))
            prose.add_break("\n" if is_own_line else " ")
        elif event == "LinkEnd" and with_outline and (title := _LINK_TITLE.search(source, start, end)):
            prose.add_aside(*title.span(title.lastindex or 0))
        elif event == "FootnoteReference" and with_outline:
            prose.add_break(f"[^{detail}]")
    return prose


def _opens_own_line(source: str, start: int, end: int) -> bool:
    """Whether a line end is the writer's, as in a signature or a card, and not just where the text was wrapped."""
    return source[end : end + 8].lstrip(" *_")[:1].isupper() and not is_wrapped_at(source, start, end)


def _add_outline(prose: Prose, tag: str, about: Any, *, is_start: bool) -> None:
    if tag == "Image":
        prose.add_break(" (" if is_start else ") ")
    elif tag == "TableCell":
        prose.add_break("" if is_start else " | ")
    elif tag not in _INLINE:
        prose.add_break(BLOCK_END)
    if is_start and tag == "Heading":
        prose.add_mark("#" * int(about["level"][1:]) + " ")
    elif is_start and tag == "FootnoteDefinition":
        prose.add_mark(f"[^{about}]: ")
    elif is_start and tag in ("Item", "TableRow", "TableHead"):
        prose.add_mark("- " if tag == "Item" else "| ")


def _add_front_matter(prose: Prose) -> None:
    source = prose.source
    for field in _FIELD.finditer(source, 0, front_matter_end(source)):
        prose.add_break(f"{field['key'].lower()}: ")
        if field["block"]:
            prose.add_text(field.start("value"), field.end("value"))
        elif scalar := _SCALAR.match(source, *field.span("value")) or _LIST_OF_WORDS.match(
            source, *field.span("value")
        ):
            prose.add_text(*scalar.span(scalar.lastindex or 0))
        else:
            prose.add_locked(field["value"].strip())
        prose.add_break("\n")
    prose.add_break(BLOCK_END if prose.length else "")


def front_matter_end(source: str) -> int:
    front = _FRONT_MATTER.match(source)
    return front.end() if front else 0


def _named(value: Any) -> tuple[str, Any]:
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def _events(source: str) -> Iterator[tuple[str, Any, int, int]]:
    """Yield the parser's events, with offsets in characters where it counts bytes. An HTML block is one event."""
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
        if event == "End" and _named(detail)[0] in ("Link", "Image") and place["end"] > byte:
            yield event, detail, 0, 0
            yield "LinkEnd", None, character, character + len(data[byte : place["end"]].decode())
        elif event not in ("Text", "InlineMath", "InlineHtml", "HtmlBlock", "SoftBreak"):
            yield event, detail, 0, 0
        elif place["start"] >= byte:
            start = character + len(data[byte : place["start"]].decode())
            byte, character = place["end"], start + len(data[place["start"] : place["end"]].decode())
            yield event, detail, start, character
