"""What is known of one person."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from pronoun_parity.people.names import is_role, parse_name, plain
from pronoun_parity.people.pronoun_sets import PronounSet
from pronoun_parity.people.words import ADDRESSES, GENDERED_TITLES, NOUNS, Gender, counterpart, gender_of
from pronoun_parity.pronouns import HE, SHE, capitalise, distinct

USER_NAME = "user"
USUAL_FAMILY = {Gender.MASCULINE: HE, Gender.FEMININE: SHE}


@dataclass(frozen=True)
class Person:
    """A name may be a role, such as "my sister". Words and `titles` are in lower case, with no full stop."""

    names: tuple[str, ...]
    pronouns: PronounSet | None = None
    titles: frozenset[str] | None = None  # the only gendered ones allowed, if they were given
    is_user: bool = False
    gender: Gender | None = None  # as it was said: "a woman", "my son", "nonbinary"
    accepted_words: frozenset[str] = frozenset()
    refused_words: frozenset[str] = frozenset()
    written_titles: tuple[str, ...] = ()  # the same titles as they were given, the first choice first
    nouns: Gender | None = None  # of the nouns that describe them, if it was given
    former_names: tuple[str, ...] = field(default=(), repr=False)  # private, so never in a message

    @property
    def label(self) -> str:
        return self.names[0] if self.names else USER_NAME

    @property
    def subject(self) -> str:
        """Their name as it opens a sentence."""
        return capitalise(self.names[0]) if self.names else "The user"

    @property
    def all_names(self) -> tuple[str, ...]:
        """Every name by which a text may mean them."""
        return (*self.names, *self.former_names)

    def updated(self, later: "Person") -> "Person":
        """Return the one entry that this and a later one for the same person make. The later wins where both speak."""
        titled = self if later.titles is None else later
        return replace(
            later,
            names=tuple(dict.fromkeys([*later.names, *self.names])),
            pronouns=later.pronouns or self.pronouns,
            titles=titled.titles,
            written_titles=titled.written_titles,
            nouns=later.nouns or (self.nouns if later.pronouns in (None, self.pronouns) else None),
            former_names=tuple(dict.fromkeys([*self.former_names, *later.former_names])),
            is_user=self.is_user or later.is_user,
        )

    def called(self, word: str) -> "Person":
        """Return the person as they are known once a gendered word has rightly been used for them."""
        gender = None if word in ADDRESSES else gender_of(word)
        # Someone nonbinary stays so when a parent goes on saying "my daughter".
        if gender is None or self.gender == Gender.NEITHER:
            gender = self.gender
        accepted = frozenset() if self.gender and gender not in (self.gender, Gender.NEITHER) else self.accepted_words
        return replace(self, gender=gender, accepted_words=accepted | {word}, refused_words=self.refused_words - {word})

    def refusing(self, word: str) -> "Person":
        return replace(self, refused_words=self.refused_words | {word})

    def objects_to(self, word: str, *, is_title: bool = True) -> str | None:
        """Say why a gendered word or title is at odds with what was said of this person, if it is."""
        gender, who = gender_of(word), self.names[0] if self.names else "the user"
        if word in self.refused_words:
            return f"{who} is not to be called that"
        if gender is None or gender == Gender.NEITHER or word in (self.titles or ()):
            return None
        if self.titles is not None and word in GENDERED_TITLES and is_title:
            return f"it is not among the titles of {who}"
        if self.nouns and word in NOUNS:
            kind = "neutral" if self.nouns == Gender.NEITHER else self.nouns
            return None if gender == self.nouns else f"{who} uses {kind} nouns"
        if word in self.accepted_words:
            return None
        if counterpart("man", gender) in self.refused_words:  # "I'm not a man" refuses more than the one word
            return f"{who} is not to be called that"
        if self.gender == Gender.NEITHER:
            return f"{who} was said to be neither a man nor a woman"
        is_like_a_title = any(gender_of(title) == gender for title in self.titles or ())
        fits_pronouns = self.pronouns and self.pronouns.accepts(USUAL_FAMILY[gender].name)
        if gender in (self.gender, self.nouns) or fits_pronouns or is_like_a_title:
            return None
        if self.gender:
            return f"{who} was described in {self.gender} words"
        return f"{who} uses {self.pronouns}" if self.pronouns and self.pronouns.families else None


class Directory:
    """The people who were given, by the words of their names, so that those whom a text does not name cost nothing."""

    def __init__(self, people: Iterable[Person] = ()) -> None:
        by_label: dict[str, Person] = {}
        for person in people:
            earlier = by_label.get(plain(person.label))
            by_label[plain(person.label)] = earlier.updated(person) if earlier else person
        borne = {plain(name) for person in by_label.values() for name in person.names}
        self.people = [_without_former(person, borne) for person in by_label.values()]
        self.families = distinct(one for person in self.people if person.pronouns for one in person.pronouns.accepted)
        self._users = [index for index, person in enumerate(self.people) if person.is_user]
        self._renamed = [index for index, person in enumerate(self.people) if person.former_names]
        self._by_word: dict[str, set[int]] = defaultdict(set)
        for index, person in enumerate(self.people):
            for word in naming_words(person):
                self._by_word[word].add(index)

    def __or__(self, more: Iterable[Person]) -> "Directory":
        return Directory([*self.people, *added]) if (added := list(more)) else self

    def possibly_in(self, text: str, *, is_chat: bool = False, sources: Iterable[str] = ()) -> list[Person]:
        """Return those of whom the text has a first or last name, and the user of a chat.

        A former name counts anywhere in the text's `sources`, even run together with other words.
        """
        found = set(self._users if is_chat else ())
        source = plain(" ".join(sources)) if self._renamed else ""
        for index in self._renamed if source else ():
            ends = (end for name in self.people[index].former_names for end in parse_name(name).ends)
            found |= {index} if any(end in source for end in ends) else set()
        for word in plain_words(text) if self._by_word else ():
            found |= self._by_word.get(word, set())
        return [self.people[index] for index in sorted(found)]


def _without_former(person: Person, borne: set[str]) -> Person:
    """A name that someone in the list bears today is theirs."""
    kept = tuple(name for name in person.former_names if plain(name) not in borne)
    return person if kept == person.former_names else replace(person, former_names=kept)


def naming_words(person: Person) -> set[str]:
    """Return the words of which a text must have one to speak of this person."""
    ends = ([name.split()[-1]] if is_role(name) else parse_name(name).ends for name in person.all_names)
    return {word for words in ends for end in words for word in plain_words(end) if len(word) > 1 or word == end}


def plain_words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", plain(text)))
