"""A table of text, for a terminal or for Markdown."""

from dataclasses import dataclass

MISSING = "–"


def duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.0f} s"


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)

    def print(self) -> None:
        from rich import box, console, table
        from rich.text import Text

        shown = table.Table(box=box.SIMPLE_HEAD, pad_edge=False)
        for name in self.header:
            shown.add_column(Text(name), overflow="fold")
        for row in self.rows:
            shown.add_row(*map(Text, row))
        output = console.Console()
        if not output.is_terminal:  # a file has no edge to wrap at
            output.width = 1000
        output.print(Text(self.title, style="bold"))
        output.print(shown)
