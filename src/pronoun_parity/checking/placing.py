"""From the rules' faults to findings: in the source's offsets, with the policy's verdict, and without the exempt."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from pronoun_parity.checking.exemptions import ignored
from pronoun_parity.checking.findings import Finding, Fix
from pronoun_parity.checking.rules.rule import Fault
from pronoun_parity.checking.scene import Scene
from pronoun_parity.people.policy import applied
from pronoun_parity.rewriting.groups import in_turn
from pronoun_parity.text.markup.other_markups import ONLY_CHECKED
from pronoun_parity.text.sentences import Span


def as_findings(scene: Scene, faults: Iterable[tuple[str, Fault]]) -> Iterator[Finding]:
    """`faults` come with their rules' names. A word is reported once, by the first fault that has it."""
    document, quotations = scene.document, scene.reading.quotations
    ignored_in = cache(lambda turn, rule: ignored(document.turns[turn].source, rule))
    placed: list[tuple[str, Fault, int, Span, bool]] = []
    taken: set[tuple[int, int]] = set()
    for rule, fault in faults:
        turn = document.turn_at(fault.start)
        span = fault.in_source or document.source_span(fault.start, fault.end) if turn in scene.checked else None
        if not span or span[0] < (scene.checked_from[turn] or 0) or span[0] in ignored_in(turn, rule):
            continue
        if (turn, span[0]) not in taken:
            taken.update((turn, place) for place in range(*span))
            placed.append((rule, fault, turn, span, not fault.in_source and quotations.covers(fault.start, fault.end)))
    claims = [fault.claim for _, fault, *_, is_quoted in placed if fault.claim and not is_quoted]
    sure = applied(scene.reading, claims)
    for rule, fault, turn, span, is_quoted in placed:
        person, is_confident = fault.person, fault.may_apply and (fault.claim is None or fault.start in sure)
        yield Finding(
            *span,
            rule=rule,
            person=person.label if person else "",
            confidence=round(min(fault.confidence, 1.0), 4),
            fix=None if is_quoted else _fix(scene, turn, fault, is_confident),
            message=turn if document.is_chat else None,
            text=document.turns[turn].source[span[0] : span[1]],
            explanation=fault.explanation,
            pronouns=person.pronouns if person else None,
            is_user=bool(person and person.is_user),
            is_quoted=is_quoted,
        )


def _fix(scene: Scene, turn: int, fault: Fault, is_confident: bool) -> Fix | None:
    source = scene.document.turns[turn].source
    edits = in_turn(scene.document, turn, fault.mend()) if fault.mend else []
    # Text before the checked part may have been sent already.
    if not edits or edits[0].start < (scene.checked_from[turn] or 0):
        return None
    is_confident &= scene.document.turns[turn].markup not in ONLY_CHECKED
    return Fix(tuple(replace(edit, old=source[edit.start : edit.end]) for edit in edits), is_confident)
