"""Sends a check's findings and its summary where the options say."""

import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TextIO

from pronoun_parity.checking.files.run import Action, Located
from pronoun_parity.checking.files.settings import CheckSettings
from pronoun_parity.checking.files.totals import ALL, Totals
from pronoun_parity.documents.parts import Document
from pronoun_parity.documents.planning import Plan
from pronoun_parity.people.former_names import FormerNames
from pronoun_parity.progress import note
from pronoun_parity.reporting.findings import as_json, summary
from pronoun_parity.reporting.findings.hiding import without_former_names
from pronoun_parity.reporting.findings.lines import github_notice, print_findings
from pronoun_parity.reporting.findings.page import Page

_AS_ROW = {"json": as_json.json_finding, "sarif": as_json.sarif_result}


@dataclass
class Output:
    format: str
    stream: TextIO
    page: Page | None
    spool: as_json.Spool | None
    former: Sequence[FormerNames]

    def show(self, document: Document, located: list[Located]) -> None:
        hidden = without_former_names(document, located, self.former) if self.former else (document, located)
        if self.spool:  # a program needs JSON's old text to make the edits
            self.spool.add(*((document, located) if self.format == "json" else hidden))
        else:
            print_findings(self.format, self.stream, *hidden)
        if self.page:
            self.page.add(*hidden)

    def finish(
        self,
        totals: Totals,
        settings: CheckSettings,
        action: Action,
        plan: Plan,
        arguments: dict[str, Any],
    ) -> None:
        rows, outcome = summary.result_rows(totals), summary.outcome(totals, action)
        reading, warnings = (
            summary.reading_notes(totals.reading, plan.passed_over),
            summary.warnings(totals, settings, plan),
        )
        shares = summary.share_table(rows) if totals.conversations[ALL] > 1 else None
        if self.page:
            self.page.write(total=totals.reported.total(), outcome=outcome, warnings=warnings, shares=shares)
        if self.spool and self.format == "json":
            arguments = arguments | {"people_files": totals.people_files}
            self.spool.print(as_json.json_document(arguments, rows, reading + warnings), self.stream)
        elif self.spool:
            self.spool.print(as_json.sarif_document(reading + warnings), self.stream)
        elif shares:
            shares.print(self.stream if self.format == "full" else sys.stderr)
        if self.format == "github":
            self.stream.writelines(f"{github_notice(warning)}\n" for warning in warnings)
        self.stream.flush()
        note("\n".join([*reading, outcome, *(f"Note: {warning}" for warning in warnings)]))
        if self.page:
            note(f"Wrote {self.page.path}.")


@contextmanager
def open_output(
    output_format: str, stream: TextIO, page: Page | None, former: Sequence[FormerNames]
) -> Iterator[Output]:
    if output_format not in _AS_ROW:
        yield Output(output_format, stream, page, None, former)
        return
    with tempfile.TemporaryFile("w+", encoding="utf-8") as file:
        yield Output(output_format, stream, page, as_json.Spool(file, _AS_ROW[output_format]), former)
