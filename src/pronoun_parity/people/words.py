"""Words for people, from `data/words.toml`. Everything here is in lower case."""

import tomllib
from enum import StrEnum
from importlib.resources import files

_LISTS = tomllib.loads(files(__package__).joinpath("data/words.toml").read_text(encoding="utf-8"))
_RELATIONS = [[part.split() for part in line.split("|")] for line in _LISTS["relations"].strip().splitlines()]


class Gender(StrEnum):
    """Of a word. It says nothing of anyone's pronouns."""

    MASCULINE = "masculine"
    FEMININE = "feminine"
    NEITHER = "neither"


def _by_gender(suffix: str) -> dict[str, Gender]:
    return {word: gender for gender in (Gender.MASCULINE, Gender.FEMININE) for word in _LISTS[gender + suffix].split()}


# The same number for "son", "daughter" and "kid".
RELATION = {word: number for number, parts in enumerate(_RELATIONS) for part in parts for word in part}
NOUNS = _by_gender("") | {
    word: gender
    for masculine, feminine, _ in _RELATIONS
    for gender, part in ((Gender.MASCULINE, masculine), (Gender.FEMININE, feminine))
    for word in part
}
ADDRESSES, GENDERED_TITLES = _by_gender("_addresses"), _by_gender("_titles")
GENDERED = frozenset([*NOUNS, *ADDRESSES, *GENDERED_TITLES])
TITLES = frozenset([*GENDERED_TITLES, *_LISTS["neutral_titles"].split()])
ROLES = frozenset([*NOUNS, *RELATION, *_LISTS["roles"].split()])
NOT_NAMES = frozenset(_LISTS["not_names"].split())


def gender_of(word: str) -> Gender | None:
    return NOUNS.get(word) or GENDERED_TITLES.get(word) or ADDRESSES.get(word)
