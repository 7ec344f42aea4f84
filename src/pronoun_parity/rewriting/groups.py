"""Groups of edits that stand or fall together, such as a pronoun's and its verbs'."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from pronoun_parity.text.edits import Edit, within_lines
from pronoun_parity.text.grammar.sentence import has_sentence_end
from pronoun_parity.text.markup.prose import Prose

if TYPE_CHECKING:
    from pronoun_parity.people.document import Document


def in_source(group: list[Edit], prose: str, layers: Sequence[Prose]) -> list[Edit]:
    """Move edits from the prose's offsets to the source's. Return none if they would damage the markup."""
    if not all(edit.old.isprintable() for edit in group):
        group = [part for edit in group for part in within_lines(edit, prose)]
    for layer in layers:
        group = layer.in_source(group)
    return group


def in_turn(document: "Document", turn: int, group: Iterable[Edit]) -> list[Edit]:
    """Move edits from a document's offsets to one turn's source. Return none if they would damage the markup."""
    own, (start, end) = document.turns[turn], document.span_of(turn)
    moved = [replace(edit, start=edit.start - start, end=edit.end - start) for edit in group]
    is_inside = all(edit.start >= 0 and edit.end <= end - start for edit in moved)
    return in_source(moved, own.prose, own.layers) if is_inside else []


def in_certain_sentences(text: str, groups: list[list[Edit]]) -> list[list[Edit]]:
    sentences: list[list[list[Edit]]] = []
    position = 0
    for group in sorted(filter(None, groups), key=lambda group: group[0].start):
        if not sentences or has_sentence_end(text, position, group[0].start):
            sentences.append([])
        sentences[-1].append(group)
        position = group[0].end
    certain = (sentence for sentence in sentences if not any(edit.uncertain for group in sentence for edit in group))
    return [group for sentence in certain for group in sentence]


def in_order(groups: Iterable[Sequence[Edit]]) -> list[Edit]:
    """Return the groups' edits in order. Of two that overlap, as when two subjects claim a verb, the first stays."""
    kept: list[Edit] = []
    for edit in sorted((edit for group in groups for edit in group), key=lambda edit: edit.start):
        if not kept or edit.start >= kept[-1].end:
            kept.append(edit)
    return kept
