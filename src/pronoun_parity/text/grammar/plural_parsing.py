"""What the neighbouring words leave open about the verbs of a "they", decided from spaCy's parse."""

from typing import TYPE_CHECKING

from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.agreement import (
    Governed,
    nothing_between,
    past_adverbs,
    separator_before,
    takes_object,
)
from pronoun_parity.text.grammar.parsing import (
    SUBJECT_RELATIONS,
    clause_head,
    finite_verb,
    is_in_aside,
    is_subordinate,
    parsed_subject,
)
from pronoun_parity.text.grammar.plurals import BEFORE_BASE_FORM, later_plurals, shows_number
from pronoun_parity.text.grammar.sentence import Sentence

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token


def parsed_plural_verbs(doc: "Doc", sentence: Sentence, known: Governed) -> list[int]:
    """Return the indices of the subject's plural verbs that `known` has not settled."""
    first, found, doubtful = known.first, [], known.doubtful
    if first is None:
        subject = doc[sentence.focus]
        if subject.dep_ not in SUBJECT_RELATIONS or any(child.dep_ == "conj" for child in subject.children):
            return []
        verb = finite_verb(subject.head)
        if not verb.tag_.startswith(("VB", "MD")):
            return []
        first, found, doubtful = verb.i, [verb.i], later_plurals(sentence, verb.i)
    for index in doubtful:
        if _is_joined(doc, sentence, [first, *known.settled, *found], index):
            found.append(index)
    return [index for index in found if shows_number(sentence, index)]


def _is_joined(doc: "Doc", sentence: Sentence, governed: list[int], index: int) -> bool:
    """Whether the word is a finite verb that shares the subject of the verbs already governed."""
    separator = separator_before(sentence, index)
    previous = max(verb for verb in governed if verb < index)
    if separator is None or not _is_verb(doc, sentence, index):
        return False
    if sentence[index] not in ("are", "were") and not _is_finite_here(doc, sentence, previous, separator, index):
        return False
    subject = parsed_subject(doc, index, governed, sentence.focus)
    has_rival = any(_could_continue(token, sentence[index]) for token in doc[previous + 1 : separator])
    is_main = not is_subordinate(doc, governed[0])
    if not words.COORDINATORS.isdisjoint(sentence.words[separator:index]):
        is_set_off = sentence[separator - 1] == "," and "," not in sentence.words[previous : separator - 1]
        if subject == sentence.focus or (is_main and is_set_off):
            return True
        is_other_number = subject is None or not _is_plural(doc[subject])
        return not has_rival and (is_main or is_other_number or (subject or 0) > previous)
    # After a bare comma, only the middle of a list: "buy fruit, carry it home and cook".
    is_listed = not words.COORDINATORS.isdisjoint(sentence.words[index + 1 :])
    if is_in_aside(sentence, index) or has_rival or not is_listed:
        return False
    return subject == sentence.focus or (is_main and nothing_between(sentence, previous, index))


def _is_verb(doc: "Doc", sentence: Sentence, index: int) -> bool:
    word, following = sentence[index], sentence[index + 1]
    if word in words.PLURAL_AUXILIARIES or word in words.ONLY_VERBS - {"volunteer", "own"}:
        return True
    if following == "of" or following in words.SINGULAR_AUXILIARIES or following in words.MODALS:
        return False
    if doc[index].tag_ in ("VB", "VBP"):
        return True
    # The tagger often takes a verb for a noun here.
    is_placed = takes_object(sentence, index) or sentence[index - 1] in words.PRESENT_ADVERBS
    return word in words.VERBS and is_placed


def _is_finite_here(doc: "Doc", sentence: Sentence, previous: int, separator: int, index: int) -> bool:
    """Whether a base form is finite, and does not continue an infinitive as in "want to sing and dance"."""
    word = sentence[index]
    if not words.PRESENT_ADVERBS.isdisjoint(sentence.words[separator:index]):
        return True
    if word in ("have", "do") and (
        sentence[index + 1] in ("n't", "not") or words.is_participle(sentence[past_adverbs(sentence, index + 1)])
    ):
        return True
    is_present = words.looks_plural(sentence[previous]) and sentence[previous] != "were"
    if word in words.SAME_IN_PAST and (not is_present or sentence[previous] in words.PLURAL_AUXILIARIES):
        return False
    if words.is_participle(word) and sentence[previous] in ("have", "'ve"):  # "have left and come back"
        return False
    infinitives = [token for token in doc[previous + 1 : separator] if token.tag_ == "VB" and _is_governed(token)]
    is_turn = sentence[separator] in ("but", "yet")
    if sentence[previous] in BEFORE_BASE_FORM and infinitives:
        return is_turn and sentence[previous] not in ("did", "would", "could", "'d")
    if not infinitives:
        return True
    if not is_present:
        return False
    is_set_off = sentence[separator - 1] == "," and "," not in sentence.words[previous : separator - 1]
    return is_turn or is_set_off or doc[index].tag_ == "VBP" or doc[index].head not in infinitives


def _is_governed(verb: "Token") -> bool:
    """Whether a verb follows "to", a modal or a verb such as "help". The tagger's other VBs may be finite."""
    before = [token.lower_ for token in verb.doc[max(0, verb.i - 4) : verb.i]]
    return any(word == "to" or word in BEFORE_BASE_FORM or word in words.CAUSING for word in before)


def _could_continue(token: "Token", later: str) -> bool:
    """Whether this is a verb with a subject of its own that the later verb would agree with."""
    subjects = [child for child in clause_head(token).lefts if child.dep_ in SUBJECT_RELATIONS]
    if not subjects or token.tag_ not in ("VBP", "VBD", "MD") or token.lower_ == "was":
        return False
    if token.tag_ == "VBP" or token.lower_ == "were":
        return subjects[0].lower_ != "i" or later not in ("are", "were")
    return _is_plural(subjects[0]) and (later == "were" or token.tag_ == "MD")


def _is_plural(subject: "Token") -> bool:
    is_joined = any(child.dep_ == "conj" for child in subject.children)
    return is_joined or subject.tag_ in ("NNS", "NNPS") or subject.lower_ in ("we", "you", "they", "i")
