"""Gives the people of a labelled text other pronouns, with their verbs, and keeps the labels."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from pronoun_parity.people.resolver.answers import Span
from pronoun_parity.pronouns import Family
from pronoun_parity.rewriting.replacing import mention_edits
from pronoun_parity.text.edits import Edit, apply_edits
from pronoun_parity.text.grammar.mentions import Mention, find_mentions
from pronoun_parity.training.resolver.labelled import Labelled


@dataclass(frozen=True)
class Recast:
    labelled: Labelled
    edits: list[Edit]

    def moved(self, span: Span) -> Span:
        """Where a span of the original text now is."""
        return _moved(self.edits, [span])[0]


def binary_mentions(texts: Sequence[Labelled]) -> list[list[Mention]]:
    """Each he and she, with its verbs. "He or she" is left out."""
    found = find_mentions([one.text for one in texts], agreement=True, join_and=False)
    return [[mention for mention in mentions if len(mention.families) == 1] for mentions in found]


def recast(
    labelled: Labelled, mentions: Sequence[Mention], targets: Mapping[int, Family], new_names: Sequence[Edit] = ()
) -> Recast:
    """`targets` has the new family of each mention that gets one, by the mention's start."""
    by_start = {edit.start: edit for edit in new_names}
    for mention in mentions:
        if target := targets.get(mention.start):
            by_start |= {edit.start: edit for edit in mention_edits(labelled.text, mention, target)}
    edits = [by_start[start] for start in sorted(by_start)]
    spans = _moved(edits, [(mark.start, mark.end) for mark in labelled.marks])
    marks = [replace(mark, start=start, end=end) for mark, (start, end) in zip(labelled.marks, spans, strict=True)]
    return Recast(replace(labelled, text=apply_edits(labelled.text, edits), marks=marks), edits)


def _moved(edits: list[Edit], spans: list[Span]) -> list[Span]:
    ends = [edit.end for edit in edits]
    shifts = [0, *accumulate(len(edit.new) - len(edit.old) for edit in edits)]
    return [(start + shifts[bisect_right(ends, start)], end + shifts[bisect_right(ends, end)]) for start, end in spans]
