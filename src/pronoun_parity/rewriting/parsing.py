"""What the neighbouring words leave open, decided from spaCy's parse."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pronoun_parity.pronouns import Case
from pronoun_parity.rewriting import words
from pronoun_parity.rewriting.agreement import (
    Governed,
    is_known_verb,
    later_candidates,
    nothing_between,
    separator_before,
    takes_object,
)
from pronoun_parity.rewriting.language_model import load_pipeline
from pronoun_parity.rewriting.sentence import Sentence

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_BATCH = 128
_SUBJECTS = ("nsubj", "nsubjpass", "csubj", "expl")
_AUXILIARIES = ("aux", "auxpass")


def parse(sentences: Sequence[Sentence]) -> Iterator["Doc"]:
    """Gives spaCy our own tokens, so that its indices are ours and -lrb- is a bracket. Loads it only if needed."""
    if not sentences:
        return
    from spacy.tokens import Doc

    pipeline = load_pipeline()
    docs = (
        Doc(pipeline.vocab, words=_as_parsed(s), sent_starts=[True] + [False] * (len(s.words) - 1))
        for s in sentences
    )
    yield from pipeline.pipe(docs, batch_size=_BATCH)


def _as_parsed(sentence: Sentence) -> list[str]:
    in_capitals = sentence.written(sentence.focus).isupper()
    tokens = []
    for index, word in enumerate(sentence.words):
        written = sentence.written(index)
        tokens.append(
            '"'
            if word in ("``", "''")
            else written
            if word[0].isalpha() and word.isalpha() and not in_capitals
            else word
        )
    if not tokens[sentence.focus].isalpha():  # "he or she"
        tokens[sentence.focus] = "he"
    return tokens


def is_possessive(doc: "Doc", focus: int) -> bool:
    token = doc[focus]
    return token.dep_ == "poss" or (
        token.tag_ == "PRP$" and token.dep_ not in ("dobj", "pobj", "dative", "nsubj")
    )


def parsed_role(doc: "Doc", focus: int, cases: tuple[Case, ...]) -> Case:
    return (
        Case.DEPENDENT
        if is_possessive(doc, focus)
        else next(case for case in cases if case != Case.DEPENDENT)
    )


def parsed_verbs(doc: "Doc", sentence: Sentence, known: Governed) -> list[int]:
    """The subject's singular verbs that `known` has not settled."""
    first, found, doubtful = known.first, [], known.doubtful
    if first is None:
        found = _own_verbs(doc, sentence)
        if not found:
            return []
        first = found[0]
        doubtful = [index for index in later_candidates(sentence, first) if index not in found]
    for index in doubtful:
        if _is_joined(doc, sentence, [first, *known.settled, *found], index):
            found.append(index)
    return [index for index in found if words.looks_singular(sentence[index]) or sentence[index] == "'s"]


def _own_verbs(doc: "Doc", sentence: Sentence) -> list[int]:
    """The finite verb of the subject's clause, and that of "he who ..."."""
    subject, verbs = doc[sentence.focus], []
    if sentence[subject.i + 1] == "who":
        verbs.append(next((t.i for t in doc[subject.i + 2 :] if not words.is_adverb(t.lower_)), subject.i))
    if subject.dep_ in _SUBJECTS and not any(child.dep_ in ("cc", "conj") for child in subject.children):
        verb = _finite(subject.head)
        if verb.tag_.startswith(("VB", "MD")) and verb.i not in verbs:
            verbs.append(verb.i)
    return verbs


def _finite(verb: "Token") -> "Token":
    return next((child for child in verb.lefts if child.dep_ in _AUXILIARIES), verb)


def _clause_head(token: "Token") -> "Token":
    return token.head if token.dep_ in _AUXILIARIES else token


def _is_joined(doc: "Doc", sentence: Sentence, governed: list[int], index: int) -> bool:
    """Whether the word is a verb that shares the subject of the verbs already governed."""
    token, separator = doc[index], separator_before(sentence, index)
    assert separator is not None
    if not _is_verb(doc, sentence, index, separator):
        return False
    verb = _clause_head(token)
    heads = {_clause_head(doc[i]).i for i in governed} | set(governed)
    previous = max(i for i in governed if i < index)
    after_comma = sentence[separator] not in words.COORDINATORS and sentence[separator + 1] != "then"
    closes_aside = after_comma and sentence[separator] == "," and _is_in_aside(sentence, index)
    if closes_aside:
        return False
    if (
        not after_comma
        and nothing_between(sentence, previous, index)
        and not _is_in_relative_clause(doc, governed[0])
    ):
        return True
    # Climb to the nearest verb that has a subject: the later verb shares that one.
    while verb.i not in heads:
        subjects = [child for child in verb.children if child.dep_ in _SUBJECTS]
        if subjects:
            return any(subject.i == sentence.focus for subject in subjects)
        if verb.dep_ == "ROOT" or verb.head.i > verb.i:
            return nothing_between(sentence, previous, index) and not after_comma
        verb = verb.head
    return True


def _is_verb(doc: "Doc", sentence: Sentence, index: int, separator: int) -> bool:
    word = sentence[index]
    if word in words.SINGULAR_AUXILIARIES or words.plural_of(word) in words.ONLY_VERBS:
        return True
    if sentence[index + 1] == "of" and not is_known_verb(word):
        return False
    if doc[index].tag_ == "VBZ" or takes_object(sentence, index):
        return True
    # The tagger often takes a verb for a noun here. A noun would be joined to another plural.
    if (
        not is_known_verb(word)
        or sentence[index + 1] in ("of", "are", "were", "have")
        or sentence[index + 1] in words.MODALS
    ):
        return False
    before = separator - 1 - (sentence[separator - 1] == ",")
    return separator + 1 < index or not doc[before].tag_.startswith(("NN", "JJ", "CD", "VBG"))


def _is_in_aside(sentence: Sentence, index: int) -> bool:
    """ "The car, which he bought, is" and "The plan, he says, is": the comma ends the subject's clause."""
    focus = sentence.focus
    before = sentence.words[max(0, focus - 3) : focus]
    in_relative = any(word in ("which", "whom", "who", "whose") for word in before)
    is_reporting = sentence[focus - 1] in (",", '"', "''") and index - focus <= 4 and focus > 1
    return in_relative or (is_reporting and sentence[index] in words.SINGULAR_AUXILIARIES)


def _is_in_relative_clause(doc: "Doc", verb: int) -> bool:
    """In "Ana sold the car he likes and is glad", the later verb may well be Ana's."""
    return _clause_head(doc[verb]).dep_ in ("relcl", "advcl") and _clause_head(doc[verb]).head.i < verb
