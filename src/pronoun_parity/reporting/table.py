"""A table of text, for a terminal, Markdown, CSV or LaTeX. In each, a cell stays text whatever it holds."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from typing import IO, Any

MISSING = "–"
ABSENT = "missing"  # the same, on a page that has room for the word
UNPUBLISHED = "not in it"  # of a paper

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


class Numbers(str):
    """A cell's text, with the values behind it. In CSV each value has a column, named by its key after the header."""

    values: Mapping[str, float | str | None]

    def __new__(cls, text: str, values: Mapping[str, float | str | None] | None = None) -> "Numbers":
        cell = super().__new__(cls, text)
        cell.values = values or {}
        return cell


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""  # how to read it

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        escaped = ([_MARKDOWN_MARKUP.sub(r"\\\g<0>", _one_line(cell)) for cell in line] for line in lines)
        return "\n".join("| " + " | ".join(line) + " |" for line in escaped)

    def csv(self) -> str:
        """Return the table as CSV. An apostrophe keeps a spreadsheet from running a cell as a formula."""
        text = io.StringIO()
        columns = [_for_csv(name, cells) for name, *cells in zip(self.header, *self.rows, strict=True)]
        for line in zip(*(part for parts in columns for part in parts), strict=True):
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
        body, note = "".join(f"<tr>{row}</tr>" for row in rows), self.note and f"<p>{escape(self.note)}</p>"
        return f"<table><caption>{escape(self.title)}</caption>{body}</table>{note}"

    def text(self) -> str:
        self.print(text := io.StringIO())
        return text.getvalue()

    def print(self, file: IO[str] | None = None) -> None:
        from rich import box, table
        from rich.text import Text

        shown = table.Table(box=box.SIMPLE_HEAD, pad_edge=False)
        for name in self.header:
            shown.add_column(Text(name), overflow="fold")
        for row in self.rows:
            shown.add_row(*map(Text, row))
        output = _console(file)
        output.print(Text(self.title, style="bold"))
        output.print(shown)
        if self.note:
            print_paragraph(self.note, file)


def print_paragraph(text: str, file: IO[str] | None = None) -> None:
    from rich.text import Text

    _console(file).print(Text(f"{text}\n"))


def _console(file: IO[str] | None) -> Any:
    from rich.console import Console

    output = Console(file=file, force_jupyter=False)
    if not output.is_terminal:  # a file has no edge to wrap at
        output.width = 1000
    return output


def estimate(row: Mapping[str, Any] | None, missing: str = MISSING, *, sign: str = "", digits: int = 3) -> Numbers:
    """Return a cell with the row's value, and its interval if it has one."""
    if row is None or row["value"] is None:
        return Numbers(missing, {"": None, "low": None, "high": None} | _note(missing))
    bounds = "" if row["low"] is None else f" [{row['low']:z.{digits}f}, {row['high']:z.{digits}f}]"
    return Numbers(
        f"{row['value']:{sign}z.{digits}f}{bounds}", {"": row["value"], "low": row["low"], "high": row.get("high")}
    )


def number(value: float | None, missing: str = MISSING, *, style: str = ".3f") -> Numbers:
    return Numbers(missing if value is None else format(value, style), {"": value})


def p_value(p: float) -> str:
    """Format a p-value with enough digits to show on which side of 0.05 it lies."""
    if p < 0.0001:
        return "p < 0.0001"
    digits = next((digits for digits in range(2, 9) if float(f"{p:.{digits}g}") != 0.05), 2)
    return f"p = {p:.{digits}g}"


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.0f} s"


def _for_csv(name: str, cells: Sequence[str]) -> list[list[str]]:
    """Return one CSV column, or one for each of the cells' values. Each begins with its header, and a gap is empty."""
    if not any(isinstance(cell, Numbers) for cell in cells):
        return [[name, *cells]]
    values = [cell.values if isinstance(cell, Numbers) else _note(cell) for cell in cells]
    keys = dict.fromkeys(key for own in values for key in own)
    return [[f"{name} {key}".strip(), *(_plain(own.get(key)) for own in values)] for key in keys]


def _note(text: str) -> dict[str, Any]:
    """Return the text as a value for a separate note column, unless it only says that the number is missing."""
    return {} if text in (MISSING, ABSENT, UNPUBLISHED, "") else {"note": text}


def _plain(value: float | str | None) -> str:
    return "" if value is None else value if isinstance(value, str) else f"{value:z.10g}"


def _one_line(cell: str) -> str:
    return "".join(character if character.isprintable() else " " for character in cell)
