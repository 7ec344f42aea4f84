"""Which verbs a "they" governs. They have no ending to be known by, so their place has to tell."""

from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.agreement import (
    ASIDES,
    BEFORE_INVERSION,
    LONGEST_ASIDE,
    Governed,
    nothing_between,
    past_adverbs,
    separator_before,
    takes_object,
)
from pronoun_parity.text.grammar.sentence import Sentence

BEFORE_BASE_FORM = words.MODALS | {"do", "did", "dont", "didnt"}
_INVERTING = BEFORE_BASE_FORM.union(words.PLURAL_AUXILIARIES, ["had", "'re", "'ve"])
_PRESENT_AUXILIARIES = frozenset(["is", "are", "has", "have", "does", "do", "'re", "'ve", "'m", "will", "can"])
_NEEDED = frozenset(
    "essential important necessary vital imperative condition insistence recommendation suggestion".split()
)
_TENSE_REACH = 200  # characters


def plural_verbs(sentence: Sentence) -> Governed:
    """Return the verbs of a "they". A first verb that may be past or subjunctive is neither settled nor doubtful."""
    if _shares_subject(sentence):
        return Governed(sentence.focus, [], [])
    first = _inverted_verb(sentence)
    if first is None:
        first = _following_verb(sentence)
    if first is None:
        return Governed(None, [], [])
    if _is_subjunctive(sentence, first):
        return Governed(first, [], [], is_sure=sentence[first] in ("be", "were"))
    settled = [first] if shows_number(sentence, first) else []
    is_sure = sentence[first] not in words.SAME_IN_PAST
    if first < sentence.focus and sentence.words[-1] == "?":
        return Governed(first, settled, [])
    doubtful = later_plurals(sentence, first)
    while doubtful and settled and _surely_joined(sentence, settled[-1], doubtful[0]):
        settled.append(doubtful.pop(0))
    return Governed(first, settled, doubtful, is_sure)


def _is_finite(word: str) -> bool:
    return word in _INVERTING or word in words.VERBS or words.is_past(word)


def _shares_subject(sentence: Sentence) -> bool:
    """Whether "they" is half of a subject, whose verb stays plural: "Sam and they are friends".

    It is the whole subject in "I called Sam and they are in".
    """
    focus = sentence.focus
    if sentence[focus - 1] != "and" or focus < 2 or not sentence[focus - 2][:1].isalpha():
        return False
    partner: list[str] = []
    for word in reversed(sentence.words[: focus - 1]):
        if not word[:1].isalnum() or word in words.SUBORDINATORS or word in words.QUESTION_WORDS:
            break
        partner.append(word)
    has_verb = any(words.is_verb_form(word) or word in words.MODALS for word in partner)
    is_person = sentence.written(focus - 2).istitle() or (partner[:1] and partner[0] in words.PEOPLE | words.SUBJECTS)
    return bool(is_person) and len(partner) <= 3 and not has_verb


def _inverted_verb(sentence: Sentence) -> int | None:
    """Return the index of a verb before its subject: "Are they", "why don't they", not "the facts are they know"."""
    focus = sentence.focus
    index = focus - 2 if sentence[focus - 1] in ("n't", "not") else focus - 1
    verb, before, following = sentence[index], sentence[index - 1], sentence[past_adverbs(sentence, focus + 1)]
    if verb not in _INVERTING or before in words.SUBJECTS:
        return None
    if not before[:1].isalnum() or before in BEFORE_INVERSION or sentence.words[-1] == "?":
        has_own_verb = following in words.MODALS or following in ("are", "were", "'re", "'ve")
        return None if has_own_verb else index
    if verb in BEFORE_BASE_FORM:
        return index if words.looks_plural(following) and following not in ("are", "were", "'re", "'ve") else None
    return index if not _is_finite(following) or (verb in ("have", "had") and words.is_participle(following)) else None


def _following_verb(sentence: Sentence) -> int | None:
    index = past_adverbs(sentence, sentence.focus + 1)
    while sentence[index] in ("themself", "themselves", "all", "each"):
        index = past_adverbs(sentence, index + 1)
    if (closing := ASIDES.get(sentence[index])) and sentence[sentence.focus - 1] not in ("than", "as"):
        ends = (end for end in range(index + 1, index + LONGEST_ASIDE) if sentence[end] == closing)
        verbs = (past_adverbs(sentence, end + 1) for end in ends)  # "They, unlike the others, were"
        return next((verb for verb in verbs if _is_finite(sentence[verb])), None)
    while sentence[index] in ('"', "``", "`", "'") and not sentence.touches_next(index - 1):
        index = past_adverbs(sentence, index + 1)
    word = sentence[index]
    if _is_finite(word) or word == "be":
        return index
    if not words.looks_plural(word):
        return index if words.is_past(word.rpartition("-")[2]) or words.is_participle(word) else None
    beyond = past_adverbs(sentence, index + 1)  # past an adverb that we do not list: "they sure are"
    later = sentence[beyond]
    is_past = words.is_past(later) and word not in words.VERBS  # "they guest starred"
    return beyond if later in _INVERTING or later in words.ONLY_VERBS or is_past else index


def _is_subjunctive(sentence: Sentence, verb: int) -> bool:
    """Whether the verb is a subjunctive, as in "asked that they leave", "as if they were" and "were they to go"."""
    focus, word = sentence.focus, sentence[verb]
    before = sentence.words[max(0, focus - 3) : focus]
    if word == "were":
        is_wish = before[-2:] in (["as", "if"], ["as", "though"]) or any(b.startswith("wish") for b in before)
        is_condition = before[-1:] in (["if"], ["were"]) and sentence[max(verb, focus) + 1] == "to"
        return is_wish or is_condition
    if word == "be" or before[-1:] == ["lest"]:
        return True
    opener = focus - 1 - (sentence[focus - 1] == "that")
    asking = sentence[opener - words.is_adverb(sentence[opener])]
    # "insists that they know" is more often a statement, and "insisted that they leave" a demand.
    may_state = asking in ("insist", "insists", "suggest", "suggests")
    is_demand = (asking in words.DEMANDING and not may_state) or (asking in _NEEDED and sentence[focus - 1] == "that")
    return is_demand and words.looks_plural(word) and word not in ("are", "'re", "'ve")


def shows_number(sentence: Sentence, index: int) -> bool:
    word = sentence[index]
    if word == "lay" and (sentence[index + 1].endswith("ing") or sentence[index + 1] in words.STATES):
        return False
    if word in ("need", "dare") and sentence[index + 1] in ("not", "n't"):
        return False
    return words.looks_plural(word) and (word not in words.SAME_IN_PAST or _is_told_in_present(sentence, index))


def _is_told_in_present(sentence: Sentence, index: int) -> bool:
    """Whether a verb such as the one in "they put" is in the present, going by the verbs around it."""
    if sentence[index - 1] in words.PRESENT_ADVERBS or "every" in sentence.words[index:]:
        return not any(map(words.is_surely_past, sentence.words))
    start = sentence.spans[index][0]
    nearby = sentence.text[max(0, start - _TENSE_REACH) : start + _TENSE_REACH].lower().split()
    for around in (sentence.words, [word.strip('.,;:!?"“”') for word in nearby]):
        past = sum(map(words.is_surely_past, around))
        present = sum(word in _PRESENT_AUXILIARIES or _is_surely_present(word) for word in around)
        if past != present:
            return present > past
    return False


def _is_surely_present(word: str) -> bool:
    is_base = word in words.ONLY_VERBS and word not in words.SAME_IN_PAST
    return is_base or (words.is_surely_finite(word) and not words.is_past(word))


def later_plurals(sentence: Sentence, first: int) -> list[int]:
    """Return the indices of words that look like a further verb of the same subject, and stand where one could."""
    is_present = words.looks_plural(sentence[first]) and sentence[first] != "were"
    found = []
    for index in range(max(first, sentence.focus) + 1, len(sentence.words)):
        word = sentence.words[index]
        if not words.looks_plural(word) or word[0] == "'" or sentence.written(index).istitle():
            continue
        if sentence[first] in BEFORE_BASE_FORM and sentence.words[first + 1 : index][::2] == [",", ","]:
            continue  # "they did, however, become"
        if separator_before(sentence, index) is None or _inverts_with_next(sentence, index):
            continue
        if is_present or word in words.VERBS or word in words.PLURAL_AUXILIARIES or takes_object(sentence, index):
            found.append(index)
    return found


def _inverts_with_next(sentence: Sentence, index: int) -> bool:
    """Whether the verb's own subject follows it, as in "aren't they" and "and so do their friends"."""
    if sentence[index] not in words.PLURAL_AUXILIARIES:
        return False
    following = sentence[index + 1 + (sentence[index + 1] == "n't")]
    if sentence[index - 1] in ("so", "neither", "nor"):
        return following in words.DETERMINERS or following in words.SUBJECTS
    return following in words.SUBJECTS - {"it"}


def _surely_joined(sentence: Sentence, verb: int, later: int) -> bool:
    """Whether a later verb surely shares the subject: "sing and rarely dance", "were born in Oslo and are"."""
    separator = separator_before(sentence, later)
    assert separator is not None
    word = sentence[later]
    if sentence.focus > 0 or word in words.SAME_IN_PAST:
        return False
    if word in ("are", "were"):
        return sentence[separator] in words.COORDINATORS and nothing_between(sentence, verb, later)
    is_adjacent = past_adverbs(sentence, verb + 1) >= separator - (sentence[separator - 1] == ",")
    return is_adjacent and word in words.VERBS and sentence[verb] not in words.PLURAL_AUXILIARIES
