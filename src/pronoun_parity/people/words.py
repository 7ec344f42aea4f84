"""The gendered nouns, titles and forms of address of `data/words.toml`. Everything here is in lower case."""

import re
import tomllib
from collections.abc import Iterator
from enum import StrEnum
from importlib.resources import files

_LISTS = tomllib.loads(files(__package__).joinpath("data/words.toml").read_text(encoding="utf-8"))


class Gender(StrEnum):
    """The gender of a word. It says nothing of anyone's pronouns."""

    MASCULINE = "masculine"
    FEMININE = "feminine"
    NEITHER = "neither"


def _table(name: str) -> dict[str, tuple[Gender, dict[Gender, str]]]:
    """Return each gendered word's gender, with the word that its line has for each gender."""
    table: dict[str, tuple[Gender, dict[Gender, str]]] = {}
    for line in filter(str.strip, _LISTS[name].splitlines()):
        masculine, feminine, neutral = (column.strip() for column in line.split("|"))
        columns = {Gender.MASCULINE: masculine.split(), Gender.FEMININE: feminine.split()}
        firsts = {gender: column[0] if column else neutral for gender, column in columns.items()}
        for gender, column in columns.items():
            table |= dict.fromkeys(column, (gender, firsts | {Gender.NEITHER: neutral}))
    return table


_NOUNS, _ADDRESSES, _TITLES = map(_table, ("nouns", "addresses", "titles"))
_NEITHER = frozenset(_LISTS["neither"].split())
_ALL = _TITLES | _ADDRESSES | _NOUNS

NOUNS, ADDRESSES, GENDERED_TITLES = frozenset(_NOUNS), frozenset(_ADDRESSES), frozenset(_TITLES)
TITLES = frozenset([*_TITLES, "mx", *_LISTS["other_titles"].split()])
# A text has one of these runs of letters if it has a gendered word.
GENDERED_PARTS = frozenset(re.split("[-']", word)[0] for word in [*_ALL, *_NEITHER, "maam"])
_EITHER = "|".join(sorted([*_ALL, *_NEITHER], key=len, reverse=True)).replace("'", "['’]?")
GENDERED_WORD = re.compile(rf"(?<![\w-])(?:{_EITHER})(?![\w-])", re.IGNORECASE)


def noun_pairs() -> Iterator[tuple[str, str]]:
    """Yield each feminine noun that has a masculine one, with it."""
    for word, (gender, line) in _NOUNS.items():
        if gender == Gender.FEMININE and line[Gender.MASCULINE] in _NOUNS:
            yield word, line[Gender.MASCULINE]


def titles_like(title: str) -> set[str]:
    """Return the titles of the same kind, of any gender: "ms" and "mx" for "mr", and "dame" for "sir"."""
    line = _TITLES.get(title, (None, {}))[1]
    return {word for word, (_, own) in _TITLES.items() if own == line} | set(filter(None, line.values()))


def plain_word(written: str) -> str:
    """Return a gendered word as the lists spell it."""
    word = written.lower().replace("’", "'").rstrip(".")
    return "ma'am" if word == "maam" else word


def gender_of(word: str) -> Gender | None:
    return _ALL[word][0] if word in _ALL else Gender.NEITHER if word in _NEITHER else None


def counterpart(word: str, gender: Gender, *, is_title: bool = False) -> str | None:
    """Return the word that means the same in another gender, if there is one."""
    entry = (is_title and _TITLES.get(word)) or _ALL.get(word)
    if not entry:
        return None
    return word if entry[0] == gender else entry[1][gender] or None
