"""Findings as one JSON document, ours or SARIF. It is printed whole at the end, or not at all."""

import json
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote

from pronoun_parity.checking.files.run import Located
from pronoun_parity.checking.rules import RULES
from pronoun_parity.documents.parts import Document
from pronoun_parity.formats.paths import from_repository_top
from pronoun_parity.reporting.findings.wording import details, printable, remedy
from pronoun_parity.version import VERSION

FORMAT_VERSION = 1
# Stands for the findings in a document, since they wait on the disk and not in memory.
_FINDINGS = "\0findings"
_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


class Spool:
    def __init__(self, file: IO[str], as_row: Callable[[Document, Located], dict[str, Any]]) -> None:
        self._file, self._as_row, self._separator = file, as_row, "\n"

    def add(self, document: Document, located: list[Located]) -> None:
        for one in located:
            self._file.write(f"{self._separator}    {json.dumps(self._as_row(document, one))}")
            self._separator = ",\n"

    def print(self, document: dict[str, Any], stream: IO[str]) -> None:
        head, _, tail = json.dumps(document, indent=2, default=str).partition(json.dumps(_FINDINGS))
        stream.write(f"{head}[")
        self._file.seek(0)
        shutil.copyfileobj(self._file, stream)
        stream.write(f"\n  ]{tail}\n")


def json_finding(document: Document, one: Located) -> dict[str, Any]:
    finding, first, last = one.finding, one.first, one.last
    edits = [
        {"start": edit.start, "end": edit.end, "old": edit.old, "new": edit.new}
        for edit in (finding.fix.edits if finding.fix else ())
    ]
    return {
        "path": first.path,
        "line": first.line,
        "column": first.column,
        "end_line": last.line,
        "end_column": last.column + 1,
        "record": first.record,
        "field": first.field,
        "turn": first.turn,
        "role": document.parts[one.part].role,
        "start": finding.start,
        "end": finding.end,
        "text": finding.text,
        "rule": finding.rule,
        "person": finding.person or None,
        "pronouns": finding.pronouns and finding.pronouns.name,
        "is_user": finding.is_user,
        "is_quoted": finding.is_quoted,
        "confidence": finding.confidence,
        "explanation": finding.explanation,
        "fix": finding.fix and {"is_confident": finding.fix.is_confident, "edits": edits},
    }


def json_document(settings: dict[str, Any], rows: list[dict[str, Any]], notes: list[str]) -> dict[str, Any]:
    return json_results(settings, rows, notes) | {"findings": _FINDINGS}


def json_results(settings: dict[str, Any], rows: list[dict[str, Any]], notes: list[str]) -> dict[str, Any]:
    about = {"format_version": FORMAT_VERSION, "version": VERSION}
    return about | {"settings": settings, "notes": notes, "results": rows}


def sarif_result(document: Document, one: Located) -> dict[str, Any]:
    finding, first, last = one.finding, one.first, one.last
    region = {"startLine": first.line, "startColumn": first.column, "endLine": last.line, "endColumn": last.column + 1}
    text = f"{printable(finding.explanation)} ({'; '.join(filter(None, (details(finding, first), remedy(finding))))})"
    return {
        "ruleId": finding.rule,
        "ruleIndex": list(RULES).index(finding.rule),
        "level": "error",
        # In SARIF's messages, square brackets make links.
        "message": {"text": text.replace("[", r"\[").replace("]", r"\]")},
        "locations": [{"physicalLocation": {"artifactLocation": {"uri": _uri(first.path)}, "region": region}}],
        "properties": {"person": finding.person or None, "confidence": finding.confidence},
    }


def _uri(name: str) -> str:
    """Relative where it can be, so that a code host finds the file in its own checkout."""
    path = from_repository_top(Path(name)) if Path(name).exists() else Path(name)
    return path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")


def sarif_document(notes: list[str]) -> dict[str, Any]:
    rules = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": rule.summary},
            "help": {"text": rule.manual},
            "defaultConfiguration": {"enabled": rule.is_default},
        }
        for rule in RULES.values()
    ]
    notifications = [{"level": "note", "message": {"text": note}} for note in notes]
    run = {
        "tool": {"driver": {"name": "pronoun-parity", "version": VERSION, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": _FINDINGS,
    }
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}
