"""The words by which a text speaks of one person, besides pronouns: names, titles and gendered nouns."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from importlib.resources import files

from pronoun_parity.people.names import Name, could_be_same, find_names, is_part_of, parse_name
from pronoun_parity.people.subjects import Party, find_subjects

_LISTS = tomllib.loads(files(__package__).joinpath("data/gendered.toml").read_text(encoding="utf-8"))
_TITLES = frozenset(_LISTS["titles"].split())
_NOUN = re.compile(
    rf"(?<![\w-])(?:{'|'.join(_LISTS['nouns'].split())}|(?:{'|'.join(_LISTS['before_man'].split())})(?:wo)?man)(?![\w-])",
    re.IGNORECASE,
)
_FIRST_WORD = re.compile(r"\w+\.?")


def is_one_of(written: str, names: Sequence[str]) -> bool:
    return any(could_be_same(written, name) for name in names)


def is_named(names: Sequence[str], texts: Sequence[str]) -> bool:
    """A bare "Robin" does not name Robin Lindqvist where the text has a Robin Lindquist."""
    for name in names:
        written = re.compile(r"(?<!\w)" + r"\s+".join(map(re.escape, name.split())) + r"(?!\w)", re.IGNORECASE)
        is_capitalised = not name.islower()  # "Will" is not "will"
        if any(not (is_capitalised and m[0].islower() and " " not in name) for t in texts for m in written.finditer(t)):
            return True
    found = {(name.title, name.words): name for text in texts for name in find_names(text)}.values()
    others = [name for name in found if not is_one_of(name.text, names)]
    return any(is_one_of(name.text, names) and not _is_short_for(name, names, others) for name in found)


def _is_short_for(name: Name, names: Sequence[str], others: Sequence[Name]) -> bool:
    is_whole = any(len(name.words) >= len(parse_name(given).words) for given in names)
    return not (is_whole or name.title) and any(is_part_of(name.words, other.words) for other in others)


def name_of_speaker(texts: Sequence[str]) -> str:
    """The name with which the speaker of these texts introduces themself, if there is just one."""
    subjects = (subject for text in texts for subject in find_subjects(text, 0, len(text)))
    names = [subject.name for subject in subjects if subject.party == Party.SPEAKER and subject.name]
    return names[0] if names and all(could_be_same(name, names[0]) for name in names) else ""


def titles_before_name(names: Sequence[str], text: str) -> Iterator[tuple[int, int]]:
    for name in find_names(text):
        if name.title in _TITLES and is_one_of(name.text, names) and (title := _FIRST_WORD.match(text, name.start)):
            yield title.span()


def gendered_nouns(text: str) -> list[tuple[int, int]]:
    """Whoever they are for."""
    return [match.span() for match in _NOUN.finditer(text)]
