"""What a check has read and found."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path

from pronoun_parity.checking.files.threads import is_rejected
from pronoun_parity.checking.files.verdicts import Found, Verdict
from pronoun_parity.documents.parts import Document
from pronoun_parity.people.names import find_names
from pronoun_parity.people.person import Person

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
    _opening: str = ""

    def add_document(self, document: Document, verdict: Verdict) -> None:
        self.documents += document.is_chat or any(part.text.strip() for part in document.parts)
        self.with_known_people += bool(verdict.people)
        self.rejected_replies += any(map(is_rejected, document.parts))
        self.found += len(verdict.found)
        self.fixed += len(verdict.found) - len(verdict.unfixed)
        self._look_for_absent(document, verdict.people)
        if document.is_chat and any(part.role in self.roles for part in document.parts):
            self._add_conversation(verdict)
        elif document.is_chat:
            self.without_checked_turn += 1

    def add_reported(self, found: Sequence[Found]) -> None:
        self.reported.update(finding.rule for _, finding in found)
        self.fixable += sum(bool(finding.fix and finding.fix.is_confident) for _, finding in found)

    def name_like(self, person: Person) -> str | None:
        """For someone who never occurs, from the start of what was read."""
        written = {form for name in find_names(self._opening) for form in (name.text, *name.text.split())}
        return next((like for name in person.names for like in get_close_matches(name, written, 1, _ALIKE)), None)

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
