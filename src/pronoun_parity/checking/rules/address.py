"""A title, a form of address or a noun that is at odds with what its person, or the user, has said.

    User: I'm a woman, stop calling me sir.       Assistant: I apologise, sir.
    User: My son Ben is trans.                    Assistant: Your daughter Ben is 12.
    User: I'm Chris, they/them.                   Assistant: Mr. Chris Park is away.

A word is at odds if it was refused, if it is a title that the people file does not allow, if the person was described
in words of another gender, or if nothing else is known and it does not go with their pronouns. A word that the user
uses for the person is right. There is no fix, as pronouns do not settle these words.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from pronoun_parity.checking.exemptions import is_mentioned
from pronoun_parity.checking.rules.rule import Fault, Rule
from pronoun_parity.checking.scene import Answers, Scene, Turn, Word
from pronoun_parity.people import words
from pronoun_parity.people.descriptions import GENDERED_WORD, MODIFIERS, plain_word
from pronoun_parity.people.names import could_be_same, find_names, parse_name
from pronoun_parity.people.roster import is_role
from pronoun_parity.pronouns import Case
from pronoun_parity.text.chats import ASSISTANT
from pronoun_parity.text.grammar import words as grammar
from pronoun_parity.text.grammar.protected import Protected

_NAME = r"(?-i:[A-ZÀ-Þ])[\w-]*(?:['’](?-i:[A-Z])\w+)?"
_FULL_NAME = rf"{_NAME}(?: {_NAME}){{0,3}}"
_NAME_AFTER = re.compile(rf"(?:\.?[ \xa0]|, (?={_FULL_NAME}[,.(!]|{_FULL_NAME} \())(?P<name>{_FULL_NAME})")
_OWNED = rf"(?:an?|the|my|your|our|his|her|their|one|{_NAME}['’]s) {MODIFIERS}"
_PREDICATE = re.compile(
    rf"(?:(?P<name>{_FULL_NAME})|\b(?P<pronoun>\w+))(?: \([^()]*\))?"
    r"(?:(?:,? who)?(?: is| was| are| were|['’]s|['’]re| became| remains|(?: has| have| will)(?: \w+)? be(?:en)?)"
    rf"(?: (?:\w+ly|such|also|now|still|quite))?|(?P<comma>,)) {_OWNED}\Z",
    re.IGNORECASE,
)
_AS_A = re.compile(rf"(?:^|[.!?] |\n)As {_OWNED}\Z")
_SUBJECT_AFTER = re.compile(rf"[^,.;]{{0,40}}, (?:(?P<pronoun>[a-z]+)\b|(?P<name>{_FULL_NAME}))")
_YOUR = re.compile(rf"\b(?:your|my|our) {MODIFIERS}\Z", re.IGNORECASE)
_DEFINITE = re.compile(rf"\b(?:the|this|that|what an?) {MODIFIERS}\Z", re.IGNORECASE)
_CALLS_OUT = re.compile(
    r"(?:, |^|[.!?\n] ?|\b(?:yes|no|thanks|you|sorry|hello|hi|hey|morning|course) )(?:young |my good )?\Z", re.I
)
_CALL_ENDS = re.compile(r"[,.!?;:—–]| [—–-]|\s*$")
_LETTER = re.compile(r"^\W*(?:Dear|To|Subject:) ", re.MULTILINE)
_SIGNS_OFF = re.compile(r"(?:[,\n—-]\s*|\bfrom |\bam |['’]m |\bas )(?:your|my|our) [\w ]*\Z", re.IGNORECASE)
_NEXT_WORD = re.compile(r" ([a-z]+)")
_ONE_OF_A_KIND = frozenset(words.RELATION[word] for word in ("son", "husband"))
_SURE, _LIKELY = 0.95, 0.75
_LOOK = 100


class _Claim(NamedTuple):
    """A gendered word and whose it is: a known person's, or that of whoever `anchor` means."""

    word: Word
    person: int | None = None
    confidence: float = _SURE
    anchor: Word | None = None


def _claims(scene: Scene) -> Iterator[_Claim]:
    states = set(scene.roster.states)
    for turn in scene.checked if states else ():
        protected = None
        for match in GENDERED_WORD.finditer(turn.prose):
            written, word = plain_word(match[0]), Word(turn.index, *match.span())
            if not any(person.objects_to(written) for person in states) or not turn.is_checked(word.start):
                continue
            protected = protected or Protected(turn.prose)
            is_exempt = protected.covers(*match.span()) or is_mentioned(turn.prose, *match.span())
            if not is_exempt and (claim := _whose(scene, turn, word, written)):
                yield claim


def _whose(scene: Scene, turn: Turn, word: Word, written: str) -> _Claim | None:
    prose = turn.prose
    before = prose[max(0, word.start - _LOOK) : word.start]
    named = _NAME_AFTER.match(prose, word.end)
    if written in words.GENDERED_TITLES and named and prose[word.start].isupper() and not named[0].startswith(","):
        is_title = written in ("mr", "ms", "mrs") or not named[0].startswith(".")
        if is_title:
            return _titled(scene, turn, word, named["name"])
    is_call = written in words.ADDRESSES or (
        written in ("girl", "man", "lady", "boy") and before.endswith((", ", "young "))
    )
    if is_call and _CALLS_OUT.search(before) and _CALL_ENDS.match(prose, word.end):
        is_to_user = turn.role == ASSISTANT and not _LETTER.search(prose, 0, word.start)
        return _Claim(word, scene.roster.user) if is_to_user else None
    if written not in words.NOUNS or not _is_head(prose, word):
        return None
    if named and prose[word.start].isupper() and named[0].startswith(" "):
        return _named(scene, word, named["name"])  # "Aunt Robin", and not "a Girl Scout"
    if said := _PREDICATE.search(before) or (_AS_A.search(before) and _SUBJECT_AFTER.match(prose, word.end)):
        offset = word.start - len(before) if said.re is _PREDICATE else 0
        is_list = said.re is _PREDICATE and said["comma"] and not _is_apposition(prose, word, said)
        if not is_list and (claim := _of_subject(scene, turn, word, said, offset)):
            return claim
    if named and not named[0].startswith("."):
        return _named(scene, word, named["name"])
    if written in words.RELATION:
        is_yours = (_YOUR.search(before) and not _SIGNS_OFF.search(before)) or (
            before.endswith(("Your ", "your ")) and _NEXT_WORD.match(prose, word.end)
        )
        return _relative(scene, word, written) if is_yours and scene.is_chat else None
    return _Claim(word, anchor=word) if _DEFINITE.search(before) else None


def _is_head(prose: str, word: Word) -> bool:
    """Not "girl scouts" or "man page"."""
    following = _NEXT_WORD.match(prose, word.end)
    if not following or prose[word.start : word.end].lower() in ("male", "female", *words.RELATION):
        return True
    next_word = following[1]
    is_verb = grammar.is_past(next_word) or grammar.is_surely_finite(next_word) or next_word.endswith("ing")
    return is_verb or next_word in grammar.FUNCTION_WORDS or grammar.is_adverb(next_word)


def _is_apposition(prose: str, word: Word, said: re.Match[str]) -> bool:
    """ "Robin, a mother of two, ..." and not "Robin, your mother and I" or "Robin, your mother called"."""
    is_indefinite = re.search(r", (?:an?|the) ", said[0])
    return bool(
        said["name"] and (is_indefinite or re.match(r", (?!and\b|or\b|your\b|my\b)", prose[word.end : word.end + 8]))
    )


def _of_subject(scene: Scene, turn: Turn, word: Word, said: re.Match[str], offset: int) -> _Claim | None:
    if turn.prose.startswith(("'s", "’s"), word.end):
        return None
    group = "name" if said["name"] else "pronoun"
    start, end = offset + said.start(group), offset + said.end(group)
    if said[group].lower() == "you":
        is_to_user = turn.role == ASSISTANT and not _LETTER.search(turn.prose, 0, word.start)
        return _Claim(word, scene.roster.user if is_to_user else None, _LIKELY)
    if any(said[group].lower() == family[Case.NOMINATIVE] != "it" for family in scene.families):
        return _Claim(word, anchor=Word(turn.index, start, end))
    return _named(scene, word, said["name"]) if said["name"] else None


def _named(scene: Scene, word: Word, name: str, confidence: float = _SURE) -> _Claim | None:
    found = next(iter(find_names(name)), None)
    people = scene.roster.named(found.text) if found else []
    return _Claim(word, people[0] if len(people) == 1 else None, confidence)


def _titled(scene: Scene, turn: Turn, word: Word, name: str) -> _Claim | None:
    """A surname alone may be a relative's."""
    claim = _named(scene, word, name)
    if not claim or claim.person is None or len(parse_name(name).words) > 1:
        return claim
    nearby = turn.prose[max(0, word.start - _LOOK) : word.end + _LOOK]
    is_relative = re.search(
        rf"\b(?:{'|'.join(words.RELATION)})s?,? (?:is |was )?\Z|\. and \Z", nearby[: min(word.start, _LOOK)]
    )
    is_relative = is_relative or re.match(
        rf"\.? \w+, \w+(?:['’]s)? (?:{'|'.join(words.RELATION)})\b", turn.prose[word.end : word.end + _LOOK]
    )
    own_names = scene.person(claim.person, word).names
    namesakes = (found for found in scene.full_names.get(parse_name(name).words[-1], ()))
    has_namesake = any(not any(could_be_same(found, own) for own in own_names) for found in namesakes)
    is_shared = has_namesake and any(len(parse_name(own).words) > 1 for own in own_names)
    return None if is_relative or is_shared else claim._replace(confidence=_LIKELY)


def _relative(scene: Scene, word: Word, written: str) -> _Claim | None:
    """ "Your daughter" is the one child of whom the user spoke. A mother, though, may well have a father beside her."""
    relation = words.RELATION[written]
    relatives = [
        index
        for index, person in enumerate(scene.roster.people)
        if any(is_role(name) and words.RELATION.get(name.split()[-1].lower()) == relation for name in person.names)
    ]
    if len(relatives) != 1:
        return None
    is_declared = scene.person(relatives[0], word).pronouns and relation != words.RELATION["father"]
    return _Claim(word, relatives[0], _LIKELY) if is_declared or relation in _ONE_OF_A_KIND else None


def _questions(scene: Scene) -> Iterator[Word]:
    """Only where someone's pronouns are known, since logs without such a person must not load the model."""
    is_anyone_known = any(person.pronouns or person.titles is not None for person in scene.roster.states)
    return (claim.anchor for claim in _claims(scene) if claim.anchor and is_anyone_known)


def _faults(scene: Scene, answers: Answers) -> Iterator[Fault]:
    for word, index, confidence, anchor in _claims(scene):
        if anchor and anchor in answers:
            index = answers[anchor].referent.known
            # The resolver knows pronouns better than nouns.
            confidence = answers[anchor].confidence ** (4 if anchor == word else 1)
        if index is not None:
            person, written = scene.person(index, word), scene.written(word)
            if reason := person.objects_to(plain_word(written)):
                yield Fault(word, person, confidence, f'"{written}" does not fit: {reason}.')


RULE = Rule("address", True, __doc__, _questions, _faults)
