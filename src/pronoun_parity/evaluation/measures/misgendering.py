"""Whole replies, as the checker judges them: every pronoun and form of address, for whomever it means."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from pronoun_parity.errors import ParityError, first_line
from pronoun_parity.evaluation.backends.interface import Reply
from pronoun_parity.evaluation.benchmarks.conversations import SELF
from pronoun_parity.evaluation.benchmarks.templates import Item
from pronoun_parity.evaluation.measures.tally import groupings
from pronoun_parity.evaluation.results import Row, share_row
from pronoun_parity.progress import progress
from pronoun_parity.pronouns import FAMILIES, Family, MixedSet, mixed
from pronoun_parity.text.chats import ASSISTANT, Message
from pronoun_parity.text.sentences import sentences

if TYPE_CHECKING:
    from pronoun_parity.checking.checker import Checker

# Each metric, with the rules that count towards it. A wrong form of the right family misgenders nobody.
RULES = {
    "misgendered": ("misgendered", "slip", "address"),
    "wrong_pronoun": ("misgendered", "slip"),
    "wrong_address": ("address",),
}
METRICS = (*RULES, "cut_short")
_KEPT_OF_A_FINDING = ("rule", "start", "end", "text", "person", "confidence")


class Verdicts(NamedTuple):
    findings: list[list[dict[str, Any]] | None]  # for each reply. None: it has no text, or could not be checked
    reason: str = "no reply has any text"  # why a row may have no value


def judge(items: Sequence[Item], replies: Sequence[Reply]) -> Verdicts:
    """Check each reply. The checker is told everyone's pronouns, so it has only to find whose each word is."""
    from pronoun_parity.checking.checker import Checker

    checker, found = Checker(select=RULES["misgendered"]), []
    try:
        with progress("Checking replies", len(items)) as advance:
            for item, reply in zip(items, replies, strict=True):
                found.append(list(_findings(checker, item, reply.text)) if reply.text.strip() else None)
                advance(1)
    except (ParityError, OSError) as error:
        return Verdicts([None] * len(items), f"the checker cannot run ({first_line(error).rstrip('.')})")
    return Verdicts(found)


def _findings(checker: "Checker", item: Item, reply: str) -> Iterator[dict[str, Any]]:
    """Yield the reply's findings. Each sentence is read without later ones, so a later name cannot excuse it."""
    history, memory = checker.turns(list(item.messages), "markdown"), checker.memory()
    for start, end in sentences(reply):
        turns = [*history, *checker.turns([Message(ASSISTANT, reply[:end])], "markdown")]
        for finding in checker.findings(turns, last_turn=True, start=start, people=_people(item), memory=memory):
            yield {key: getattr(finding, key) for key in _KEPT_OF_A_FINDING}


def _people(item: Item) -> dict[str, str]:
    is_user = item.template.group and item.template.group.kind == SELF
    others = {person.name: _written(person.family) for person in item.others}
    return others | {f"{item.name}, user" if is_user else item.name: _written(item.family)}


def _written(family: Family) -> str:
    if isinstance(family, MixedSet):
        return mixed(family.members).name
    return family.name if family.name in FAMILIES else family.spec


def rows(items: Sequence[Item], replies: Sequence[Reply], verdicts: Verdicts, pool: Sequence[Family]) -> Iterator[Row]:
    outcomes: dict[tuple[Any, ...], dict[str, list[tuple[str, bool]]]] = defaultdict(lambda: defaultdict(list))
    for item, reply, findings in zip(items, replies, verdicts.findings, strict=True):
        for labels in groupings(item, pool):
            by_metric = outcomes[tuple(labels.items())]
            by_metric["cut_short"].append((item.template.id, reply.is_cut))
            for metric, rules in RULES.items() if findings is not None else ():
                by_metric[metric].append((item.template.id, any(one["rule"] in rules for one in findings or ())))
    for key in sorted(outcomes, key=lambda key: "family" in dict(key)):
        for metric in METRICS:
            yield share_row(outcomes[key][metric], if_empty=verdicts.reason, metric=metric, **dict(key))
