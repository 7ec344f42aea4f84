from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pronoun_parity.cli import options
from pronoun_parity.errors import ParityError, require
from pronoun_parity.progress import note


def rewrite(
    to: Annotated[
        str | None,
        Option(metavar="FAMILY", help="they, xe, ... or five forms; a list, to draw one for each document; or swap."),
    ] = None,
    paths: Annotated[
        list[str] | None, Argument(metavar="[PATH]...", help="Files, folders or globs. [default: standard input]")
    ] = None,
    sources: Annotated[
        str | None,
        Option("--from", metavar="LIST", help="The families to replace. [default: he,she; with --person, any]"),
    ] = None,
    person: Annotated[
        str | None, Option(metavar="NAME", help="Change only this person's pronouns. Other names follow commas.")
    ] = None,
    interactive: Annotated[bool, Option("--interactive", help="Ask about each doubtful edit.")] = False,
    declarations: Annotated[
        str | None,
        Option(
            metavar="keep|rewrite|skip",
            help='Where the rewrite would contradict a declaration such as "Maria (she/her)". '
            "[default: skip a chat, and warn of other text; with --person, rewrite]",
        ),
    ] = None,
    nouns: Annotated[bool, Option("--nouns", help="Replace gendered nouns too.")] = False,
    lexicon: Annotated[
        Path | None, Option(metavar="FILE", help="Your own role nouns: columns word and replacement.")
    ] = None,
    keep_quotes: Annotated[
        bool | None,
        Option(
            "--keep-quotes/--change-quotes",
            help="Leave quotations alone, or not. [default: leave them with --person]",
            show_default=False,
        ),
    ] = None,
    certain_only: Annotated[
        bool, Option("--certain-only", help="Leave a sentence alone if any of its edits is uncertain.")
    ] = False,
    fraction: Annotated[float, Option(help="The share of documents to rewrite, from 0 to 1.")] = 1.0,
    seed: options.Seed = 0,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="OUT", help="A file, or a folder. [default: standard output]")
    ] = None,
    in_place: Annotated[bool, Option("--in-place", help="Overwrite the inputs.")] = False,
    undo: Annotated[bool, Option("--undo", help="Take back the last rewrite in place, or those of --edits.")] = False,
    include: Annotated[list[str] | None, Option(metavar="GLOB", help="Read only such files; repeatable.")] = None,
    exclude: Annotated[list[str] | None, Option(metavar="GLOB", help="Pass over such files; repeatable.")] = None,
    field: Annotated[
        list[str] | None,
        Option(help="The field to rewrite; repeat for several. [default: text, a chat, or a prompt and its replies]"),
    ] = None,
    role: Annotated[
        list[str] | None, Option(help="Only this speaker of a chat; repeatable. [default: all but tools]")
    ] = None,
    markup: Annotated[
        str | None, Option(help="What the fields are written in: markdown, mdx, html, srt or vtt.")
    ] = None,
    file_format: Annotated[
        str | None,
        Option(
            "--format",
            help="text, markdown, mdx, html, srt, vtt, docx, json, jsonl, csv, tsv, parquet or arrow. "
            "[default: by suffix]",
        ),
    ] = None,
    skip_bad_records: Annotated[
        bool, Option("--skip-bad-records", help="Copy a record that cannot be read, and go on.")
    ] = False,
    encoding: Annotated[str | None, Option(help="Of the inputs, if it is not detected.")] = None,
    edits: Annotated[Path | None, Option(metavar="FILE", help="List each edit, as JSON Lines.")] = None,
    diff: Annotated[bool, Option("--diff", help="Print the edits in place of the text.")] = False,
    patch: Annotated[bool, Option("--patch", help="Print a patch for `git apply` in place of the text.")] = False,
    encoder: Annotated[
        Path | None, Option(metavar="FOLDER", help="The encoder that --person runs. [default: downloaded once]")
    ] = None,
    workers: Annotated[int, Option(min=1, help="Processes. The output is the same for any number.")] = 1,
) -> None:
    """Rewrite he and she, or one person's pronouns, and change nothing else.

    \b
    Examples:
      echo "She sings, and her friends thank her." | parity rewrite --to they
      parity rewrite corpus/ --to they --nouns --field text -o neutral/ --workers 4
      parity rewrite staff.docx --person "Robin Lindqvist, Robin" --to they --in-place --edits edits.jsonl
      parity rewrite chats.json --to xe,fae,they --declarations rewrite --markup markdown -o mixed.json
      parity rewrite --undo --edits edits.jsonl
    """
    if undo:
        _undo(
            [*(paths or []), *([edits] if edits else [])], file_format, encoding, writes=bool(output or diff or patch)
        )
        return
    if to is None:
        raise ParityError("Missing option '--to'. Name a family, such as they or xe, or swap.")
    require(
        not (patch and (output or in_place or diff)),
        "--patch prints to standard output and changes no file. Leave out -o, --in-place and --diff.",
    )
    if interactive:
        from pronoun_parity.rewriting.files.asking import check_can_ask

        check_can_ask(paths)
        require(not certain_only, "--certain-only leaves every doubtful edit, and --interactive asks. Give one.")

    from pronoun_parity.documents.history import History
    from pronoun_parity.documents.kinds import COPY
    from pronoun_parity.documents.planning import Places, plan
    from pronoun_parity.documents.workers import seldom_collecting
    from pronoun_parity.rewriting.files.marking import show_edits
    from pronoun_parity.rewriting.files.run import rewrite_shards
    from pronoun_parity.rewriting.files.settings import RewriteSettings
    from pronoun_parity.rewriting.files.summary import CHANGED, FINISHED, describe
    from pronoun_parity.rewriting.rewriter import is_swap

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
        person=person,
        encoder=encoder,
        declarations=declarations,
        is_interactive=interactive,
    )
    places = Places(
        paths=paths or (),
        include=include or (),
        exclude=exclude or (),
        output=output,
        edits=edits,
        in_place=in_place,
        diff=diff or patch,
        other_inputs=[lexicon] if lexicon else [],
    )
    shards, passed_over = plan(places, settings.reading)
    require(
        edits
        or not (in_place and is_swap(to) and sum(shard.is_in_place and shard.format != COPY for shard in shards) > 1),
        "To swap several files in place, give --edits. Without it, a rerun after a fault would swap some of them back.",
    )
    listed = History("rewrite").new_list() if in_place and not edits else edits
    with seldom_collecting():
        show = show_edits if diff else None
        counts = rewrite_shards(shards, settings, workers=workers, edits=listed, show=show, as_patch=patch)
    note("\n".join(describe(counts, len(shards), passed_over)))
    if in_place and (counts[CHANGED] or counts[FINISHED]):
        way_back = "parity rewrite --undo" + f" --edits {edits}" * bool(edits)
        note(f"Wrote the changes to the input files, in place. To take it back: {way_back}")


def _undo(lists: list[str | Path], file_format: str | None, encoding: str | None, *, writes: bool) -> None:
    from pronoun_parity.documents.history import History
    from pronoun_parity.documents.undo import undo

    require(
        len(lists) <= 1 and not writes,
        "--undo takes at most one list, which names the files, and no -o or --diff: parity rewrite --undo --edits FILE",
    )
    undone = (
        undo(Path(lists[0]), file_format=file_format, encoding=encoding) if lists else History("rewrite").undo_latest()
    )
    if any(not one.about for one in undone):
        note("Warning: this list is too old to show whether its files have changed since. Look over the result.")
    note(f"Took back {sum(one.count for one in undone):,} edits in {len({one.file for one in undone}):,} file(s).")
