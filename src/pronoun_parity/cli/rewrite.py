from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pronoun_parity.cli import options
from pronoun_parity.progress import note

if TYPE_CHECKING:
    from pronoun_parity.formats.records import FieldText, Record
    from pronoun_parity.rewriting.edits import Edit

_DIFF_CONTEXT = 40


def rewrite(
    to: Annotated[str, Option(metavar="FAMILY", help="they, xe, ... or five forms.")],
    paths: Annotated[
        list[str] | None, Argument(metavar="[PATH]...", help="Files, folders or globs. [default: standard input]")
    ] = None,
    sources: Annotated[str | None, Option("--from", metavar="LIST", help="he or she. [default: both]")] = None,
    nouns: Annotated[bool, Option("--nouns", help="Replace gendered role nouns too.")] = False,
    lexicon: Annotated[
        Path | None, Option(metavar="FILE", help="Your own role nouns: columns word and replacement.")
    ] = None,
    keep_quotes: Annotated[bool, Option("--keep-quotes", help="Leave quotations alone.")] = False,
    fraction: Annotated[float, Option(help="The share of documents to rewrite, from 0 to 1.")] = 1.0,
    seed: options.Seed = 0,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="OUT", help="A file, or a folder. [default: standard output]")
    ] = None,
    in_place: Annotated[bool, Option("--in-place", help="Overwrite the inputs.")] = False,
    field: Annotated[list[str] | None, Option(help="The field to rewrite; repeat for several. [default: text]")] = None,
    file_format: Annotated[
        str | None, Option("--format", help="text, jsonl, csv, tsv or parquet. [default: by suffix]")
    ] = None,
    encoding: Annotated[str | None, Option(help="Of the inputs, if it is not detected.")] = None,
    edits: Annotated[Path | None, Option(metavar="FILE", help="List each edit, as JSON Lines.")] = None,
    diff: Annotated[bool, Option("--diff", help="Print the edits in place of the text.")] = False,
    workers: Annotated[int, Option(min=1, help="Processes. The output is the same for any number.")] = 1,
) -> None:
    """Rewrite he and she to other pronouns, and change nothing else.

    \b
    Examples:
      echo "She sings, and her friends thank her." | parity rewrite --to they
      parity rewrite corpus/ --to they --nouns --field text -o neutral/ --workers 4
    """
    from pronoun_parity.rewriting.files import run
    from pronoun_parity.rewriting.files.settings import RewriteSettings
    from pronoun_parity.rewriting.files.shards import plan

    settings = RewriteSettings(
        to=to,
        sources=sources,
        nouns=nouns,
        lexicon=lexicon,
        keep_quotes=keep_quotes,
        fraction=fraction,
        seed=seed,
        fields=tuple(field or ()),
        format=file_format,
        encoding=encoding,
    )
    shards = plan(paths or [], output, edits, settings, in_place=in_place)
    counts = run.rewrite_shards(shards, settings, workers=workers, edits=edits, show=_show if diff else None)
    records, changed, uncertain, skipped = (
        counts.pop(key, 0) for key in (run.RECORDS, run.CHANGED, run.UNCERTAIN, run.SKIPPED)
    )
    by_rule = "".join(f"{rule} {count:,}, " for rule, count in counts.most_common())
    note(
        f"Changed {changed:,} of {records:,} records with {counts.total():,} edits ({by_rule}uncertain {uncertain:,})."
    )
    if skipped:
        note(f"{skipped:,} of {len(shards):,} files were already finished.")


def _show(name: str, record: "Record", cell: "FieldText", edits: "list[Edit]") -> None:
    """The marks say the same as the colours, for a file and for readers who do not see them."""

    def plain(start: int, end: int) -> str:
        text = cell.text[start:end]
        if len(text) > 2 * _DIFF_CONTEXT:
            text = f"{text[:_DIFF_CONTEXT]}…{text[-_DIFF_CONTEXT:]}"
        return "".join(character if character.isprintable() else " " for character in text)

    parts, position = [typer.style(f"{name}:{record.line}: ", dim=True)], 0
    for edit in edits:
        old, new = typer.style(f"[-{edit.old}-]", fg="red"), typer.style(f"{{+{edit.new}+}}", fg="green")
        parts += (plain(position, edit.start), old, new)
        position = edit.end
    typer.echo("".join([*parts, plain(position, len(cell.text)).rstrip()]))
