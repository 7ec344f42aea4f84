"""From the rules' faults to findings: in the source's offsets, without those that are exempt."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from pronoun_parity.checking.exemptions import Spans, block_quotations, ignored
from pronoun_parity.checking.findings import Finding, Fix
from pronoun_parity.checking.rules.rule import CONFIDENT, Fault
from pronoun_parity.checking.scene import Scene, Turn
from pronoun_parity.rewriting.groups import in_source
from pronoun_parity.text.grammar.protected import Protected


def as_findings(scene: Scene, faults: Iterable[tuple[str, Fault]]) -> Iterator[Finding]:
    """`faults` come with their rules' names. A word is reported once, by the first rule that finds it."""
    ignored_in = cache(lambda turn, rule: ignored(scene.turns[turn].source, rule))
    quoted_in = cache(lambda turn: Protected(scene.turns[turn].prose, quotes=True))
    blocks_in = cache(lambda turn: Spans(block_quotations(scene.turns[turn].source, scene.markup)))
    reported = set()
    for rule, fault in faults:
        word, turn, person = fault.word, scene.turns[fault.word.turn], fault.person
        span = turn.source_span(word.start, word.end)
        if span is None or (word.turn, word.start) in reported or span[0] in ignored_in(word.turn, rule):
            continue
        reported.add((word.turn, word.start))
        is_quoted = quoted_in(word.turn).covers(word.start, word.end) or span[0] in blocks_in(word.turn)
        yield Finding(
            *span,
            rule=rule,
            person=person.label if person else "",
            confidence=round(min(fault.confidence, 1.0), 4),
            fix=None if is_quoted else _fix(turn, fault),
            message=word.turn if scene.is_chat else None,
            text=turn.source[span[0] : span[1]],
            explanation=fault.explanation,
            pronouns=person.pronouns if person else None,
            is_user=bool(person and person.is_user),
            is_quoted=is_quoted,
        )


def _fix(turn: Turn, fault: Fault) -> Fix | None:
    edits = in_source(list(fault.mend()), turn.prose, turn.layers) if fault.mend else []
    # Text before the checked part may have been sent already.
    if not edits or edits[0].start < (turn.checked_from or 0):
        return None
    as_written = (replace(edit, old=turn.source[edit.start : edit.end]) for edit in edits)
    return Fix(tuple(as_written), fault.may_apply and fault.confidence >= CONFIDENT)
