"""The right family in a wrong form.

    I like xe's attitude.  ->  xir attitude
    Xem is late, so wait for xe.  ->  Xe is late, so wait for xem.
    They is a nurse.  ->  They are a nurse.

It looks at xe, and at "they" and any neopronoun that someone in the text is known to use. Forms that a declaration
left out are not guessed. It needs no resolver. The fix is the right form.
"""

import re
from collections.abc import Iterator

from pronoun_parity.checking.exemptions import is_mentioned
from pronoun_parity.checking.rules.rule import Fault, Rule
from pronoun_parity.checking.scene import Scene
from pronoun_parity.people.person import Person
from pronoun_parity.people.pronoun_sets import PronounSet, parse_pronouns
from pronoun_parity.pronouns import Case, Family
from pronoun_parity.text.edits import replacing
from pronoun_parity.text.grammar import words
from pronoun_parity.text.grammar.declarations import declared_until
from pronoun_parity.text.grammar.sentence import Sentence, sentence_around
from pronoun_parity.text.grammar.spacy_model import load_pipeline

_SURE, _PARSED = 0.95, 0.85
_REACH = 120
_ONLY_PREPOSITIONS = words.PREPOSITIONS - words.SUBORDINATORS - {"like", "except", "besides"}
_TAKE_OBJECTS = frozenset(
    "ask asked tell told thank thanked contact email call called meet met help invite give".split()
)
_FINITE = frozenset("is was has does will would can could should isn't wasn't hasn't doesn't".split())
_OPENS_CLAUSE = frozenset("because although if when while but".split())
_HAS_A_PLACE = ("nsubj", "nsubjpass", "dobj", "pobj", "attr", "dative")
_SINGULAR_VERB = re.compile(r" (is|was|has|does)(?:n['’]t)?\b")


def _faults(scene: Scene) -> Iterator[Fault]:
    users: dict[Family, list[Person]] = {}
    for person in scene.reading.people:
        for family in person.pronouns.families if person.pronouns else ():
            users.setdefault(family, []).append(person)
    if not any(family[Case.NOMINATIVE] == "xe" for family in users):
        users[parse_pronouns("xe").families[0]] = []
    for family, people in users.items():
        pronouns = people[0].pronouns if people else None
        if family.is_neopronoun or family.takes_plural_verbs:
            for turn in scene.checked:
                yield from _in_turn(
                    scene, turn, family, pronouns or PronounSet(), people[0] if len(people) == 1 else None
                )


def _in_turn(scene: Scene, turn: int, family: Family, pronouns: PronounSet, person: Person | None) -> Iterator[Fault]:
    known = {word for one in (family, *pronouns.accepted) for word in one.words}
    misspelled = {f"{form}self" for form in family.forms[:3]} - known - ({"xemself"} if person is None else set())
    if scene.document.turns[turn].words.isdisjoint([*family.words, *misspelled]):
        return
    prose, protected, at = scene.document.text, scene.document.turns[turn].protected, scene.document.offsets[turn]
    forms = "|".join(map(re.escape, [*misspelled, *family.words]))
    pattern = re.compile(rf"(?<![\w'’/-])({forms})(['’]s)?(?![\w/-]|['’]\w)", re.IGNORECASE)
    for match in pattern.finditer(prose, *scene.checked_span(turn)):
        start, end = match.span(1)
        is_exempt = (
            protected.covers(start - at, end - at)
            or declared_until(prose, start, end)
            or is_mentioned(prose, *match.span())
        )
        if is_exempt:
            continue
        if match[0].lower() == "they" and (verb := _SINGULAR_VERB.match(prose, end)):
            edit = replacing(prose, *verb.span(1), words.plural_of(verb[1]), "verb")
            yield Fault(start, verb.end(), person, _SURE, f'"They" takes "{edit.new}".', [edit].copy)
            continue
        sentence = sentence_around(prose, *match.span(), _REACH, _REACH)
        if sentence.is_name(sentence.focus) or sentence[sentence.focus - 1] in ("a", "an", "the"):
            continue  # "the fae", "Xe" the element
        written = family.cases_of(match[1])
        case, confidence = _possessive(sentence, written) if match[2] else (_needed(sentence, written, family), _SURE)
        if case is None or (case in written and not match[2]):
            continue
        if not any((family, one) in pronouns.guessed for one in (case, *written)):
            edit = replacing(prose, *match.span(), family[case], "pronoun")
            explanation = f'"{match[0]}" should be "{edit.new}" here.'
            yield Fault(*match.span(), person, confidence, explanation, [edit].copy)


def _needed(sentence: Sentence, written: tuple[Case, ...], family: Family) -> Case | None:
    """The case that the words on either side call for, where they leave no doubt."""
    focus = sentence.focus
    previous, following = sentence[focus - 1], sentence[focus + 1]
    if not written:
        return Case.REFLEXIVE
    if not family.is_neopronoun or Case.REFLEXIVE in written or Case.INDEPENDENT in written:
        return None
    opens = sentence.opens_clause(focus) or previous in _OPENS_CLAUSE
    if opens and (following in _FINITE or words.is_surely_finite(following)):
        return None if following == "will" and Case.DEPENDENT in written else Case.NOMINATIVE
    is_noun_next = following == "own" or following in words.PEOPLE or following in words.OWNED
    if is_noun_next and following not in words.VERBS and (opens or previous in _ONLY_PREPOSITIONS - {"to", "for"}):
        return Case.DEPENDENT
    ends_phrase = following in ("", ".", "!", "?", ";") or following in _ONLY_PREPOSITIONS - words.AFTER_POSSESSIVE
    ends_phrase |= following in ("a", "an", "the") or (following == "," and Case.NOMINATIVE in written)
    return Case.ACCUSATIVE if ends_phrase and (previous in _ONLY_PREPOSITIONS or previous in _TAKE_OBJECTS) else None


def _possessive(sentence: Sentence, written: tuple[Case, ...]) -> tuple[Case | None, float]:
    """For a form with 's. After a subject, that is usually "is" or "has"."""
    focus = sentence.focus
    previous, following = sentence[focus - 1], sentence[focus + 1]
    if Case.NOMINATIVE not in written:
        is_alone = not following.isalpha() or following in words.FUNCTION_WORDS
        return (Case.INDEPENDENT if is_alone else Case.DEPENDENT), _SURE
    if not following.isalpha() or following in words.FUNCTION_WORDS or following in ("not", "been", "got"):
        return None, 0.0
    if following == "own" or previous in _ONLY_PREPOSITIONS:
        return Case.DEPENDENT, _SURE
    return (Case.DEPENDENT if _is_parsed_as_possessive(sentence) else None), _PARSED


def _is_parsed_as_possessive(sentence: Sentence) -> bool:
    """The parser knows no neopronoun, so it reads a name in its place."""
    (start, end), text = sentence.spans[sentence.focus], sentence.text
    before = text[sentence.spans[0][0] : start]
    doc = load_pipeline()(f"{before}Ann's{text[end : sentence.spans[-1][1]]}")
    name = next((token for token in doc if token.idx == len(before)), None)
    if name is None or name.dep_ != "poss" or name.head.dep_ not in _HAS_A_PLACE:
        return False
    return name.head.dep_ != "dobj" or sentence[sentence.focus - 1] not in words.REPORTING  # "I think xe's team lead"


RULE = Rule("form", True, __doc__, lambda scene: (), _faults)
