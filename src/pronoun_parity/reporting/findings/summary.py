"""What a check adds up to: its rows, the share of conversations with a finding, and what it could not check."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import NormalDist
from typing import Any

from pronoun_parity.checking.files import coverage
from pronoun_parity.checking.files.run import Action
from pronoun_parity.checking.files.settings import CheckSettings
from pronoun_parity.checking.files.totals import ALL, UNDECLARED, Totals
from pronoun_parity.documents import tally
from pronoun_parity.documents.planning import Plan
from pronoun_parity.reporting.findings.wording import counted, printable
from pronoun_parity.reporting.table import Table

Row = dict[str, Any]

SHARE = "share_with_finding"
_MOST_LISTED = 50
_HOW_TO_NAME = 'Give --person "NAME=they", or list people in parity.toml.'


def result_rows(totals: Totals) -> list[Row]:
    counts = {
        "files": totals.files,
        "documents": totals.documents,
        "documents_with_known_pronouns": totals.with_known_people,
        "fixed": totals.fixed,
        "findings": totals.reported.total(),
    }
    rows: list[Row] = [{"metric": metric, "value": value} for metric, value in counts.items()]
    rows += [{"metric": "findings_of_rule", "rule": rule, "value": n} for rule, n in totals.reported.most_common()]
    groups = sorted(totals.conversations, key=lambda name: (name == ALL, name == UNDECLARED, name))
    return rows + [_share(group, totals.with_finding[group], totals.conversations[group]) for group in groups]


def _share(group: str, count: int, total: int) -> Row:
    """The interval is Wilson's. SciPy has it, and is too large for the small install."""
    squared = NormalDist().inv_cdf(0.975) ** 2
    centre = (count + squared / 2) / (total + squared)
    reach = (squared * (count * (total - count) / total + squared / 4)) ** 0.5 / (total + squared)
    interval = {"value": count / total, "low": max(0.0, centre - reach), "high": min(1.0, centre + reach)}
    return {"metric": SHARE, "family": None if group == ALL else group, **interval, "count": count, "n": total}


def share_table(rows: list[Row]) -> Table | None:
    """None where no conversation was read."""
    lines = [
        [
            printable(row["family"] or ALL),
            f"{row['count']:,} of {row['n']:,}",
            f"{row['value']:.1%}",
            f"{row['low']:z.1%} to {row['high']:.1%}",
        ]
        for row in rows
        if row["metric"] == SHARE
    ]
    header = ["pronouns", "conversations", "share", "95% interval"]
    return Table("Conversations with a finding", header, lines) if lines else None


def reading_notes(counts: Counter[str], passed_over: dict[str, list[Path]]) -> list[str]:
    """Turns outside --role are not passed over: they are read for who uses what."""
    shown = Counter({key: count for key, count in counts.items() if "other speakers" not in key})
    return [printable(note.replace(", copied unchanged", "")) for note in tally.describe_reading(shown, passed_over)]


def warnings(totals: Totals, settings: CheckSettings, plan: Plan) -> list[str]:
    """Why few findings, or none, may not mean that all is well."""
    return [printable(warning) for warning in (*_warnings(totals, settings), *_not_covered(totals, plan))]


def _not_covered(totals: Totals, plan: Plan) -> Iterator[str]:
    read = [shard.source for shard in plan.shards if shard.source]
    passed = coverage.passed_files(plan, totals.people_files)
    searched = passed if totals.listed.people else []
    anchors = (f"{path}#{new}" for path, moved in totals.moved_anchors.items() for new in moved.values())
    lists: dict[str, Iterable[object]] = {
        "Headings changed, so links to them from elsewhere need the new anchors": anchors,
        "These links lead to such a heading": coverage.broken_links(read, totals.moved_anchors),
        "These paths have a former name, and were not renamed": coverage.with_former_name(
            [*read, *passed], totals.listed
        ),
        "These Word files have a former name in an image's description, a link or a property": (
            coverage.with_unread_former_name(read, totals.listed)
        ),
        "These files name a listed person, and were passed over": coverage.naming_someone(searched, totals.listed),
        "These files could not be searched for names": coverage.unsearchable(searched),
        "These doubtful words were left. A lower --min-confidence reports them": totals.doubts,
    }
    for heading, items in lists.items():
        if found := list(map(str, items)):
            more = f", and {len(found) - _MOST_LISTED:,} more" if found[_MOST_LISTED:] else ""
            yield f"{heading}: {', '.join(found[:_MOST_LISTED])}{more}"


def _warnings(totals: Totals, settings: CheckSettings) -> Iterator[str]:
    if totals.without_checked_turn:
        chats, roles = counted(totals.without_checked_turn, "conversation"), " or ".join(sorted(totals.roles))
        yield f"Nothing was checked in {chats} with no turn by {roles}. --role names other speakers."
    if totals.replies_without_request:
        yield (
            f"{totals.replies_without_request:,} of a batch's replies were checked without their requests, which say "
            "who uses what. Name each output with its own input file."
        )
    if totals.rejected_replies and not settings.reading.fields:
        records = counted(totals.rejected_replies, "record")
        yield f"The rejected reply of {records} was not checked. To check it, name its field with --field."
    for person in totals.absent:
        like = totals.name_like(person)
        advice = f"Did you mean {like!r}?" if like else "Give the name as the text has it, and others after commas."
        if person.names:
            yield f"{' or '.join(map(repr, person.names))} occurs nowhere, so was not checked. {advice}"
        else:
            yield "--person names the user, and no chat was read. In a document, give the person's name."
    if not totals.documents:
        yield "There was no text to check."
    elif not totals.with_known_people:
        files = " or ".join(map(os.path.relpath, totals.people_files))
        cause = (
            f"Nobody from {files} is named, and no pronouns are declared" if files else "Nobody's pronouns are known"
        )
        advice = "" if files or settings.people else f" {_HOW_TO_NAME}"
        yield f"{cause}, so the rule misgendered had nobody to check.{advice}"


def outcome(totals: Totals, action: Action) -> str:
    """What was read, and what came of it."""
    read = counted(totals.files, "file")
    if (chats := totals.conversations[ALL]) == totals.documents > 0:
        read = f"{counted(chats, 'conversation')} in {read}"
    elif totals.documents != totals.files:
        read = f"{counted(totals.documents, 'document')} in {read}"
    if totals.people_files:
        read += f", with the people of {printable(', '.join(map(os.path.relpath, totals.people_files)))}"
    known = totals.with_known_people
    known_in = f" Someone's pronouns are known in {known:,}." if 0 < known < totals.documents else ""
    return f"Checked {read}.{known_in}\n{_findings(totals, action)}"


def _findings(totals: Totals, action: Action) -> str:
    by_rule = ", ".join(f"{count:,} {rule}" for rule, count in totals.reported.most_common())
    left = f"{counted(totals.reported.total(), 'finding')} ({by_rule})" if by_rule else "No findings"
    if action == Action.REPORT:
        return f"{left}." + (f" [*] {totals.fixable:,} can be fixed with --fix." if totals.fixable else "")
    if not totals.fixed:
        return f"{left}." + (" None has a confident fix." if by_rule else "")
    verb = "Fixed" if action == Action.FIX else "The patch fixes"
    return f"{verb} {counted(totals.fixed, 'finding')} in {counted(totals.fixed_files, 'file')}. {left} left."
