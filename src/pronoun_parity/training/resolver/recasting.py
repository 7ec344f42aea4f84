"""Changes words of a labelled text, and keeps its labels."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from pronoun_parity.people.names import find_names
from pronoun_parity.people.resolver.interface import WORD
from pronoun_parity.people.words import GENDERED_WORD, Gender, counterpart, plain_word
from pronoun_parity.pronouns import FAMILIES, Family
from pronoun_parity.rewriting.groups import in_order
from pronoun_parity.rewriting.replacing import mention_edits
from pronoun_parity.text.edits import Edit, apply_edits, replacing
from pronoun_parity.text.grammar.mentions import find_mentions
from pronoun_parity.text.sentences import Span
from pronoun_parity.training.resolver.labelled import FIRST_PERSON, Form, Labelled, Mark

_SOUGHT = [FAMILIES[name] for name in ("he", "she", "they", "xe", "xe-xyr", "ze", "ze-hir", "ey", "fae")]
_GENDERS = {"he": Gender.MASCULINE, "she": Gender.FEMININE}


def prepared(texts: Sequence[Labelled]) -> list[Labelled]:
    """Find each text's pronouns with their verbs, and make its marks those that the networks learn."""
    found = find_mentions([one.text for one in texts], families=_SOUGHT, agreement=True, join_and=False)
    return [
        replace(one, marks=list(_learnt_marks(one)), mentions=[own for own in mentions if len(own.families) == 1])
        for one, mentions in zip(texts, found, strict=True)
    ]


def _learnt_marks(labelled: Labelled) -> Iterator[Mark]:
    """Leave out "I", and widen a corpus's names to their titles. LitBank calls "Mr. Pett, who" a description."""
    surnames = {(mark.entity, labelled.written(mark).split()[-1]) for mark in labelled.marks if mark.form is Form.NAME}
    for mark in (mark for mark in labelled.marks if labelled.written(mark).lower() not in FIRST_PERSON):
        is_name = mark.form is Form.NAME or (
            mark.form is Form.NOUN and (mark.entity, labelled.written(mark)) in surnames
        )
        if is_name and labelled.has_all_names and not labelled.has_all_words:
            first = max(0, mark.start - 40)
            names = [one for one in find_names(labelled.text[first : mark.end]) if first + one.end == mark.end]
            is_wider = names and (names[0].title or mark.form is Form.NOUN)
            mark = replace(mark, start=min(mark.start, first + names[0].start), form=Form.NAME) if is_wider else mark
        yield mark


def recast(labelled: Labelled, targets: dict[int, Family], other_edits: Iterable[Edit] = ()) -> Labelled:
    """Give each mention that starts at a key of `targets` that family. The result's mentions have no verbs."""
    groups = [
        mention_edits(labelled.text, one, targets[one.start]) for one in labelled.mentions if one.start in targets
    ]
    edits = in_order([*groups, list(other_edits)])
    ends = [edit.end for edit in edits]
    shifts = [0, *accumulate(len(edit.new) - len(edit.old) for edit in edits)]

    def moved(start: int, end: int) -> dict[str, int]:
        return {"start": start + shifts[bisect_right(ends, start)], "end": end + shifts[bisect_right(ends, end)]}

    marks = [replace(mark, **moved(mark.start, mark.end)) for mark in labelled.marks]  # type: ignore[arg-type]
    mentions = [
        replace(one, **moved(one.start, one.end), families=(targets.get(one.start, one.families[0]),), verbs=[])  # type: ignore[arg-type]
        for one in labelled.mentions
    ]
    return replace(labelled, text=apply_edits(labelled.text, edits), marks=marks, mentions=mentions)


def regendered(labelled: Labelled, marks: Iterable[Mark], family: Family) -> Iterator[Edit]:
    """Yield the edits that make the gendered nouns and titles among the marks go with a family."""
    gender = _GENDERS.get(family.name, Gender.NEITHER)
    for mark in marks:
        span = _gendered_word(labelled.text, mark)
        old = plain_word(labelled.text[slice(*span)]) if span else ""
        if span and (new := counterpart(old, gender, is_title=mark.form is Form.NAME)) and new != old:
            yield replacing(labelled.text, *span, new, "noun")


def _gendered_word(text: str, mark: Mark) -> Span | None:
    if mark.form is Form.NAME:
        word = GENDERED_WORD.match(text, mark.start, mark.end)
        return word.span() if word and WORD.search(text, word.end(), mark.end) else None
    word = GENDERED_WORD.search(text, mark.start, mark.end) if mark.form is Form.NOUN else None
    return word.span() if word else None
