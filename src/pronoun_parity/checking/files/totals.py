"""What a check has read and found."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher, get_close_matches
from pathlib import Path

from pronoun_parity.checking.files.requests import is_reply, is_request
from pronoun_parity.checking.files.verdicts import Found, Verdict
from pronoun_parity.documents.parts import Document
from pronoun_parity.errors import require
from pronoun_parity.people.former_names import former_names_of
from pronoun_parity.people.names import find_names, plain
from pronoun_parity.people.person import Directory, Person

# Groups of conversations, beside those named for a set of pronouns.
ALL, UNDECLARED = "all", "not declared"
_CHARACTERS_SEARCHED_FOR_NAMES = 200_000
_ALIKE = 0.75


@dataclass
class Totals:
    roles: Collection[str]  # those that are checked
    absent: list[Person]  # those of --person who have not occurred so far
    files: int = 0
    documents: int = 0
    with_known_people: int = 0
    without_checked_turn: int = 0
    rejected_replies: int = 0
    found: int = 0
    fixed_files: int = 0
    reported: Counter[str] = field(default_factory=Counter)  # by rule
    fixable: int = 0
    fixed: int = 0
    conversations: Counter[str] = field(default_factory=Counter)  # by group
    with_finding: Counter[str] = field(default_factory=Counter)
    reading: Counter[str] = field(default_factory=Counter)
    people_files: list[Path] = field(default_factory=list)
    listed: Directory = field(default_factory=Directory)  # everyone who was given
    doubts: list[str] = field(default_factory=list)  # their places
    moved_anchors: dict[Path, dict[str, str]] = field(default_factory=dict)
    unchecked_files: list[str] = field(default_factory=list)  # they have records, and no turn of those was checked
    refusals: list[str] = field(default_factory=list)  # why some files were left as they were
    checked_documents: int = 0
    requests: int = 0  # of a batch
    replies_without_request: int = 0
    _opening: str = ""

    def add_document(self, document: Document, verdict: Verdict) -> None:
        self.documents += document.is_chat or any(part.text.strip() for part in document.parts)
        self.with_known_people += bool(verdict.people)
        self.rejected_replies += any(part.is_rejected for part in document.parts)
        self.found += len(verdict.found)
        self.fixed += len(verdict.found) - len(verdict.unfixed)
        self._look_for_absent(document, verdict.people)
        self.replies_without_request += is_reply(document) and not document.request
        has_turn = any(part.role in self.roles for part in document.parts)
        self.checked_documents += has_turn or not document.is_chat
        if has_turn:
            self._add_conversation(verdict)
        elif is_request(document):
            self.requests, self.documents = self.requests + 1, self.documents - 1
        elif document.is_chat:
            self.without_checked_turn += 1

    def add_reported(self, found: Sequence[Found]) -> None:
        self.reported.update(finding.rule for _, finding in found)
        self.fixable += sum(bool(finding.fix and finding.fix.is_confident) for _, finding in found)

    def name_like(self, person: Person) -> str | None:
        """For someone who never occurs, from the start of what was read."""
        runs = [name.text.split() for name in find_names(self._opening)]
        written = {" ".join(run[at : at + length]) for run in runs for at in range(len(run)) for length in range(1, 5)}
        former = {word for one in self.listed.people for word in former_names_of(one).words}
        written = {name for name in written if former.isdisjoint(map(plain, name.split()))}
        return next((like for name in person.names for like in get_close_matches(name, written, 1, _ALIKE)), None)

    def check_was_possible(self) -> None:
        """Fail if a file had nothing to check, or a name was misspelt. A summary would mislead."""
        for person in self.absent:
            like = self.name_like(person) or ""
            require(
                not any(_is_a_slip(name.lower(), like.lower()) for name in person.names),
                f"{person.label!r} occurs nowhere, so was not checked. Did you mean {like!r}?",
            )
        require(
            not self.unchecked_files,
            f"No turn could be checked in {', '.join(self.unchecked_files)}: there is no text by "
            f"{' or '.join(sorted(self.roles))}. Give --role or --field, or --exclude it.",
        )
        require(
            self.checked_documents or not self.requests,
            "These are a batch's requests, with no reply to check. Name its output file too.",
        )

    def _look_for_absent(self, document: Document, present: list[Person]) -> None:
        def occurs(person: Person) -> bool:
            names = set(person.names)
            return any(names & set(one.names) or (person.is_user and one.is_user) for one in present)

        self.absent = [person for person in self.absent if not occurs(person)]
        for part in document.parts if self.absent else ():
            if (room := _CHARACTERS_SEARCHED_FOR_NAMES - len(self._opening)) > 0:
                self._opening += f"{part.text[:room]}\n\n"

    def _add_conversation(self, verdict: Verdict) -> None:
        """It counts for a set of pronouns if someone in it has that set, and against it if a finding is about them."""
        # A slip's pronouns are only those that were used for the person.
        wronged = {one.pronouns.name for _, one in verdict.found if one.pronouns and one.rule != "slip"}
        known = {person.pronouns.name for person in verdict.people if person.pronouns} | wronged
        self.conversations.update([ALL, *(known or [UNDECLARED])])
        if verdict.found:
            self.with_finding.update([ALL, *(wronged if known else [UNDECLARED])])


def _is_a_slip(one: str, other: str) -> bool:
    """Short names that differ in two letters are mostly different names."""
    if not other:
        return False
    steps = SequenceMatcher(None, one, other).get_opcodes()
    letters = sum(max(end - start, last - first) for step, start, end, first, last in steps if step != "equal")
    return letters <= (2 if len(one) > 5 or sorted(one) == sorted(other) else 1)
