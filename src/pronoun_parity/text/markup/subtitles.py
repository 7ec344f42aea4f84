"""The prose of SRT and WebVTT. Their libraries give no offsets, and a cue is only the lines under a timing."""

import re

from pronoun_parity.text.markup.prose import Prose

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_TIMING = re.compile(r"\s*\d[\d:.,]*\s*-->")
_TAG = re.compile(r"</?\w[^<>]*>|\{\\[^{}]*\}")
_NEW_SPEAKER = re.compile(r"[-–—♪\[(]|>>|&gt;|[A-Z][\w .]{0,30}:")


def read_subtitles(source: str) -> Prose:
    prose = Prose(source, fragile=True)
    is_vtt = source.lstrip().startswith("WEBVTT")
    in_cue = opens_cue = False
    for match in _LINE.finditer(source):
        line = match[1]
        if _TIMING.match(line):
            in_cue = opens_cue = True
        elif not line.strip():
            # A line of spaces ends no cue. What follows an empty one is a name, a note or a style.
            in_cue = in_cue and bool(line)
        elif in_cue or not (is_vtt or line.strip().isdigit()):
            shown = _TAG.sub("", line).lstrip()
            # A line end leaves it to the grammar whether the sentence goes on.
            may_be_new = "<v" in line or _NEW_SPEAKER.match(shown) or (opens_cue and not shown[:1].islower())
            prose.add_break("\n" if may_be_new else " ")
            opens_cue, (start, end) = False, match.span(1)
            for tag in _TAG.finditer(source, start, end):
                prose.add_text(start, tag.start())
                start = tag.end()
            prose.add_text(start, end)
    return prose
