"""The work on one batch, which may be done in another process: from documents to outcomes."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, compress

from pronoun_parity.documents.batches import Batch
from pronoun_parity.documents.parts import Document, document_of
from pronoun_parity.formats.records import Record
from pronoun_parity.pronouns import BINARY
from pronoun_parity.rewriting.files.declarations import Declarations, find_disagreement
from pronoun_parity.rewriting.files.one_person import outcome_for_person
from pronoun_parity.rewriting.files.outcomes import Outcome
from pronoun_parity.rewriting.files.settings import RewriteSettings
from pronoun_parity.rewriting.groups import in_order
from pronoun_parity.rewriting.rewriter import Rewriter, edit_changes, edit_texts
from pronoun_parity.text.grammar.spacy_model import claim_process

_KEY_CHARACTERS = 1000
# Draws rest on these where a record has them, so that what a seed gives does not depend on its other fields.
_FIRST_FIELDS = ("text", "messages.content", "conversations.value", "conversations.content", "conversation.content")


@dataclass
class Work:
    documents: list[Document]  # those in the --fraction
    keys: list[str]  # what each one's draws rest on
    markup: str | None
    is_by_line: bool
    outside_fraction: int


@dataclass
class Done:
    outcomes: dict[int, Outcome]  # by record, where there is anything to say
    outside_fraction: int


@dataclass
class DocumentEditor:
    """A function from documents to outcomes that builds its rewriter in each worker. Only for our own processes."""

    settings: RewriteSettings

    @cached_property
    def _rewriter(self) -> Rewriter:
        return self.settings.build()

    @cached_property
    def _declarations(self) -> Declarations:
        sources, settings = self._rewriter.sources or BINARY, self.settings
        return Declarations(sources, settings.declarations, keep_quotes=bool(settings.keep_quotes))

    def work_of(self, batch: Batch) -> Work:
        settings, records = self.settings, [record for record in batch.records if record.cells]
        keys = [self._key(record, batch.format) for record in records] if settings.draws else [""] * len(records)
        total = len(records)
        if settings.fraction < 1:
            chosen = [(record, key) for record, key in zip(records, keys, strict=True) if settings.chooses(key)]
            records, keys = [record for record, _ in chosen], [key for _, key in chosen]
        documents = [document_of(record, batch.markup) for record in records]
        return Work(documents, keys, batch.markup, batch.format == "text", total - len(records))

    def _key(self, record: Record, file_format: str) -> str:
        """Return the key for a record's random draws. File names, formats and workers play no part in it."""
        cells = [cell for cell in record.cells if self.settings.fields or cell.field in _FIRST_FIELDS] or record.cells
        text = " ".join(cell.text[:_KEY_CHARACTERS] for cell in cells)[:_KEY_CHARACTERS]
        opening = re.split("[\r\n]", text)[0] if file_format == "text" else text
        return f"{record.number}:{' '.join(opening.split())}"

    def __call__(self, work: Work) -> Done:
        claim_process()
        if not self.settings.person:
            return Done(self._for_everyone(work), work.outside_fraction)
        outcomes = {
            document.record: outcome_for_person(self._rewriter, document, key, self.settings)
            for document, key in zip(work.documents, work.keys, strict=True)
        }
        return Done(outcomes, work.outside_fraction)

    def _for_everyone(self, work: Work) -> dict[int, Outcome]:
        parts = [part for document in work.documents for part in document.parts]
        starts = [0, *accumulate([len(document.parts) for document in work.documents])]
        texts = ["" if part.is_context else part.text for part in parts]
        keys = work.keys
        if len(keys) != len(parts):
            keys = [key for document, key in zip(work.documents, keys, strict=True) for _ in document.parts]
        if self.settings.is_interactive:
            changes = edit_changes(self._rewriter, texts, markup=work.markup, keys=keys)
            edits = [in_order(change.edits for change in of_text) for of_text in changes]
        else:
            changes, edits = [], edit_texts(self._rewriter, texts, markup=work.markup, keys=keys)
        declaring = self._declarations.declaring([part.text for part in parts], has_markup=bool(work.markup))
        of_note = declaring.union(compress(range(len(parts)), edits))
        outcomes = {}
        for index in sorted({bisect_right(starts, part) - 1 for part in of_note}):
            document, start, end = work.documents[index], starts[index], starts[index + 1]
            outcome = outcomes[document.record] = Outcome(edits[start:end], changes[start:end])
            if not declaring.isdisjoint(range(start, end)):
                target = self._rewriter.target_for(work.keys[index])
                self._declarations.reconcile(document, outcome, target, is_one_line=work.is_by_line)
            if self.settings.roles:
                outcome.disagreeing = find_disagreement(document, outcome, self._rewriter.sources or BINARY)
        return outcomes
