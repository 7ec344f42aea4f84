"""The prose of HTML, whole or inside Markdown."""

import re
from html.parser import HTMLParser

from pronoun_parity.text.markup.prose import BLOCK_END, NOUN, Prose

_CODE = frozenset("code kbd math samp tt var".split())
_NOT_PROSE = _CODE | frozenset("listing plaintext pre script style textarea xmp".split())
_BLOCKS = (_NOT_PROSE - _CODE) | frozenset(
    """address article aside blockquote body button caption center dd desc details dialog div dl dt fieldset figcaption
    figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html iframe label legend li main menu nav noscript ol
    option p section select summary svg table tbody td template text tfoot th thead title tr ul""".split()
)
_OUTLINE = {"li": "- ", "td": " | ", "th": " | ", "title": "# "} | {
    f"h{level}": "#" * level + " " for level in range(1, 7)
}

_ATTRIBUTE = re.compile(r"""\s([\w:-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s"'>]+))""")
_SHOWN = ("alt", "title", "aria-label")
_SHOWN_META = re.compile(r"(?:og:|twitter:)?(?:image:)?(description|title|alt)", re.IGNORECASE)


def read_html(source: str, *, with_outline: bool = False) -> Prose:
    prose = Prose(source)
    HtmlReader(prose, with_outline=with_outline).read(0, len(source))
    return prose


class HtmlReader(HTMLParser):
    """A parser that adds stretches of HTML to `prose`. An element that one stretch opens stays open in the next."""

    def __init__(self, prose: Prose, *, with_outline: bool = False) -> None:
        super().__init__()
        self._prose, self._with_outline = prose, with_outline
        self.inside: str | None = None  # the outermost element that is not prose
        self._depth = self._end = 0
        self._line_starts: list[int] = []

    def read(self, start: int, end: int) -> None:
        stretch = self._prose.source[start:end]
        self._line_starts = [start, *(start + match.end() for match in re.finditer("\n", stretch))]
        self._end = end
        self.reset()
        # The line end flushes the last text. close() would too, but takes quadratic time on tags that never end.
        self.feed(stretch + "\n")

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if self.inside:
            self._depth += tag == self.inside
            return
        self._separate(tag)
        if self._with_outline and tag in _OUTLINE:
            self._prose.add_mark(_OUTLINE[tag])
        if self._with_outline and tag not in _NOT_PROSE and tag != "link":
            self._add_attributes(tag, dict(attrs))
        if tag == "a":
            self._prose.add_link_start(self._position() + len(self.get_starttag_text() or ""))
        if tag in _CODE:
            self._prose.add_locked(NOUN)
        if tag in _NOT_PROSE:
            self.inside, self._depth = tag, 1

    def handle_endtag(self, tag: str) -> None:
        if tag == self.inside:
            self._depth -= 1
            self.inside = tag if self._depth else None
        if tag in _OUTLINE or tag == "tr":
            self._prose.end_mark()
        if not self.inside and tag != "br":
            self._separate(tag)

    def handle_data(self, data: str) -> None:
        if self.inside:
            return
        start = self._position()
        # `data` has its entities decoded, so its length says nothing of the source.
        end = self._prose.source.find("<", start, self._end)
        if end == start:
            self._prose.add_locked("<")
        else:
            self._prose.add_text(start, self._end if end < 0 else end)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Read `<![anything>` as a comment, as browsers do. Python's parser would raise an error."""
        return self.parse_bogus_comment(i)

    def _add_attributes(self, tag: str, values: dict[str, str | None]) -> None:
        """Add the attributes that a reader sees or hears: descriptions of images and of the page, and tooltips."""
        meta = tag == "meta" and _SHOWN_META.fullmatch(values.get("name") or values.get("property") or "")
        start = self._position()
        for found in _ATTRIBUTE.finditer(self._prose.source, start, start + len(self.get_starttag_text() or "")):
            name, span = found[1].lower(), found.span(found.lastindex or 0)
            if meta and name == "content":
                self._prose.add_break(f"{BLOCK_END}{meta[1].lower()}: ")
                self._prose.add_text(*span)
                self._prose.add_break(BLOCK_END)
            elif name in _SHOWN and span[0] < span[1]:
                self._prose.add_aside(*span)

    def _position(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column if line <= len(self._line_starts) else self._end

    def _separate(self, tag: str) -> None:
        if self._with_outline and tag in ("td", "th"):  # a row is read as one line
            return
        if tag in _BLOCKS or tag == "br":
            self._prose.add_break("\n" if tag == "br" else BLOCK_END)
