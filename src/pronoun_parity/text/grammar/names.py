"""Words that are spelled as he and she are, but are names, abbreviations or parts of a title."""

import re

from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.agreement import is_known_verb, past_adverbs, takes_object
from pronoun_parity.text.grammar.sentence import Sentence, sentence_around

_GIVEN_NAME = re.compile(r" ([A-Z][a-z]+)\b")
_TITLE_BEFORE = re.compile(r"\b(?:Mrs?|Ms|Dr|Prof|Professor|Zheng)\.? $")
_LOWER_CASE_NEXT = re.compile(r"(?: ?['’]\w+)? [a-z]")
_SUBJECTS = ("he", "she", "they", "xe", "ze", "ey", "fae")
_OPENING, _CLOSING = ('"', "``", "`", "'"), ('"', "''", "'")
_IN_A_TITLE = words.PREPOSITIONS | {"a", "an", "the", "and", "or", "'s", "n't", "'ll", "'d"}
_DEITIES = frozenset(["god", "lord", "jesus", "christ", "allah"])
_LONGEST_TITLE = 8  # words, without quotation marks. More are a headline
_REACH = 100


def is_name(text: str, start: int, end: int) -> bool:
    """Whether a capitalised word that is spelled as a pronoun is a name, an abbreviation or part of a title."""
    word = text[start:end]
    if word == "He" and _is_surname(text, start, end):
        return True
    if word.isupper():
        return _is_abbreviation(sentence_around(text, start, end, _REACH, _REACH))
    return is_in_title(text, start, end)


def is_in_title(text: str, start: int, end: int) -> bool:
    # Most capitals only open a sentence, which shows without reading it.
    if _LOWER_CASE_NEXT.match(text, end) and not text[max(0, start - 2) : start].strip().isalpha():
        return False
    return _is_in_title(sentence_around(text, start, end, _REACH, _REACH))


def _is_surname(text: str, start: int, end: int) -> bool:
    """Whether "He" is a surname ("Dr. He", "He Wei") or helium ("(He)"). In a headline, a verb would follow."""
    if _TITLE_BEFORE.search(text[max(0, start - 12) : start]) or text[max(0, start - 1) : end + 1] == "(He)":
        return True
    following = _GIVEN_NAME.match(text, end)
    word = following[1].lower() if following else "is"
    is_verb = (
        words.looks_singular(word)
        or words.is_past(word)
        or word in words.VERBS
        or word[:-1] in words.AUXILIARIES | words.MODALS
    )
    is_modifier = words.is_adverb(word) and not text[end + len(word) + 2 :][:1].islower()
    return not (is_verb or is_modifier or word in words.FUNCTION_WORDS)


def _is_abbreviation(sentence: Sentence) -> bool:
    """Whether a word in capitals is an abbreviation ("HE colleges", "the HIS"), not stress ("it was HER idea")."""
    focus = sentence.focus
    previous, following = sentence[focus - 1], sentence[focus + 1]
    if sentence.is_in_one_case() or (following.isalpha() and sentence.written(focus + 1).isupper()):
        return False
    if previous in ("a", "an", "the", "our", "its", "their") or (previous, following) == ("(", ")"):
        return True
    if sentence[focus] not in _SUBJECTS or previous in words.AUXILIARIES | words.MODALS | {"n't"}:
        return False
    if previous in words.PREPOSITIONS - words.SUBORDINATORS - {"for", "like"}:
        return True
    verb = past_adverbs(sentence, focus + 1)
    word = sentence[verb]
    if not word.isalpha() or len(word) == 1 or word in words.FUNCTION_WORDS:
        return previous == "for" and word not in words.AUXILIARIES | words.MODALS
    return not (is_known_verb(word) or words.is_past(word) or takes_object(sentence, verb))


def _is_in_title(sentence: Sentence) -> bool:
    """Whether the focus is among capitalised words in an ordinary sentence. A headline is prose, not a title."""
    focus = sentence.focus
    first, last = _title_end(sentence, -1), _title_end(sentence, 1)
    outside = (index for index in range(len(sentence.words)) if not first <= index <= last)
    if not any(_is_ordinary_word(sentence, index) for index in outside):
        return False
    after = last + 1 + (sentence[last + 1] in (",", ".", "?", "!"))
    if sentence[first - 1] in _OPENING and (sentence[after] in _CLOSING or after == len(sentence.words)):
        return last > first or after == last + 1  # the speech "Him?" is no title
    if last - first >= _LONGEST_TITLE or not _DEITIES.isdisjoint(sentence.words[first : last + 1]):
        return False
    if sentence[focus] in _SUBJECTS:
        has_clitic = sentence[focus + 1][:1] == "'"
        if has_clitic and sentence.opens_clause(focus):
            return False  # "She's Ana's friend"
        verb = focus + 1 + has_clitic
        return last >= verb and sentence.written(verb).istitle()
    if sentence.opens_clause(focus):
        return False
    if first < focus:
        return last > focus or sentence[focus] not in ("his", "their")
    return last > focus + 1 and sentence.written(focus + 1).istitle()  # "in His Wisdom" is reverence


def _is_ordinary_word(sentence: Sentence, index: int) -> bool:
    """Whether this is a lower-case word that a headline would capitalise, and no part of an address or a tag."""
    start, end = sentence.spans[index]
    stands_free = not sentence.text[start - 1 : start].strip() and sentence.text[end : end + 1] not in (":", "/")
    word = sentence.written(index)
    return stands_free and word.isalpha() and word.islower() and word not in words.FUNCTION_WORDS


def _title_end(sentence: Sentence, step: int) -> int:
    """Return the index of the farthest capitalised word in one direction, with only small words between."""
    index = end = sentence.focus
    while sentence.written(index := index + step)[:1].isupper() or sentence[index] in _IN_A_TITLE:
        if index > 0 and sentence.written(index)[0].isupper() and not sentence.written(index)[1:].isupper():
            end = index
    return end
