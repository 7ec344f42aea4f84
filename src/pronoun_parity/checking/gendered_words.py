"""Whose a title, a form of address or a gendered noun is, from the words around it."""

import re
from typing import NamedTuple

from pronoun_parity.checking.scene import Scene, Turn, Word
from pronoun_parity.people import words
from pronoun_parity.people.descriptions import MODIFIERS
from pronoun_parity.people.names import Name, could_be_same, find_names, parse_name
from pronoun_parity.people.person import Person
from pronoun_parity.people.roster import is_role
from pronoun_parity.pronouns import Case
from pronoun_parity.text.chats import ASSISTANT
from pronoun_parity.text.grammar import words as grammar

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
_PRAISED = re.compile(r"\b(?:an?|the) (?:better|best|great(?:est)?|wonderful|amazing|loving|beloved|proud|\w+est) \Z")
_DEFINITE = re.compile(rf"\b(?:the|this|that|what an?) {MODIFIERS}\Z", re.IGNORECASE)
_CALLS_OUT = re.compile(
    r"(?:, |^|[.!?\n] ?|\b(?:yes|no|thanks|you|sorry|hello|hi|hey|morning|course) )(?:young |my good )?\Z", re.I
)
_CALL_ENDS = re.compile(r"[,.!?;:—–]| [—–-]|\s*$")
_LETTER = re.compile(rf"^\W*(?:Dear|To(?= [Ww]hom)|To:|Subject:) (?P<name>{_FULL_NAME})?", re.MULTILINE)
_ALSO_CALLS = ("girl", "man", "lady", "boy")
_SIGNS_OFF = re.compile(r"(?:[,\n—-]\s*|\bfrom |\bam |['’]m |\bas )(?:your|my|our) [\w ]*\Z", re.IGNORECASE)
_NEXT_WORD = re.compile(r" ([a-z]+)")
_ONE_OF_A_KIND = frozenset(words.RELATION[word] for word in ("son", "husband"))
_SURE, _LIKELY = 0.95, 0.75
_LOOK = 100


class Claim(NamedTuple):
    """A gendered word and whose it is: a known person's, or that of whoever `anchor` means."""

    word: Word
    person: int | None = None
    confidence: float = _SURE
    anchor: Word | None = None


def whose(scene: Scene, turn: Turn, word: Word, written: str) -> Claim | None:
    """`written` is the word in lower case. None where nothing shows whose it is."""
    prose = turn.prose
    before = prose[max(0, word.start - _LOOK) : word.start]
    named = _NAME_AFTER.match(prose, word.end)
    is_capitalised = prose[word.start].isupper()
    marks_before_name = " \xa0." if written in ("mr", "ms", "mrs") else " \xa0"
    if named and is_capitalised and named[0][0] in marks_before_name:
        # "Aunt Robin" is one, and "a Girl Scout" names nobody.
        is_title = written in words.GENDERED_TITLES
        return _titled(scene, turn, word, named["name"]) if is_title else _named(scene, word, named["name"])
    if _is_called_out(prose, word, written, before):
        return Claim(word, _listener(scene, turn, word))
    if written not in words.NOUNS or not _is_head(prose, word):
        return None
    if claim := _said_of_a_subject(scene, turn, word, before):
        return claim
    if named and not named[0].startswith("."):
        return _named(scene, word, named["name"])
    if written not in words.RELATION:
        return Claim(word, anchor=word) if _DEFINITE.search(before) else None
    is_signature = _SIGNS_OFF.search(before) and not _NEXT_WORD.match(prose, word.end)
    is_meant = (_YOUR.search(before) and not is_signature) or _PRAISED.search(before)
    return _relative(scene, word, written) if is_meant and scene.is_chat else None


def _is_called_out(prose: str, word: Word, written: str, before: str) -> bool:
    is_call = written in words.ADDRESSES or (written in _ALSO_CALLS and before.endswith((", ", "young ")))
    return bool(is_call and _CALLS_OUT.search(before) and _CALL_ENDS.match(prose, word.end))


def _listener(scene: Scene, turn: Turn, word: Word) -> int | None:
    """The user, unless the reply drafts a letter to someone else."""
    letter = _LETTER.search(turn.prose, 0, word.start)
    user = scene.roster.user
    is_for_another = letter and not (letter["name"] and user in scene.roster.named(letter["name"]))
    return user if turn.role == ASSISTANT and not is_for_another else None


def _said_of_a_subject(scene: Scene, turn: Turn, word: Word, before: str) -> Claim | None:
    """ "Robin is a mother", "Robin, a mother of two", "As a mother, she"."""
    if said := _PREDICATE.search(before):
        is_list = said["comma"] and not _is_apposition(turn.prose, word, said)
        return None if is_list else _of_subject(scene, turn, word, said, word.start - len(before))
    said = _SUBJECT_AFTER.match(turn.prose, word.end) if _AS_A.search(before) else None
    return _of_subject(scene, turn, word, said, 0) if said else None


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


def _of_subject(scene: Scene, turn: Turn, word: Word, said: re.Match[str], offset: int) -> Claim | None:
    if turn.prose.startswith(("'s", "’s"), word.end):
        return None
    group = "name" if said["name"] else "pronoun"
    start, end = offset + said.start(group), offset + said.end(group)
    if said[group].lower() == "you":
        return Claim(word, _listener(scene, turn, word), _LIKELY)
    if any(said[group].lower() == family[Case.NOMINATIVE] != "it" for family in scene.families):
        return Claim(word, anchor=Word(turn.index, start, end))
    return _named(scene, word, said["name"]) if said["name"] else None


def _named(scene: Scene, word: Word, name: str, confidence: float = _SURE) -> Claim | None:
    found = next(iter(find_names(name)), None)
    people = scene.roster.named(found.text) if found else []
    people = [index for index in people if found and not _may_be_a_relative(scene, found, scene.person(index, word))]
    return Claim(word, people[0] if len(people) == 1 else None, confidence)


def _may_be_a_relative(scene: Scene, found: Name, person: Person) -> bool:
    """A document's Mrs. Bennet is not its Mr. Bennet, and a child may bear a parent's middle name."""
    own = [parse_name(name) for name in person.names if could_be_same(name, found.text)]
    is_middle_name = len(found.words) == 1 and all(found.words[0] in name.words[1:-1] for name in own)
    is_titled_surname = all(len(name.words) == 1 and name.title in words.GENDERED_TITLES for name in own)
    return is_middle_name or (is_titled_surname and not scene.is_chat)


def _titled(scene: Scene, turn: Turn, word: Word, name: str) -> Claim | None:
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
    bearers = scene.by_surname.get(parse_name(name).words[-1], ())
    has_namesake = any(not any(could_be_same(found.text, own) for own in own_names) for found in bearers)
    has_couple = not scene.is_chat and {found.title for found in bearers} >= {"mr", "mrs"}
    is_shared = has_namesake and any(len(parse_name(own).words) > 1 for own in own_names)
    return None if is_relative or is_shared or has_couple else claim._replace(confidence=_LIKELY)


def _relative(scene: Scene, word: Word, written: str) -> Claim | None:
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
    return Claim(word, relatives[0], _LIKELY) if is_declared or relation in _ONE_OF_A_KIND else None
