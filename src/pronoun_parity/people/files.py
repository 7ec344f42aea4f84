"""People as a user gives them: in options, in a dictionary, or in a people file."""

import tomllib
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from pronoun_parity.errors import ParityError, require, unknown
from pronoun_parity.people.names import is_role, parse_name, plain
from pronoun_parity.people.person import USER_NAME, Person
from pronoun_parity.people.pronoun_sets import parse_pronouns
from pronoun_parity.people.words import Gender

People = Mapping[str, Any] | Iterable[Person | str] | str | PathLike[str] | None

FORMAT_VERSION = 1
_KEYS = ("name", "names", "pronouns", "titles", "nouns", "former_names")
_NOUNS = {"feminine": Gender.FEMININE, "masculine": Gender.MASCULINE, "neutral": Gender.NEITHER}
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


def gather_people(files: Iterable[Path], specs: Iterable[str] = ()) -> list[Person]:
    """Return the people of these files, which must agree, and then those of strings, which overrule them."""
    listed = _without_clash([person for file in files for person in read_people(file)])
    return [*listed, *_without_clash(list(map(parse_person, specs)))]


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
    """Entries that start with the same name are one person's, and a full name is too, so they must agree."""
    seen: dict[tuple[str, ...], list[Person]] = {}
    for person in people:
        full = (name for name in person.names[1:] if " " in name and not is_role(name))
        for name in (person.label, *full):
            for other in seen.setdefault(parse_name(name).words or (plain(name),), []):
                _check_agree(other, person, name)
            seen[parse_name(name).words or (plain(name),)].append(person)
    return people


def _check_agree(first: Person, second: Person, name: str) -> None:
    titles = [parse_name(one.label).title for one in (first, second)]
    if all(titles) and titles[0] != titles[1]:  # Mr Park and Mrs Park
        return
    one, other = (repr(", ".join(person.names) or USER_NAME) for person in (first, second))
    advice = (
        f"but both have the name {name!r}. List each person once, and write "
        'the full name first, as in "Robin Lindqvist": a comma parts two names of one person.'
    )
    require(
        None in (first.pronouns, second.pronouns) or first.pronouns == second.pronouns,
        f"{one} uses {first.pronouns}, and {other} uses {second.pronouns}, {advice}",
    )
    require(
        None in (first.nouns, second.nouns) or first.nouns == second.nouns,
        f"{one} and {other} differ in nouns, {advice}",
    )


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
    says_more = not fields.keys().isdisjoint(("titles", "nouns", "former_names"))
    require(pronouns or says_more, f"No pronouns are given for {names[0]}. Give some, such as they.")
    titles = tuple(_listed(fields.get("titles", ""), "titles"))
    nouns = str(fields.get("nouns", "")).strip().lower()
    if "nouns" in fields and nouns not in _NOUNS:
        raise unknown(f"nouns for {names[0]}:", fields["nouns"], _NOUNS)
    others = tuple(dict.fromkeys(name for name in names if name.lower() not in (USER_NAME, "the user")))
    former_names = tuple(_listed(fields.get("former_names", ""), "former_names"))
    require(
        not former_names or (others and not is_role(others[0])),
        f"{names[0]} has former names, so the entry must start with today's name, which replaces them.",
    )
    require(
        not any("," in name for name in former_names)
        and not (others[1:] and any(name.split()[-1] == others[0] for name in former_names)),
        f"In the entry of {names[0]}, write each name with the given name first, and no comma inside it.",
    )
    return Person(
        others,
        parse_pronouns(pronouns) if pronouns else None,
        frozenset(title.lower().rstrip(".") for title in titles) if "titles" in fields else None,
        is_user=len(others) < len(set(names)),
        written_titles=titles,
        nouns=_NOUNS.get(nouns),
        former_names=former_names,
    )


def _listed(value: Any, field: str) -> list[str]:
    parts = value.split(",") if isinstance(value, str) else value
    is_text = isinstance(parts, list | tuple) and all(isinstance(part, str) for part in parts)
    shown = "" if field == "former_names" else f", and is {value!r}"
    require(is_text, f"{field} must be a string or a list of strings{shown}.")
    return [" ".join(part.split()) for part in parts if part.strip()]
