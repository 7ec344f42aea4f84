"""Each he or she pronoun in a text, with its case and the verbs that agree with it."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pronoun_parity.pronouns import Case, Family
from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.agreement import Governed, governed_verbs
from pronoun_parity.text.grammar.contractions import read_contraction
from pronoun_parity.text.grammar.parsing import parse, parsed_role, parsed_verbs
from pronoun_parity.text.grammar.protected import Protected
from pronoun_parity.text.grammar.roles import is_plainly_owned, role_of_her, role_of_his
from pronoun_parity.text.grammar.scanning import Candidate, scan
from pronoun_parity.text.grammar.sentence import Sentence, merged, sentence_around

# Characters read before and after a pronoun. Bounded, so that one long line takes linear time.
_NEIGHBOURS, _ROLE_PARSE, _CLAUSE = (40, 64), (80, 80), (160, 600)
_PARSES_AT_ONCE = 1024
_LONGEST_PARSE = 3000  # characters
_NEVER_SUBJECT_OF_NEXT = ("and", "or", "", ".", "?", "!")


class Verb(NamedTuple):
    start: int
    end: int
    plural: str
    uncertain: bool


@dataclass(slots=True)
class Mention:
    start: int
    end: int
    families: tuple[Family, ...]
    case: Case
    uncertain: bool = False
    verbs: list[Verb] = field(default_factory=list)


class _Question(NamedTuple):
    """A mention that waits for a parse."""

    mention: Mention
    sentence: Sentence
    cases: tuple[Case, ...]
    governed: Governed | None


def find_mentions(
    texts: Sequence[str],
    *,
    agreement: bool,
    keep_quotes: bool = False,
    join_and: bool = True,
    always_parse: bool = False,
) -> list[list[Mention]]:
    """Verbs are looked for only with `agreement`. `always_parse` is the reference for the shortcuts."""
    found: list[list[Mention]] = []
    questions: list[_Question] = []
    for text in texts:
        found.append([])
        for candidate in _candidates(text, agreement and join_and, keep_quotes):
            mention = Mention(candidate.start, candidate.end, candidate.families, candidate.cases[0])
            found[-1].append(mention)
            if len(candidate.cases) > 1:
                questions += _settle_role(text, mention, candidate.cases, always_parse)
            elif mention.case == Case.NOMINATIVE and not candidate.joined_by_and:
                questions += _settle_verbs(text, mention, agreement, always_parse)
            if len(questions) >= _PARSES_AT_ONCE:
                _answer(questions)
    _answer(questions)
    return found


def _candidates(text: str, join_and: bool, keep_quotes: bool) -> Iterator[Candidate]:
    protected = None
    for candidate in scan(text, join_and=join_and):
        protected = protected or Protected(text, quotes=keep_quotes)
        if not protected.covers(candidate.start, candidate.end):
            yield candidate


def _settle_role(text: str, mention: Mention, cases: tuple[Case, ...], always_parse: bool) -> list[_Question]:
    decide = role_of_his if Case.INDEPENDENT in cases else role_of_her
    if decide is role_of_his and not always_parse and is_plainly_owned(text, mention.end):
        mention.case = Case.DEPENDENT
        return []
    role = None if always_parse else decide(sentence_around(text, mention.start, mention.end, *_NEIGHBOURS))
    if role is not None:
        mention.case = role
        return []
    reach = _CLAUSE if always_parse else _ROLE_PARSE
    return [_Question(mention, sentence_around(text, mention.start, mention.end, *reach), cases, None)]


def _settle_verbs(text: str, mention: Mention, agreement: bool, always_parse: bool) -> list[_Question]:
    if text[mention.end - 1] in "sS":  # "shes": the s is the verb
        mention.end -= 1
    if not agreement:
        return []
    sentence = sentence_around(text, mention.start, mention.end, *_CLAUSE)
    if sentence[sentence.focus + 1] == "s" and sentence.touches_next(sentence.focus):
        sentence.words[sentence.focus + 1] = "'s"
    governed = Governed(None, [], []) if always_parse else governed_verbs(sentence)
    mention.verbs += [_verb(sentence, index, uncertain=False) for index in governed.settled]
    has_no_verb = governed.first is None and sentence[sentence.focus + 1] in _NEVER_SUBJECT_OF_NEXT
    if always_parse or governed.doubtful or (governed.first is None and not has_no_verb):
        return [_Question(mention, sentence, (Case.NOMINATIVE,), governed)]
    return []


def _answer(questions: list[_Question]) -> None:
    groups = list(_by_sentence(questions))
    views = [merged([question.sentence for question in group]) for group in groups]
    for group, sentences, doc in zip(groups, views, parse(views), strict=True):
        for (mention, own, cases, governed), sentence in zip(group, sentences, strict=True):
            mention.uncertain = True
            if governed is None:
                mention.case = parsed_role(doc, sentence.focus, cases)
            else:
                verbs = parsed_verbs(doc, sentence, _moved(governed, own, sentence))
                mention.verbs += [_verb(sentence, index, uncertain=True) for index in verbs]
    questions.clear()


def _by_sentence(questions: list[_Question]) -> Iterator[list[_Question]]:
    """Pronouns whose views overlap share one parse."""
    group: list[_Question] = []
    start = end = 0
    for question in questions:
        spans = question.sentence.spans
        is_later = group and question.sentence.text is group[-1].sentence.text
        is_later = is_later and question.mention.start >= group[-1].mention.end
        if not (is_later and spans[0][0] < end and spans[-1][1] - start <= _LONGEST_PARSE):
            if group:
                yield group
            group, start, end = [], spans[0][0], 0
        group.append(question)
        end = max(end, spans[-1][1])
    if group:
        yield group


def _moved(governed: Governed, old: Sentence, new: Sentence) -> Governed:
    """The same words, by their indices in a wider view."""

    def move(indices: list[int]) -> list[int]:
        return [bisect_left(new.spans, old.spans[index]) for index in indices]

    first = None if governed.first is None else move([governed.first])[0]
    return Governed(first, move(governed.settled), move(governed.doubtful))


def _verb(sentence: Sentence, index: int, *, uncertain: bool) -> Verb:
    if sentence[index] != "'s":
        return Verb(*sentence.spans[index], words.plural_of(sentence[index]), uncertain)
    meaning, is_guess = read_contraction(sentence, index)
    apostrophe = sentence.written(index)[:-1]
    space = " " if sentence.touches_next(index - 1) else ""
    plural = {"is": f"{apostrophe}re", "has": f"{apostrophe}ve", "does": f"{space}do"}[meaning]
    return Verb(*sentence.spans[index], plural, uncertain or is_guess)
