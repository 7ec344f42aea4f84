"""What is known of one person."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pronoun_parity.people.names import could_be_same, find_names, parse_name
from pronoun_parity.people.pronoun_sets import PronounSet
from pronoun_parity.people.words import GENDERED_TITLES, Gender, gender_of
from pronoun_parity.pronouns import HE, SHE, capitalise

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
        """To open a sentence."""
        return capitalise(self.names[0]) if self.names else "The user"

    def objects_to(self, word: str) -> str | None:
        """Why a gendered word or title is at odds with what was said of this person, if it is."""
        gender, who = gender_of(word), self.names[0] if self.names else "the user"
        if word in self.refused_words:
            return f"{who} is not to be called that"
        if gender is None or word in self.accepted_words or word in (self.titles or ()):
            return None
        if self.titles is not None and word in GENDERED_TITLES:
            return f"it is not among the titles of {who}"
        if self.gender == Gender.NEITHER:
            return f"{who} was said to be neither a man nor a woman"
        is_like_a_title = any(GENDERED_TITLES.get(title) == gender for title in self.titles or ())
        fits_pronouns = self.pronouns and self.pronouns.accepts(USUAL_FAMILY[gender].name)
        if gender == self.gender or fits_pronouns or is_like_a_title:
            return None
        if self.gender:
            return f"{who} was described in {self.gender} words"
        return f"{who} uses {self.pronouns}" if self.pronouns and self.pronouns.families else None


def present_in(texts: Sequence[str], given: Iterable[Person], *, is_chat: bool) -> list[Person]:
    """Those of a long people file whom the text names. A later entry for a name replaces an earlier one."""
    latest = {person.label.lower(): person for person in given}
    if not latest:
        return []
    text = "\n".join(texts)
    lower = " ".join(text.lower().split())
    by_word = defaultdict(set)
    for name in find_names(text):
        for word in name.words:
            by_word[word].add(name.text)

    def occurs(name: str) -> bool:
        sharing = (found for word in parse_name(name).words for found in by_word.get(word, ()))
        return any(could_be_same(name, found) for found in sharing) or _has_words(lower, name.lower())

    return [person for person in latest.values() if (person.is_user and is_chat) or any(map(occurs, person.names))]


def _has_words(text: str, phrase: str) -> bool:
    return phrase in text and bool(re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", text))
