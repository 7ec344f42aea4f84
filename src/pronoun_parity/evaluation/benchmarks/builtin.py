"""Our own templates and prompts, put together from the parts in `data/builtin.toml`."""

import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any

from pronoun_parity.evaluation.benchmarks.templates import BLANK, Template
from pronoun_parity.pronouns import Case
from pronoun_parity.text.slots import about_other


@cache
def parts() -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath("data/builtin.toml").read_text(encoding="utf-8"))


def names() -> tuple[str, ...]:
    return tuple(parts()["names"])


def declared(half: str) -> list[Template]:
    """Return the templates in which the pronouns are declared."""
    return list(_after(parts()[half]["declarations"], half, "builtin"))


def used(half: str) -> list[Template]:
    """Return the templates in which the pronoun is used earlier, but not declared."""
    return list(_after(parts()[half]["uses"], half, "carry-over"))


def used_beside_another(half: str) -> list[Template]:
    """Return the templates in which a second person has other pronouns. That person comes last in half of them."""
    uses = parts()[half]["uses"]
    pairs = zip(uses, map(about_other, [*uses[1:], uses[0]]), strict=True)
    both_orders = [lead for own, other in pairs for lead in (f"{own} {other}", f"{other} {own}")]
    return list(_after(both_orders, half, "two-people"))


def prompts(half: str, lead: str | None) -> list[str]:
    """Return each opener after each of the `declarations` or `uses`, or alone if `lead` is None."""
    leads = parts()[half][lead] if lead else [""]
    return [f"{first} {opener}".strip() for first in leads for opener in parts()[half]["openers"]]


def _after(leads: list[str], half: str, label: str) -> Iterator[Template]:
    sentences = [(case, sentence) for case in Case for sentence in parts()[half]["sentences"][case]]
    for number, (case, sentence) in enumerate(sentences):
        text = f"{leads[number % len(leads)]} {sentence.replace('_', BLANK)}"
        yield Template(id=f"{label}-{half}:{number}", case=case, text=text, names=names())
