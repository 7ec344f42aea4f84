"""Gives a text's people other names, so that a second pass over it cannot be answered from memory."""

import random
import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from pronoun_parity.people.names import could_be_same
from pronoun_parity.people.resolver.interface import Kind
from pronoun_parity.people.words import TITLES
from pronoun_parity.text.edits import Edit, replacing
from pronoun_parity.text.grammar.words import FUNCTION_WORDS
from pronoun_parity.training.resolver.labelled import Form, Labelled

_CAPITALISED = re.compile(r"\b[A-Z][a-zà-ÿ]{2,}\b")
_LETTERS = re.compile(r"[^\W\d_]{3,}")


@dataclass(frozen=True)
class NameStock:
    """Names to draw from, with no regard to their usual gender."""

    given_names: list[str]
    surnames: list[str]

    @classmethod
    def of(cls, texts: Iterable[Labelled]) -> "NameStock":
        names = (_words(name) for text in texts for own in _names(text).values() for name in own)
        full = [words for words in names if len(words) == 2]
        return cls(sorted({given for given, _ in full}), sorted({surname for _, surname in full}))

    def edits(self, labelled: Labelled, entities: Collection[str], chance: random.Random) -> list[Edit]:
        """Rename these people. A word gets the same new word wherever it stands, so relatives share their surname."""
        names, text = _names(labelled), labelled.text
        surnames = {words[-1] for own in names.values() for words in map(_words, own) if len(words) > 1}
        # A nickname, a handle or initials would no longer go with the new name.
        plain = [own for one, own in names.items() if one in entities and _are_alike(own)]
        taken, new = set(_CAPITALISED.findall(text)), {}
        for word in sorted({word for own in plain for name in own for word in _words(name)}):
            drawn = chance.choice((self.surnames if word in surnames else self.given_names) or [word])
            if drawn not in taken:
                new[word.lower()] = drawn
                taken.add(drawn)
        in_names = {at for mark in labelled.marks if mark.form is Form.NAME for at in range(mark.start, mark.end)}
        found = (word for word in _LETTERS.finditer(text) if word[0].lower() in new)
        return [
            replacing(text, *word.span(), new[word[0].lower()].lower(), "name")
            for word in found
            if word.start() in in_names or (word[0].istitle() and not labelled.has_all_names)
        ]


def _names(labelled: Labelled) -> dict[str, set[str]]:
    names = defaultdict(set)
    for mark in labelled.marks:
        if mark.entity and mark.form is Form.NAME and Kind.PERSON in mark.kinds:
            names[mark.entity].add(labelled.written(mark))
    return names


def _words(name: str) -> list[str]:
    return [word for word in _CAPITALISED.findall(name) if word.lower() not in TITLES | FUNCTION_WORDS]


def _are_alike(names: set[str]) -> bool:
    longest = max(sorted(names), key=len)
    return all(could_be_same(name, longest) for name in names)
