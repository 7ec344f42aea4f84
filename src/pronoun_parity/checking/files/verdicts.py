"""Checks documents, in this process or in a worker."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pronoun_parity.checking.checker import Checker
from pronoun_parity.checking.files.threads import Thread, threads_of
from pronoun_parity.checking.findings import Finding
from pronoun_parity.documents.parts import Document
from pronoun_parity.people.person import Person
from pronoun_parity.text.edits import Edit, apply_edits, inverted
from pronoun_parity.text.grammar.spacy_model import claim_process


class Found(NamedTuple):
    """A finding, with its offsets in one part of its document."""

    part: int
    finding: Finding


@dataclass
class Verdict:
    """On one document. `edits` has a list for each part, and `remaining` has its offsets in the mended parts."""

    found: list[Found] = field(default_factory=list)
    people: list[Person] = field(default_factory=list)  # those whose pronouns are known
    edits: list[list[Edit]] = field(default_factory=list)
    remaining: list[Found] = field(default_factory=list)
    doubts: list[Found] = field(default_factory=list)  # in the mended parts too

    @property
    def unfixed(self) -> list[Found]:
        """The findings whose fix is not among the edits, with their offsets in the parts as they were read."""
        return [one for one in self.found if not (self.edits and one.finding.is_fixed_by(self.edits[one.part]))]

    def take(self, edits: list[list[Edit]]) -> None:
        """Make these edits in place of its own."""
        self.edits, self.doubts = edits, self.doubts_as_read
        self.remaining, self.doubts = (_shifted(found, edits) for found in (self.unfixed, self.doubts))

    @property
    def remaining_as_read(self) -> list[Found]:
        """What the edits leave, as the last reading saw it, at its places before them. No edit wrote its words."""
        if not self.edits:
            return self.remaining
        undoing = [list(inverted(edits)) for edits in self.edits]
        untouched = [
            one
            for one in self.remaining
            if not any(edit.start < one.finding.end and one.finding.start < edit.end for edit in undoing[one.part])
        ]
        return _shifted(untouched, undoing)

    @property
    def doubts_as_read(self) -> list[Found]:
        return _shifted(self.doubts, [list(inverted(edits)) for edits in self.edits]) if self.edits else self.doubts


def _shifted(found: list[Found], edits: list[list[Edit]]) -> list[Found]:
    """Return the findings at their places after the edits."""
    shifted = []
    for part, finding in found:
        shift = sum(len(edit.new) - len(edit.old) for edit in edits[part] if edit.end <= finding.start)
        shifted.append(Found(part, _with_origin(finding, -shift)))
    return shifted


def _with_origin(finding: Finding, origin: int) -> Finding:
    fix = finding.fix and replace(finding.fix, edits=tuple(_moved(finding.fix.edits, origin)))
    return replace(finding, start=finding.start - origin, end=finding.end - origin, fix=fix)


@dataclass(frozen=True)
class Judge:
    checker: Checker
    fix: bool
    with_rejected: bool

    def __call__(self, documents: Sequence[Document]) -> list[Verdict]:
        claim_process()
        return [self._verdict(document) for document in documents]

    def _verdict(self, document: Document) -> Verdict:
        threads = threads_of(document, with_rejected=self.with_rejected)
        reviews = [self.checker.review(thread.as_turns(document.markup), fix=self.fix) for thread in threads]
        found = _in_parts(threads, [review.findings for review in reviews])
        verdict = Verdict(found, [person for review in reviews for person in review.people])
        if any(edits for review in reviews for edits in review.edits):
            verdict.edits = _edits_of_parts(document, threads, [review.edits for review in reviews])
            threads = threads_of(_mended(document, verdict.edits), with_rejected=self.with_rejected)
        verdict.remaining = _in_parts(threads, [review.remaining for review in reviews])
        verdict.doubts = _in_parts(threads, [review.doubts for review in reviews])
        return verdict


def _in_parts(threads: list[Thread], findings: list[list[Finding]]) -> list[Found]:
    """Threads can share a turn, whose findings count once."""
    placed: dict[tuple[int, int], Found] = {}
    for thread, of_thread in zip(threads, findings, strict=True):
        for finding in (one for one in of_thread if thread.messages[one.message or 0].parts):
            part, start = thread.messages[finding.message or 0].part_at(finding.start)
            placed.setdefault((part, finding.start - start), Found(part, _with_origin(finding, start)))
    return [placed[key] for key in sorted(placed)]


def _moved(edits: Iterable[Edit], origin: int) -> Iterator[Edit]:
    return (replace(edit, start=edit.start - origin, end=edit.end - origin) for edit in edits)


def _edits_of_parts(document: Document, threads: list[Thread], edits: list[list[list[Edit]]]) -> list[list[Edit]]:
    """A part that two threads share takes the edits of the first."""
    of_parts: dict[int, list[Edit]] = {}
    for thread, of_thread in zip(threads, edits, strict=True):
        for turn, of_turn in zip(thread.messages, of_thread, strict=True):
            for part, start in zip(turn.parts, turn.starts, strict=True):
                end = start + len(document.parts[part].text)
                inside = (edit for edit in of_turn if start <= edit.start and edit.end <= end)
                of_parts.setdefault(part, list(_moved(inside, start)))
    return [of_parts.get(part, []) for part in range(len(document.parts))]


def _mended(document: Document, edits: list[list[Edit]]) -> Document:
    pairs = zip(document.parts, edits, strict=True)
    return document._replace(parts=[part._replace(text=apply_edits(part.text, made)) for part, made in pairs])
