"""Whether "her" is an object or a possessive, and whether "his" stands alone, from the neighbouring words."""

from pronoun_parity.pronouns import Case
from pronoun_parity.rewriting import words
from pronoun_parity.rewriting.sentence import Sentence

_OPENING = frozenset(["``", "`", "(", "$", "£", "€", "#", "@"])
_BEFORE_INDEPENDENT = frozenset(
    ["is", "was", "are", "were", "be", "been", "'s", "not", "of", "than", "as", "like", "all", "became", "become", "remains"]
)
_DEGREE = frozenset(["very", "so", "too", "much", "more", "most", "quite", "rather", "far", "pretty"])
_ORDER = frozenset(["last", "next", "every", "first", "many", "several", "few"])


def _following(sentence: Sentence) -> int | None:
    """The index of the next word of the phrase, past opening marks. None where punctuation ends the phrase."""
    index = sentence.focus + 1
    while sentence[index] in _OPENING or _opens_quotation(sentence, index):
        if (
            sentence[index] == "(" and ")" in sentence.words[index:]
        ):  # "her (late) husband", "saw her (twice)."
            index = sentence.words.index(")", index)
        index += 1
    return index if sentence[index][:1].isalnum() else None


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


def _is_name_or_number(sentence: Sentence, index: int) -> bool:
    """ "her May concert", "his No. 1 single", "her A levels": a capital in mid-sentence opens a name."""
    written = sentence.written(index)
    in_capitals = sentence.written(sentence.focus).isupper() or (
        sentence.focus > 0 and sentence.written(sentence.focus).istitle()
    )
    return written[0].isupper() and written != "I" and not in_capitals


def role_of_his(sentence: Sentence) -> Case:
    index, previous = _following(sentence), sentence[sentence.focus - 1]
    if index is None:
        end = sentence.spans[sentence.focus][1]
        runs_to_next_line = (
            not sentence[sentence.focus + 1] and sentence.text[end : end + 3].strip()[:1].isalnum()
        )
        stands_alone = not runs_to_next_line or previous in _BEFORE_INDEPENDENT
        return Case.INDEPENDENT if stands_alone else Case.DEPENDENT
    word, after = sentence[index], sentence[index + 1]
    if _is_name_or_number(sentence, index) or sentence[index - 1] in ("``", "`", '"', "'"):
        return Case.DEPENDENT
    if word in ("and", "or"):  # "his and Ana's house"
        shares = "'s" in sentence.words[index + 2 : index + 5] or after in ("my", "your", "our", "their")
        return Case.DEPENDENT if shares and previous not in _BEFORE_INDEPENDENT - {"of"} else Case.INDEPENDENT
    if word in words.MODALS and (after in ("be", "have", "not", "n't") or after in words.ONLY_VERBS):
        return Case.INDEPENDENT
    if _cannot_be_owned(word):
        return Case.INDEPENDENT
    if words.is_adverb(word) and _ends_phrase(after) and after not in ("and", "or", ",", "-", "but"):
        is_noun = (
            word in ("best", "first", "last", "better", "well", "next", "most") or after in words.ADVERBS
        )
        return Case.DEPENDENT if is_noun else Case.INDEPENDENT
    if previous == "of" and sentence[sentence.focus - 3] in ("a", "an", "that", "this", "old", "some", "any"):
        # "a friend of his called me", but "a copy of his collected works"
        is_verb = words.is_past(word) or (
            words.looks_singular(word) and words.plural_of(word) in words.ONLY_VERBS
        )
        if (
            is_verb
            and (_ends_phrase(after) or after in words.TIMES or after in _ORDER)
            and after not in ("and", ",")
        ):
            return Case.INDEPENDENT
    return Case.DEPENDENT


def role_of_her(sentence: Sentence) -> Case | None:
    """None where only a parse can tell."""
    index, previous = _following(sentence), sentence[sentence.focus - 1]
    if index is None:
        return Case.ACCUSATIVE
    word, after = sentence[index], sentence[index + 1]
    if sentence.focus == 0 and word not in ("and", "or"):
        return Case.DEPENDENT
    takes_two = previous in words.GIVING or previous in words.JUDGING
    if sentence[index - 1] in ("``", "`", '"', "'") or _is_name_or_number(sentence, index):
        if (
            previous.startswith(("call", "nam", "nicknam", "dub", "crown", "appoint", "elect"))
            and word not in words.OWNED
        ):
            return Case.ACCUSATIVE
        return None if takes_two or word in words.TIMES or word in words.FUNCTION_WORDS else Case.DEPENDENT
    if _cannot_be_owned(word) or word in ("all", "such"):
        return Case.ACCUSATIVE
    if _is_adverbial(sentence, index):
        return Case.ACCUSATIVE
    if word in words.OWNED:
        return Case.DEPENDENT
    if word in words.ONLY_VERBS or (
        previous in ("let", "lets", "letting") and word in words.VERBS and after != "down"
    ):
        return Case.ACCUSATIVE
    state = index + 1 if word in _DEGREE else index
    if previous in words.JUDGING and sentence[state] in words.STATES and _ends_phrase(sentence[state + 1]):
        return Case.ACCUSATIVE
    if previous in words.CAUSING and word in (
        "cry",
        "laugh",
        "smile",
        "look",
        "want",
        "wait",
        "stay",
        "leave",
    ):
        return Case.ACCUSATIVE
    could_follow_object = (
        word in words.AFTER_POSSESSIVE
        or word in words.STATES
        or words.is_adverb(word)
        or after in words.TIMES
        or ((word.endswith("ing") or words.is_participle(word)) and _ends_phrase(after) and after != "of")
    )
    if previous in words.PREPOSITIONS and not word.endswith("ing") and after not in words.TIMES:
        could_follow_object = words.is_adverb(word) or (words.is_participle(word) and _ends_phrase(after))
    return None if could_follow_object or takes_two or previous in words.CAUSING else Case.DEPENDENT


def _is_adverbial(sentence: Sentence, index: int) -> bool:
    """ "her up", "her dearly", "her last night", "her two years ago", "drove her home"."""
    previous, word, after = sentence[sentence.focus - 1], sentence[index], sentence[index + 1]
    if word == "home":
        return previous in words.MOVING
    if word == "back":
        return (
            previous not in words.PREPOSITIONS
            and not previous.startswith(("turn", "hurt", "injur", "broke", "arch", "rub", "scratch", "watch"))
            and _ends_phrase(after)
            and after not in ("is", "was")
        )
    if word in ("last", "next", "every") and after in words.TIMES:
        return sentence[index + 2] not in ("of", "as") and previous not in (
            "in",
            "on",
            "during",
            "of",
            "was",
            "is",
            "spent",
            "for",
        )
    if after in words.TIMES and sentence[index + 2] in ("ago", "later", "earlier"):
        return True
    if word in ("best", "first", "last", "next", "most", "just") or word in words.MODALS:
        return False
    if word in words.PREPOSITIONS:
        return _ends_phrase(after) or word in ("up", "over", "off", "like", "near")
    if word in _DEGREE and (after in ("much", "well", "often") or words.is_adverb(after)):
        return _ends_phrase(sentence[index + 2])
    return words.is_adverb(word) and _ends_phrase(after) and after not in words.ADVERBS - {"again", "too"}
