from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from pronoun_parity.cli import options
from pronoun_parity.errors import ParityError, require
from pronoun_parity.progress import note

if TYPE_CHECKING:
    from pronoun_parity.formats.records import FieldText, Record
    from pronoun_parity.text.edits import Edit

_DIFF_CONTEXT = 40


def rewrite(
    to: Annotated[
        str | None,
        Option(metavar="FAMILY", help="they, xe, ... or five forms; a list, to draw one for each document; or swap."),
    ] = None,
    paths: Annotated[
        list[str] | None, Argument(metavar="[PATH]...", help="Files, folders or globs. [default: standard input]")
    ] = None,
    sources: Annotated[str | None, Option("--from", metavar="LIST", help="he or she. [default: both]")] = None,
    nouns: Annotated[bool, Option("--nouns", help="Replace gendered nouns too.")] = False,
    lexicon: Annotated[
        Path | None, Option(metavar="FILE", help="Your own role nouns: columns word and replacement.")
    ] = None,
    keep_quotes: Annotated[bool, Option("--keep-quotes", help="Leave quotations alone.")] = False,
    certain_only: Annotated[
        bool, Option("--certain-only", help="Leave a sentence alone if any of its edits is uncertain.")
    ] = False,
    fraction: Annotated[float, Option(help="The share of documents to rewrite, from 0 to 1.")] = 1.0,
    seed: options.Seed = 0,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="OUT", help="A file, or a folder. [default: standard output]")
    ] = None,
    in_place: Annotated[bool, Option("--in-place", help="Overwrite the inputs.")] = False,
    undo: Annotated[bool, Option("--undo", help="Take back the rewrite in place that --edits lists.")] = False,
    include: Annotated[list[str] | None, Option(metavar="GLOB", help="Read only such files; repeatable.")] = None,
    exclude: Annotated[list[str] | None, Option(metavar="GLOB", help="Pass over such files; repeatable.")] = None,
    field: Annotated[
        list[str] | None, Option(help="The field to rewrite; repeat for several. [default: text, or a chat's messages]")
    ] = None,
    role: Annotated[list[str] | None, Option(help="Only this speaker of a chat; repeatable. [default: all]")] = None,
    markup: Annotated[str | None, Option(help="What the fields are written in: markdown, html, srt or vtt.")] = None,
    file_format: Annotated[
        str | None,
        Option(
            "--format",
            help="text, markdown, html, srt, vtt, json, jsonl, csv, tsv, parquet or arrow. [default: by suffix]",
        ),
    ] = None,
    skip_bad_records: Annotated[
        bool, Option("--skip-bad-records", help="Copy a record that cannot be read, and go on.")
    ] = False,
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
      parity rewrite chats.json --to xe,fae,they --role assistant --markup markdown -o mixed.json
      parity rewrite --undo --edits edits.jsonl
    """
    if undo:
        _undo([*(paths or []), *([edits] if edits else [])], file_format, encoding, writes=bool(output or diff))
        return
    if to is None:
        raise ParityError("Missing option '--to'. Name a family, such as they or xe, or swap.")

    from pronoun_parity.documents.planning import Places, plan
    from pronoun_parity.documents.workers import seldom_collecting
    from pronoun_parity.rewriting.files.run import rewrite_shards
    from pronoun_parity.rewriting.files.settings import RewriteSettings
    from pronoun_parity.rewriting.files.summary import describe
    from pronoun_parity.rewriting.rewriter import is_swap
    from pronoun_parity.text.grammar.spacy_model import without_torch

    settings = RewriteSettings(
        to=to,
        sources=sources,
        nouns=nouns,
        lexicon=lexicon,
        keep_quotes=keep_quotes,
        certain_only=certain_only,
        fraction=fraction,
        seed=seed,
        fields=tuple(field or ()),
        roles=tuple(name for names in role or () for name in names.split(",")),
        markup=markup,
        format=file_format,
        encoding=encoding,
        skip_bad_records=skip_bad_records,
    )
    places = Places(
        paths=paths or (),
        include=include or (),
        exclude=exclude or (),
        output=output,
        edits=edits,
        in_place=in_place,
        diff=diff,
        other_inputs=[lexicon] if lexicon else [],
    )
    shards, passed_over = plan(places, settings.reading)
    require(
        not (in_place and is_swap(to) and len(shards) > 1) or edits,
        "To swap several files in place, give --edits. Without it, a rerun after a fault would swap some of them back.",
    )
    with seldom_collecting(), without_torch():
        counts = rewrite_shards(shards, settings, workers=workers, edits=edits, show=_show if diff else None)
    note("\n".join(describe(counts, len(shards), passed_over)))
    if in_place:
        way_back = f" To take it back: parity rewrite --undo --edits {edits}" if edits else ""
        note(f"Wrote the changes to the input files, in place.{way_back}")


def _undo(lists: list[str | Path], file_format: str | None, encoding: str | None, *, writes: bool) -> None:
    from pronoun_parity.documents.undo import undo

    require(
        len(lists) == 1 and not writes,
        "--undo takes one list, which names the files, and no -o or --diff: parity rewrite --undo --edits FILE",
    )
    undone = undo(Path(lists[0]), file_format=file_format, encoding=encoding)
    note(f"Took back {sum(one.count for one in undone):,} edits in {len({one.file for one in undone}):,} file(s).")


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
