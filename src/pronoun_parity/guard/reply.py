"""One reply on its way through the guard.

Give it text, wait for its `checks` with the inspector, and take what it releases. It does no waiting of its own, so
plain and asynchronous callers share it.
"""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import replace
from typing import NamedTuple

from pronoun_parity.checking.findings import Finding, Review
from pronoun_parity.guard.inspector import Conversation, Inspector
from pronoun_parity.guard.sentences import Piece, Splitter, ending, whole_pieces
from pronoun_parity.text.edits import apply_edits

# Takes a finding, with its span in the reply as the model wrote it, and whether it was mended.
Report = Callable[[Finding, bool], None]

_CONTEXT = 4000  # characters of the reply before a sentence that the checker is shown
_LONGEST_NAME = 50


class _Waiting(NamedTuple):
    text: str
    check: Future[Review] | None
    start: int = 0  # of the text, in what the checker was shown


class Reply:
    def __init__(
        self, inspector: Inspector, conversation: Conversation, *, mends: bool = True, report: Report | None = None
    ) -> None:
        self._inspector, self._conversation, self._mends, self._report = inspector, conversation, mends, report
        self._splitter = Splitter()
        self._waiting: list[_Waiting] = []
        self._prose = ""  # as the model wrote it, so that its wrong pronouns still lead back to their person
        self._released = 0
        self._sent_early = 0  # characters of the unfinished sentence
        self._is_checking = conversation.is_about_someone or not mends
        self._has_given_up = False

    @property
    def checks(self) -> list[Future[Review]]:
        return [waiting.check for waiting in self._waiting if waiting.check]

    def add(self, text: str) -> None:
        self._look_for_names(self._splitter.held[-_LONGEST_NAME:] + text)
        self._queue(self._splitter.add(text))

    def end_sentence(self) -> None:
        self._queue(self._splitter.rest())

    def add_whole(self, text: str) -> None:
        self._look_for_names(text)
        self._queue(whole_pieces(text))

    def release(self) -> str:
        """Nothing is held before anyone known has been named, or after a check has failed or been late."""
        parts = []
        for waiting in self._waiting:
            parts.append(self._mended(waiting))
            self._released += len(waiting.text)
        self._waiting.clear()
        if not self._is_checking:
            parts.append(self._splitter.held[self._sent_early :])
            self._released += len(parts[-1])
            self._sent_early = len(self._splitter.held)
        return "".join(parts)

    def _look_for_names(self, text: str) -> None:
        if not self._is_checking and not self._has_given_up:
            self._is_checking = self._conversation.is_someone_named_in(text)

    def _queue(self, pieces: Iterable[Piece]) -> None:
        for text, is_prose in pieces:
            unsent, self._sent_early = text[self._sent_early :], max(0, self._sent_early - len(text))
            if not is_prose:
                self._waiting.append(_Waiting(unsent, None))
                self._prose += "" if self._prose.endswith("\n") else "\n"
                continue
            self._prose = ending(self._prose, _CONTEXT) + text
            start, check = len(self._prose) - len(unsent), None
            if self._is_checking and self._conversation.could_have_finding(text):
                check = self._inspector.check(self._conversation, self._prose, start, fix=self._mends)
            self._waiting.append(_Waiting(unsent, check, start))

    def _mended(self, waiting: _Waiting) -> str:
        text, check, start = waiting
        if not check:
            return text
        if self._has_given_up or (review := self._inspector.result(check)) is None:
            check.cancel()
            self._has_given_up, self._is_checking = True, False
            return text
        for finding in review.findings:
            self._record(finding, self._released - start, finding.is_fixed_by(review.edits[-1]))
        return apply_edits(
            text, (replace(edit, start=edit.start - start, end=edit.end - start) for edit in review.edits[-1])
        )

    def _record(self, finding: Finding, shift: int, is_mended: bool) -> None:
        self._inspector.metrics.findings.labels(finding.rule, "mended" if is_mended else "left").inc()
        if self._report:
            self._report(replace(finding, start=finding.start + shift, end=finding.end + shift), is_mended)
