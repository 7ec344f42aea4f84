"""Which names in a text are forms of a former name, and what stands for each today."""

import re
from collections.abc import Iterator
from functools import lru_cache

from pronoun_parity.people.names import PARTICLES, Name, is_part_of, name_words, parse_name, plain
from pronoun_parity.people.person import Person
from pronoun_parity.text.sentences import Span

GENERATIONS = frozenset("jr sr junior senior ii iii iv".split())

_LETTERS = re.compile(r"(?:[^\W\d_][\u0300-\u036f]*)+")
_JOINT = r"(?:[\s._+,~-]|%20|&nbsp;|\}\{){0,2}"


class FormerNames:
    """`words` are those of a person's former names that they no longer bear."""

    def __init__(self, person: Person) -> None:
        self.names = [parse_name(name) for name in person.former_names]
        self._current = [parse_name(name) for name in person.names]
        self.borne = {word for name in self._current for word in name.words}
        self.words = {word for name in self.names for word in name.words if len(word) > 1} - self.borne - PARTICLES
        self._letters = {part for word in self.words for part in _LETTERS.findall(word) if part[1:]} - self.borne
        self._written = [word[0] for word in name_words(self._current[0].text)] if self.names else []
        full = [name.words for name in (*self.names, *self._current) if name.words[1:]]
        self._later = {word for words in full for word in words[1:]}  # middle names and surnames
        self._surnames = {words[-1] for words in full}
        self._first = {name.words[0] for name in (*self.names, *self._current)} - self._surnames

    def has(self, name: Name) -> bool:
        """Whether the name is a form of a former one, and of none that they bear."""
        words = self._from_first_name(name.words)
        if words[-1] in GENERATIONS - self.words - self.borne or any(
            is_part_of(words, own.words) for own in self._current
        ):
            return False
        if len(words) == 1:
            return words[0] in self.words & (self._first | self._surnames)
        if len(words[0]) == 1:
            return any(is_part_of(words, own.words) for own in self.names)
        if words[0] in self._first:
            return not self._later.isdisjoint(words[1:]) and not self.words.isdisjoint(words)
        return words[-1] in self.words and self._later.issuperset(words)

    def is_whole(self, name: Name) -> bool:
        """Whether it has a given name and a surname, and so tells the person from others."""
        words = self._from_first_name(name.words)
        return len(words) > 1 and words[0] in self._first

    def own_words(self, text: str, name: Name) -> list[re.Match[str]]:
        """Return the name's words as written, without any before or after them, such as "Treasurer"."""
        words = name_words(text, name.start, name.end)
        own = [
            at
            for at, word in enumerate(words)
            if plain(word[0]) in self._first | self._later or len(plain(word[0])) == 1
        ]
        return words[own[0] : own[-1] + 1] if own else words

    def replacements(self, words: list[re.Match[str]], *, has_title: bool) -> Iterator[tuple[Span, str]]:
        """Yield what stands for a former name's parts today. A middle name or initial that was not given stays."""
        first, *later = self._written
        plains = [plain(word[0]) for word in words]
        is_listed_alone = plains[0] not in self._later and not any(
            own.words[1:] and own.words[0] == plains[0] for own in self.names
        )
        has_first = (plains[0] in self._first and not (has_title and is_listed_alone and not plains[1:])) or len(
            plains[0]
        ) == 1
        if not later:
            yield (words[0].start(), words[-1].end()), first
            return
        if has_first and plains[0] not in self.borne:
            yield words[0].span(), first[0] + words[0][0][1:] if len(plains[0]) == 1 else first
        start = len(words)
        while start > has_first and (plains[start - 1] in self._later or len(words) == 1):
            start -= 1
        if not self.words.isdisjoint(plains[start:]):
            count = sum(word not in PARTICLES for word in plains[start:])
            at = [index for index, word in enumerate(later) if word not in PARTICLES][-count:][0]
            while at and later[at - 1] in PARTICLES:
                at -= 1
            yield (words[start].start(), words[-1].end()), " ".join(later[at:])

    def _from_first_name(self, words: tuple[str, ...]) -> tuple[str, ...]:
        """Leave out a description that the name runs on from, if a whole name follows it."""
        return next((words[at:] for at, word in enumerate(words[:-1]) if word in self._first), words)

    def spellings_in(self, source: str) -> Iterator[Span]:
        """Yield where a full former name is spelled in any way, as in an address, a file's name or code."""
        patterns = (spellings_of(name.text) for name in self.names if name.words[1:] and self.has(name))
        return (found.span() for pattern in patterns for found in pattern.finditer(source))

    def words_in(self, source: str) -> Iterator[Span]:
        """Yield each word that only a former name has, whoever or whatever it means there."""
        return (found.span() for found in _LETTERS.finditer(source) if plain(found[0]) in self._letters)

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
            "|".join(
                {
                    re.escape(form).replace("'", "['’]{1,2}")
                    for form in (word[0], plain(word[0]), re.sub(r"\W", "", plain(word[0])))
                }
            )
        )
        for word in name_words(name)
    )
    between = "".join(f"(?:{word}{_JOINT})?" for word in middle)
    either = f"{first}{_JOINT}{between}{last}|{last}{_JOINT}{first}"
    return re.compile(rf"(?:(?<![^\W\d_])|(?-i:(?<=[a-z])(?=[A-Z])))(?:{either})(?-i:(?![a-z]))", re.IGNORECASE)
