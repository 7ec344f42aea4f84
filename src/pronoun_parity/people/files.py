"""People as a user gives them: in options, in a dictionary, or in a people file."""

import tomllib
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pronoun_parity.errors import ParityError, require, unknown
from pronoun_parity.people.names import plain
from pronoun_parity.people.person import USER_NAME, Person
from pronoun_parity.people.pronoun_sets import parse_pronouns

People = Mapping[str, Any] | Iterable[Person | str] | str | PathLike[str] | None

FORMAT_VERSION = 1
_KEYS = ("name", "names", "pronouns", "titles")
_EXAMPLE = 'Under [people], write a line such as "Robin Lindqvist" = "they".'


def as_people(people: People) -> list[Person]:
    """From a dictionary of names, a people file's path, or a list of people and of strings such as "Robin=they"."""
    if isinstance(people, str) and "=" in people and not Path(people).is_file():
        return [parse_person(people)]
    if isinstance(people, str | PathLike):
        return read_people(Path(people))
    if isinstance(people, Mapping):
        return _without_clash([_person(str(names), about) for names, about in people.items()])
    return [one if isinstance(one, Person) else parse_person(str(one)) for one in people or ()]


def parse_person(spec: str) -> Person:
    """From "Robin Lindqvist, Rob=they". The name "user" stands for the user of a chat."""
    names, equals, pronouns = spec.rpartition("=")
    require(equals, f'{spec!r} does not say which pronouns the person uses. Write it as "{spec}=they".')
    return _person(names, pronouns)


def find_people_file(start: Path) -> Path | None:
    """The nearest parity.toml, or pyproject.toml with people under [tool.parity], in `start` or a folder above it."""
    start = start.resolve()
    for folder in (start, *start.parents):
        if (folder / "parity.toml").is_file():
            return folder / "parity.toml"
        project = folder / "pyproject.toml"
        # Another tool's broken file is no concern of ours.
        if project.is_file() and b"tool.parity" in project.read_bytes() and "people" in _settings(project):
            return project
    return None


def read_people(path: Path) -> list[Person]:
    settings = _settings(path)
    version = settings.get("format_version", FORMAT_VERSION)
    require(version == FORMAT_VERSION, f"{path} has format {version!r}, and this release reads {FORMAT_VERSION}.")
    require("people" in settings, f"{path} lists no people. {_EXAMPLE}")
    people = settings["people"]
    require(isinstance(people, dict | list), f"In {path}, people is not a table. {_EXAMPLE}")
    try:
        return (
            as_people(people) if isinstance(people, dict) else _without_clash([_person("", about) for about in people])
        )
    except ParityError as error:
        raise ParityError(f"In {path}: {error}") from error


def _settings(path: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise ParityError(f"Cannot read the people file {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise ParityError(f"{path} is not in UTF-8, as TOML must be. Save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise ParityError(f"{path} is not valid TOML: {error}. {_EXAMPLE}") from error
    tools = settings.get("tool", {})
    own = tools.get("parity", settings) if isinstance(tools, dict) else None
    if not isinstance(own, dict):
        raise ParityError(f"In {path}, tool and tool.parity must be tables. {_EXAMPLE}")
    return own


def _without_clash(people: list[Person]) -> list[Person]:
    """A person is known by their first name in the list, so two entries that start alike must agree."""
    seen: dict[str, Person] = {}
    for person in people:
        other = seen.setdefault(plain(person.label), person)
        require(
            other.pronouns == person.pronouns,
            f"{', '.join(other.names) or USER_NAME!r} uses {other.pronouns}, "
            f"and {', '.join(person.names) or USER_NAME!r} uses {person.pronouns}, "
            f"but both start with the name {person.label!r}. List each person once, and write "
            'the full name first, as in "Robin Lindqvist": a comma parts two names of one person.',
        )
    return people


def _person(key: str, about: Any) -> Person:
    fields = about if isinstance(about, Mapping) else {"pronouns": about}
    for field in fields:
        if field not in _KEYS:
            raise unknown(f"key for {key or 'a person'}:", field, _KEYS, "A name with a full stop needs quotes.")
    names = [
        *_listed(key, "name"),
        *_listed(fields.get("name", ""), "name"),
        *_listed(fields.get("names", ""), "names"),
    ]
    require(names, 'A person has no name. Give one, as in "Robin Lindqvist=they".')
    pronouns = "/".join(_listed(fields.get("pronouns", ""), "pronouns"))
    require(pronouns or "titles" in fields, f"No pronouns are given for {names[0]}. Give some, such as they.")
    titles = frozenset(title.lower().rstrip(".") for title in _listed(fields.get("titles", ""), "titles"))
    others = tuple(dict.fromkeys(name for name in names if name.lower() not in (USER_NAME, "the user")))
    return Person(
        others,
        parse_pronouns(pronouns) if pronouns else None,
        titles if "titles" in fields else None,
        is_user=len(others) < len(set(names)),
    )


def _listed(value: Any, field: str) -> list[str]:
    parts = value.split(",") if isinstance(value, str) else value
    is_text = isinstance(parts, list | tuple) and all(isinstance(part, str) for part in parts)
    require(is_text, f"{field} must be a string or a list of strings, and is {value!r}.")
    return [" ".join(part.split()) for part in parts if part.strip()]
