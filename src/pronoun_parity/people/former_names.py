"""Which names in a text are forms of a former name, and what stands for each today."""

import re
from collections.abc import Iterator
from functools import lru_cache

from pronoun_parity.people.names import PARTICLES, Name, is_part_of, name_words, parse_name, plain
from pronoun_parity.people.person import Person
from pronoun_parity.text.sentences import Span

GENERATIONS = frozenset("jr sr junior senior ii iii iv".split())

_JOINT = r"(?:[\s._+,~-]|%20|&nbsp;){0,2}"


class FormerNames:
    """`words` are those of a person's former names that they no longer bear."""

    def __init__(self, person: Person) -> None:
        self.names = [parse_name(name) for name in person.former_names]
        self._current = [parse_name(name) for name in person.names]
        self.borne = {word for name in self._current for word in name.words}
        self.words = {word for name in self.names for word in name.words if len(word) > 1} - self.borne - PARTICLES
        self._written = [word[0] for word in name_words(self._current[0].text)] if self.names else []

    def has(self, name: Name) -> bool:
        """Whether the name is a form of a former one, and of none that they bear."""
        if name.words[-1] in GENERATIONS - self.words - self.borne:
            return False
        if any(is_part_of(name.words, own.words) for own in self._current):
            return False
        is_longer = any(own.words[1:] and is_part_of(own.words, name.words) for own in self.names)
        is_mixed = (self.words | self.borne).issuperset(name.words) and not self.words.isdisjoint(name.words)
        is_shorter = any(is_part_of(name.words, own.words) for own in self.names)
        return is_shorter or is_mixed or (is_longer and not self.words.isdisjoint(name.words))

    def is_whole(self, name: Name) -> bool:
        """Whether it has a given name and a surname, and so tells the person from others."""
        return len(name.words) > 1 and len(name.words[0]) > 1

    def in_place_of(self, name: Name) -> list[str]:
        """Return the words of today's name in the same shape: full, with an initial, given, or the surname."""
        first, *others = self._written
        at = next((index for index, word in enumerate(others) if word in PARTICLES), len(others) - 1)
        surname = others[at:] or [first]
        if self.is_whole(name) and name.words[0] not in PARTICLES:
            return self._written
        if len(name.words[0]) == 1 and others:
            return [first[0] + "." * ("." in name.text.removeprefix(name.text.split()[0] * bool(name.title))), *surname]
        places = {own.words.index(name.words[0]) for own in self.names if own.words[1:] and name.words[0] in own.words}
        is_surname = 0 not in places if places else bool(name.title)
        return surname if is_surname else [first]

    def spellings_in(self, source: str) -> Iterator[Span]:
        """Yield where a full former name is spelled in any way, as in an address, a file's name or code."""
        patterns = (spellings_of(name.text) for name in self.names if name.words[1:] and self.has(name))
        return (found.span() for pattern in patterns for found in pattern.finditer(source))

    def addresses_in(self, source: str) -> Iterator[Span]:
        """Yield the e-mail addresses that are one of the former words, or an initial and a former surname."""
        short = {own.words[0][0] + own.words[-1] for own in self.names} - {
            own.words[0][0] + own.words[-1] for own in self._current
        }
        for found in re.finditer(r"(?<![\w.+-])[\w.]+(?=@\w)", source):
            if plain(found[0]).replace(".", "").rstrip("0123456789") in self.words | short:
                yield found.span()


@lru_cache(maxsize=1024)
def former_names_of(person: Person) -> FormerNames:
    return FormerNames(person)


@lru_cache(maxsize=1024)
def spellings_of(name: str) -> re.Pattern[str]:
    """Match its first and last words in either order, with or without accents, however they are joined."""
    if len(name_words(name)) < 2:
        return re.compile(rf"\b{re.escape(name)}\b")
    first, *middle, last = (
        "(?:{})".format(
            "|".join({re.escape(form) for form in (word[0], plain(word[0]), re.sub(r"\W", "", plain(word[0])))})
        )
        for word in name_words(name)
    )
    between = "".join(f"(?:{word}{_JOINT})?" for word in middle)
    either = f"{first}{_JOINT}{between}{last}|{last}{_JOINT}{first}"
    return re.compile(rf"(?:(?<![^\W\d_])|(?-i:(?<=[a-z])(?=[A-Z])))(?:{either})(?-i:(?![a-z]))", re.IGNORECASE)
