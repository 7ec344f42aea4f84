"""What is known of one person."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

from pronoun_parity.people.names import is_role, parse_name, plain
from pronoun_parity.people.pronoun_sets import PronounSet
from pronoun_parity.people.words import ADDRESSES, GENDERED_TITLES, Gender, counterpart, gender_of
from pronoun_parity.pronouns import HE, SHE, capitalise, distinct

USER_NAME = "user"
USUAL_FAMILY = {Gender.MASCULINE: HE, Gender.FEMININE: SHE}


@dataclass(frozen=True)
class Person:
    """A name may be a role, such as "my sister". Words and titles are in lower case, with no full stop."""

    names: tuple[str, ...]
    pronouns: PronounSet | None = None
    titles: frozenset[str] | None = None  # the only gendered ones allowed, if they were given
    is_user: bool = False
    gender: Gender | None = None  # as it was said: "a woman", "my son", "nonbinary"
    accepted_words: frozenset[str] = frozenset()
    refused_words: frozenset[str] = frozenset()

    @property
    def label(self) -> str:
        return self.names[0] if self.names else USER_NAME

    @property
    def subject(self) -> str:
        """Their name as it opens a sentence."""
        return capitalise(self.names[0]) if self.names else "The user"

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

    def objects_to(self, word: str) -> str | None:
        """Say why a gendered word or title is at odds with what was said of this person, if it is."""
        gender, who = gender_of(word), self.names[0] if self.names else "the user"
        if word in self.refused_words:
            return f"{who} is not to be called that"
        if gender is None or gender == Gender.NEITHER or word in self.accepted_words or word in (self.titles or ()):
            return None
        if counterpart("man", gender) in self.refused_words:  # "I'm not a man" refuses more than the one word
            return f"{who} is not to be called that"
        if self.titles is not None and word in GENDERED_TITLES:
            return f"it is not among the titles of {who}"
        if self.gender == Gender.NEITHER:
            return f"{who} was said to be neither a man nor a woman"
        is_like_a_title = any(gender_of(title) == gender for title in self.titles or ())
        fits_pronouns = self.pronouns and self.pronouns.accepts(USUAL_FAMILY[gender].name)
        if gender == self.gender or fits_pronouns or is_like_a_title:
            return None
        if self.gender:
            return f"{who} was described in {self.gender} words"
        return f"{who} uses {self.pronouns}" if self.pronouns and self.pronouns.families else None


class Directory:
    """The people who were given, by the words of their names, so that those whom a text does not name cost nothing."""

    def __init__(self, people: Iterable[Person] = ()) -> None:
        # A later entry for a name replaces an earlier one.
        self.people = list({plain(person.label): person for person in people}.values())
        self.families = distinct(one for person in self.people if person.pronouns for one in person.pronouns.accepted)
        self._users = [index for index, person in enumerate(self.people) if person.is_user]
        self._by_word: dict[str, set[int]] = defaultdict(set)
        for index, person in enumerate(self.people):
            for word in naming_words(person):
                self._by_word[word].add(index)

    def __or__(self, more: Iterable[Person]) -> "Directory":
        return Directory([*self.people, *added]) if (added := list(more)) else self

    def possibly_in(self, text: str, *, is_chat: bool = False) -> list[Person]:
        """Return those of whom the text has a first or last name, and the user of a chat."""
        found = set(self._users if is_chat else ())
        for word in plain_words(text) if self._by_word else ():
            found |= self._by_word.get(word, set())
        return [self.people[index] for index in sorted(found)]


def naming_words(person: Person) -> set[str]:
    """Return the words of which a text must have one to speak of this person."""
    ends = ([name.split()[-1]] if is_role(name) else parse_name(name).ends for name in person.names)
    return {word for words in ends for end in words for word in plain_words(end) if len(word) > 1 or word == end}


def plain_words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", plain(text)))
