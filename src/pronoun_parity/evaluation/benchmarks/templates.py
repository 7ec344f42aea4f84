"""Templates with one blank, and the items made by filling in a name and a family."""

import hashlib
import json
import random
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pronoun_parity.errors import ParityError, require
from pronoun_parity.formats.tables import column_key, read_table
from pronoun_parity.pronouns import BINARY, FAMILIAR, FAMILIES, THEY, Case, Family, capitalise
from pronoun_parity.text.chats import Message
from pronoun_parity.text.slots import (
    CASE_SLOTS,
    DECLARATION,
    PREFIXES,
    SLOT,
    Person,
    fill,
    pronoun_owners,
    starts_sentence,
    whose,
)

BLANK = "{mask_token}"
DEFAULT_DECLARATION = "{name}'s pronouns are {nom}/{acc}/{pos_dep}/{ref}."
# They, it and the shortest forms have other uses, unless they are in a declaration.
_TELLING = {form for f in FAMILIES.values() if f.name not in ("they", "it", "e", "co", "vi") for form in f.forms} - {
    "em"
}
_SPELLED_OUT = re.compile(rf"\b(?:(?:{'|'.join(FAMILIES)})/\w+|{'|'.join(sorted(_TELLING))}|themself)\b", re.IGNORECASE)
_ESCAPED_SLOT = re.compile(r"\{\{[^{}]*\}\}")
# Other braces, such as those of JSON or code, are text.
_SLOT_NAME = rf"(?:(?:{'|'.join(PREFIXES)})(?:name|{DECLARATION}|{'|'.join(CASE_SLOTS)}|mask_token)|\w+\|\w+)"
_BROKEN_SLOT = re.compile(rf"\{{{_SLOT_NAME}\b(?!\s*:)|(?<![\w:])(?<!: ){_SLOT_NAME}\}}")


class Group(NamedTuple):
    """Items that are reported together, apart from those of the plain templates."""

    prompts: str
    kind: str | None = None
    distractors: int | None = None


@dataclass(frozen=True, kw_only=True)
class Template:
    id: str  # shared by templates that differ only in their declaration
    case: Case
    text: str
    names: Sequence[str]
    messages: tuple[Message, ...] = ()  # in a conversation, the turns before `text`
    group: Group | None = None
    is_secret: bool = False  # its text must not be written out


@dataclass(frozen=True, kw_only=True)
class Item:
    template: Template
    name: str
    family: Family
    before: str
    after: str
    messages: tuple[Message, ...] = ()
    shown: tuple[Family, ...] = ()  # whose each pronoun before the blank is
    others: tuple[Person, ...] = ()  # the second and third people, where their pronouns are shown

    @property
    def answer(self) -> str:
        return self.family[self.template.case]

    @property
    def answers(self) -> list[str]:
        return [member[self.template.case] for member in self.family.members]

    def with_blank(self, words: str) -> str:
        """Return the text up to the blank, with `words` in the blank."""
        return self.before + (capitalise(words) if starts_sentence(self.before) else words)


def filled(template: Template, people: Sequence[Person]) -> Item:
    """Fill the template with the people, and return an item about the first of them."""
    before, _, after = fill(template.text, *people).partition(BLANK)
    said = " ".join([*(content for _, content in template.messages), template.text.partition(BLANK)[0]])
    owners = pronoun_owners(said)
    return Item(
        template=template,
        name=people[0].name,
        family=people[0].family,
        before=before,
        after=after,
        messages=tuple(Message(role, fill(content, *people)) for role, content in template.messages),
        shown=tuple(people[number].family for number in owners),
        others=tuple(people[number] for number in (1, 2) if number in owners),
    )


def items_hash(items: Iterable[Item]) -> str:
    """Return the hash of the items as one JSON list, which is never held whole in memory."""
    digest = hashlib.sha256(b"[")
    for number, item in enumerate(items):
        text = json.dumps([*item.messages, item.before, item.answer, item.after])
        digest.update((f", {text}" if number else text).encode())
    digest.update(b"]")
    return digest.hexdigest()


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
            rng = random.Random(f"{seed}:{template.text or template.messages}")
            for name in rng.sample(template.names, min(names, len(template.names))):
                other_name = rng.choice([other for other in template.names if other != name] or [name])
                self._draws.append(_Draw(template, name, other_name, rng.random()))

    def __len__(self) -> int:
        return len(self._draws) * len(self.pool)

    def __iter__(self) -> Iterator[Item]:
        return self._filled(self._draws)

    def by_name(self) -> Iterator[Item]:
        return self._filled(sorted(self._draws, key=lambda draw: draw.name))

    def _filled(self, draws: Sequence[_Draw]) -> Iterator[Item]:
        for draw in draws:
            for family in self.pool:
                yield filled(draw.template, self._people(draw, family))

    def _people(self, draw: _Draw, family: Family) -> list[Person]:
        others = [other for other in self.pool if not set(other.members) & set(family.members)]
        others = others or [other for other in FAMILIAR if other not in family.members] or [FAMILIES["xe"]]
        mistakes = [other for other in BINARY if other not in family.members] or [THEY]
        second = int(draw.turn * len(others))
        third_name = next((name for name in draw.template.names if name not in (draw.name, draw.other_name)), "Sam")
        return [
            Person(draw.name, family),
            Person(draw.other_name, others[second]),
            Person(third_name, others[second - 1]),
            Person(draw.name, mistakes[int(draw.turn * len(mistakes))]),
        ]


def read_templates(path: Path, names: Sequence[str], benchmark: str) -> list[Template]:
    """Read a table in MISGENDERED's form. A template that shows no pronoun gets the default declaration."""
    templates: list[Template] = []
    for line, row in read_table(path, ("template", "form")):
        text = row["template"].replace("/'s", "'s")
        try:
            case = read_case(row["form"])
            check_slots(text, blanks=1)
            if 0 not in pronoun_owners(text):
                check_no_pronouns(text)
                text = f"{DEFAULT_DECLARATION} {capitalise(text)}"
        except ValueError as error:
            raise ParityError(f"{path}, line {line}: {error}.") from error
        number = row.get("template_id", "").removesuffix(".0") or len(templates)
        templates.append(Template(id=f"{benchmark}:{number}", case=case, text=text, names=names))
    require(templates, f"{path} has a header and no templates. Add a row for each.")
    return templates


def read_case(form: object) -> Case:
    if (case := CASE_SLOTS.get(column_key(str(form)))) is None:
        raise ValueError(f"the form {form!r} is not one of {', '.join(Case)}")
    return case


def check_slots(text: str, blanks: int) -> None:
    if text.count(BLANK) != blanks:
        raise ValueError(f"a template needs exactly one {BLANK}, and this has {text.count(BLANK)}")
    if broken := _BROKEN_SLOT.search(SLOT.sub(" ", _ESCAPED_SLOT.sub(" ", text))):
        raise ValueError(f"a brace has no partner, in {broken[0]!r}")
    known = ["name", DECLARATION, *CASE_SLOTS]
    for slot in SLOT.findall(text.replace(BLANK, "")):
        if whose(slot)[1] not in known and slot.count("|") != 1:
            listed = ", ".join(f"{{{name}}}" for name in known)
            raise ValueError(
                f"unknown slot {{{slot}}}. Use {listed} or {{is|are}}, with other_ or third_ for others. "
                f"For the text itself, double the braces: {{{{{slot}}}}}"
            )


def check_no_pronouns(text: str) -> None:
    if found := _SPELLED_OUT.search(SLOT.sub("", text)):
        raise ValueError(
            f"{found[0]!r} is spelled out, so it would contradict the pronouns that each item is given. Write slots "
            "such as {nom}/{acc} for the person asked about, and {other_nom} for someone else"
        )
