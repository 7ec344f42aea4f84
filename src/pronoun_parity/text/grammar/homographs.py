"""Pronouns that are spelled as other words are ("em", "co", "per", "it"), told by where they stand."""

from pronoun_parity.pronouns import Case
from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.agreement import governed_verbs, is_known_verb, past_adverbs, takes_object
from pronoun_parity.text.grammar.sentence import Sentence

_BEFORE_NOUNS = (words.DETERMINERS - {"that", "her", "this", "both", "either", "each", "those"}) | {"every", "&"}
_BEFORE_NOUNS |= {"many", "several", "few", "other"}
_LABELS = {"letter", "word", "vitamin", "part", "section", "chapter", "item", "variable", "constant"}
_NUMBERS = words.NUMBERS | {"once", "twice", "times"}
_ASKING = words.QUESTION_WORDS | {"so", "nor", "neither"}
_JOINING = words.SUBORDINATORS | words.COORDINATORS | words.QUESTION_WORDS
_FINITE_AUXILIARIES = (words.AUXILIARIES - {"be", "been"}) | words.MODALS | {"'s"}
_COPULAS = frozenset("is was 's be been becomes became seems seemed gets got getting".split())
_IT = ("it", "its")


def is_homograph(word: str) -> bool:
    return word in words.HOMOGRAPHS or word in _IT or word in words.VERBS or word in words.PREPOSITIONS


def cases_in_place(sentence: Sentence, cases: tuple[Case, ...]) -> tuple[tuple[Case, ...], bool]:
    """Return those of `cases` that fit the focus (none if it is another word), and whether that is sure."""
    word = sentence[sentence.focus]
    if is_homograph(word) and _is_other_word(sentence):
        return (), True
    if word == "it":
        is_subject = _is_subject(sentence)
        return () if _is_dummy(sentence) else (Case.NOMINATIVE if is_subject else Case.ACCUSATIVE,), True
    if Case.DEPENDENT in cases and Case.NOMINATIVE in cases and _is_possessive_before_verb(sentence):
        return (Case.DEPENDENT,), False
    if Case.NOMINATIVE in cases and _is_subject(sentence):
        return (Case.NOMINATIVE,), Case.DEPENDENT not in cases
    if cases == (Case.NOMINATIVE,) and _has_verb_or_partner(sentence):
        return cases, False
    if word == "its" or not is_homograph(word):
        others = tuple(case for case in cases if case != Case.NOMINATIVE)
        return ((Case.NOMINATIVE,), False) if Case.NOMINATIVE in cases and sentence.focus == 0 else (others, True)
    fits = {
        Case.NOMINATIVE: _may_be_subject(sentence),
        Case.ACCUSATIVE: _is_object(sentence),
        Case.DEPENDENT: _is_before_noun(sentence),
        Case.INDEPENDENT: _stands_alone(sentence),
        Case.REFLEXIVE: True,
    }
    fitting = tuple(case for case in cases if fits[case])
    if fitting[:1] == (Case.NOMINATIVE,):
        return (Case.DEPENDENT,) if Case.DEPENDENT in fitting else (Case.NOMINATIVE,), False
    previous = sentence[sentence.focus - 1]
    is_governed = previous in words.FUNCTION_WORDS or words.is_verb_form(previous) or not previous
    return fitting, is_governed and word not in words.PREPOSITIONS


def _is_other_word(sentence: Sentence) -> bool:
    """Whether the focus is no pronoun, going by its capitals, a mark that touches it, or the words beside it."""
    focus = sentence.focus
    written, previous, following = sentence.written(focus), sentence[focus - 1], sentence[focus + 1]
    is_shouted = sentence.written(focus + 1).isupper() or sentence.written(focus - 1).isupper()
    if written.isupper() and len(written) > 1 and not (is_shouted and sentence.is_in_one_case()):
        return True  # "the IT desk", "Henry VI"
    if written.lower() in _IT:
        return False
    if previous in _LABELS and (not words.is_past(following) or following == "was"):
        return True  # "the letter e", and not "a letter e wrote"
    if sentence.is_name(focus) and previous not in (",", "...") and not sentence.is_in_one_case():
        return True  # "vitamin E", "Aer Lingus"
    is_amount = previous[:1].isdigit() and not (len(previous) == 4 and previous.isdigit())
    if previous in _BEFORE_NOUNS or (is_amount and not _is_subject(sentence)):
        return True  # "an em", "2 em"
    if (sentence[focus], following) in words.HOMOGRAPH_PHRASES or (sentence.written(focus - 1), following) == (
        "(",
        ")",
    ):
        return True
    if (previous, written) == ("and", "co") and sentence.written(focus - 2).istitle() and focus <= 3:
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
        is_question = not opener[:1].isalnum() or opener in _ASKING or sentence.words[-1] == "?"
        is_command = sentence[auxiliary] in ("do", "have") and sentence.words[-1] != "?"
        if previous in words.MODALS or previous == "n't" or (is_question and not is_command):
            return True
    verb += sentence[verb] == "likely" or (previous, sentence[verb]) == ("(", ")")
    if not _is_finite(sentence, verb):
        return False
    if previous in words.PREPOSITIONS - words.SUBORDINATORS - {"like"}:
        return previous == "for" and not sentence[focus - 2][:1].isalnum()  # "the man next to co left"
    if sentence[verb] in _FINITE_AUXILIARIES or words.is_surely_finite(sentence[verb]):
        return True
    # "kept it locked" and "sent co notes" are objects.
    takes_more = any(previous in verbs for verbs in (words.JUDGING, words.CAUSING, words.GIVING))
    return previous in words.REPORTING or not takes_more or takes_object(sentence, verb)


def _has_verb_or_partner(sentence: Sentence) -> bool:
    """Whether a verb or a second subject follows: "found out ey was", "in 1918 ey and Bo wrote".

    That is enough evidence for a spelling that is never an object.
    """
    index = past_adverbs(sentence, sentence.focus + 1)
    partner = sentence[index + 1]
    is_joined = sentence[index] == "and" and len(partner) > 1 and (sentence.is_name(index + 1) or partner[-1] in "rs")
    return is_joined or words.is_past(sentence[index]) or sentence[index] in _FINITE_AUXILIARIES


def _opens_clause(sentence: Sentence) -> bool:
    previous = sentence[sentence.focus - 1]
    return not previous[:1].isalnum() or previous in _JOINING or previous in words.REPORTING | words.DEMANDING


def _may_be_subject(sentence: Sentence) -> bool:
    """Whether the focus may be a subject: before an unlisted, plural or subjunctive verb, an aside, or "and"."""
    index = past_adverbs(sentence, sentence.focus + 1)
    word, after = sentence[index], sentence[index + 1]
    if word in ("who", "'re", "'ve") or (word in ("and", "or") and len(after) > 1):
        return word == "who" or _opens_clause(sentence)
    is_verb = words.looks_singular(word) or word in words.VERBS or words.is_past(word.rpartition("-")[2])
    is_aside = word in (",", "(", "--", "...") or word.endswith("ly") or not _is_phrase_end(word)
    first = governed_verbs(sentence).first if is_aside else None
    return _opens_clause(sentence) and (is_verb or (first is not None and _is_finite(sentence, first)))


def _is_phrase_end(word: str) -> bool:
    return not word[:1].isalnum() or word in words.FUNCTION_WORDS or words.is_adverb(word)


def _is_object(sentence: Sentence) -> bool:
    focus = sentence.focus
    word, previous, following = sentence[focus], sentence[focus - 1], sentence[focus + 1]
    if not previous.isalpha() or (word, previous) == ("co", "and"):  # "with Holmes and co"
        return False
    if previous in words.SUBORDINATORS - words.PREPOSITIONS:
        return False
    is_governed = previous in words.PREPOSITIONS or words.is_verb_form(previous)
    takes_more = previous in words.GIVING or previous in words.CAUSING or previous in words.JUDGING
    if word in words.PREPOSITIONS and following in words.DETERMINERS - {"that"}:  # "as per the rules"
        return takes_more and previous not in ("pay", "pays", "paid", "charge", "charges", "charged", "set", "made")
    if word in words.PREPOSITIONS:
        return _is_phrase_end(following) or takes_more
    return _is_phrase_end(following) or is_governed


def _is_before_noun(sentence: Sentence) -> bool:
    focus = sentence.focus
    word, previous, following = sentence[focus], sentence[focus - 1], sentence[focus + 1]
    if len(following) == 1 and following.isalpha() and not sentence.is_name(focus + 1):  # "cos x", "vis a vis"
        return False
    if _is_phrase_end(following.lstrip(".") or ".") and following not in words.AFTER_POSSESSIVE | {'"', "``", "(", "$"}:
        return following not in words.FUNCTION_WORDS and words.is_adverb(following) and sentence[focus + 2].isalpha()
    if word not in words.PREPOSITIONS or following in words.OWNED or words.looks_singular(following):
        return True
    # A rate follows an amount: "ten apples per basket".
    is_amount = words.looks_singular(previous) and not is_known_verb(previous)
    is_counted = any(earlier[:1].isdigit() or earlier in _NUMBERS for earlier in sentence.words[:focus][-2:])
    is_governed = previous in words.FUNCTION_WORDS or not previous[:1].isalnum()
    return previous != "as" and (is_governed or not (is_amount or is_counted))


def _is_possessive_before_verb(sentence: Sentence) -> bool:
    """Whether a spelling for both "she" and "her" is possessive before a seeming verb: "per works often give"."""
    index = past_adverbs(sentence, sentence.focus + 1)
    word, after, previous = sentence[index], sentence[index + 1], sentence[sentence.focus - 1]
    if not _is_finite(sentence, index):
        return False
    if word in _FINITE_AUXILIARIES or words.is_surely_finite(word) or takes_object(sentence, index):
        return False
    if previous in words.FUNCTION_WORDS or not previous.isalpha() or previous in words.REPORTING:
        if words.is_participle(word) and after in words.OWNED:
            return True
        later = sentence[past_adverbs(sentence, index + 1)]
        return words.looks_singular(word) and (
            later in ("are", "were", "have", "had", "of") or later in words.ONLY_VERBS
        )
    return (previous in words.VERBS or words.is_past(previous) or words.is_surely_finite(previous)) and (
        words.looks_singular(word) or not _is_phrase_end(after)
    )


def _stands_alone(sentence: Sentence) -> bool:
    focus = sentence.focus
    previous, following = sentence[focus - 1], sentence[focus + 1]
    if following in words.SUBJECTS or following in words.DETERMINERS or following in ("of", "there"):  # "cos I can"
        return False
    is_placed = previous in words.FUNCTION_WORDS or words.is_verb_form(previous) or previous in ("'s", "not", "all")
    return _is_finite(sentence, focus + 1) or (is_placed and _is_phrase_end(following))


def _is_dummy(sentence: Sentence) -> bool:
    """Whether "it" stands for nothing: "it rains", "it seems that", "makes it hard to say", "it was Bo who"."""
    index = past_adverbs(sentence, sentence.focus + 1)
    has_copula = sentence[sentence.focus - 1] in _COPULAS
    while sentence[index] in _COPULAS or sentence[index] in _FINITE_AUXILIARIES or sentence[index] == "have":
        if sentence[index] in words.IMPERSONAL and sentence[index + 1] in ("that", "like", "as"):
            return True
        has_copula |= sentence[index] in _COPULAS
        index = past_adverbs(sentence, index + 1)
    if has_copula and sentence[sentence.focus - 2] in ("time", "day", "year"):  # "what time is it"
        return True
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
