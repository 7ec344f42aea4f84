"""The anchors that Markdown's headings get from their words, and the links that must follow when those change."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from urllib.parse import unquote

from pronoun_parity.text.edits import Edit, apply_edits
from pronoun_parity.text.markup.markdown import front_matter_end
from pronoun_parity.text.sentences import Spans

_HEADING = re.compile(
    r"""^[ ]{0,3}(?P<fence>`{3,}|~{3,})(?s:.*?)^[ ]{0,3}(?P=fence)
      | ^[ ]{0,3}\#{1,6}[ \t]+(?P<marked>.*?)[ \t\#\r]*$ | ^(?P<underlined>\S.*?)\r?\n(?:=+|-{2,})[ \t\r]*$""",
    re.MULTILINE | re.VERBOSE,
)
_CODE = re.compile(r"^ {0,3}(`{3,}|~{3,})(?s:.*?)^ {0,3}\1|(`+)[^`\n]+\2", re.MULTILINE)
_NOT_SHOWN = re.compile(r"\]\([^()]*\)|<[^<>]+>")
LINK = re.compile(r"""(?:\]\(<?|\]: +|href=["'])(?P<page>[^\s()#"'<>]*)#(?P<anchor>[^\s()"'<>]+)""")


def moved_anchors(source: str, edits: Sequence[Edit], markup: str | None) -> dict[str, str]:
    """Return the new anchor of each heading that the edits change, by its old one."""
    if markup not in ("markdown", "mdx") or not edits:
        return {}
    pairs = zip(_anchors(source), _anchors(apply_edits(source, edits)), strict=False)
    return {old: new for old, new in pairs if old != new}


def with_links_kept(source: str, edits: Sequence[Edit], markup: str | None) -> list[Edit]:
    """Return the edits, and those that make the text's own links follow its headings."""
    return sorted([*edits, *_link_edits(source, moved_anchors(source, edits, markup))], key=lambda edit: edit.start)


def _link_edits(source: str, moved: Mapping[str, str]) -> Iterator[Edit]:
    code = Spans(found.span() for found in _CODE.finditer(source if moved else ""))
    for link in LINK.finditer(source) if moved else ():
        if not link["page"] and link.start() not in code and (new := moved.get(unquote(link["anchor"]).lower())):
            yield Edit(*link.span("anchor"), link["anchor"], new, "link")


def _anchors(source: str) -> Iterator[str]:
    """Yield the headings' anchors as GitHub makes them, which most site generators do too."""
    seen = Counter[str]()
    for heading in _HEADING.finditer(source, front_matter_end(source)):
        if not heading["fence"]:
            words = heading["marked"] or heading["underlined"] or ""
            own = re.search(r"\{ ?#([^\s}]+)", words)
            anchor = (
                own[1] if own else re.sub(r"[^\w -]", "", _NOT_SHOWN.sub("", words).lower()).strip().replace(" ", "-")
            )
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1
