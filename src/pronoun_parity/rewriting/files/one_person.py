"""Rewriting files for one person."""

from collections.abc import Sequence

from pronoun_parity.documents.batches import read_batches
from pronoun_parity.documents.options import ReadOptions
from pronoun_parity.documents.parts import Document, documents_of
from pronoun_parity.documents.shards import Shard
from pronoun_parity.people.names import find_names, occurs
from pronoun_parity.progress import progress
from pronoun_parity.rewriting.changes import Change, nearest_names, never_named, split_names
from pronoun_parity.rewriting.files.declarations import settle
from pronoun_parity.rewriting.files.outcomes import Outcome, Place
from pronoun_parity.rewriting.files.settings import RewriteSettings
from pronoun_parity.rewriting.groups import in_order
from pronoun_parity.rewriting.rewriter import Rewriter, edit_person
from pronoun_parity.text.chats import TOOL
from pronoun_parity.text.markup.reading import read_prose


def check_is_named(person: str, shards: Sequence[Shard], options: ReadOptions) -> None:
    """Fail unless a document names the person. It reads up to the first that does, and needs no model."""
    names, similar = split_names(person), list[str]()
    with progress("Looking for the name", None) as advance:
        for batch in (batch for shard in shards for batch in read_batches(shard, options)):
            others = set(similar)
            for document in documents_of(batch):
                proses = [read_prose(part.text, document.markup, with_outline=True)[0] for part in document.parts]
                if occurs(names, "\n\n".join([*proses, *(part.name or "" for part in document.parts)])):
                    return
                others.update(name.text for prose in proses for name in find_names(prose))
            similar = nearest_names(names, others)
            advance(len(batch.records))
    raise never_named(person, similar)


def outcome_for_person(rewriter: Rewriter, document: Document, key: str, settings: RewriteSettings) -> Outcome:
    """Return the person's edits. Their declaration changes too, unless --declarations or --role keeps it.

    A rejected reply may be there to show the mistake, so it is left unless --field names it.
    """
    policy = settings.declarations
    parts = [part._replace(text="") if part.is_rejected and not settings.fields else part for part in document.parts]
    found = edit_person(rewriter, parts, markup=document.markup, key=key)
    titles = [[] if part.is_context else listed for part, listed in zip(parts, found.titles, strict=True)]
    outcome, kept_declaration = Outcome([], [], titles), None
    for index, (part, changes) in enumerate(zip(parts, found.changes, strict=True)):
        allowed: list[Change] = []
        for change in changes:
            is_declaration, place = change.edits[0].rule == "declaration", Place(index, change.edits[0].start)
            if not (part.is_context or (is_declaration and policy in ("keep", "skip"))):
                allowed.append(change)
            elif change.is_made and is_declaration:
                kept_declaration = kept_declaration or place
            elif change.is_made and part.role != TOOL:
                outcome.disagreeing = outcome.disagreeing or place
        outcome.changes.append(allowed)
        outcome.edits.append(in_order(change.edits for change in allowed if change.is_made))
    if not any(outcome.edits):
        outcome.disagreeing = None
    elif kept_declaration:
        settle(document, outcome, kept_declaration, policy)
    return outcome
