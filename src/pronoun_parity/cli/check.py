import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from pronoun_parity.errors import require, unknown
from pronoun_parity.progress import note

if TYPE_CHECKING:
    from pronoun_parity.checking.files.run import Fixing
    from pronoun_parity.checking.files.settings import CheckSettings
    from pronoun_parity.documents.planning import Plan
    from pronoun_parity.documents.shards import Shard

# What a repository holds that looks like its prose, and is not.
_NEVER_READ = ("node_modules/", "site-packages/", "CMakeLists.txt")


class OutputFormat(StrEnum):
    FULL = "full"
    CONCISE = "concise"
    JSON = "json"
    GITHUB = "github"
    SARIF = "sarif"


def check(
    paths: Annotated[
        list[str] | None, Argument(metavar="[PATH]...", help="Files, folders or globs. [default: standard input]")
    ] = None,
    person: Annotated[
        list[str] | None,
        Option(metavar="NAME=PRONOUNS", help='Such as "Robin Lindqvist, Rob=they" or "Kai=he/they"; repeatable.'),
    ] = None,
    people: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A people file; repeatable. [default: the nearest parity.toml or pyproject.toml]"),
    ] = None,
    select: Annotated[
        list[str] | None, Option(metavar="RULES", help="Only these, or all. [default: all but generic]")
    ] = None,
    ignore: Annotated[list[str] | None, Option(metavar="RULES", help="Not these.")] = None,
    min_confidence: Annotated[float, Option(help="Report only findings this sure, from 0 to 1.")] = 0.5,
    fix: Annotated[bool, Option("--fix", help="Apply the confident fixes, in place.")] = False,
    diff: Annotated[bool, Option("--diff", help="Print those fixes as a patch, and change nothing.")] = False,
    interactive: Annotated[
        bool, Option("--interactive", help="Ask about each fix and suggestion, and apply the chosen.")
    ] = False,
    track_changes: Annotated[
        bool,
        Option(
            "--track-changes", help="Write fixes into Word files as tracked changes, and other findings as comments."
        ),
    ] = False,
    undo: Annotated[bool, Option("--undo", help="Take back the last --fix that ran in this folder.")] = False,
    edits: Annotated[Path | None, Option(metavar="FILE", help="Your own list of edits, for --fix and --undo.")] = None,
    output_format: Annotated[OutputFormat | None, Option(help="[default: full]")] = None,
    as_json: Annotated[bool, Option("--json", help="The same as --output-format json.")] = False,
    html: Annotated[Path | None, Option(metavar="FILE", help="Also write a page with each finding in place.")] = None,
    statistics: Annotated[
        bool, Option("--statistics", help="Only count pronouns by family, role and file, with no model.")
    ] = False,
    explain: Annotated[str | None, Option(metavar="RULE", help="Print the manual of a rule, or of all.")] = None,
    role: Annotated[list[str] | None, Option(help="Whose turns to check; repeatable. [default: assistant]")] = None,
    field: Annotated[
        list[str] | None, Option(help="The field to check; repeat for several. [default: text, or a chat's messages]")
    ] = None,
    include: Annotated[list[str] | None, Option(metavar="GLOB", help="Read only such files; repeatable.")] = None,
    exclude: Annotated[list[str] | None, Option(metavar="GLOB", help="Pass over such files; repeatable.")] = None,
    markup: Annotated[str | None, Option(help="What the fields are written in, such as markdown or html.")] = None,
    file_format: Annotated[
        str | None, Option("--format", help="Of the inputs, such as text, markdown or jsonl. [default: by suffix]")
    ] = None,
    skip_bad_records: Annotated[
        bool, Option("--skip-bad-records", help="Count a record that cannot be read, and go on.")
    ] = False,
    encoding: Annotated[str | None, Option(help="Of the inputs, if it is not detected.")] = None,
    encoder: Annotated[Path | None, Option(metavar="DIR", help="The resolver's encoder, for use offline.")] = None,
    workers: Annotated[int, Option(min=1, help="Processes. The output is the same for any number.")] = 1,
) -> None:
    """Find misgendering in documents and chat logs, and fix it.

    Exits with 0 if there are no findings, 1 if there are, and 2 for a mistake in the command or its input.

    \b
    Examples:
      parity check staff.md --person "Robin Lindqvist=they" --fix
      parity check manuscript.docx --people cast.toml --track-changes
      parity check logs.jsonl --role assistant --html findings.html
      parity check corpus/ --statistics
      parity check --explain slip
    """
    arguments = dict(locals())
    if explain is not None:
        _explain(explain)
        return
    only_word, fix = track_changes and not (fix or interactive), fix or interactive or track_changes
    if undo:
        require(not (paths or fix or diff), "--undo takes back a whole run, and no paths: parity check --undo")
        _undo(edits)
        return
    require(not as_json or output_format in (None, "json"), "--json and --output-format differ. Give one of them.")
    chosen_format = "json" if as_json else str(output_format or "full")
    _refuse_conflicts(chosen_format, fix=fix, diff=diff, edits=edits, html=html, statistics=statistics, paths=paths)

    from pronoun_parity.checking.files.run import Action, Fixing
    from pronoun_parity.checking.files.settings import CheckSettings
    from pronoun_parity.documents.history import History
    from pronoun_parity.documents.kinds import WORD
    from pronoun_parity.documents.options import ReadOptions
    from pronoun_parity.documents.planning import Places, plan
    from pronoun_parity.documents.workers import seldom_collecting
    from pronoun_parity.people.files import gather_people
    from pronoun_parity.rewriting.files.asking import check_can_ask

    if interactive:
        check_can_ask(paths)
    settings = CheckSettings(
        reading=ReadOptions(
            fields=tuple(field or ()),
            roles=tuple(name.strip() for names in role or () for name in names.split(",")),
            format=file_format,
            markup=markup,
            encoding=encoding,
            skip_bad_records=skip_bad_records,
            whole_text=True,
        ),
        people=tuple(gather_people((), person or ())),
        people_files=tuple(people or ()),
        select=tuple(select or ()),
        ignore=tuple(ignore or ()),
        min_confidence=min_confidence,
        encoder=encoder,
    )
    places = Places(
        paths=paths or (),
        include=include or (),
        exclude=[*_NEVER_READ, *(exclude or ())],
        edits=edits,
        in_place=fix and not _is_piped(paths),
        spares_ignored=fix,
        diff=True,
        only_checks=True,
        other_inputs=people or [],
    )
    planned = plan(places, settings.reading)
    has_word = any(shard.format == WORD for shard in planned.shards)
    require(has_word or not only_word, "--track-changes is for Word files, and none was found. For others, use --fix.")
    with seldom_collecting():
        if statistics:
            _count(planned, settings, chosen_format, arguments)
        else:
            fixing = Fixing(
                action=Action.DIFF if diff else Action.FIX if fix else Action.REPORT,
                edit_list=(edits or History("check").new_list()) if places.in_place else None,
                is_interactive=interactive,
                tracks_changes=track_changes,
                only_word=only_word,
            )
            raise Exit(_check(planned, settings, fixing, chosen_format, arguments))


def _is_piped(paths: list[str] | None) -> bool:
    return paths in (None, [], ["-"])


def _refuse_conflicts(
    output_format: str,
    *,
    fix: bool,
    diff: bool,
    statistics: bool,
    edits: Path | None,
    html: Path | None,
    paths: list[str] | None,
) -> None:
    require(paths or not sys.stdin.isatty(), "Name the files or folders to check, as in: parity check .")
    require(not (fix and diff), "--fix changes the files, and --diff changes nothing. Give one of them.")
    require(not edits or (fix and not _is_piped(paths)), "--edits lists what --fix changes in files. Give both.")
    require(
        not (diff or (fix and _is_piped(paths))) or output_format in ("full", "concise"),
        f"Standard output cannot hold both the {'patch' if diff else 'fixed text'} and {output_format}. Ask for one.",
    )
    require(
        not (statistics and (fix or diff or html or output_format in ("github", "sarif"))),
        "--statistics only counts, and prints tables or --json. Check the files in a run of their own.",
    )


def _check(
    planned: "Plan", settings: "CheckSettings", fixing: "Fixing", output_format: str, arguments: dict[str, Any]
) -> int:
    """Returns the exit status."""
    from pronoun_parity.checking.files.run import Action, check_shards
    from pronoun_parity.reporting.findings.output import open_output
    from pronoun_parity.reporting.findings.page import Page

    page = Page(arguments["html"]) if arguments["html"] else None
    shards = _without_pages(planned)
    is_piped = _is_piped(arguments["paths"])
    action, edit_list = fixing.action, fixing.edit_list
    stream = sys.stdout if action == Action.REPORT or edit_list else sys.stderr
    try:
        with open_output(output_format, stream, page, settings.former_names(shards)) as output:
            totals = check_shards(shards, settings, output.show, fixing, workers=arguments["workers"])
            totals.check_was_possible()
            require(totals.documents or not is_piped, "Standard input has no text. Name what to check: parity check .")
            output.finish(totals, settings, action, planned, arguments)
        require(not totals.refusals, "\n".join([*totals.refusals, f"Fixed {totals.fixed_files:,} other file(s)."]))
    finally:
        if edit_list and edit_list.is_file() and edit_list.stat().st_size:
            note("To take the fixes back: parity check --undo" + (f" --edits {edit_list}" * bool(arguments["edits"])))
    return int(bool(totals.reported or (action == Action.DIFF and totals.fixed)))


def _count(planned: "Plan", settings: "CheckSettings", output_format: str, arguments: dict[str, Any]) -> None:
    import json

    from pronoun_parity.checking.files.counting import count_pronouns
    from pronoun_parity.reporting.findings import as_json, statistics, summary

    counts = count_pronouns(_without_pages(planned), settings, workers=arguments["workers"])
    rows = statistics.statistics_rows(counts)
    notes = [*summary.reading_notes(counts.reading, planned.passed_over), statistics.CAUTION]
    if output_format == "json":
        print(json.dumps(as_json.json_results(arguments, rows, notes), indent=2, default=str))
    else:
        for table in statistics.statistics_tables(rows):
            table.print()
    note("\n".join(notes))


def _without_pages(planned: "Plan") -> "list[Shard]":
    """An earlier --html page may lie among the inputs."""
    from pronoun_parity.reporting.findings.page import is_page

    pages = {shard.source for shard in planned.shards if shard.source and is_page(shard.source)}
    if pages:
        planned.passed_over["page(s) of findings"] = sorted(pages)
    return [shard for shard in planned.shards if shard.source not in pages]


def _explain(name: str) -> None:
    from pronoun_parity.checking.rules import RULES

    if name not in (*RULES, "all"):
        raise unknown("rule", name, [*RULES, "all"])
    rules = [rule for rule in RULES.values() if name in (rule.name, "all")]
    manuals = (f"{rule.name} ({'on' if rule.is_default else 'off'} by default)\n\n{rule.manual}" for rule in rules)
    print("\n".join(manuals), end="")


def _undo(edit_list: Path | None) -> None:
    from pronoun_parity.documents.history import History
    from pronoun_parity.documents.undo import undo

    undone = undo(edit_list) if edit_list else History("check").undo_latest()
    note(f"Took back {sum(one.count for one in undone):,} edit(s) in {len({one.file for one in undone}):,} file(s).")
