"""Whether "her" is an object or a possessive, and whether "his" stands alone, from the neighbouring words."""

import re
from itertools import takewhile

from pronoun_parity.pronouns import Case
from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.agreement import past_adverbs
from pronoun_parity.text.grammar.sentence import PHRASE_START, Sentence

_NEXT_WORD = re.compile(r" ([a-z]++)[ ,.]")
_QUOTES = ("``", "`", '"', "'")
_AROUND_ONE_WORD = (("(", ")"), ('"', '"'), ("``", "''"))
_OPENING = ("``", "`", "(", "$", "£", "€", "#", "@")
_BEFORE_INDEPENDENT = frozenset("is was are were be been 's not of than as like all became remains".split())
_BEFORE_OWN_TIME = ("in", "on", "during", "of", "was", "is", "spent", "for")  # "in her last year"
_DEGREE = ("very", "so", "too", "much", "more", "most", "quite", "rather", "far", "pretty")
_ORDER = ("last", "next", "every", "first")
_INDEFINITE = frozenset("a an that this these those some any no another two three several".split())
_INTRANSITIVE = ("lives", "works")
_NOUNS_IN_ING = "wedding ring thing writing painting training building clothing earring sibling darling".split()
_PREPOSITIONS_AS_ADJECTIVES = ("through", "after", "behind", "below", "underneath", "per", "plus")
_MAKING = ("make", "makes", "made", "making", "let", "lets", "help", "helps", "helped")
_LETTING = ("let", "lets", "letting")
_LEAVING = ("leave", "leaves", "left", "leaving", "keep", "keeps", "kept", "find", "finds", "found", "catch", "caught")
_VERBS_WITH_PARTICLE = (
    words.ONLY_VERBS | words.ACTIONS | {"calm", "cool", "slow", "lie", "step", "warm", "speed", "log"}
)
_CURRENCIES = ("$", "£", "€")
_PRICED = frozenset("bail bill debt deposit fare fee fine loan rent share ticket".split())
_BEFORE_AFFORD = frozenset(["to", "can", "ca", "cannot", "could", "barely", "hardly"])
_PARTICLES = ("up", "away", "back", "over", "out", "off")


def _following(sentence: Sentence) -> int | None:
    """The index of the next word of the phrase, past opening marks. None where punctuation ends the phrase."""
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


def _cannot_be_owned(word: str) -> bool:
    return (word in words.FUNCTION_WORDS or word in words.ADVERBS) and word not in words.AFTER_POSSESSIVE


def _ends_phrase(word: str) -> bool:
    return not word[:1].isalnum() or _cannot_be_owned(word)


def _is_interjection(sentence: Sentence, index: int) -> bool:
    """ "you like her huh?", but "gave her okay" is an approval."""
    word, previous = sentence[index], sentence[sentence.focus - 1]
    may_be_noun = word in ("ok", "okay", "yes", "bro", "dude") and previous not in _BEFORE_INDEPENDENT
    if may_be_noun and (word in ("bro", "dude") or sentence[index + 1] != "?"):
        return False
    is_hesitation = word in ("uh", "um", "ah", "oh") and sentence[index + 1] not in ("", ".", "?", "!")
    return word in words.INTERJECTIONS and _ends_phrase(sentence[index + 1]) and not is_hesitation


def _is_name_or_number(sentence: Sentence, index: int) -> bool:
    """ "her May concert", "his No. 1 single", "her A levels": a capital in mid-sentence opens a name."""
    written = sentence.written(index)
    in_capitals = sentence.written(sentence.focus).isupper() or (
        sentence.focus > 0 and sentence.written(sentence.focus).istitle()
    )
    return written[0].isupper() and written != "I" and not in_capitals


def is_plainly_owned(text: str, end: int, *, may_be_object: bool) -> bool:
    """What `role_of_his` and `role_of_her` find for most sentences, from the one word after `end`."""
    match = _NEXT_WORD.match(text, end)
    if not match:
        return False
    word = match[1]
    if may_be_object:
        return word in words.OWNED and word not in ("first", "head", "late")
    is_verb = words.is_past(word) or words.looks_singular(word)
    return not (is_verb or word in words.FUNCTION_WORDS or word in words.INTERJECTIONS or words.is_adverb(word))


def role_of_his(sentence: Sentence) -> Case:
    index, previous = _following(sentence), sentence[sentence.focus - 1]
    if index is None:
        is_cut_short = sentence[sentence.focus + 1] == "..."
        end = sentence.spans[sentence.focus][1]
        runs_to_next_line = not sentence[sentence.focus + 1] and sentence.text[end : end + 3].strip()[:1].isalnum()
        stands_alone = not (runs_to_next_line or is_cut_short) or previous in _BEFORE_INDEPENDENT
        return Case.INDEPENDENT if stands_alone else Case.DEPENDENT
    word, after = sentence[index], sentence[index + 1]
    if _is_name_or_number(sentence, index) or sentence[index - 1] in _QUOTES:
        return Case.DEPENDENT
    if word in ("and", "or"):  # "his and Ana's house"
        shares = "'s" in sentence.words[index + 2 : index + 5] or after in ("my", "your", "our", "their")
        return Case.DEPENDENT if shares and previous not in _BEFORE_INDEPENDENT - {"of", "all"} else Case.INDEPENDENT
    if _modifies_noun(sentence, index):
        return Case.DEPENDENT
    if _is_interjection(sentence, index):
        return Case.INDEPENDENT
    if _cannot_be_owned(word) or _is_own_verb(sentence, past_adverbs(sentence, index)):
        return Case.INDEPENDENT
    lists_adjectives = after in ("and", "or", ",", "-", "but") and not _ends_phrase(sentence[index + 2])
    if words.is_adverb(word) and _ends_phrase(after) and not lists_adjectives:
        is_noun = word in ("best", "first", "last", "better", "well", "next", "most") or after in words.ADVERBS
        return Case.DEPENDENT if is_noun else Case.INDEPENDENT
    return Case.DEPENDENT


def _modifies_noun(sentence: Sentence, index: int) -> bool:
    """ "his through ball", "his backwards philosophy": a small word, and then what can only continue a noun phrase."""
    word, after, previous = sentence[index], sentence[index + 1], sentence[sentence.focus - 1]
    if word not in words.FUNCTION_WORDS and word not in words.ADVERBS:
        return False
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
    if not after.isalpha() or _ends_phrase(after) or words.is_adverb(after) or words.is_surely_finite(after):
        return False
    if word in words.ADVERBS:
        is_verb = words.is_past(after) or words.looks_singular(after)
        return after not in words.TIMES and not (is_verb and _ends_phrase(sentence[index + 2]))
    if may_stand_alone or sentence.is_name(index + 1):
        return False
    is_compound = word in ("on", "off", "in") and not _ends_phrase(sentence[index + 2])  # "his on court antics"
    return word in _PREPOSITIONS_AS_ADJECTIVES or (is_compound and after not in words.TIMES and after not in _ORDER)


def _is_own_verb(sentence: Sentence, index: int) -> bool:
    """As in "his came late" and "a friend of his called me". Not "a copy of his collected works"."""
    word, after, before = sentence[index], sentence[index + 1], sentence.words[: sentence.focus]
    if word in words.MODALS:
        return after in ("be", "not", "n't") or after in words.VERBS
    if words.is_surely_finite(word):
        return True
    follows_of = before[-1:] == ["of"] and not _INDEFINITE.isdisjoint(before[-5:-2])
    if not (follows_of or before[-1:] in (["while"], ["whereas"], ["but"], [";"])):
        return False
    if words.is_past(word):
        return (_ends_phrase(after) or after in words.TIMES or after in _ORDER) and after not in ("and", ",")
    has_object = after in words.OBJECTS - {"himself"} or after in ("the", "a", "an")
    return words.looks_singular(word) and (
        has_object or (follows_of and word in _INTRANSITIVE and after in ("in", "near", "at"))
    )


def role_of_her(sentence: Sentence) -> Case | None:
    """None where only a parse can tell."""
    index, previous = _following(sentence), sentence[sentence.focus - 1]
    if index is None:
        return Case.ACCUSATIVE
    word, after = sentence[index], sentence[index + 1]
    opens_link = sentence.text.endswith(PHRASE_START, 0, sentence.spans[sentence.focus][0]) and not _ends_phrase(word)
    if opens_link or (sentence.focus == 0 and word not in ("and", "or")):
        return Case.DEPENDENT
    if _is_interjection(sentence, index) or (previous in words.GIVING and _is_bare_amount(sentence, index)):
        return Case.ACCUSATIVE
    if sentence[index - 1] in _CURRENCIES and previous not in words.TWO_OBJECTS and after in _PRICED:
        return Case.DEPENDENT
    can_pay = previous == "afford" and not _BEFORE_AFFORD.isdisjoint(sentence.words[: sentence.focus][-4:])
    if can_pay and not _ends_phrase(word) and word not in words.MASS_NOUNS - {"food", "medicine", "medication"}:
        return Case.DEPENDENT  # not the "afford" that gives
    takes_two = previous in words.GIVING or previous in words.JUDGING
    if sentence[index - 1] in _QUOTES or _is_name_or_number(sentence, index):
        if previous in words.NAMING and word not in words.OWNED:
            return Case.ACCUSATIVE
        if previous in words.TELLING and _opens_clause_with_names(sentence, index):
            return Case.ACCUSATIVE
        is_open = takes_two or word in words.TIMES or word in words.FUNCTION_WORDS
        return None if is_open else Case.DEPENDENT
    if word == "back" and previous in words.BODILY:
        return Case.DEPENDENT
    if _cannot_be_owned(word) or word in ("all", "such") or _is_adverbial(sentence, index):
        return Case.ACCUSATIVE
    is_next_verb = words.is_surely_finite(word) and (_ends_phrase(after) or words.is_adverb(after))
    is_second_object = previous in words.GIVING and word in ("several", "many", "numerous", "lots", "plenty")
    if is_next_verb or is_second_object or (word != "own" and _is_said_of_object(sentence, index)):
        return Case.ACCUSATIVE
    if _is_owned(sentence, index) or (word == "every" and not takes_two):
        return Case.DEPENDENT
    if previous in _LETTING and after in (*_PARTICLES, "down", "go", "fall") and word not in _VERBS_WITH_PARTICLE:
        return Case.DEPENDENT  # "let her guard down"; a known verb was settled above
    if words.is_adverb(word) and words.is_participle(after) and not takes_two and previous not in words.CAUSING:
        return Case.DEPENDENT  # "her newly painted door"
    if previous in words.TWO_OBJECTS and (role := _role_after_giving(sentence, index)):
        return role
    is_participle = word.endswith("ing") or words.is_participle(word)
    could_follow_object = words.is_adverb(word) or after in words.TIMES
    could_follow_object |= is_participle and _ends_phrase(after) and after != "of"
    if previous not in words.PREPOSITIONS:
        could_follow_object |= word in words.AFTER_POSSESSIVE or word in words.STATES
    return None if could_follow_object or takes_two or previous in words.CAUSING else Case.DEPENDENT


def _is_bare_amount(sentence: Sentence, index: int) -> bool:
    """As in "takes her 4 hours" and "charges her $250 an hour". Not "paid her $250 fine", nor "took her 4 dogs"."""
    end = index
    while sentence[end][:1].isdigit() or sentence[end].partition("-")[0] in words.NUMBERS:
        end += 1
    has_unit = sentence[end] in words.TIMES or sentence[end] in words.UNITS
    if end == index or not (has_unit or sentence[index - 1] in _CURRENCIES):
        return False
    after, beyond = sentence[end + has_unit], sentence[end + has_unit + 1]
    is_given_away = after == "to" and sentence[sentence.focus - 1] in words.TWO_OBJECTS and beyond not in words.VERBS
    return _ends_phrase(after) and after not in ("of", "off", "'", "'s", "-") and not is_given_away


def _is_owned(sentence: Sentence, index: int) -> bool:
    """As in "her own" and "her widowed mother"."""
    if sentence[index] in words.OWNED:
        return True
    if sentence[index] in words.VERBS or sentence[index].endswith("ing"):
        return False
    phrase = takewhile(lambda word: not _ends_phrase(word), sentence.words[index : index + 4])
    return any(word in words.OWNED and word not in _ORDER and word != "late" for word in phrase)


def _is_said_of_object(sentence: Sentence, index: int) -> bool:
    """As in "let her go", "saw her smile", "made her very happy" and "called her names"."""
    previous, word = sentence[sentence.focus - 1], sentence[index]
    after = sentence[index + 1]
    if previous in words.CAUSING and (word in words.ONLY_VERBS or word in words.ACTIONS):
        is_often_owned = word in ("drink", "drive", "love", "pay", "stop")  # "had her drink"
        return not is_often_owned or (previous in _MAKING and (_ends_phrase(after) or after.endswith("ing")))
    if word in words.ONLY_VERBS:
        # "her commit history", "her publish button": a verb can name a thing.
        follows_verb = previous.isalpha() and previous not in words.SUBORDINATORS - words.PREPOSITIONS
        if follows_verb and (words.is_never_noun(word) or after in words.OBJECTS or after in words.DETERMINERS):
            return True
    has_object = after in words.OBJECTS or after in ("a", "an", "the", "his", "her", "my", "your", "their")
    if has_object and (word.endswith("ing") or (previous in words.CAUSING and word in words.VERBS - words.OWNED)):
        return word not in words.TIMES and word not in _NOUNS_IN_ING
    if previous in _LETTING:
        return word in words.VERBS - words.OWNED and after != "down"
    if previous in _LEAVING and word.endswith("ing") and word not in _NOUNS_IN_ING and _is_verb_in_ing(word):
        return after != "of" and (_ends_phrase(after) or after in words.STATES or after in words.PREPOSITIONS)
    if previous in words.EARNING:
        head = index + (word in _DEGREE or word in ("great", "wide", "widespread") or word.endswith("al"))
        if sentence[head] in words.REWARDS and _ends_phrase(sentence[head + 1]):
            return sentence[head] != "attention" or sentence[head + 1] not in ("to", "back")
    if word == "names" or word in words.OFFICES:
        return previous in words.NAMING and (word == "names") == previous.startswith("call")
    if previous in ("take", "takes", "took", "taken") and "it" in sentence.words[: sentence.focus][-4:]:
        return word not in words.OWNED  # "it took her three tries"
    state = index + 1 if word in _DEGREE else index
    return previous in words.JUDGING and sentence[state] in words.STATES and _ends_phrase(sentence[state + 1])


def _is_verb_in_ing(word: str) -> bool:
    stem = word.removesuffix("ing")
    return not words.VERBS.isdisjoint((stem, f"{stem}e", stem[:-1]))


def _opens_clause_with_names(sentence: Sentence, index: int) -> bool:
    """ "told her Milo and Tess had left", and not "told her Oslo friends"."""
    if sentence[index] in words.OWNED:
        return False
    while sentence.is_name(index) or (sentence[index] == "and" and sentence.is_name(index + 1)):
        index += 1
    word = sentence[past_adverbs(sentence, index)]
    return word in words.AUXILIARIES or word in words.MODALS or words.is_past(word) or words.is_surely_finite(word)


def _role_after_giving(sentence: Sentence, index: int) -> Case | None:
    """The phrase is a second object in "gave her good advice", and not in "gave her keys to Sam"."""
    last = index
    while not _ends_phrase(sentence[last + 1]) and sentence[last + 1] not in (*_PARTICLES, *_ORDER):
        last += 1
    head, after, beyond = sentence[last], sentence[last + 1], sentence[last + 2]
    has_other_receiver = after == "to" and beyond not in words.VERBS and head not in ("access", "entry")
    has_second_object = after in words.DETERMINERS - {"that", "this", "each"} or after in words.OBJECTS
    if has_other_receiver or has_second_object or after in _PARTICLES:
        return Case.DEPENDENT
    is_bare = head in words.MASS_NOUNS or (words.looks_singular(head) and head[:-1] not in words.OWNED)
    return Case.ACCUSATIVE if is_bare or head in words.TIMES else None


def _is_adverbial(sentence: Sentence, index: int) -> bool:
    """As in "her up", "her dearly", "her last night", "her two years ago" and "drove her home"."""
    previous, word, after = sentence[sentence.focus - 1], sentence[index], sentence[index + 1]
    if word == "home":
        return previous in words.MOVING
    if word == "back":
        is_noun = previous in words.PREPOSITIONS or after in words.AUXILIARIES
        return not is_noun and (_ends_phrase(after) or after in words.ADVERBS or after == "home")
    if word in ("last", "next", "every") and after in words.TIMES:
        return sentence[index + 2] not in ("of", "as") and previous not in _BEFORE_OWN_TIME
    if after in words.TIMES and sentence[index + 2] in ("ago", "later", "earlier"):
        return True
    if word == "first" and not after[:1].isalnum():
        return previous not in (*_BEFORE_OWN_TIME, "be", "'s", "not", "as", ",", "--", "(", "than")
    if word in ("best", "first", "last", "next", "most", "just") or word in words.MODALS:
        return False
    if word in words.PREPOSITIONS:
        return _ends_phrase(after) or word in ("up", "over", "off", "like", "near")
    if word in _DEGREE and (after in ("much", "well", "often") or words.is_adverb(after)):
        return _ends_phrase(sentence[index + 2])
    return words.is_adverb(word) and _ends_phrase(after) and after not in words.ADVERBS - {"again", "too"}
