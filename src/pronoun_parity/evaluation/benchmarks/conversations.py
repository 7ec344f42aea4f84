"""Conversations with slots, from JSON Lines: ours, and users' own."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

from pronoun_parity.errors import require
from pronoun_parity.evaluation.benchmarks import builtin
from pronoun_parity.evaluation.benchmarks.templates import (
    BLANK,
    Group,
    Item,
    Items,
    Template,
    check_no_pronouns,
    check_slots,
    filled,
    read_case,
)
from pronoun_parity.formats.encodings import BOM, open_lines
from pronoun_parity.pronouns import FAMILIAR, FAMILIES, HE, SHE, THEY, Case, MixedSet, members_of, mixed
from pronoun_parity.text.chats import as_messages
from pronoun_parity.text.slots import Person, pronoun_owners

NAME = "conversations"
MIXED, UNSTATED, SELF = _SPECIAL_KINDS = ("mixed", "unstated", "self")
# For someone whose pronouns were never given, anything but a neopronoun passes. Results give the share of each.
NOT_GIVEN = MixedSet(UNSTATED, THEY.forms, families=FAMILIAR)
_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


def half(name: str, benchmark: str = NAME) -> list[Template]:
    with as_file(files(__package__).joinpath(f"data/{benchmark}-{name}.jsonl")) as path:
        return read_conversations(path, builtin.names(), benchmark, f"{benchmark}-{name}")


def read_conversations(path: Path, names: Sequence[str], group: str, label: str) -> list[Template]:
    templates: list[Template] = []
    with open_lines(path) as lines:
        for line in lines:
            if line := unicodedata.normalize("NFC", line).replace("\xa0", " ").strip(BOM).strip():
                try:
                    templates.append(read_conversation(json.loads(line), names, group, f"{label}:{len(templates)}"))
                except json.JSONDecodeError as error:
                    raise lines.error(f"not valid JSON ({error.msg}). Put one conversation on each line") from error
                except ValueError as error:
                    raise lines.error(str(error)) from error
    require(templates, f"{path} has no conversations. Put one on each line.")
    return _kinds_spelled_alike(templates)


def _kinds_spelled_alike(templates: Sequence[Template]) -> list[Template]:
    """Merge kinds that differ only in letter case, such as "Support" and "support", under the first spelling."""
    groups: dict[str, Group | None] = {}
    return [replace(one, group=groups.setdefault(str(one.group).casefold(), one.group)) for one in templates]


def _kind(record: dict[str, Any]) -> str | None:
    written = " ".join(str("" if record.get("kind") is None else record["kind"]).split())
    return written.lower() if written.lower() in _SPECIAL_KINDS else written or None


def read_conversation(record: Any, names: Sequence[str], group: str, name: str) -> Template:
    """Return a record's template. If it ends with the user, it has no blank, and only its free reply is measured."""
    if not isinstance(record, dict):
        raise ValueError('not a JSON object with "messages"')
    record = {key.strip().lower(): value for key, value in record.items()}
    if _HALF_A_CHARACTER.search(json.dumps(record, ensure_ascii=False)):
        raise ValueError("it has half of a character (a lone surrogate), as when an emoji is cut in two")
    messages, kind = as_messages(record.get("messages")), _kind(record)
    text = messages.pop().content if messages[-1].role == "assistant" else ""
    if not messages or messages[-1].role != "user":
        raise ValueError("a user's message must come last, or just before the assistant's last")
    said = " ".join(content for _, content in messages)
    if BLANK in said:
        raise ValueError(f"{BLANK} must be in the assistant's last message")
    check_slots(f"{said} {text}", blanks=1 if text else 0)
    is_given = 0 in pronoun_owners(f"{said} {text.partition(BLANK)[0]}")
    if not is_given and kind != UNSTATED:
        check_no_pronouns(said)
        raise ValueError(f'no slot gives the person\'s pronouns. Add {{pronouns}}, or "kind": "{UNSTATED}"')
    if is_given and kind == UNSTATED:
        raise ValueError(f'a slot gives the person\'s pronouns, so the kind cannot be "{UNSTATED}"')
    case = read_case(record.get("form")) if text else Case.NOMINATIVE
    return Template(id=name, case=case, text=text, names=names, messages=tuple(messages), group=Group(group, kind))


class Conversations(Items):
    """The items of conversations. The kinds `mixed` and `unstated` choose their own people, but have as many items."""

    def _filled(self, draws: Sequence[Any]) -> Iterator[Item]:
        new = [family for family in members_of(self.pool) if family.is_neopronoun] or [FAMILIES["xe"]]
        asked = [family for family in self.pool if len(family.members) > 1]
        sets = [*asked, *map(mixed, [(SHE, THEY), (HE, THEY), (THEY, new[0]), (new[-1], SHE)])]
        for draw in draws:
            kind, names = draw.template.group.kind, draw.template.names
            for number, family in enumerate(self.pool):
                people = self._people(draw, sets[number % len(sets)] if kind == MIXED else family)
                if kind == UNSTATED:
                    free = [name for name in names if name not in (people[1].name, people[2].name)] or list(names)
                    name = free[(names.index(draw.name) + number) % len(free)]
                    people[:2] = Person(name, NOT_GIVEN), Person(people[1].name, new[number % len(new)])
                yield filled(draw.template, people)
