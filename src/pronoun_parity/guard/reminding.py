"""The one line that tells a model who uses which pronouns."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pronoun_parity.people.person import Person
from pronoun_parity.people.pronoun_sets import PronounSet


def reminder(people: Iterable[Person]) -> str:
    """In the order of the names, so that a server's cache of the prompt holds from turn to turn."""
    sentences = {f"Refer to {_name(person)} {_how(person.pronouns)}." for person in people if person.pronouns}
    return " ".join(["Use the right pronouns.", *sorted(sentences)])


def _name(person: Person) -> str:
    if not person.names:
        return "the user"
    name = " ".join(person.names[0].split())
    return f"the user's {name[3:]}" if name.lower().startswith("my ") else name


def _how(pronouns: PronounSet) -> str:
    if pronouns.is_any or not pronouns.families:
        return "with any pronouns" if pronouns.is_any else "by name, with no pronouns"
    return "as " + " or ".join("/".join(family.words) for family in pronouns.families)


def with_line(messages: Sequence[Mapping[str, Any]], line: str) -> list[Mapping[str, Any]]:
    """At the end of the system prompt, since many chat templates refuse a second one."""
    first = messages[0]
    if first.get("role") not in ("system", "developer"):
        return [{"role": "system", "content": line}, *messages]
    content = first.get("content")
    longer = [*content, {"type": "text", "text": line}] if isinstance(content, list) else f"{content or ''}\n{line}"
    return [{**first, "content": longer}, *messages[1:]]
