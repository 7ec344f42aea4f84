"""A table of text, for a terminal, Markdown, CSV or LaTeX. In each, a cell stays text whatever it holds."""

import csv
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from typing import IO, Any

MISSING = "–"
ABSENT = "missing"  # the same, on a page that has room for the word

_MARKDOWN_MARKUP = re.compile(r"[\\|<>&*`$~]|(?<![^\W_])_|_(?![^\W_])|\](?=[(\[:])")
_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?(e[+-]?\d+)?")
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}  # after \\, these would be its arguments
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "↑": r"$\uparrow$", "↓": r"$\downarrow$", "→": r"$\to$"}
    | {"−": "$-$", "–": "--", "×": r"$\times$", "·": r"$\cdot$"}
)


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        escaped = ([_MARKDOWN_MARKUP.sub(r"\\\g<0>", _one_line(cell)) for cell in line] for line in lines)
        return "\n".join("| " + " | ".join(line) + " |" for line in escaped)

    def csv(self) -> str:
        """An apostrophe keeps a spreadsheet from running a cell as a formula."""
        text = io.StringIO()
        for line in (self.header, *self.rows):
            csv.writer(text).writerow(f"'{c}" if _FORMULA.match(c) and not _NUMBER.fullmatch(c) else c for c in line)
        return text.getvalue()

    def latex(self) -> str:
        header, *rows = (
            " & ".join(_one_line(cell).translate(_LATEX) for cell in line) + r" \\"
            for line in (self.header, *self.rows)
        )
        begin = rf"\begin{{tabular}}{{{'l' * len(self.header)}}}"
        return "\n".join([begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}", ""])

    def html(self) -> str:
        lines = [("th", self.header), *(("td", row) for row in self.rows)]
        rows = ("".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in line) for tag, line in lines)
        return f"<table><caption>{escape(self.title)}</caption>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"

    def text(self) -> str:
        self.print(text := io.StringIO())
        return text.getvalue()

    def print(self, file: IO[str] | None = None) -> None:
        from rich import box, console, table
        from rich.text import Text

        shown = table.Table(box=box.SIMPLE_HEAD, pad_edge=False)
        for name in self.header:
            shown.add_column(Text(name), overflow="fold")
        for row in self.rows:
            shown.add_row(*map(Text, row))
        output = console.Console(file=file, force_jupyter=False)
        if not output.is_terminal:  # a file has no edge to wrap at
            output.width = 1000
        output.print(Text(self.title, style="bold"))
        output.print(shown)


def estimate(row: Mapping[str, Any] | None, missing: str = MISSING, *, sign: str = "", digits: int = 3) -> str:
    """A row's value, with its interval if it has one."""
    if row is None or row["value"] is None:
        return missing
    bounds = "" if row["low"] is None else f" [{row['low']:z.{digits}f}, {row['high']:z.{digits}f}]"
    return f"{row['value']:{sign}z.{digits}f}{bounds}"


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.0f} s"


def _one_line(cell: str) -> str:
    return "".join(character if character.isprintable() else " " for character in cell)
