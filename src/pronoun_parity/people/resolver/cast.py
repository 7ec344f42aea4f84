"""Who a name or a description is: "Dr. Lindqvist", "Robin" and "Robin Lindqvist" can be one person."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from pronoun_parity.people.names import Name, find_names, is_part_of, parse_name, plain
from pronoun_parity.people.person import USUAL_FAMILY
from pronoun_parity.people.resolver.answers import Kind, KnownPerson, Referent
from pronoun_parity.people.resolver.script import Script
from pronoun_parity.people.words import gender_of
from pronoun_parity.pronouns import Family

Chances = dict[Referent, float]
# A name's title, if it is one that tells relatives apart, and its words.
_Key = tuple[str, tuple[str, ...]]

_OF_SPOUSES = ("mrs", "lady", "madame", "mme")  # "Mrs. Collins" is often not the Collins of the text
_NOT_OF_PEOPLE = frozenset(
    """academy act avenue award band bay bridge building center centre church city club collection college committee
    company county cup family festival foundation fund gallery group house inc institute island library ltd medal
    memorial museum orchestra party prize river road school show society square station street studio theater theatre
    trophy trust university""".split()
)
_WORD = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
_DETERMINER = re.compile(r"\b(my|your|our|his|her|their|the|an?)\s+(?:[\w-]+\s+){0,2}?\Z", re.IGNORECASE)
_SPEAKERS_OWN = ("my", "your", "our")
_FIRST_PERSON = ("i", "me", "my", "mine", "myself")
# A short name is shared among the full names that it fits, by these weights.
_OPENING, _OF_SUBJECT, _OF_KNOWN, _OF_NEAREST, _OF_GIVEN_NAME = 200, 12.0, 2.0, 4.0, 0.5
_OF_ANOTHER = 1.2
_SAME_DESCRIPTION = 3000  # characters within which "the captain" is taken to be the same one
_NEAR, _MOST_CANDIDATES = 600, 12


class Cast:
    def __init__(self, script: Script, known: Sequence[KnownPerson]) -> None:
        self._script, self._known = script, known
        self._names = [name for name in find_names(script.text) if not self._is_speakers_label(name)]
        self._starts = [name.start for name in self._names]
        self._places: dict[_Key, list[int]] = defaultdict(list)
        self._written: dict[_Key, str] = {}
        for name in self._names:
            self._places[_key(name)].append(name.start)
            self._written.setdefault(_key(name), name.text)
        self._given: dict[_Key, int] = {}
        self._roles: dict[str, int] = {}
        for index, person in enumerate(known):
            for written in person.names:
                first, *rest = written.lower().split()
                if rest and first in (*_SPEAKERS_OWN, "the"):
                    self._roles.setdefault(rest[-1], index)
                else:
                    self._given.setdefault(_key(parse_name(written)), index)
        self._by_word: dict[str, list[_Key]] = defaultdict(list)
        for key in dict.fromkeys([*self._given, *self._places]):
            if key in self._given or _NOT_OF_PEOPLE.isdisjoint(key[1]):
                for word in {key[1][0], key[1][-1]}:
                    self._by_word[word].append(key)
        self._fuller, self.at = cache(self._find_fuller), cache(self._at)
        self._known_as = dict(self._given)
        for key, index in self._given.items():
            fuller = self._fuller(key)
            # "Poet Ana Ruiz" is Ana Ruiz too.
            described = (other for other in fuller if len(key[1]) > 1 and other[1][-len(key[1]) :] == key[1])
            for other in (max(fuller, key=fuller.__getitem__), *described):
                self._known_as.setdefault(other, index)
            # "Ana Ruiz", where the text has only "Ana Ruiz Soto".
            if key not in self._places and key in fuller:
                for other in (other for other in self._places if is_part_of(key[1], other[1]) and other[1] != key[1]):
                    self._known_as.setdefault(other, index)
        self._described: dict[str, tuple[int, Referent]] = {}

    def is_name(self, position: int) -> bool:
        return self._name_at(position) is not None

    def stated(self) -> dict[Referent, Family]:
        """The family that each titled person's title suggests. A name itself suggests none."""
        titled = ((key, family_of_word(key[0])) for key in self._places)
        return {self._referent(key): family for key, family in titled if family and key in self._fuller(key)}

    def known_referent(self, index: int) -> Referent:
        person = self._known[index]
        if not person.names:
            return Referent(Kind.SPEAKER, person.speaker or "", index)
        is_role = person.names[0].lower().startswith(tuple(f"{word} " for word in (*_SPEAKERS_OWN, "the")))
        return Referent(Kind.ROLE if is_role else Kind.NAME, person.names[0], index)

    def _at(self, position: int) -> Chances:
        """Whom the word at this place stands for, if it points to nothing else."""
        if name := self._name_at(position):
            return self._of_name(_key(name), position)
        text, word = self._script.text, _word_at(self._script.text, position)
        if word.lower() in _FIRST_PERSON and (speaker := self._script.speaker_at(position)):
            index = next((index for index, person in enumerate(self._known) if person.speaker == speaker), None)
            return {Referent(Kind.SPEAKER, speaker) if index is None else self.known_referent(index): 1.0}
        if any(key in self._given for key in self._by_word.get(plain(word), ())):  # a name in lower case
            return self._of_name(("", (plain(word),)), position)
        before = _DETERMINER.search(text, max(0, position - 40), position)
        determiner = before[1].lower() if before else ""
        if word.lower() in self._roles and determiner in (*_SPEAKERS_OWN, "the", ""):
            return {self.known_referent(self._roles[word.lower()]): 1.0}
        if determiner in _SPEAKERS_OWN and self._script.speaker_at(position):
            return {Referent(Kind.ROLE, f"my {word.lower()}"): 1.0}  # which a reply calls "your ..."
        is_new = determiner in ("a", "an")
        description = f"{'the' if is_new else determiner} {word}".strip()
        referent = Referent(Kind.ROLE, description, first_at=position)
        if is_new or determiner in (*_SPEAKERS_OWN, "the"):
            last_at, earlier = self._described.get(description, (position, referent))
            referent = earlier if not is_new and abs(position - last_at) < _SAME_DESCRIPTION else referent
            self._described[description] = position, referent
        return {referent: 1.0}

    def _name_at(self, position: int) -> Name | None:
        index = bisect_right(self._starts, position) - 1
        return self._names[index] if index >= 0 and position < self._names[index].end else None

    def _is_speakers_label(self, name: Name) -> bool:
        following = bisect_left(self._script.offsets, name.end)
        return self._script.offsets[following : following + 1] == [name.end + len(": ")]

    def _of_name(self, key: _Key, position: int) -> Chances:
        if key in self._given:
            return {self._referent(key): 1.0}
        weights = dict(self._fuller(key))
        last_seen = {full: self._last_before(full, position) for full in weights}
        nearest = max(last_seen, key=last_seen.__getitem__)
        if position - last_seen[nearest] < _NEAR and key not in weights:
            weights[nearest] += _OF_NEAREST
        # Squared, because a writer shortens a name only where one bearer stands out.
        total, chances = sum(weight**2 for weight in weights.values()), defaultdict[Referent, float](float)
        for full, weight in weights.items():
            chances[self._referent(full)] += weight**2 / total
        return dict(chances)

    def _last_before(self, key: _Key, position: int) -> float:
        places = self._places.get(key, [])
        index = bisect_left(places, position)
        return places[index - 1] if index else float("-inf")

    def _referent(self, key: _Key) -> Referent:
        if key in self._known_as:
            return self.known_referent(self._known_as[key])
        return Referent(Kind.NAME, self._written.get(key) or " ".join(key[1]))

    def _find_fuller(self, key: _Key) -> dict[_Key, float]:
        """The fullest names that this one could be short for, or else itself."""
        title, words = key
        related = self._by_word.get(words[-1], [])
        fuller = [other for other in related if _is_short_for(key, other)][:_MOST_CANDIDATES]
        may_be_another = False
        if title and len(words) == 1:
            # Beside a Mr. Bennet, Mrs. Bennet is someone else, and neither need be Elizabeth Bennet.
            same_title = [other for other in fuller if other[0] == title]
            has_rival = any(other[0] not in ("", title) and other[1] == words for other in related)
            may_be_another = not same_title and (has_rival or title in _OF_SPOUSES)
            fuller = same_title or [other for other in fuller if not has_rival or other in self._given]
        weights: dict[_Key, float] = defaultdict(float)
        for other in fuller:
            weight = self._weight(other) * (_OF_GIVEN_NAME if other[1][-1] != words[-1] else 1)
            further = self._fuller(other)
            for full, share in further.items():
                weights[full] += weight * share / sum(further.values())
        if may_be_another and weights:
            weights[key] = sum(weights.values()) * (_OF_ANOTHER if has_rival else 1 / _OF_ANOTHER)
        return dict(weights) or {key: 1.0}

    def _weight(self, key: _Key) -> float:
        places = self._places.get(key, [])
        is_subject = bool(places) and places[0] < _OPENING and not self._script.speaker_at(places[0])
        return len(places) ** 0.5 + _OF_SUBJECT * is_subject + _OF_KNOWN * (key in self._given)


def family_of_word(word: str) -> Family | None:
    """What a "Mr." or a "sister" is usually called."""
    gender = gender_of(word.lower())
    return USUAL_FAMILY.get(gender) if gender else None


def _word_at(text: str, position: int) -> str:
    word = _WORD.match(text, position)
    return word[0] if word else ""


def _key(name: Name) -> _Key:
    return name.title if family_of_word(name.title) else "", name.words


def _is_short_for(short: _Key, full: _Key) -> bool:
    if short[0] and full[0] and family_of_word(short[0]) != family_of_word(full[0]):
        return False
    if short[1] == full[1]:
        # "Darcy" is short for "Mr. Darcy", and "Ms. Ana Ruiz" is Ana Ruiz.
        return bool(full[0] and not short[0]) if len(short[1]) == 1 else bool(short[0] and not full[0])
    ends_alike = len(short[1]) == 1 or short[1][-1] == full[1][-1]
    return ends_alike and _size(short) < _size(full) and is_part_of(short[1], full[1])


def _size(key: _Key) -> tuple[int, int]:
    return len(key[1]), sum(map(len, key[1]))
