"""Whether "her" is an object or a possessive, from the neighbouring words."""

import re
from itertools import takewhile

from pronoun_parity.pronouns import Case
from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.agreement import past_adverbs
from pronoun_parity.text.grammar.roles import (
    ORDER,
    QUOTES,
    cannot_be_owned,
    ends_phrase,
    is_interjection,
    is_name_or_number,
    next_in_phrase,
)
from pronoun_parity.text.grammar.sentence import PHRASE_START, Sentence

_BEFORE_OWN_TIME = ("in", "on", "during", "of", "was", "is", "spent", "for")  # "in her last year"
_DEGREE = ("very", "so", "too", "much", "more", "most", "quite", "rather", "far", "pretty")
_NOUNS_IN_ING = "wedding ring thing writing painting training building clothing earring sibling darling".split()
_MAKING = ("make", "makes", "made", "making", "let", "lets", "help", "helps", "helped")
_LETTING = ("let", "lets", "letting")
_LEAVING = ("leave", "leaves", "left", "leaving", "keep", "keeps", "kept", "find", "finds", "found", "catch", "caught")
_VERBS_WITH_PARTICLE = (
    words.ONLY_VERBS | words.ACTIONS | {"calm", "cool", "slow", "lie", "step", "warm", "speed", "log"}
)
_TAKING_ALONG = frozenset("take takes took taken taking send sends sent sending invite invites invited".split())
# What people go and do. A compound counts by its end: birdwatching, ice-skating.
_OUTING = re.compile(
    r"[\w-]*(?:watch|spott|see|board|climb|rid|skat|hunt|fish|surf|div|danc|rac|bik|cycl|pick|tast|shopp|swimm|bowl|camp"
    r"|hik|walk|sail|row|kayak|canoe|boat|ski|sledg|sledd|golf|clubb|bird|forag|rambl|trekk|jogg|runn|fly|pack|raft"
    r"|kart|cav|snorkell?|paddl|glid|punt|shoot|carol?l|crabb|gaz|travell?|explor|treat|drink|sprawl|tumbl|reel)ing"
)
_OPENS_QUESTION = ("does", "did", "is", "was", "are", "were", "has", "will", "would", "can", "could", "should")
# With no noun after them, these are adverbs: "meet her halfway", "show her round".
_ALSO_ADJECTIVES = frozenset("halfway straight round early sooner longer longest north south downhill outwards".split())
_CURRENCIES = ("$", "£", "€")
_PRICED = frozenset("bail bill debt deposit fare fee fine loan rent share ticket".split())
_BEFORE_AFFORD = frozenset(["to", "can", "ca", "cannot", "could", "barely", "hardly"])
_PARTICLES = ("up", "away", "back", "over", "out", "off")


def role_of_her(sentence: Sentence) -> Case | None:
    """Return the case of "her", or None where only a parse can tell."""
    index, previous = next_in_phrase(sentence), sentence[sentence.focus - 1]
    if index is None:
        return Case.ACCUSATIVE
    word, after = sentence[index], sentence[index + 1]
    opens_link = sentence.text.endswith(PHRASE_START, 0, sentence.spans[sentence.focus][0]) and not ends_phrase(word)
    if opens_link or (sentence.focus == 0 and word not in ("and", "or")):
        return Case.DEPENDENT
    if previous in _OPENS_QUESTION and sentence.opens_clause(sentence.focus - 1) and not cannot_be_owned(word):
        return Case.DEPENDENT  # "Does her quote include tax?"
    if is_interjection(sentence, index) or (previous in words.GIVING and _is_bare_amount(sentence, index)):
        return Case.ACCUSATIVE
    if sentence[index - 1] in _CURRENCIES and previous not in words.TWO_OBJECTS and after in _PRICED:
        return Case.DEPENDENT
    can_pay = previous == "afford" and not _BEFORE_AFFORD.isdisjoint(sentence.words[: sentence.focus][-4:])
    if can_pay and not ends_phrase(word) and word not in words.MASS_NOUNS - {"food", "medicine", "medication"}:
        return Case.DEPENDENT  # not the "afford" that gives
    takes_two = previous in words.GIVING or previous in words.JUDGING
    if sentence[index - 1] in QUOTES or is_name_or_number(sentence, index):
        if previous in words.NAMING and word not in words.OWNED:
            return Case.ACCUSATIVE
        if previous in words.TELLING and _opens_clause_with_names(sentence, index):
            return Case.ACCUSATIVE
        is_open = takes_two or word in words.TIMES or word in words.FUNCTION_WORDS
        return None if is_open else Case.DEPENDENT
    if word == "back" and previous in words.BODILY:
        return Case.DEPENDENT
    if cannot_be_owned(word) or word in ("all", "such") or _is_adverbial(sentence, index):
        return Case.ACCUSATIVE
    is_next_verb = words.is_surely_finite(word) and (ends_phrase(after) or words.is_adverb(after))
    is_second_object = previous in words.GIVING and word in ("several", "many", "numerous", "lots", "plenty")
    if (
        is_next_verb
        or is_second_object
        or _is_outing(sentence, index)
        or (word != "own" and _is_said_of_object(sentence, index))
    ):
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
    could_follow_object |= is_participle and ends_phrase(after) and after != "of"
    if previous not in words.PREPOSITIONS:
        could_follow_object |= word in words.AFTER_POSSESSIVE or word in words.STATES
    return None if could_follow_object or takes_two or previous in words.CAUSING else Case.DEPENDENT


def _is_bare_amount(sentence: Sentence, index: int) -> bool:
    """Whether an amount with no noun follows, as in "takes her 4 hours" and "charges her $250 an hour".

    The amounts in "paid her $250 fine" and "took her 4 dogs" have a noun.
    """
    end = index
    while sentence[end][:1].isdigit() or sentence[end].partition("-")[0] in words.NUMBERS:
        end += 1
    has_unit = sentence[end] in words.TIMES or sentence[end] in words.UNITS
    if end == index or not (has_unit or sentence[index - 1] in _CURRENCIES):
        return False
    after, beyond = sentence[end + has_unit], sentence[end + has_unit + 1]
    is_given_away = after == "to" and sentence[sentence.focus - 1] in words.TWO_OBJECTS and beyond not in words.VERBS
    return ends_phrase(after) and after not in ("of", "off", "'", "'s", "-") and not is_given_away


def _is_owned(sentence: Sentence, index: int) -> bool:
    """Whether the phrase after "her" names something that she has, as in "her own" and "her widowed mother"."""
    if sentence[index] in words.OWNED:
        return True
    if sentence[index] in words.VERBS or sentence[index].endswith("ing"):
        return False
    phrase = takewhile(lambda word: not ends_phrase(word), sentence.words[index : index + 4])
    return any(word in words.OWNED and word not in ORDER and word != "late" for word in phrase)


def _is_said_of_object(sentence: Sentence, index: int) -> bool:
    """Whether what follows is said of the object "her": "let her go", "made her very happy", "called her names"."""
    previous, word = sentence[sentence.focus - 1], sentence[index]
    after = sentence[index + 1]
    if previous in words.CAUSING and (word in words.ONLY_VERBS or word in words.ACTIONS):
        is_often_owned = word in ("drink", "drive", "love", "pay", "stop")  # "had her drink"
        return not is_often_owned or (previous in _MAKING and (ends_phrase(after) or after.endswith("ing")))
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
        return after != "of" and (ends_phrase(after) or after in words.STATES or after in words.PREPOSITIONS)
    if previous in words.EARNING:
        head = index + (word in _DEGREE or word in ("great", "wide", "widespread") or word.endswith("al"))
        if sentence[head] in words.REWARDS and ends_phrase(sentence[head + 1]):
            return sentence[head] != "attention" or sentence[head + 1] not in ("to", "back")
    if (
        word == "things"
        and (previous in words.TELLING or previous in words.GIVING)
        and after in (*words.SUBJECTS, "that", "about")
    ):
        return True  # "tell her things they never said"
    if word == "names" or word in words.OFFICES:
        return previous in words.NAMING and (word == "names") == previous.startswith("call")
    if previous in ("take", "takes", "took", "taken") and "it" in sentence.words[: sentence.focus][-4:]:
        return word not in words.OWNED  # "it took her three tries"
    state = index + 1 if word in _DEGREE else index
    return previous in words.JUDGING and sentence[state] in words.STATES and ends_phrase(sentence[state + 1])


def _is_outing(sentence: Sentence, index: int) -> bool:
    """Whether someone is taken to do something, as in "take her birdwatching" and "took her ice skating"."""
    if sentence[sentence.focus - 1] not in _TAKING_ALONG:
        return False
    index += not _OUTING.fullmatch(sentence[index]) and sentence[index] not in words.OWNED
    after = sentence[index + 1]
    is_carried = after in ("to", "into", "inside", "upstairs", "home", "out", "off", "from", "seriously", "very", "so")
    is_whole = ends_phrase(after) or after in ("last", "next", "every", "again", "twice") or after in words.TIMES
    return bool(_OUTING.fullmatch(sentence[index])) and is_whole and not is_carried and after != "of"


def _is_verb_in_ing(word: str) -> bool:
    stem = word.removesuffix("ing")
    return not words.VERBS.isdisjoint((stem, f"{stem}e", stem[:-1]))


def _opens_clause_with_names(sentence: Sentence, index: int) -> bool:
    """Whether names after "her" open a clause: "told her Milo and Tess had left", not "told her Oslo friends"."""
    if sentence[index] in words.OWNED:
        return False
    while sentence.is_name(index) or (sentence[index] == "and" and sentence.is_name(index + 1)):
        index += 1
    word = sentence[past_adverbs(sentence, index)]
    return word in words.AUXILIARIES or word in words.MODALS or words.is_past(word) or words.is_surely_finite(word)


def _role_after_giving(sentence: Sentence, index: int) -> Case | None:
    """Return the case of "her" after a verb with two objects, or None if it is unclear.

    The phrase after it is a second object in "gave her good advice", and not in "gave her keys to Sam".
    """
    last = index
    while not ends_phrase(sentence[last + 1]) and sentence[last + 1] not in (*_PARTICLES, *ORDER):
        last += 1
    head, after, beyond = sentence[last], sentence[last + 1], sentence[last + 2]
    has_other_receiver = after == "to" and beyond not in words.VERBS and head not in ("access", "entry")
    has_second_object = after in words.DETERMINERS - {"that", "this", "each"} or after in words.OBJECTS
    if has_other_receiver or has_second_object or after in _PARTICLES:
        return Case.DEPENDENT
    is_bare = head in words.MASS_NOUNS or (words.looks_singular(head) and head[:-1] not in words.OWNED)
    return Case.ACCUSATIVE if is_bare or head in words.TIMES else None


def _is_adverbial(sentence: Sentence, index: int) -> bool:
    """Whether an adverbial follows "her", as in "her up", "her dearly", "her last night" and "drove her home"."""
    previous, word, after = sentence[sentence.focus - 1], sentence[index], sentence[index + 1]
    if word in _ALSO_ADJECTIVES and previous not in words.PREPOSITIONS - {"to"}:
        return (
            ends_phrase(after)
            and after not in ("of", "and", ",")
            and not (word == "round" and previous in words.GIVING)
        )
    if word == "home":
        return previous in words.MOVING
    if word == "back":
        is_noun = previous in words.PREPOSITIONS or after in words.AUXILIARIES
        return not is_noun and (ends_phrase(after) or after in words.ADVERBS or after == "home")
    if word in ("last", "next", "every") and after in words.TIMES:
        return sentence[index + 2] not in ("of", "as") and previous not in _BEFORE_OWN_TIME
    if after in words.TIMES and sentence[index + 2] in ("ago", "later", "earlier"):
        return True
    if word == "first" and not after[:1].isalnum():
        return previous not in (*_BEFORE_OWN_TIME, "be", "'s", "not", "as", ",", "--", "(", "than")
    if word in ("best", "first", "last", "next", "most", "just") or word in words.MODALS:
        return False
    if word in words.PREPOSITIONS:
        return ends_phrase(after) or word in ("up", "over", "off", "like", "near")
    if word in _DEGREE and (after in ("much", "well", "often") or words.is_adverb(after)):
        return ends_phrase(sentence[index + 2])
    return words.is_adverb(word) and ends_phrase(after) and after not in words.ADVERBS - {"again", "too"}
