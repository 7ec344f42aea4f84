"""Where a possessive's phrase goes on, and whether "his" stands alone, from the neighbouring words."""

import re

from pronoun_parity.pronouns import Case
from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.agreement import past_adverbs
from pronoun_parity.text.grammar.sentence import Sentence

_NEXT_WORD = re.compile(r" ([a-z]++)[ ,.]")
QUOTES = ("``", "`", '"', "'")
_AROUND_ONE_WORD = (("(", ")"), ('"', '"'), ("``", "''"))
_OPENING = ("``", "`", "(", "$", "£", "€", "#", "@")
_BEFORE_INDEPENDENT = frozenset("is was are were be been 's not of than as like all became remains".split())
ORDER = ("last", "next", "every", "first")
_INDEFINITE = frozenset("a an that this these those some any no another two three several".split())
_INTRANSITIVE = ("lives", "works")
_PREPOSITIONS_AS_ADJECTIVES = ("through", "after", "behind", "below", "underneath", "per", "plus")


def next_in_phrase(sentence: Sentence) -> int | None:
    """Return the index of the phrase's next word, past opening marks, or None if punctuation ends the phrase."""
    index = sentence.focus + 1
    if (sentence[index - 2], sentence[index]) in _AROUND_ONE_WORD:  # an editor's "lying on (his) back"
        index += 1
    while sentence[index] in _OPENING or _opens_quotation(sentence, index):
        if sentence[index] == "(" and ")" in sentence.words[index:]:  # "her (late) husband", "saw her (twice)."
            index = sentence.words.index(")", index)
        index += 1
    return index if sentence[index].lstrip(".")[:1].isalnum() else None


def _opens_quotation(sentence: Sentence, index: int) -> bool:
    if sentence[index] not in ('"', "'") or sentence.touches_next(index - 1):
        return False
    if sentence.touches_next(index):
        return True
    start = sentence.spans[index][0]  # tokenised text: only counting can tell
    return sentence.text[max(0, start - 2000) : start].rpartition("\n")[2].count(sentence[index]) % 2 == 0


def cannot_be_owned(word: str) -> bool:
    return (word in words.FUNCTION_WORDS or word in words.ADVERBS) and word not in words.AFTER_POSSESSIVE


def ends_phrase(word: str) -> bool:
    return not word[:1].isalnum() or cannot_be_owned(word)


def is_interjection(sentence: Sentence, index: int) -> bool:
    """Whether the word is an interjection, as in "you like her huh?". In "gave her okay" it is a noun."""
    word, previous = sentence[index], sentence[sentence.focus - 1]
    may_be_noun = word in ("ok", "okay", "yes", "bro", "dude") and previous not in _BEFORE_INDEPENDENT
    if may_be_noun and (word in ("bro", "dude") or sentence[index + 1] != "?"):
        return False
    is_hesitation = word in ("uh", "um", "ah", "oh") and sentence[index + 1] not in ("", ".", "?", "!")
    return word in words.INTERJECTIONS and ends_phrase(sentence[index + 1]) and not is_hesitation


def is_name_or_number(sentence: Sentence, index: int) -> bool:
    """Whether a capital in mid-sentence opens a name: "her May concert", "his No. 1 single", "her A levels"."""
    written = sentence.written(index)
    in_capitals = sentence.written(sentence.focus).isupper() or (
        sentence.focus > 0 and sentence.written(sentence.focus).istitle()
    )
    return written[0].isupper() and written != "I" and not in_capitals


def is_plainly_owned(text: str, end: int, *, may_be_object: bool) -> bool:
    """Whether the one word after `end` shows a possessive. It is a shortcut for `role_of_his` and `role_of_her`."""
    match = _NEXT_WORD.match(text, end)
    if not match:
        return False
    word = match[1]
    if may_be_object:
        return word in words.OWNED and word not in ("first", "head", "late")
    is_verb = words.is_past(word) or words.looks_singular(word)
    return not (is_verb or word in words.FUNCTION_WORDS or word in words.INTERJECTIONS or words.is_adverb(word))


def role_of_his(sentence: Sentence) -> Case:
    index, previous = next_in_phrase(sentence), sentence[sentence.focus - 1]
    if index is None:
        is_cut_short = sentence[sentence.focus + 1] == "..."
        end = sentence.spans[sentence.focus][1]
        runs_to_next_line = not sentence[sentence.focus + 1] and sentence.text[end : end + 3].strip()[:1].isalnum()
        stands_alone = not (runs_to_next_line or is_cut_short) or previous in _BEFORE_INDEPENDENT
        return Case.INDEPENDENT if stands_alone else Case.DEPENDENT
    word, after = sentence[index], sentence[index + 1]
    if is_name_or_number(sentence, index) or sentence[index - 1] in QUOTES:
        return Case.DEPENDENT
    if word in ("and", "or"):  # "his and Ana's house"
        shares = "'s" in sentence.words[index + 2 : index + 5] or after in ("my", "your", "our", "their")
        return Case.DEPENDENT if shares and previous not in _BEFORE_INDEPENDENT - {"of", "all"} else Case.INDEPENDENT
    if _modifies_noun(sentence, index):
        return Case.DEPENDENT
    if is_interjection(sentence, index):
        return Case.INDEPENDENT
    if cannot_be_owned(word) or _is_own_verb(sentence, past_adverbs(sentence, index)):
        return Case.INDEPENDENT
    lists_adjectives = after in ("and", "or", ",", "-", "but") and not ends_phrase(sentence[index + 2])
    if words.is_adverb(word) and ends_phrase(after) and not lists_adjectives:
        is_noun = word in ("best", "first", "last", "better", "well", "next", "most") or after in words.ADVERBS
        return Case.DEPENDENT if is_noun else Case.INDEPENDENT
    return Case.DEPENDENT


def _modifies_noun(sentence: Sentence, index: int) -> bool:
    """Whether a small word after "his" modifies a noun, as in "his through ball" and "his backwards philosophy"."""
    word, after, previous = sentence[index], sentence[index + 1], sentence[sentence.focus - 1]
    if word not in words.FUNCTION_WORDS and word not in words.ADVERBS:
        return False
    if word == "till":  # the noun, unless a time or a clause follows: "it is his till Friday"
        return previous not in _BEFORE_INDEPENDENT
    if after in ("-", "/") and sentence[index + 2].isalnum():
        return True  # "his on/off romance"
    if word in ("yet", "soon", "never") and (after, sentence[index + 2]) == ("to", "be"):
        return True  # "his yet to be named band"
    if word == "no" and after not in ("longer", "more", "less", "matter", "doubt"):
        return True  # "his no. 22 jersey", "his no phones rule"
    # "The win is his by right" and "a friend of his from school" go on as a modifier would.
    may_stand_alone = previous in _BEFORE_INDEPENDENT
    if word == "everything" or ((word, after) == ("more", "than") and sentence[index + 2][:1].isdigit()):
        return not may_stand_alone or word == "everything"
    if not after.isalpha() or ends_phrase(after) or words.is_adverb(after) or words.is_surely_finite(after):
        return False
    if word in words.ADVERBS:
        is_verb = words.is_past(after) or words.looks_singular(after)
        return after not in words.TIMES and not (is_verb and ends_phrase(sentence[index + 2]))
    if may_stand_alone or sentence.is_name(index + 1):
        return False
    is_compound = word in ("on", "off", "in") and not ends_phrase(sentence[index + 2])  # "his on court antics"
    return word in _PREPOSITIONS_AS_ADJECTIVES or (is_compound and after not in words.TIMES and after not in ORDER)


def _is_own_verb(sentence: Sentence, index: int) -> bool:
    """Whether this is the verb of a lone "his": "his came late", "a friend of his called me".

    In "a copy of his collected works" it is an adjective.
    """
    word, after, before = sentence[index], sentence[index + 1], sentence.words[: sentence.focus]
    if word in words.MODALS:
        return after in ("be", "not", "n't") or after in words.VERBS
    if words.is_surely_finite(word):
        return True
    follows_of = before[-1:] == ["of"] and not _INDEFINITE.isdisjoint(before[-5:-2])
    if not (follows_of or before[-1:] in (["while"], ["whereas"], ["but"], [";"])):
        return False
    if words.is_past(word):
        return (ends_phrase(after) or after in words.TIMES or after in ORDER) and after not in ("and", ",")
    has_object = after in words.OBJECTS - {"himself"} or after in ("the", "a", "an")
    return words.looks_singular(word) and (
        has_object or (follows_of and word in _INTRANSITIVE and after in ("in", "near", "at"))
    )
