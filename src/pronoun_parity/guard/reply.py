"""The texts of one reply on their way through the guard.

Give a `Text` what the model writes, wait for its reply's `checks` with the inspector, and `settle` them. None of this
waits, so plain and asynchronous callers share it.
"""

from bisect import bisect_left
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from itertools import product
from typing import NamedTuple

from pronoun_parity.checking.findings import FORMER_NAME, Finding, Review
from pronoun_parity.formats.records import FieldText, Record, raw_edits, raw_offset
from pronoun_parity.guard.inspector import Conversation, Inspector, Unchecked
from pronoun_parity.guard.metrics import Reason
from pronoun_parity.guard.sentences import Form, Kind, Piece, Splitter, ending, whole_pieces
from pronoun_parity.guard.values import decoded_so_far, is_prose, unescaped
from pronoun_parity.people.former_names import former_names_of
from pronoun_parity.text.chats import ASSISTANT
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.sentences import Span

_CONTEXT = 4000  # characters of the reply before a sentence that the checker is shown
_LONGEST_NAME = 50


class Noted(NamedTuple):
    """A finding, with its span in its text as the model wrote it."""

    finding: Finding
    is_mended: bool
    form: Form


class _Waiting(NamedTuple):
    text: "Text"
    piece: Piece
    start: int  # of the piece, in its text
    check: Future[Review] | None = None
    shown_at: int = 0  # where the piece's words start in what the checker was shown


@dataclass
class Reply:
    """One choice of an answer. Its texts, such as a message and a tool's arguments, are read as one turn."""

    inspector: Inspector
    conversation: Conversation
    mends: bool = True
    enums: Collection[str] = ()  # values of JSON that must stay as they are
    may_check: bool = True  # not once a check has failed or been late
    noted: list[Noted] = field(default_factory=list)
    left: list[Finding] = field(default_factory=list)  # in the text that goes out
    unchecked: Reason | None = None

    def __post_init__(self) -> None:
        self.is_checking = self.may_check and (self.conversation.is_checked_from_start or not self.mends)
        self._waiting: list[_Waiting] = []
        self._prose = ""  # as the model wrote it, so that its wrong pronouns still lead back to their person
        self._latest: Text | None = None

    @property
    def checks(self) -> list[Future[Review]]:
        return [waiting.check for waiting in self._waiting if waiting.check]

    def look_for_names(self, text: str) -> None:
        """Nothing is held before anyone known has been named."""
        if not self.is_checking and self.may_check:
            self.is_checking = bool(self.conversation.directory.possibly_in(unescaped(text)))

    def queue(self, text: "Text", piece: Piece, start: int) -> None:
        is_value = piece.kind is Kind.VALUE
        if piece.kind is Kind.UNREADABLE:
            self.unchecked = self.unchecked or Reason.UNREADABLE
        if (
            self._prose
            and not self._prose.endswith("\n")
            and (piece.kind is not Kind.PROSE or text is not self._latest)
        ):
            self._prose += "\n\n" if is_value or text is not self._latest else "\n"
        self._latest = text
        if not is_value and piece.kind is not Kind.PROSE:
            text.note_code(start, start + len(piece.text))
            self._waiting.append(_Waiting(text, piece, start))
            return
        words, is_own = piece.value if is_value else piece.text, not is_value or self._is_own_prose(piece)
        self._prose = ending(self._prose, _CONTEXT) + f"{piece.key}: " * (not is_own)
        shown_at, sent, check = len(self._prose), max(0, text.decided - start), None
        if is_value and sent and text.form is not Form.VALUE:
            sent = len(decoded_so_far(piece.text[:sent]) or words * (sent > 1))
        if not is_own:
            text.note_code(start, start + len(piece.text))
        self._prose += words if is_own else words[:_LONGEST_NAME]
        if self.is_checking and is_own and self.conversation.could_have_finding(words):
            check = self.inspector.check(
                self.conversation, self._prose, shown_at + sent, fix=self.mends and text.may_change
            )
        self._waiting.append(_Waiting(text, piece, start, check, shown_at))

    def settle(self) -> None:
        """Take the results of the checks, which decides how the texts before them go out."""
        waiting, self._waiting = self._waiting, []
        for one in waiting:
            if one.check and not self.is_checking:
                one.check.cancel()
            elif one.check:
                try:
                    self._take(one, self.inspector.result(one.check))
                except Unchecked as failure:
                    self.unchecked, self.is_checking, self.may_check = failure.reason, False, False
            one.text.decide(one.start + len(one.piece.text))

    def find_former_names(self, text: "Text") -> None:
        """Note those in a finished text's code and identifiers, which are never edited."""
        renamed = (person for person in self.conversation.directory.people if person.former_names)
        for person, (at, until) in product(renamed, text.code if self.may_check else ()):
            for start, end in former_names_of(person).spellings_in(text.written[at:until]):
                explanation = f"This is a former name of {person.label}."
                self.left.append(Finding(at + start, at + end, FORMER_NAME, person.label, 1.0, explanation=explanation))
                self.noted.append(Noted(self.left[-1], False, text.form))
        text.code.clear()

    def _is_own_prose(self, piece: Piece) -> bool:
        """A value that is copied from the conversation may have to match it, as the text that a tool replaces does."""
        is_fixed = piece.value in self.enums or not is_prose(piece.value)
        return not is_fixed and not self.conversation.has_said(piece.value)

    def _take(self, waiting: _Waiting, review: Review) -> None:
        text, piece, start, _, shown_at = waiting
        is_quoted = piece.kind is Kind.VALUE and text.form is not Form.VALUE
        cell = FieldText(None, piece.value, 1, "json") if is_quoted else FieldText(None, piece.text)
        edits = [replace(edit, start=edit.start - shown_at, end=edit.end - shown_at) for edit in review.edits[-1]]
        for first, last, new in raw_edits(piece.text, cell, edits):
            text.edits.append(Edit(start + first, start + last, piece.text[first:last], new, ""))
        for finding in review.findings:
            span = (raw_offset(Record(piece.text, 0), cell, at - shown_at) for at in (finding.start, finding.end))
            placed = replace(finding, start=start + next(span), end=start + next(span))
            self.noted.append(Noted(placed, finding.is_fixed_by(review.edits[-1]), text.form))
        self.left += review.remaining


class Text:
    """One string of a reply. If it `is_whole`, it is judged only at its end, and so each sentence with the next."""

    def __init__(
        self, reply: Reply, form: Form = Form.REPLY, *, is_whole: bool = False, may_change: bool = True
    ) -> None:
        self.form, self._reply, self._is_whole = form, reply, is_whole
        self.written, self.edits = "", list[Edit]()
        self.may_change, self.code = may_change, list[Span]()
        last = reply.conversation.history[-1:]
        self._splitter = Splitter(
            form, last[0].source if last and last[0].role == ASSISTANT and form is Form.REPLY else ""
        )
        self._queued = 0
        self.decided = 0  # how much of what was written can go out

    def decide(self, end: int) -> None:
        self.decided = max(self.decided, end)

    def note_code(self, start: int, end: int) -> None:
        if self.code and self.code[-1][1] == start:
            start, _ = self.code.pop()
        self.code.append((start, end))

    def add(self, text: str) -> None:
        self._reply.look_for_names(self.written[-_LONGEST_NAME:] + text)
        self.written += text
        if not self._is_whole:
            self._queue(self._splitter.add(text))
        if not (self._is_whole or self._reply.is_checking or self._reply.checks):
            self.decide(len(self.written))

    def end(self) -> None:
        self._queue(
            whole_pieces(self.written[self._queued :], self._splitter) if self._is_whole else self._splitter.rest()
        )

    def mended(self, start: int = 0, end: int | None = None) -> str:
        """Return a decided stretch as it goes out. An edit that crosses its end is in it whole."""
        return "".join(self._stretches(start, len(self.written) if end is None else end))

    def moved(self, offset: int) -> int:
        """Return where a place in the written text lies in the mended one."""
        return offset + sum(len(edit.new) - len(edit.old) for edit in self.edits if edit.start < offset)

    def _stretches(self, start: int, end: int) -> Iterator[str]:
        first, last = (bisect_left(self.edits, place, key=lambda edit: edit.start) for place in (start, end))
        position = max(start, self.edits[first - 1].end) if first else start
        for edit in self.edits[first:last]:
            yield from (self.written[position : edit.start], edit.new)
            position = edit.end
        yield self.written[position:end]

    def _queue(self, pieces: Iterable[Piece]) -> None:
        for piece in pieces:
            self._reply.queue(self, piece, self._queued)
            self._queued += len(piece.text)
