"""The prose of SRT and WebVTT. Their libraries give no offsets, and a cue is only the lines under a timing."""

import re

from pronoun_parity.text.markup.prose import Prose

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
_TIMING = re.compile(r"\s*\d[\d:.,]*\s*-->")
_TAG = re.compile(r"</?\w[^<>]*>|\{\\[^{}]*\}|(?P<escape>\\[Nnh])")
_NEW_SPEAKER = re.compile(r"[-–—♪\[(]|>>|&gt;|[A-Z][\w .]{0,30}:")


def read_subtitles(source: str) -> Prose:
    prose = Prose(source, fragile=True)
    is_vtt = source.lstrip().startswith("WEBVTT")
    in_cue = opens_cue = False
    # Rolling captions repeat lines of the cue before. These give a line's place in the prose, by its text.
    last_cue: dict[str, int] = {}
    this_cue: dict[str, int] = {}
    for match in _LINE.finditer(source):
        line = match[1]
        if _TIMING.match(line):
            in_cue = opens_cue = True
            last_cue, this_cue = this_cue or last_cue, {}
        elif not line.strip():
            # A line of spaces ends no cue. What follows an empty one is a name, a note or a style.
            in_cue = in_cue and bool(line)
        elif in_cue or not (is_vtt or line.strip().isdigit()):
            start = match.start() + len(line) - len(line.lstrip())
            end = start + len(line.strip())
            alone = Prose(source, fragile=True)
            _add_line(alone, start, end)
            shown = alone.text()
            if opens_cue and shown in last_cue:
                this_cue[shown] = last_cue[shown]
                prose.add_echo(last_cue[shown], alone)
                continue
            # A line end leaves it to the grammar whether the sentence goes on.
            starts_anew = opens_cue and not this_cue and not shown.lstrip()[:1].islower()
            prose.add_break("\n" if "<v" in line or _NEW_SPEAKER.match(shown.lstrip()) or starts_anew else " ")
            opens_cue, place = False, prose.length
            _add_line(prose, start, end)
            if in_cue and prose.length - place == len(shown):
                this_cue[shown] = place
    return prose


def _add_line(prose: Prose, start: int, end: int) -> None:
    for tag in _TAG.finditer(prose.source, start, end):
        prose.add_text(start, tag.start())
        start = tag.end()
        if tag["escape"]:  # a line end or a hard space
            prose.add_break("\n" if _NEW_SPEAKER.match(prose.source, start, end) else " ")
    prose.add_text(start, end)
