"""Pronouns that are spelled as other words are ("em", "co", "per", "it"), told by where they stand."""

from pronoun_parity.pronouns import Case
from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.agreement import is_known_verb, past_adverbs, takes_object
from pronoun_parity.text.grammar.sentence import Sentence

_BEFORE_NOUNS = (words.DETERMINERS - {"that", "her", "this", "both", "either", "each"}) | {"every", "&"}
_JOINING = words.SUBORDINATORS | words.COORDINATORS | words.QUESTION_WORDS
_FINITE_AUXILIARIES = (words.AUXILIARIES - {"be", "been"}) | words.MODALS | {"'s"}
_COPULAS = frozenset("is was 's be been becomes became seems seemed gets got getting".split())
_IT = ("it", "its")


def is_homograph(word: str) -> bool:
    return word in words.HOMOGRAPHS or word in _IT or word in words.VERBS or word in words.PREPOSITIONS


def cases_in_place(sentence: Sentence, cases: tuple[Case, ...]) -> tuple[tuple[Case, ...], bool]:
    """Those of `cases` that could stand at the focus, and whether it is surely a pronoun. None: it is another word."""
    word = sentence[sentence.focus]
    if is_homograph(word) and _is_other_word(sentence):
        return (), True
    if word == "it":
        is_subject = _is_subject(sentence)
        return () if _is_dummy(sentence) else (Case.NOMINATIVE if is_subject else Case.ACCUSATIVE,), True
    if Case.NOMINATIVE in cases and _is_subject(sentence):
        return (Case.NOMINATIVE,), True
    if word == "its" or not is_homograph(word):
        return tuple(case for case in cases if case != Case.NOMINATIVE), True
    fits = {
        Case.NOMINATIVE: _may_be_subject(sentence),
        Case.ACCUSATIVE: _is_object(sentence),
        Case.DEPENDENT: _is_before_noun(sentence),
        Case.INDEPENDENT: _stands_alone(sentence),
        Case.REFLEXIVE: True,
    }
    fitting = tuple(case for case in cases if fits[case])
    if fitting[:1] == (Case.NOMINATIVE,):
        return fitting[1:] or fitting, False
    return fitting, word not in words.PREPOSITIONS


def _is_other_word(sentence: Sentence) -> bool:
    """By its capitals, by a mark that touches it, or by a word that only a noun could follow."""
    focus = sentence.focus
    written, previous, following = sentence.written(focus), sentence[focus - 1], sentence[focus + 1]
    is_shouted = sentence.written(focus + 1).isupper() or sentence.written(focus - 1).isupper()
    if written.isupper() and len(written) > 1 and not (is_shouted and sentence.is_in_one_case()):
        return True  # "the IT desk", "Henry VI"
    if written.lower() in _IT:
        return False
    if sentence.is_name(focus) and not sentence.is_in_one_case():
        return True  # "vitamin E", "Aer Lingus"
    if previous in _BEFORE_NOUNS or (previous[:1].isdigit() and not _is_subject(sentence)):
        return True  # "an em dash", "2 em"
    if (previous, written) == ("and", "co") and not any(map(words.is_verb_form, sentence.words[:focus])):
        return True  # "Holmes and co left"
    start, end = sentence.spans[focus]
    before, after = sentence.text[start - 1 : start], sentence.text[end : end + 2]
    is_clipped = before in ("'", "’") or (before == "‘" and "’" not in sentence.text[end : end + 200])
    if (is_clipped and not written[0].isupper()) or (before and before in "<=^+&\\$%.") or following in ("=", "^", ">"):
        return True  # "get 'em", "<em>", "e = 2.718"
    return after[:1] == "(" or (after[:1] == "." and after[1:].isalnum())  # "cos(x)", "e.g."


def _is_finite(sentence: Sentence, index: int) -> bool:
    word = sentence[index]
    if word in _FINITE_AUXILIARIES or word in words.SINGULAR_AUXILIARIES or words.is_past(word) or is_known_verb(word):
        return True
    return words.looks_singular(word) and takes_object(sentence, index)


def _is_subject(sentence: Sentence) -> bool:
    focus = sentence.focus
    previous, verb = sentence[focus - 1], past_adverbs(sentence, focus + 1)
    auxiliary = focus - 1 - (previous == "n't")
    if sentence[auxiliary] in _FINITE_AUXILIARIES:
        opener = sentence[auxiliary - 1]
        is_question = not opener[:1].isalnum() or opener in _JOINING - {"that"} or opener == "neither"
        is_command = sentence[auxiliary] in ("do", "have") and sentence.words[-1] != "?"
        if previous in words.MODALS or previous == "n't" or (is_question and not is_command):
            return True
    if not _is_finite(sentence, verb):
        opens_sentence = focus == 0 and sentence[focus] not in words.PREPOSITIONS
        return opens_sentence and words.looks_singular(sentence[verb]) and sentence[verb] not in words.MEASURES
    if previous in words.PREPOSITIONS - words.SUBORDINATORS - {"like"}:
        return previous == "for" and not sentence[focus - 2][:1].isalnum()  # "the man next to co left"
    if previous in words.REPORTING or sentence[verb] in _FINITE_AUXILIARIES:
        return True
    # "kept it locked" and "had em arrested" are objects.
    takes_complement = previous in words.JUDGING or previous in words.CAUSING or previous in ("get", "gets", "got")
    return not (takes_complement and words.is_participle(sentence[verb]) and not takes_object(sentence, verb))


def _may_be_subject(sentence: Sentence) -> bool:
    """Before a verb that we do not list, or a plural one."""
    focus = sentence.focus
    previous, verb = sentence[focus - 1], sentence[past_adverbs(sentence, focus + 1)]
    opens_clause = not previous[:1].isalnum() or previous in _JOINING or previous in words.REPORTING
    is_verb = words.looks_singular(verb) or verb in words.ONLY_VERBS or verb in ("are", "were", "'re", "'ve")
    is_joined = verb == "and" and not previous[:1].isalnum() and sentence[focus + 2] not in words.HOMOGRAPHS
    return opens_clause and (is_verb or is_joined) and verb not in words.MEASURES


def _ends_phrase(word: str) -> bool:
    return not word[:1].isalnum() or word in words.FUNCTION_WORDS or words.is_adverb(word)


def _is_object(sentence: Sentence) -> bool:
    focus = sentence.focus
    word, previous, following = sentence[focus], sentence[focus - 1], sentence[focus + 1]
    is_joined = previous in ("and", "or") and (sentence.is_name(focus - 2) or sentence[focus - 2] in words.OBJECTS)
    if following in words.MEASURES or (word, previous) == ("co", "and"):  # "Holmes and co"
        return False
    if not (previous in words.PREPOSITIONS or words.is_verb_form(previous) or is_joined):
        return False
    takes_more = previous in words.GIVING or previous in words.CAUSING or previous in words.JUDGING
    if word in words.PREPOSITIONS:  # "as per the rules", "paid per hour"
        is_governing = following in words.DETERMINERS - {"that"} or not _ends_phrase(following)
        return previous != "as" and following not in words.TIMES and (not is_governing or _is_receiver(sentence))
    return _ends_phrase(following) or takes_more or words.is_verb_form(following) or following in ("last", "every")


def _is_receiver(sentence: Sentence) -> bool:
    previous = sentence[sentence.focus - 1]
    return previous in words.TWO_OBJECTS or previous in words.TELLING or previous in words.CAUSING


def _is_before_noun(sentence: Sentence) -> bool:
    focus = sentence.focus
    previous, following = sentence[focus - 1], sentence[focus + 1]
    if following in words.MEASURES or (len(following) == 1 and following.isalnum()):  # "cos x", "vis a vis"
        return False
    if _ends_phrase(following) and following not in words.AFTER_POSSESSIVE | {'"', "``"}:
        return words.is_adverb(following) and words.is_participle(sentence[focus + 2])
    if sentence[focus] not in words.PREPOSITIONS:
        return True
    opens_phrase = not previous[:1].isalnum() or previous in words.FUNCTION_WORDS or words.is_verb_form(previous)
    return opens_phrase and previous not in ("as", "once") and following not in words.TIMES - {"time"}


def _stands_alone(sentence: Sentence) -> bool:
    focus = sentence.focus
    previous, following = sentence[focus - 1], sentence[focus + 1]
    if following in words.SUBJECTS or following in words.DETERMINERS or following in ("of", "there"):  # "cos I can"
        return False
    is_placed = previous in words.FUNCTION_WORDS or words.is_verb_form(previous) or previous in ("'s", "not", "all")
    return _is_finite(sentence, focus + 1) or (is_placed and _ends_phrase(following))


def _is_dummy(sentence: Sentence) -> bool:
    """An "it" that stands for nothing: "it rains", "it seems that", "makes it hard to say", "it was Bo who"."""
    index = past_adverbs(sentence, sentence.focus + 1)
    has_copula = sentence[sentence.focus - 1] in _COPULAS
    while sentence[index] in _COPULAS or sentence[index] in _FINITE_AUXILIARIES or sentence[index] == "have":
        if sentence[index] in words.IMPERSONAL and sentence[index + 1] in ("that", "like", "as"):
            return True
        has_copula |= sentence[index] in _COPULAS
        index = past_adverbs(sentence, index + 1)
    word, rest = sentence[index], sentence.words[index + 1 : index + 6]
    if word in words.WEATHER:
        return not takes_object(sentence, index)
    if word in words.IMPERSONAL:
        return rest[:1] in (["that"], ["like"], ["as"], ["if"], ["whether"]) or rest[:2] == ["out", "that"]
    if word in words.JUDGEMENTS:
        return not {"that", "to", "for", "whether", "if", "how", "why"}.isdisjoint(rest[:1]) or word == "worth"
    if word in ("takes", "took", "take"):
        return "to" in rest and not words.TIMES.isdisjoint(rest)
    is_cleft = "who" in rest[:2] and (sentence.is_name(index) or word in words.SUBJECTS or word in words.OBJECTS)
    return has_copula and (word in words.CONDITIONS or word[:1].isdigit() or is_cleft)
