"""Which verbs a subject governs, as far as the neighbouring words settle it."""

from typing import NamedTuple

from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.sentence import Sentence

ASIDES = {",": ",", "(": ")", "--": "--", "-": "-"}
_ASIDES_BY_END = {closing: opening for opening, closing in ASIDES.items()}
_SET_PHRASES = frozenset(
    {
        "of course",
        "in fact",
        "at least",
        "at times",
        "at first",
        "in turn",
        "no longer",
        "no doubt",
        "kind of",
        "sort of",
    }
    | {"pretty much", "at once", "by now", "for one", "after all", "as well", "in particular"}
)
_OPENS_SET_PHRASE = frozenset(phrase.split()[0] for phrase in _SET_PHRASES)
_FRONTED = "so neither only never rarely seldom hardly scarcely little as than now well nowhere else"
BEFORE_INVERSION = words.QUESTION_WORDS.union(words.COORDINATORS, _FRONTED.split())
_SAYING = frozenset(["says", "asks", "replies", "answers", "cries", "adds", "writes", "thinks", "whispers", "shouts"])
_SEPARATORS = words.COORDINATORS | {",", ";", "--", "-", "...", "/"}
_SIMPLE_GAP, LONGEST_ASIDE = 12, 50  # words


class Governed(NamedTuple):
    """The verbs that a subject governs, as indices in its sentence."""

    first: int | None  # the subject's own verb, whatever its form. None: not found
    settled: list[int]  # verbs that show the subject's number, and are surely its
    doubtful: list[int]  # words that may be its later verbs
    is_sure: bool = True  # of the first verb's tense and mood


def past_adverbs(sentence: Sentence, index: int) -> int:
    while True:
        word = sentence[index]
        if word in _OPENS_SET_PHRASE and f"{word} {sentence[index + 1]}" in _SET_PHRASES:
            index += 2
        elif words.is_adverb(word) and not _is_name(sentence, index):
            index += 1
        else:
            return index


def _is_name(sentence: Sentence, index: int) -> bool:
    """Whether a seeming adverb is a name, as in "and Emily does". In a headline the next word has a capital too."""
    return sentence.is_name(index) and sentence.written(index).istitle() and sentence.written(index + 1).islower()


def governed_verbs(sentence: Sentence) -> Governed:
    first = _inverted_verb(sentence)
    if first is None:
        first = _following_verb(sentence)
    if first is None:
        return Governed(None, [], [])
    settled = [first] if words.looks_singular(sentence[first]) or sentence[first] == "'s" else []
    if first < sentence.focus and sentence.words[-1] == "?":
        return Governed(first, settled, [])
    doubtful = later_candidates(sentence, first)
    while doubtful and _surely_joined(sentence, max([first, *settled]), doubtful[0]):
        settled.append(doubtful.pop(0))
    return Governed(first, settled, doubtful)


def _is_finite(word: str) -> bool:
    return word in words.MODALS or word in ("'s", "had", "did") or words.looks_singular(word)


def _inverted_verb(sentence: Sentence) -> int | None:
    """Return the index of a verb that comes before its subject: "Is he", "why doesn't she", "says she".

    There is none in "the trouble is he knows", nor in "it was she".
    """
    focus = sentence.focus
    index = focus - 2 if sentence[focus - 1] in ("n't", "not") else focus - 1
    verb, before, following = (sentence[index], sentence[index - 1], sentence[past_adverbs(sentence, focus + 1)])
    if verb in _SAYING:
        return index if not following[:1].isalnum() and following != "'s" and not before[:1].isalnum() else None
    if verb not in words.SINGULAR_AUXILIARIES and not (verb == "'s" and before in words.QUESTION_WORDS):
        return None
    if before in ("it", "this", "that"):
        return None
    opens_clause = not before[:1].isalnum() or before in BEFORE_INVERSION
    if _is_finite(following) and not (opens_clause and following in ("had", "ai") and verb == "has"):
        is_plural_noun = opens_clause and following not in words.AUXILIARIES and sentence.words[-1] == "?"
        return index if is_plural_noun and words.looks_singular(following) else None  # "Is he nuts?"
    if opens_clause or not words.is_past(following) or verb.startswith(("has", "does")):
        return index
    fronted = sentence[0] in BEFORE_INVERSION | {"not", "no"} and sentence[0] not in words.COORDINATORS | {"what"}
    return index if words.is_participle(following) and (fronted or sentence.words[-1] == "?") else None


def _following_verb(sentence: Sentence) -> int | None:
    index = past_adverbs(sentence, sentence.focus + 1)
    if (closing := ASIDES.get(sentence[index])) and sentence[sentence.focus - 1] not in ("than", "as"):
        for end in range(index + 1, min(index + LONGEST_ASIDE, len(sentence.words))):  # "He, unlike the others, was"
            if sentence[end] != closing:
                continue
            verb = past_adverbs(sentence, end + 1)
            if is_known_verb(sentence[verb]) or words.is_past(sentence[verb]) or sentence[verb] in words.MODALS:
                return verb
        return None
    while sentence[index] in ('"', "``", "`", "'") and not sentence.touches_next(index - 1):
        index = past_adverbs(sentence, index + 1)
    word = sentence[index]
    is_unknown = not (_is_finite(word) or words.is_past(word) or word in words.VERBS or word in words.FUNCTION_WORDS)
    if word.isalpha() and is_unknown and is_known_verb(sentence[beyond := past_adverbs(sentence, index + 1)]):
        return beyond  # an adverb that we do not list: "he sure is"
    if word in words.AUXILIARIES or _is_finite(word) or (word.isalpha() and word not in words.FUNCTION_WORDS):
        return index
    return index if words.is_past(word) else None


def is_known_verb(word: str) -> bool:
    return word in words.SINGULAR_AUXILIARIES or (words.looks_singular(word) and words.plural_of(word) in words.VERBS)


def coordinator_before_aside(sentence: Sentence, index: int) -> int | None:
    """Return the place of the "and" in "and, when there is time, paints" or "and (reluctantly) attends"."""
    end = next((end for end in range(index - 1, max(index - 4, 0), -1) if not words.is_adverb(sentence[end])), 0)
    opening = _ASIDES_BY_END.get(sentence[end])
    starts = range(end - 2, max(end - LONGEST_ASIDE, sentence.focus), -1) if opening else ()
    start = next((start for start in starts if sentence[start] == opening), None)
    return start - 1 if start and sentence[start - 1] in words.COORDINATORS else None


def separator_before(sentence: Sentence, index: int) -> int | None:
    """Return the index of the "and" or comma before a word, past any adverbs, or an aside after the "and"."""
    if (coordinator := coordinator_before_aside(sentence, index)) is not None:
        return coordinator
    for start in range(index - 1, max(index - 5, -1), -1):
        if sentence[start] in ("there", "here") or sentence[start - 1] in ("that", "who", "which"):
            return start if sentence[start] in words.COORDINATORS else None
        if sentence[start] in _SEPARATORS and past_adverbs(sentence, start + 1) == index:
            return start
    return None


def later_candidates(sentence: Sentence, first: int) -> list[int]:
    """Return the indices of words that look like a further verb of the same subject, and stand where one could."""
    is_present = words.is_present(sentence[first])
    in_capitals = sentence.written(first)[:1].isupper() and first > sentence.focus
    found = []
    for index in range(max(first, sentence.focus) + 1, len(sentence.words)):
        word = sentence.words[index]
        if (
            word[-1] not in "st"
            or not words.looks_singular(word)
            or (sentence.written(index)[0].isupper() and not in_capitals)
        ):
            continue
        if separator_before(sentence, index) is None:
            continue
        if word in words.SINGULAR_AUXILIARIES and _has_own_subject(sentence, index):
            continue
        if is_present or is_known_verb(word) or takes_object(sentence, index):
            found.append(index)
    return found


def _has_own_subject(sentence: Sentence, verb: int) -> bool:
    """Whether the verb's own subject follows it: "isn't he", "and so does her brother", not "and so is able to"."""
    following = sentence[verb + 1 + (sentence[verb + 1] == "n't")]
    if sentence[verb - 1] not in ("so", "neither", "nor"):
        return following in ("he", "she", "i", "we", "they")
    is_predicate = words.is_participle(following) or words.is_adverb(following) or following.endswith("ing")
    return not (is_predicate or following in words.STATES or following in words.PREPOSITIONS)


def takes_object(sentence: Sentence, index: int) -> bool:
    following = sentence[index + 1]
    return following in words.OBJECTS or (following in words.DETERMINERS and following != "that")


def _without_brackets(gap: list[str]) -> list[str]:
    while "(" in gap and ")" in gap[(start := gap.index("(")) :]:
        gap = gap[:start] + gap[gap.index(")", start) + 1 :]
    return gap


def nothing_between(sentence: Sentence, verb: int, later: int) -> bool:
    """Whether no other clause can start between the two verbs."""
    gap = _without_brackets(sentence.words[verb + 1 : coordinator_before_aside(sentence, later) or later])
    if sentence[verb] in words.REPORTING and any(map(words.is_past, gap)):
        return False
    for position, word in enumerate(gap):
        opens_clause = word in words.QUESTION_WORDS or word in words.SUBORDINATORS - {"as", "after", "before", "since"}
        is_verb = word in words.MODALS or word in words.SINGULAR_AUXILIARIES or word in ("are", "were", "had", "did")
        if opens_clause or is_verb or word in words.SUBJECTS - {"it", "you"} or word in ('"', "``", "''", ":", ";"):
            return False
        if position > 1 and (words.is_past(word) or is_known_verb(word)) and gap[position - 1] not in _SEPARATORS:
            is_noun_phrase = gap[position - 1] in words.DETERMINERS or gap[position - 1] in words.PREPOSITIONS
            if not is_noun_phrase:
                return False
    return True


def _is_plural_subject(sentence: Sentence, index: int) -> bool:
    """Whether a verb follows the word or its series, as in "birds and bees are"."""
    while sentence[index + 1] in (",", "and", "or") and words.looks_singular(sentence[index + 2]):
        index += 2
    following = sentence[index + 1]
    return following in words.ONLY_VERBS or following in words.AUXILIARIES or following in words.MODALS


def _surely_joined(sentence: Sentence, verb: int, later: int) -> bool:
    """Whether a later verb surely shares the subject: "was born in Oslo and is", "sings and rarely dances"."""
    separator = separator_before(sentence, later)
    assert separator is not None
    word, joined = sentence[later], sentence[separator] in words.COORDINATORS
    opens_sentence = sentence.focus == 0 or sentence[sentence.focus - 1] in words.COORDINATORS
    if not (joined or opens_sentence) or verb < sentence.focus:
        return False
    is_adjacent = past_adverbs(sentence, verb + 1) >= separator - (sentence[separator - 1] == ",")
    if is_adjacent and opens_sentence and words.looks_singular(sentence[verb]):
        # In a bare series such as "designs, inspects and certifies", even a verb that we do not list is one.
        goes_on = sentence[later + 1] in (",", "and", "or") and words.looks_singular(sentence[later + 2])
        is_series = sentence[verb - 1] == "," and verb > sentence.focus + 2 if joined else goes_on
        if is_known_verb(word) or (
            is_series and not sentence.is_name(later) and not _is_plural_subject(sentence, later)
        ):
            return True
    is_verb = word in words.SINGULAR_AUXILIARIES or words.plural_of(word) in words.ONLY_VERBS
    is_verb = is_verb or (is_known_verb(word) and takes_object(sentence, later))
    return (
        is_verb and joined and opens_sentence and later - verb <= _SIMPLE_GAP and nothing_between(sentence, verb, later)
    )
