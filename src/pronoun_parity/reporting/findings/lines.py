"""Findings that are printed as they come: for a terminal, and as GitHub's annotations."""

import os
import re
import sys
from pathlib import Path
from typing import TextIO

import typer
from rich.cells import cell_len

from pronoun_parity.checking.files.run import Located
from pronoun_parity.documents.parts import Document
from pronoun_parity.formats.paths import from_repository_top
from pronoun_parity.reporting.findings.wording import details, printable, remedy

_CONTEXT = 50  # characters on each side of the word
_LINE_END = re.compile(r"[\r\n]")
_ERASE_PROGRESS_BAR = "\r\x1b[2K"
_GITHUB_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_GITHUB_PROPERTY = _GITHUB_DATA | str.maketrans({":": "%3A", ",": "%2C"})


def print_findings(output_format: str, stream: TextIO, document: Document, located: list[Located]) -> None:
    render = {"full": _full, "concise": _concise, "github": _github}[output_format]
    text = "\n".join(render(document, one) for one in located)
    if stream.isatty() and sys.stderr.isatty():
        stream.write(_ERASE_PROGRESS_BAR)
    typer.echo(text, file=stream, color=stream.isatty() and not os.environ.get("NO_COLOR"))


def github_notice(message: str) -> str:
    return f"::notice title=parity::{message.translate(_GITHUB_DATA)}"


def _heading(one: Located) -> str:
    finding, place = one.finding, one.first
    path = typer.style(printable(place.path), bold=True)
    mark = " [*]" if finding.fix and finding.fix.is_confident else ""
    rule = typer.style(finding.rule, fg="red", bold=True)
    return f"{path}:{place.line}:{place.column}: {rule}{mark} {printable(finding.explanation)}"


def _concise(document: Document, one: Located) -> str:
    return f"{_heading(one)} ({details(one.finding, one.first)})"


def _full(document: Document, one: Located) -> str:
    before, word, after = excerpt(document.parts[one.part].text, one.finding.start, one.finding.end)
    number = str(one.first.line)
    margin = " " * len(number)
    carets = " " * cell_len(before) + typer.style("^" * max(cell_len(word), 1), fg="red", bold=True)
    notes = filter(None, (details(one.finding, one.first), remedy(one.finding)))
    lines = [_heading(one), f"{number} | {before}{word}{after}", f"{margin} | {carets}"]
    return "\n".join([*lines, *(f"{margin} = {note}" for note in notes), ""])


def excerpt(text: str, start: int, end: int) -> tuple[str, str, str]:
    """The word, with what stands before and after it on its line. A long line is cut between words."""
    before = _LINE_END.split(text[max(0, start - _CONTEXT - 1) : start])[-1]
    after = _LINE_END.split(text[end : end + _CONTEXT + 1])[0]
    if len(before) > _CONTEXT:
        before = "…" + before[before.find(" ") + 1 :]
    if len(after) > _CONTEXT:
        after = after.rsplit(" ", 1)[0] + "…"
    return printable(before).lstrip(), printable(text[start:end]), printable(after).rstrip()


def _github(document: Document, one: Located) -> str:
    finding, first, last = one.finding, one.first, one.last
    path = from_repository_top(Path(first.path)).as_posix() if Path(first.path).exists() else first.path
    properties = {"title": f"parity ({finding.rule})", "file": printable(path), "line": first.line}
    # GitHub takes columns only within one line.
    properties |= {"col": first.column, "endColumn": last.column + 1} if first.line == last.line else {}
    listed = ",".join(f"{key}={str(value).translate(_GITHUB_PROPERTY)}" for key, value in properties.items())
    heading = printable(f"{path}:{first.line}:{first.column}: {finding.rule} {finding.explanation}")
    message = "\n".join(filter(None, (heading, details(finding, first), remedy(finding))))
    return f"::error {listed}::{message.translate(_GITHUB_DATA)}"
