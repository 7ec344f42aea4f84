"""Gives a text's people other names, so that a second pass over it cannot be answered from memory."""

import random
import re
from collections.abc import Iterable
from dataclasses import dataclass

from pronoun_parity.people.names import TITLES
from pronoun_parity.people.resolver.shape import PERSON
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.grammar.words import FUNCTION_WORDS
from pronoun_parity.training.resolver.labelled import Form, Labelled

_CAPITALISED = re.compile(r"\b[A-Z][a-z]{2,}\b")


@dataclass(frozen=True)
class NameStock:
    """Names are drawn with no regard to their usual gender."""

    given_names: list[str]
    surnames: list[str]

    @classmethod
    def of(cls, texts: Iterable[Labelled]) -> "NameStock":
        full = [words for text in texts for words in _names(text) if len(words) == 2]
        return cls(sorted({given for given, _ in full}), sorted({surname for _, surname in full}))

    def edits(self, labelled: Labelled, chance: random.Random) -> list[Edit]:
        """A word gets the same new word wherever it stands, so relatives still share their surname."""
        names, new = _names(labelled), {}
        surnames = {words[-1] for words in names if len(words) > 1}
        taken = set(_CAPITALISED.findall(labelled.text))
        for word in sorted({word for words in names for word in words}):
            drawn = chance.choice((self.surnames if word in surnames else self.given_names) or [word])
            if drawn not in taken:
                new[word] = drawn
                taken.add(drawn)
        found = _CAPITALISED.finditer(labelled.text)
        return [Edit(*word.span(), word[0], new[word[0]], "name") for word in found if word[0] in new]


def _names(labelled: Labelled) -> list[list[str]]:
    """The words of each person's name, but for titles and those that the text also has as ordinary words."""
    ordinary = TITLES | FUNCTION_WORDS | set(re.findall(r"\b[a-z]+", labelled.text))
    marks = (mark for mark in labelled.marks if mark.form is Form.NAME and PERSON in mark.kinds)
    written = (_CAPITALISED.findall(labelled.text, mark.start, mark.end) for mark in marks)
    return [[word for word in words if word.lower() not in ordinary] for words in written]
