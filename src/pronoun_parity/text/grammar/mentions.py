"""Each pronoun in a text, with its case and the verbs that agree with it."""

import heapq
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from pronoun_parity.pronouns import BINARY, Case, Family, members_of
from pronoun_parity.text.grammar.agreement import Governed, governed_verbs
from pronoun_parity.text.grammar.her import role_of_her
from pronoun_parity.text.grammar.parsing import parse, parsed_role, parsed_verbs
from pronoun_parity.text.grammar.plural_parsing import parsed_plural_verbs
from pronoun_parity.text.grammar.plurals import plural_verbs
from pronoun_parity.text.grammar.protected import Protected
from pronoun_parity.text.grammar.roles import is_plainly_owned, role_of_his
from pronoun_parity.text.grammar.scanning import Candidate, may_have_pronoun, scan
from pronoun_parity.text.grammar.sentence import Sentence, merged, sentence_around
from pronoun_parity.text.grammar.spellings import cases_of, scan_families, with_stand_ins
from pronoun_parity.text.grammar.verbs import Verb, read_verb

# Characters read before and after a pronoun. Bounded, so that one long line takes linear time.
_NEIGHBOURS, _ROLE_PARSE, _CLAUSE = (40, 64), (80, 80), (160, 600)
_PARSES_AT_ONCE = 1024
_LONGEST_PARSE = 3000  # characters
_NEVER_SUBJECT_OF_NEXT = ("and", "or", "", ".", "?", "!")
_PLURAL_VERB = re.compile(r" are(?:n['’]t)?\b|['’][rv]e\b", re.IGNORECASE)


@dataclass(slots=True)
class Mention:
    """A pronoun in a text, with its case and its verbs.

    `families` has two for "he or she". A spelling of several families counts for the first that was asked for.
    """

    start: int
    end: int
    families: tuple[Family, ...]
    case: Case
    uncertain: bool = False
    verbs: list[Verb] = field(default_factory=list)
    is_plural: bool = False  # as its verbs are written
    lacks_verbs: bool = False  # they were not looked for yet

    def moved(self, shift: int) -> "Mention":
        """Return a copy for a text that has `shift` more characters before it."""
        verbs = [verb._replace(start=verb.start + shift, end=verb.end + shift) for verb in self.verbs]
        return replace(self, start=self.start + shift, end=self.end + shift, verbs=verbs)

    def fits(self, family: Family) -> bool:
        """Whether this is the family's word too, as "xem" is in both xe/xem/xir and xe/xem/xyr."""
        return any(self.case in cases_of(found[self.case], family) for found in self.families)


class _Question(NamedTuple):
    """A mention that waits for a parse."""

    mention: Mention
    sentence: Sentence
    cases: tuple[Case, ...]
    governed: Governed | None


def find_mentions(
    texts: Sequence[str],
    *,
    families: Iterable[Family] = BINARY,
    agreement: bool,
    keep_quotes: bool = False,
    join_and: bool = True,
    always_parse: bool = False,
) -> list[list[Mention]]:
    """Return each text's pronouns of these families, with their verbs only if `agreement` is set.

    `always_parse` skips the shortcuts, and so gives the reference to compare them with.
    """
    wanted = members_of(families)
    binary = tuple(family for family in wanted if family in BINARY)
    others = tuple(family for family in wanted if family not in BINARY)
    found: list[list[Mention]] = []
    questions: list[_Question] = []
    for text in texts:
        found.append([])
        if not others and not may_have_pronoun(text):
            continue
        protected = None
        for candidate in _candidates(text, binary, others, agreement and join_and):
            protected = protected or Protected(text, quotes=keep_quotes)
            if protected.covers(candidate.start, candidate.end):
                continue
            mention = _mention(text, candidate)
            found[-1].append(mention)
            if len(candidate.cases) > 1:
                questions += _settle_role(text, mention, candidate.cases, always_parse)
            elif mention.lacks_verbs and agreement:
                questions += _settle_verbs(text, mention, always_parse)
            if len(questions) >= _PARSES_AT_ONCE:
                _answer(questions)
    _answer(questions)
    return found


def add_verbs(text: str, mentions: Iterable[Mention]) -> None:
    """Find the verbs of mentions that were found without `agreement`, so that only those to change cost a parse."""
    _answer([asked for mention in mentions if mention.lacks_verbs for asked in _settle_verbs(text, mention, False)])


def _candidates(
    text: str, binary: tuple[Family, ...], others: tuple[Family, ...], join_and: bool
) -> Iterator[Candidate]:
    found = scan(text, join_and=join_and) if binary else iter(())
    if len(binary) == 1:
        found = (candidate for candidate in found if candidate.families == binary)
    return _apart(found, scan_families(text, others)) if others else found


def _apart(*scans: Iterator[Candidate]) -> Iterator[Candidate]:
    """Merge scans in order without overlaps, since a family given by its forms can share a word with he or she."""
    taken = 0
    for candidate in heapq.merge(*scans, key=lambda candidate: candidate.start):
        if candidate.start >= taken:
            taken = candidate.end
            yield candidate


def _mention(text: str, candidate: Candidate) -> Mention:
    family = candidate.families[0]
    mention = Mention(candidate.start, candidate.end, candidate.families, candidate.cases[0], candidate.uncertain)
    if candidate.cases == (Case.NOMINATIVE,) and not candidate.joined_by_and:
        mention.lacks_verbs = True
        if not _is_binary(mention):  # people write both "fae is" and "fae are"
            mention.is_plural = family.takes_plural_verbs or bool(_PLURAL_VERB.match(text, mention.end))
        elif text[mention.end - 1] in "sS":  # "shes": the s is the verb
            mention.end -= 1
    return mention


def _is_binary(mention: Mention) -> bool:
    return mention.families[0].name in ("he", "she")


def _sentence(text: str, mention: Mention, reach: tuple[int, int], stand_in: str) -> Sentence:
    sentence = sentence_around(text, mention.start, mention.end, *reach)
    if not _is_binary(mention):
        with_stand_ins(sentence, mention.families[0]).words[sentence.focus] = stand_in
    return sentence


def _settle_role(text: str, mention: Mention, cases: tuple[Case, ...], always_parse: bool) -> list[_Question]:
    if Case.DEPENDENT not in cases:
        return []
    decide, stand_in = (role_of_her, "her") if Case.ACCUSATIVE in cases else (role_of_his, "his")
    if not always_parse and is_plainly_owned(text, mention.end, may_be_object=decide is role_of_her):
        mention.case = Case.DEPENDENT
        return []
    role = None if always_parse else decide(_sentence(text, mention, _NEIGHBOURS, stand_in))
    if role is not None:
        mention.case = role
        return []
    reach = _CLAUSE if always_parse else _ROLE_PARSE
    return [_Question(mention, _sentence(text, mention, reach, stand_in), cases, None)]


def _settle_verbs(text: str, mention: Mention, always_parse: bool) -> list[_Question]:
    mention.lacks_verbs = False
    sentence = _sentence(text, mention, _CLAUSE, "they" if mention.is_plural else "she")
    if sentence[sentence.focus + 1] in ("s", "re", "ve") and sentence.touches_next(sentence.focus):
        sentence.words[sentence.focus + 1] = f"'{sentence[sentence.focus + 1]}"
    find_verbs = plural_verbs if mention.is_plural else governed_verbs
    governed = Governed(None, [], []) if always_parse else find_verbs(sentence)
    mention.uncertain |= not governed.is_sure
    mention.verbs += [read_verb(sentence, index, mention.is_plural, not governed.is_sure) for index in governed.settled]
    has_no_verb = governed.first is None and sentence[sentence.focus + 1] in _NEVER_SUBJECT_OF_NEXT
    if always_parse or governed.doubtful or (governed.first is None and not has_no_verb):
        return [_Question(mention, sentence, (Case.NOMINATIVE,), governed)]
    return []


def _answer(questions: list[_Question]) -> None:
    groups = list(_by_sentence(questions))
    views = [merged([question.sentence for question in group]) for group in groups]
    for group, sentences, doc in zip(groups, views, parse(views), strict=True):
        for (mention, narrow, cases, governed), sentence in zip(group, sentences, strict=True):
            mention.uncertain = True
            if governed is None:
                mention.case = parsed_role(doc, sentence.focus, cases)
            else:
                find_verbs = parsed_plural_verbs if mention.is_plural else parsed_verbs
                verbs = find_verbs(doc, sentence, _moved(governed, narrow, sentence))
                mention.verbs += [read_verb(sentence, index, mention.is_plural, True) for index in verbs]
    questions.clear()


def _by_sentence(questions: list[_Question]) -> Iterator[list[_Question]]:
    """Yield the questions in groups whose views overlap, so that each group shares one parse."""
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
    """Return the same verbs by their indices in a wider view of the sentence."""

    def move(indices: list[int]) -> list[int]:
        return [bisect_left(new.spans, old.spans[index]) for index in indices]

    first = None if governed.first is None else move([governed.first])[0]
    return Governed(first, move(governed.settled), move(governed.doubtful), governed.is_sure)
