"""Words that are spelled as pronouns, in a sentence of another language: "no he visto", "komm her"."""

import re

from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.agreement import is_known_verb
from pronoun_parity.text.grammar.sentence import sentence_around

_REACH = 48
_SPANISH_PERFECT = re.compile(r" (?:[a-zñ]{2,}(?:ado|[ií]do)|visto|hecho|dicho|puesto|vuelto|escrito|sido|ido|dado)\b")
_ENGLISH = (words.FUNCTION_WORDS | words.ADVERBS) - words.ALSO_FOREIGN


def is_foreign(text: str, start: int, end: int) -> bool:
    following = text[end + 1 : end + _REACH].partition(" ")[0]
    if following in _ENGLISH or following in words.OWNED or words.is_past(following) or following in ("was", "is"):
        return False
    if text[start:end] in ("he", "He") and _SPANISH_PERFECT.match(text, end):
        return True
    if words.FOREIGN.isdisjoint(text[max(0, start - _REACH) : end + _REACH].lower().split()):
        return False
    sentence = sentence_around(text, start, end, 2 * _REACH, 2 * _REACH)
    if is_known_verb(sentence[sentence.focus + 1]):
        return False
    others = [w for index, w in enumerate(sentence.words) if index != sentence.focus and not sentence.is_name(index)]
    foreign = sum(word in words.FOREIGN or (word.isalpha() and not word.isascii()) for word in others)
    english = sum(word in _ENGLISH or words.is_past(word) or word in words.ONLY_VERBS for word in others)
    return foreign >= 2 and foreign > 3 * english
