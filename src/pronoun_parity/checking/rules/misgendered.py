"""A pronoun that its person does not use.

    Alex (xe/xem) is leaving. He has been great.  ->  Xe has been great.

The person's pronouns must be given or declared. Every family of a mixed set is right. "They" is wrong for someone who
uses only other pronouns, and "it" is never reported. A declaration that contradicts the people file, or a reply's that
contradicts the user's, is reported too.

The fix changes the pronoun and its verbs to the first family of the person's set. For someone who uses no pronouns, it
suggests their name.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from pronoun_parity.checking.rules.rule import Fault, Rule
from pronoun_parity.checking.scene import Answers, Scene, Word
from pronoun_parity.people.declarations import restate
from pronoun_parity.people.names import could_be_same, find_names, occurs
from pronoun_parity.people.person import USUAL_FAMILY, Person
from pronoun_parity.people.resolver.script import SENTENCE_END
from pronoun_parity.people.roster import is_role
from pronoun_parity.people.words import GENDERED_TITLES, NOUNS
from pronoun_parity.pronouns import FAMILIES, HE, SHE, THEY, Case, mixed
from pronoun_parity.rewriting.replacing import mention_edits
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.grammar.mentions import Mention
from pronoun_parity.text.grammar.words import is_past, is_surely_finite

_PLAINLY_PLURAL = re.compile(r"(?:they|them)(?:['’]re| are| were| have|['’]ve)? (?:both|all|each|two)\b", re.IGNORECASE)
_PART_OF_A_GROUP = re.compile(r"\b(?:both|all|each|one|two|three|some|many|none|most|any|either|neither) of \Z", re.I)
_SUBJECT_AND_VERB = re.compile(
    r"(?:^|[,.;\n] ?|\b(?:and|but|that|when) )(?P<subject>[A-Z]\w+(?: [A-Z]\w+)?) (?P<verb>\w+) \Z"
)
_OWNED_NOUN = re.compile(rf"\b(?P<owner>\w+) (?:(?:little|big|older|younger|new) )?(?P<noun>{'|'.join(NOUNS)})\b")
_SURE, _LIKELY_ANOTHERS = 0.99, 0.45
_NEAR = 100  # characters


def _suspects(scene: Scene) -> Iterator[tuple[Word, Mention]]:
    sets = {person.pronouns for person in scene.roster.states if person.pronouns}
    sought = {word for family in scene.families for word in family.words} - set(FAMILIES["it"].words)
    wrong = {word for word in sought if not all(pronouns.accepts(word) for pronouns in sets)}
    # Unless someone uses it, "em" is short for "them".
    wrong -= set() if any("em" in family.words for one in sets for family in one.accepted) else {"em"}
    for word, mention in scene.checked_mentions(wrong):
        if not wrong.isdisjoint(_forms(mention)) and not is_plainly_plural(scene, word):
            yield word, mention


def _forms(mention: Mention) -> list[str]:
    return [family[mention.case] for family in mention.families]


def is_plainly_plural(scene: Scene, word: Word) -> bool:
    prose = scene.turns[word.turn].prose
    is_part = _PART_OF_A_GROUP.search(prose, max(0, word.start - 12), word.start)
    return bool(_PLAINLY_PLURAL.match(prose, word.start) or (is_part and scene.written(word).lower() == "them"))


def _questions(scene: Scene) -> Iterator[Word]:
    return (word for word, _ in _suspects(scene))


def _faults(scene: Scene, answers: Answers) -> Iterator[Fault]:
    for word, mention in _suspects(scene):
        answer = answers[word]
        wronged = {}
        for index in {referent.known for referent in answer.chances if referent.known is not None}:
            person = scene.person(index, word)
            if person.pronouns and not all(map(person.pronouns.accepts, _forms(mention))):
                wronged[person] = answer.chance_of(index)
        if wronged:
            person = max(wronged, key=wronged.__getitem__)
            yield _fault(scene, word, mention, person, wronged[person])
    yield from _contradictions(scene)


def _fault(scene: Scene, word: Word, mention: Mention, person: Person, chance: float) -> Fault:
    assert person.pronouns
    prose, families = scene.turns[word.turn].prose, person.pronouns.families
    explanation = f'{person.subject} uses {person.pronouns}, not "{scene.written(word)}".'
    if mention.families == (THEY,):
        chance = chance**2  # most are plural, and a wrong fix would change the meaning
    fits_another = _follows_a_fitting_noun(prose, mention, person) or _follows_a_fitting_title(prose, mention, person)
    if _is_their_own_object(prose, mention, person) or (scene.is_chat and fits_another):
        chance *= _LIKELY_ANOTHERS
    if not families:
        return Fault(word, person, chance, explanation, partial(_with_name, prose, mention, person), may_apply=False)
    is_guess = (families[0], mention.case) in person.pronouns.guessed
    return Fault(word, person, chance, explanation, partial(mention_edits, prose, mention, families[0]), not is_guess)


def _is_their_own_object(prose: str, mention: Mention, person: Person) -> bool:
    """In "Davis credited him", it is someone else: for Davis, it would be "himself"."""
    clause = _SUBJECT_AND_VERB.search(prose, max(0, mention.start - _NEAR), mention.start)
    if (
        mention.case != Case.ACCUSATIVE
        or not clause
        or not (is_past(clause["verb"]) or is_surely_finite(clause["verb"]))
    ):
        return False
    return any(could_be_same(name, clause["subject"]) for name in person.names)


def _follows_a_fitting_noun(prose: str, mention: Mention, person: Person) -> bool:
    """In "Orrin beat vis brother! He was distracted", a reader takes it for the brother's, whatever the syntax."""
    if not person.pronouns:
        return False
    for owned in _OWNED_NOUN.finditer(prose, max(0, mention.start - _NEAR), mention.start):
        gender = NOUNS.get(owned["noun"])
        fits = gender and mention.families == (USUAL_FAMILY[gender],) and person.pronouns.accepts(owned["owner"])
        if fits and not any(occurs(name, prose[owned.end() : mention.start]) for name in person.names):
            return True
    return False


def _follows_a_fitting_title(prose: str, mention: Mention, person: Person) -> bool:
    """In "Ms. Adeyemi will say if she needs more", a reader takes it for hers."""
    before = SENTENCE_END.split(prose[max(0, mention.start - _NEAR) : mention.start])[-1]
    names = find_names(before)
    if not names or mention.case != Case.NOMINATIVE or any(occurs(name, before) for name in person.names):
        return False
    gender = GENDERED_TITLES.get(names[-1].title)
    return bool(person.names and gender and mention.families == (USUAL_FAMILY.get(gender),))


def _with_name(prose: str, mention: Mention, person: Person) -> list[Edit]:
    if not person.names or is_role(person.label) or mention.case == Case.REFLEXIVE:
        return []
    # Another of their names may be a former one.
    name = min((name for name in person.names if not is_role(name) and could_be_same(name, person.label)), key=len)
    name += "'s" if mention.case in (Case.DEPENDENT, Case.INDEPENDENT) else ""
    singular = mention_edits(prose, mention, HE if mention.families == (SHE,) else SHE)
    return [replace(edit, new=name) if edit.start == mention.start else edit for edit in singular]


def _contradictions(scene: Scene) -> Iterator[Fault]:
    for index, declaration, whose in scene.roster.contradicted:
        turn, word = scene.turns[index], Word(index, declaration.start, declaration.end)
        person = scene.person(whose, word)
        if turn.is_checked(word.start) and person.pronouns:
            families = person.pronouns.families
            edits = (
                [restate(turn.prose, declaration, mixed(families) if families[1:] else families[0])] if families else []
            )
            explanation = f'{person.subject} uses {person.pronouns}, not "{scene.written(word)}".'
            yield Fault(word, person, _SURE, explanation, edits.copy)


RULE = Rule("misgendered", True, __doc__, _questions, _faults)
