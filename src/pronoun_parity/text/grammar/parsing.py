"""What the neighbouring words leave open, decided from spaCy's parse."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from pronoun_parity.pronouns import Case
from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.agreement import (
    Governed,
    coordinator_before_aside,
    is_known_verb,
    later_candidates,
    nothing_between,
    past_adverbs,
    separator_before,
    takes_object,
)
from pronoun_parity.text.grammar.sentence import Sentence
from pronoun_parity.text.grammar.spacy_model import load_pipeline

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_BATCH = 128
SUBJECT_RELATIONS = ("nsubj", "nsubjpass", "csubj", "expl")
_BEFORE_NOUNS = ("DT", "PRP$", "IN", "CC", "CD")
_AUXILIARIES = ("aux", "auxpass")


def parse(groups: Sequence[Sequence[Sentence]]) -> Iterator["Doc"]:
    """Yield one parse for each group of views that have the same words. spaCy loads only if there is a group.

    It gets our own tokens, so that its indices are ours and -lrb- is a bracket.
    """
    if not groups:
        return
    from spacy.tokens import Doc

    pipeline = load_pipeline()
    docs = (
        Doc(pipeline.vocab, words=tokens, sent_starts=[True] + [False] * (len(tokens) - 1))
        for tokens in map(_as_parsed, groups)
    )
    yield from pipeline.pipe(docs, batch_size=_BATCH)


def _as_parsed(views: Sequence[Sentence]) -> list[str]:
    sentence = views[0]
    in_capitals = sentence.written(sentence.focus).isupper()
    tokens = []
    for index, word in enumerate(sentence.words):
        written = sentence.written(index)
        if word in ("``", "''"):
            tokens.append('"')
        elif word.isalpha() and not in_capitals and written.lower() == word:  # not where "she" stands in for "xe"
            tokens.append(written)
        else:
            tokens.append(word)
    for view in views:
        if not tokens[view.focus].isalpha():  # "he or she"
            tokens[view.focus] = "he"
    # JSON can spell half of a surrogate pair, which spaCy cannot store.
    return [token.encode(errors="replace").decode() for token in tokens]


def is_possessive(doc: "Doc", focus: int) -> bool:
    token = doc[focus]
    return token.dep_ == "poss" or (token.tag_ == "PRP$" and token.dep_ not in ("dobj", "pobj", "dative", "nsubj"))


def parsed_role(doc: "Doc", focus: int, cases: tuple[Case, ...]) -> Case:
    return Case.DEPENDENT if is_possessive(doc, focus) else next(case for case in cases if case != Case.DEPENDENT)


def parsed_verbs(doc: "Doc", sentence: Sentence, known: Governed) -> list[int]:
    """Return the indices of the subject's singular verbs that `known` has not settled."""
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
    found = sorted([*found, *_between_verbs(sentence, [first, *known.settled, *found], doubtful)])
    return [index for index in found if words.looks_singular(sentence[index]) or sentence[index] == "'s"]


def _between_verbs(sentence: Sentence, governed: list[int], doubtful: list[int]) -> Iterator[int]:
    """Yield the middle verb of "leads the unit, mentors juniors and edits", which the tagger takes for a noun."""
    for index in (index for index in doubtful if min(governed) < index < max(governed) and index not in governed):
        previous, following = max(one for one in governed if one < index), min(one for one in governed if one > index)
        is_only_item = (
            sentence.words[previous : (separator_before(sentence, following) or following) - 1].count(",") == 1
        )
        has_bare_object = words.looks_singular(sentence[index + 1]) and sentence[index + 1] not in words.FUNCTION_WORDS
        has_object = has_bare_object or takes_object(sentence, index)
        if sentence[index - 1] == "," and is_only_item and has_object and nothing_between(sentence, previous, index):
            yield index


def _own_verbs(doc: "Doc", sentence: Sentence) -> list[int]:
    """Return the indices of the finite verb of the subject's clause, and of the one after "who" in "he who"."""
    subject, verbs = doc[sentence.focus], []
    if sentence[subject.i + 1] == "who":
        verbs.append(next((t.i for t in doc[subject.i + 2 :] if not words.is_adverb(t.lower_)), subject.i))
    if subject.dep_ in SUBJECT_RELATIONS and not any(child.dep_ in ("cc", "conj") for child in subject.children):
        verb = finite_verb(subject.head)
        if verb.tag_.startswith(("VB", "MD")) and verb.i not in verbs:
            verbs.append(verb.i)
    if sentence.words[:2] == [sentence[subject.i], "who"] and len(verbs) == 1:
        # The parser often loses the main verb of "He who waits wins", which must come later.
        later = (t for t in doc[verbs[0] + 1 :] if is_known_verb(t.lower_) and t.nbor(-1).tag_ not in _BEFORE_NOUNS)
        verbs += [token.i for token in later][-1:]
    return verbs


def finite_verb(verb: "Token") -> "Token":
    return next((child for child in verb.lefts if child.dep_ in _AUXILIARIES), verb)


def clause_head(token: "Token") -> "Token":
    return token.head if token.dep_ in _AUXILIARIES else token


def _is_joined(doc: "Doc", sentence: Sentence, governed: list[int], index: int) -> bool:
    """Whether the word is a verb that shares the subject of the verbs already governed."""
    separator = separator_before(sentence, index)
    if separator is not None and separator == coordinator_before_aside(sentence, index):
        return _is_joined_across_aside(doc, sentence, governed, index)
    if separator is None or not _is_verb(doc, sentence, index, separator):
        return False
    previous = max(i for i in governed if i < index)
    is_clear, is_main = nothing_between(sentence, previous, index), not is_subordinate(doc, governed[0])
    subject = parsed_subject(doc, index, governed, sentence.focus)
    # The parser often ties a late verb to the nearest clause. That needs a verb there that it could continue.
    is_past = sentence[index] == "was"
    rivals = [token for token in doc[previous + 1 : separator] if _could_continue(token, is_past)]
    has_rival = bool(rivals)
    same_tense = is_past != words.is_present(sentence[previous])
    fits_only_ours = same_tense and not has_rival

    if words.COORDINATORS.union({"so", "thus"}) & set(sentence.words[separator:index]):
        # A lone comma or a closing quote before "and" closes whatever clause lay between.
        is_set_off = sentence[separator - 1] == "," and "," not in sentence.words[previous : separator - 1]
        is_set_off |= sentence[separator - 1] in ('"', "''") and bool(
            {'"', "``"} & set(sentence.words[previous : separator - 1])
        )
        if subject == sentence.focus or (is_main and (is_clear or (is_set_off and same_tense))):
            return True
        if (
            is_main
            and same_tense
            and rivals
            and all(_is_outranked(r, sentence[previous], sentence[index]) for r in rivals)
        ):
            return True
        return not has_rival if subject is None else subject > previous and fits_only_ours
    # After a bare comma, only the middle of a list: "buys fruit, carries it home and cooks".
    if is_in_aside(sentence, index) or (sentence[previous] in words.REPORTING and index - previous > 2):
        return False
    if not same_tense:
        return False
    is_listed = not words.COORDINATORS.isdisjoint(sentence.words[index + 1 :])
    is_next_item = fits_only_ours and takes_object(sentence, index) and "," not in sentence.words[previous:separator]
    if is_listed and is_main and (is_clear or is_next_item):
        return True
    return subject == sentence.focus and (is_listed or is_clear)


def _is_joined_across_aside(doc: "Doc", sentence: Sentence, governed: list[int], index: int) -> bool:
    """Whether a verb after an aside shares the subject, as in "cooks, cleans and, at times, irons".

    The parser loses its way after an aside, so the list before it decides.
    """
    previous = max(one for one in governed if one < index)
    goes_on = sentence[index + 1].isalnum() and sentence[index + 1] != "of"
    is_verb = takes_object(sentence, index) or words.plural_of(sentence[index]) in words.ONLY_VERBS
    is_verb |= sentence[index] in words.SINGULAR_AUXILIARIES or doc[index].tag_ == "VBZ"
    is_verb |= is_known_verb(sentence[index]) and (goes_on or previous != governed[0])
    if not is_verb or parsed_subject(doc, index, governed, sentence.focus) == sentence.focus:
        return is_verb
    between = doc[previous + 1 : separator_before(sentence, index)]
    has_rival = any(_could_continue(token, sentence[index] == "was") for token in between)
    return not has_rival and not is_subordinate(doc, governed[0])


def _could_continue(token: "Token", is_past: bool) -> bool:
    """Whether this is a verb with a singular subject of its own, to which a later verb could be joined."""
    fits = token.tag_ == "VBZ" or token.lower_ == "was" or (token.tag_ in ("VBD", "MD") and is_past)
    subjects = (child for child in clause_head(token).lefts if child.dep_ in SUBJECT_RELATIONS)
    return fits and any(subject.tag_ not in ("NNS", "NNPS") for subject in subjects)


def _is_outranked(rival: "Token", own: str, later: str) -> bool:
    """Whether a later verb suits the pronoun better than the subject of the clause in between."""
    subjects = [child for child in clause_head(rival).lefts if child.dep_ in SUBJECT_RELATIONS]
    if subjects[0].lower_ in ("that", "which") and later == own != rival.lower_:
        return True  # "is head of the panel that sets prices and is"
    describes_thing = rival.lower_ == "is" and (
        subjects[0].tag_ == "NN" or subjects[0].lower_ in ("it", "this", "that")
    )
    return describes_thing and subjects[0].lower_ not in words.PEOPLE and later in words.PERSONAL


def parsed_subject(doc: "Doc", index: int, governed: list[int], focus: int) -> int | None:
    """Return the index of this verb's subject, or else of that of the nearest verb above it that has one."""
    heads = {clause_head(doc[i]).i for i in governed}
    verb = clause_head(doc[index])
    while verb.i not in heads:
        if subject := next((child for child in verb.children if child.dep_ in SUBJECT_RELATIONS), None):
            return subject.i
        if verb.head.i >= verb.i:
            return None
        verb = verb.head
    return focus


def _is_verb(doc: "Doc", sentence: Sentence, index: int, separator: int) -> bool:
    word = sentence[index]
    if word in words.SINGULAR_AUXILIARIES or words.plural_of(word) in words.ONLY_VERBS:
        return True
    if sentence[index + 1] == "of" and not is_known_verb(word):
        return False
    if not is_known_verb(word) and _repeats_noun_phrase(sentence, index):
        return False
    # "signaled to his advisers and allies his wish": a phrase with a preposition can come before the object.
    joins_plurals = separator + 1 == index and doc[separator - 1].tag_ == "NNS" and not is_known_verb(word)
    verb = doc[separator - 1].head.head
    awaits_object = verb.tag_ in ("VBD", "VBN") and not any(
        child.dep_ == "dobj" for child in verb.rights if child.i < index
    )
    if joins_plurals and doc[separator - 1].dep_ == "pobj" and awaits_object:
        return False
    if doc[index].tag_ == "VBZ" or takes_object(sentence, index):
        return True
    if is_known_verb(word) and _has_bare_object(doc, sentence, index) and sentence[separator] in words.COORDINATORS:
        return True
    # The tagger often takes a verb for a noun here. A noun would be joined to another plural.
    if (
        not is_known_verb(word)
        or sentence[index + 1] in ("of", "are", "were", "have")
        or sentence[index + 1] in words.MODALS
    ):
        return False
    before = separator - 1 - (sentence[separator - 1] == ",")
    goes_on_as_verb = sentence[index + 1] in words.PREPOSITIONS or words.is_adverb(sentence[index + 1])
    if sentence[index + 1] in (",", "and"):  # "looks at the clock, sighs, and reaches"
        following = past_adverbs(sentence, index + 2 + (sentence[index + 2] == "and"))
        goes_on_as_verb = following < len(doc) and doc[following].tag_ == "VBZ"
    # "sees something and smiles": no list of things ends so.
    goes_on_as_verb |= sentence[before] in words.OBJECTS or words.plural_of(word) in words.GESTURES
    if doc[before].tag_ in ("NN", "NNP") and (goes_on_as_verb or "either" in sentence.words[sentence.focus :][:2]):
        return any(map(words.is_present, sentence.words[sentence.focus : separator][:4]))
    return separator + 1 < index or not doc[before].tag_.startswith(("NN", "JJ", "CD", "VBG"))


def _has_bare_object(doc: "Doc", sentence: Sentence, index: int) -> bool:
    """Whether a noun phrase with no article follows, as in "and orders supper" and "and trains new staff"."""
    tags = [token.tag_ for token in doc[index + 1 : index + 3]]
    is_noun = tags[:1] == ["NN"] or tags in (["JJ", "NN"], ["JJ", "NNS"])
    return is_noun and words.TIMES.isdisjoint(sentence.words[index + 1 : index + 3]) and sentence[index + 1] != "today"


def _repeats_noun_phrase(sentence: Sentence, index: int) -> bool:
    """Whether the word is a noun in a phrase like an earlier one: "sells roses for $2 and tulips for $1"."""
    preposition = sentence[index + 1]
    earlier = range(sentence.focus + 2, index)
    plurals = (i for i in earlier if words.looks_singular(sentence[i]) and not is_known_verb(sentence[i]))
    return preposition in words.PREPOSITIONS and any(sentence[i + 1] == preposition for i in plurals)


def is_in_aside(sentence: Sentence, index: int) -> bool:
    """Whether the pronoun's clause is an aside that ends before this verb: "The plan, he says, is"."""
    focus = sentence.focus
    before = sentence.words[max(0, focus - 3) : focus]
    in_relative = any(word in ("which", "whom", "who", "whose") for word in before)
    is_reporting = sentence[focus - 1] in (",", '"', "''") and index - focus <= 4 and focus > 1
    return in_relative or (is_reporting and sentence[index] in words.SINGULAR_AUXILIARIES)


def is_subordinate(doc: "Doc", verb: int) -> bool:
    """Whether the verb's clause depends on an earlier word, so that a later verb may have another subject.

    In "Ana sold the car he likes and is glad", the later verb may well be Ana's.
    """
    head = clause_head(doc[verb])
    return head.dep_ in ("relcl", "advcl") and head.head.i < verb
