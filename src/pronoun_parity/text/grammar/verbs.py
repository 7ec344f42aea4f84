"""A verb that agrees with a pronoun, in both numbers."""

from typing import NamedTuple

from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.agreement import past_adverbs
from pronoun_parity.text.grammar.contractions import read_contraction
from pronoun_parity.text.grammar.sentence import Sentence


class Verb(NamedTuple):
    start: int
    end: int
    plural: str
    singular: str
    uncertain: bool


def read_verb(sentence: Sentence, index: int, is_plural: bool, uncertain: bool) -> Verb:
    """Return the verb at `index` in both numbers. `is_plural` is the number in which it is written."""
    word, span = sentence[index], sentence.spans[index]
    if word[0] != "'":
        forms = (word, words.singular_of(word)) if is_plural else (words.plural_of(word), word)
        return Verb(*span, *forms, uncertain)
    written = sentence.written(index)
    apostrophe = written[: 1 - len(word)]
    space = " " if sentence.touches_next(index - 1) else ""
    if is_plural:
        # "They've a car" cannot be "she's a car".
        following = sentence[past_adverbs(sentence, max(index, sentence.focus) + 1)]
        is_owning = word == "'ve" and (
            following in words.DETERMINERS or following in words.OBJECTS or following == "to"
        )
        return Verb(*span, written, f"{space}has" if is_owning else f"{apostrophe}s", uncertain)
    meaning, is_guess = read_contraction(sentence, index)
    plural = {"is": f"{apostrophe}re", "has": f"{apostrophe}ve", "does": f"{space}do"}[meaning]
    return Verb(*span, plural, written, uncertain or is_guess)
