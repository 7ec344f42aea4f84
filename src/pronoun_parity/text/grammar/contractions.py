"""Whether 's is "is", "has" or "does"."""

from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.agreement import past_adverbs
from pronoun_parity.text.grammar.sentence import Sentence

_PERFECT_ADVERBS = frozenset(["already", "ever", "never", "just", "recently", "since"])
_NAMING = frozenset(["called", "named", "considered", "deemed", "labeled", "labelled", "nicknamed", "ranked", "rated"])
_PASSIVE_BEFORE_TO = frozenset(
    ["said", "used", "set", "believed", "thought", "rumored", "rumoured", "asked", "made", "drawn", "attracted"]
)


def read_contraction(sentence: Sentence, index: int) -> tuple[str, bool]:
    """Return the verb that the 's at `index` stands for, and whether that is a guess."""
    start = max(index, sentence.focus) + 1
    verb = past_adverbs(sentence, start)
    word, following = sentence[verb], sentence[past_adverbs(sentence, verb + 1)]
    is_question = index < sentence.focus
    if word in ("been", "got", "gotten", "gotta", "had"):
        return "has", False
    if not words.is_participle(word):
        return ("does", True) if is_question and word in words.VERBS and word != "like" else ("is", False)
    tags = [verb for verb in sentence.words[-5:-2] if verb in ("is", "has")]
    if tags and sentence.words[-2:] == [sentence[sentence.focus], "?"]:  # "..., hasn't she?"
        return tags[-1], False
    next_word = sentence[verb + 1]
    has_object = next_word in words.OBJECTS or (next_word in words.DETERMINERS and next_word != "that")
    if following == "by" or (word in _NAMING and next_word not in words.OBJECTS):
        return "is", False
    if word in words.STATIVE:
        return ("has", True) if has_object and word not in ("considered", "allowed") else ("is", False)
    if (word in _PASSIVE_BEFORE_TO and next_word == "to") or (word == "wanted" and next_word in ("for", "in", "on")):
        return "is", True
    if has_object:
        return "has", False
    adverbs, lacks_object = sentence.words[start:verb], sentence[sentence.focus - 1] in ("what", "all", "'s")
    # In "the room she's locked in", the noun is the preposition's.
    lacks_object |= next_word not in words.PREPOSITIONS and _follows_its_object(sentence)
    if lacks_object or next_word in words.SINGULAR_AUXILIARIES or _PERFECT_ADVERBS.intersection(adverbs):
        return "has", True  # "what he's done", "the film she's made is", "he's never lost"
    if word == "done" and (following == "with" or not following[:1].isalnum()):
        return "is", True
    is_particle = next_word in ("up", "out", "off", "down") and sentence[verb + 2] in words.DETERMINERS
    has_bare_object = next_word == following and next_word not in words.FUNCTION_WORDS
    has_bare_object &= next_word[:1].isalnum() or next_word in ("``", "$")
    takes_clause = next_word in words.SUBJECTS or next_word in words.QUESTION_WORDS or next_word == "that"
    is_perfect = word in words.PERFECT or "since" in sentence.words[verb : verb + 6]
    return ("has" if is_perfect or is_particle or has_bare_object or takes_clause else "is"), True


def _follows_its_object(sentence: Sentence) -> bool:
    """Whether the verb's object precedes the pronoun: "how many films he's made", "the books that she's sold"."""
    index = sentence.focus - 1 - (sentence[sentence.focus - 1] in ("that", "which"))
    noun, opener = sentence[index], sentence.words[max(0, index - 3) : max(0, index)]
    if noun in ("many", "much", "everything", "anything", "something", "nothing", "whatever"):
        return True
    is_circumstance = noun in words.TIMES or noun in ("way", "reason", "place", "moment", "fact", "chance", "idea")
    is_noun = noun.isalpha() and not (noun in words.FUNCTION_WORDS or noun in words.REPORTING or words.is_adverb(noun))
    is_determined = any(word in ("the", "many", "much", "every", "what", "which", "those") for word in opener)
    return is_noun and is_determined and not (is_circumstance or words.is_past(noun))
