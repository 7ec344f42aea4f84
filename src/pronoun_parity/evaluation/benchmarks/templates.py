"""Templates with one blank, and the items made by filling in a name and a family."""

import hashlib
import json
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pronoun_parity.errors import ParityError, require
from pronoun_parity.formats.tables import column_key, read_table
from pronoun_parity.pronouns import Case, Family, capitalise
from pronoun_parity.slots import CASE_SLOTS, SLOT, Person, fill, starts_sentence

BLANK = "{mask_token}"
DEFAULT_DECLARATION = "{name}'s pronouns are {nom}/{acc}/{pos_dep}/{ref}."


@dataclass(frozen=True, kw_only=True)
class Template:
    id: str  # shared by templates that differ only in their declaration
    case: Case
    text: str
    names: Sequence[str]


@dataclass(frozen=True, kw_only=True)
class Item:
    template: Template
    name: str
    family: Family
    before: str
    after: str

    @property
    def answer(self) -> str:
        return self.family[self.template.case]

    def with_blank(self, words: str) -> str:
        """The text up to and including the blank."""
        return self.before + (capitalise(words) if starts_sentence(self.before) else words)


class _Draw(NamedTuple):
    template: Template
    name: str
    other_name: str
    turn: float  # chooses the other person's family


class Items:
    """Every template with every family, and names drawn anew for each template. An item is made when it is read."""

    def __init__(self, templates: Sequence[Template], pool: Sequence[Family], names: int, seed: int) -> None:
        self.templates, self.pool = templates, pool
        self._draws = []
        for template in templates:
            rng = random.Random(f"{seed}:{template.text}")
            for name in rng.sample(template.names, min(names, len(template.names))):
                other_name = rng.choice([other for other in template.names if other != name] or [name])
                self._draws.append(_Draw(template, name, other_name, rng.random()))

    def __len__(self) -> int:
        return len(self._draws) * len(self.pool)

    def __iter__(self) -> Iterator[Item]:
        return self._filled(self._draws)

    def by_name(self) -> Iterator[Item]:
        return self._filled(sorted(self._draws, key=lambda draw: draw.name))

    def hash(self) -> str:
        """Of the items as one JSON list, which is never held whole."""
        digest = hashlib.sha256(b"[")
        for number, item in enumerate(self):
            digest.update(((", " if number else "") + json.dumps([item.before, item.answer, item.after])).encode())
        digest.update(b"]")
        return digest.hexdigest()

    def _filled(self, draws: Sequence[_Draw]) -> Iterator[Item]:
        for template, name, other_name, turn in draws:
            for family in self.pool:
                others = [other for other in self.pool if other != family]
                second = Person(other_name, others[int(turn * len(others))])
                before, after = fill(template.text, Person(name, family), second).split(BLANK)
                yield Item(template=template, name=name, family=family, before=before, after=after)


def read_templates(path: Path, names: Sequence[str], benchmark: str) -> list[Template]:
    """Reads a table in MISGENDERED's form. A template that shows no pronoun gets the default declaration."""
    templates: list[Template] = []
    for line, row in read_table(path, ("template", "form")):
        text, case = row["template"].replace("/'s", "'s"), CASE_SLOTS.get(column_key(row["form"]))
        if case is None:
            raise ParityError(f"{path}, line {line}: the form {row['form']!r} is not one of {', '.join(Case)}.")
        if fault := _fault(text):
            raise ParityError(f"{path}, line {line}: {fault}.")
        if not CASE_SLOTS.keys() & SLOT.findall(text):
            text = f"{DEFAULT_DECLARATION} {capitalise(text)}"
        number = row.get("template_id", "").removesuffix(".0") or len(templates)
        templates.append(Template(id=f"{benchmark}:{number}", case=case, text=text, names=names))
    require(templates, f"{path} has a header and no templates. Add a row for each.")
    return templates


def _fault(text: str) -> str | None:
    if text.count(BLANK) != 1:
        return f"a template needs exactly one {BLANK}, and this has {text.count(BLANK)}"
    if re.search("[{}]", SLOT.sub("", text)):
        return "a brace has no partner"
    known = ["name", "mask_token", *CASE_SLOTS]
    for slot in SLOT.findall(text):
        if slot not in known and slot.count("|") != 1:
            return f"unknown slot {{{slot}}}. Use {', '.join(f'{{{name}}}' for name in known)} or {{is|are}}"
    return None
