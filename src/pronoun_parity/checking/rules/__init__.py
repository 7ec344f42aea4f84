"""The rules. Where two find the same word, the first of them reports it."""

from collections.abc import Iterable, Sequence

from pronoun_parity.checking.rules import address, form, former_name, generic, misgendered, slip
from pronoun_parity.checking.rules.rule import Fault, Rule
from pronoun_parity.checking.scene import Scene
from pronoun_parity.errors import require, unknown

RULES = {
    rule.name: rule for rule in (misgendered.RULE, address.RULE, slip.RULE, form.RULE, generic.RULE, former_name.RULE)
}

Names = str | Iterable[str] | None


def choose_rules(select: Names, ignore: Names) -> list[Rule]:
    """`select` replaces the default rules, and `ignore` then takes some away."""
    chosen = _named(select) or {name for name, rule in RULES.items() if rule.is_default}
    rules = [rule for name, rule in RULES.items() if name in chosen - _named(ignore)]
    require(rules, "Every rule is ignored, so nothing would be checked. Leave at least one.")
    return rules


def find_faults(scene: Scene, rules: Sequence[Rule]) -> list[tuple[str, Fault]]:
    """Read the words that the rules have in question, and return their faults, each with its rule's name."""
    scene.reading.read([start for rule in rules for start in rule.questions(scene)])
    return [(rule.name, fault) for rule in rules for fault in rule.faults(scene)]


def _named(names: Names) -> set[str]:
    lists = [names] if isinstance(names, str) else names or ()
    found = {name.strip().lower() for listed in lists for name in listed.split(",") if name.strip()}
    for name in sorted(found - {*RULES, "all"}):
        raise unknown("rule", name, [*RULES, "all"])
    return set(RULES) if "all" in found else found
