"""Edits, marked in their text. The marks say what the colours do, for a file and for readers who do not see them."""

from collections.abc import Sequence

from typer import echo, style

from pronoun_parity.formats.records import FieldText, Record
from pronoun_parity.text.edits import Edit

_DIFF_CONTEXT = 40


def show_edits(name: str, record: Record, cell: FieldText, edits: list[Edit]) -> None:
    line = marked(cell.text, edits, 0, len(cell.text), context=_DIFF_CONTEXT)
    echo(style(f"{name}:{record.line}: ", dim=True) + line)


def marked(text: str, edits: Sequence[Edit], start: int, end: int, *, context: int | None = None) -> str:
    """Return `text[start:end]` on one line, with edits marked. Long gaps keep `context` characters at each end."""

    def plain(stretch: str) -> str:
        if context and len(stretch) > 2 * context:
            stretch = f"{stretch[:context]}…{stretch[-context:]}"
        return "".join(character if character.isprintable() else " " for character in stretch)

    parts = []
    for edit in edits:
        parts += [plain(text[start : edit.start]), style(f"[-{edit.old}-]", fg="red")]
        parts.append(style(f"{{+{edit.new}+}}", fg="green"))
        start = edit.end
    return "".join([*parts, plain(text[start:end]).rstrip()])
