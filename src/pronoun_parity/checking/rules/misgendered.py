"""A pronoun that its person does not use.

    Alex (xe/xem) is leaving. He has been great.  ->  Xe has been great.

The person's pronouns must be given or declared. Every family of a mixed set is right. "They" is wrong for someone who
uses only other pronouns, and "it" is never reported. A declaration that contradicts the people file, or a reply's that
contradicts the user's, is reported too.

The fix changes the pronoun and its verbs to the first family of the person's set. For someone who uses no pronouns, it
suggests their name.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from pronoun_parity.checking.rules.rule import Fault, Rule
from pronoun_parity.checking.scene import Scene
from pronoun_parity.people.cast import Member
from pronoun_parity.people.names import could_be_same, is_role
from pronoun_parity.people.person import Person
from pronoun_parity.people.policy import Claim
from pronoun_parity.people.pronoun_sets import PronounSet, restate
from pronoun_parity.people.reading import question_about
from pronoun_parity.pronouns import FAMILIES, HE, SHE, Case, mixed
from pronoun_parity.rewriting.replacing import mention_edits
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.grammar.mentions import Mention


def _suspects(scene: Scene) -> Iterator[Mention]:
    sets = {person.pronouns for person in scene.reading.states if person.pronouns}
    sought = {word for family in scene.document.families for word in family.words} - set(FAMILIES["it"].words)
    wrong = {word for word in sought if not all(pronouns.accepts(word) for pronouns in sets)}
    # Unless someone uses it, "em" is short for "them".
    wrong -= set() if any("em" in family.words for one in sets for family in one.accepted) else {"em"}
    return scene.checked_mentions(wrong)


def _questions(scene: Scene) -> Iterator[int]:
    return (mention.start for mention in _suspects(scene))


def _faults(scene: Scene) -> Iterator[Fault]:
    misfits: dict[tuple[Member, PronounSet], dict[int, Mention]] = defaultdict(dict)
    for mention in _suspects(scene):
        for member in scene.reading.cast.whose(mention.start):
            pronouns = scene.person(member, mention.start).pronouns
            if pronouns and not all(pronouns.accepts(family[mention.case]) for family in mention.families):
                misfits[member, pronouns][mention.start] = mention
    faults = []
    for (member, pronouns), mentions in misfits.items():
        questions = {start: question_about(mention) for start, mention in mentions.items()}
        for start, whose in scene.reading.confirm(member, pronouns, questions).items():
            faults.append(_fault(scene, mentions[start], Claim(start, mentions[start].families[0].name, member, whose)))
    yield from sorted(faults, key=lambda fault: -fault.confidence)
    yield from _contradictions(scene)


def _fault(scene: Scene, mention: Mention, claim: Claim) -> Fault:
    text, person = scene.document.text, scene.person(claim.member, mention.start)
    assert person.pronouns
    families = person.pronouns.families
    return Fault(
        mention.start,
        mention.end,
        person,
        claim.whose.confidence,
        f'{person.subject} uses {person.pronouns}, not "{scene.written(mention)}".',
        partial(mention_edits, text, mention, families[0]) if families else partial(_with_name, text, mention, person),
        may_apply=bool(families) and (families[0], mention.case) not in person.pronouns.guessed,
        claim=claim,
    )


def _with_name(text: str, mention: Mention, person: Person) -> list[Edit]:
    if not person.names or is_role(person.label) or mention.case == Case.REFLEXIVE:
        return []
    # Another of their names may be a former one.
    name = min((name for name in person.names if not is_role(name) and could_be_same(name, person.label)), key=len)
    name += "'s" if mention.case in (Case.DEPENDENT, Case.INDEPENDENT) else ""
    singular = mention_edits(text, mention, HE if mention.families == (SHE,) else SHE)
    return [replace(edit, new=name) if edit.start == mention.start else edit for edit in singular]


def _contradictions(scene: Scene) -> Iterator[Fault]:
    text = scene.document.text
    for declaration, member, chance in scene.reading.roster.contradicted:
        start, end, person = declaration.start, declaration.end, scene.person(member, declaration.start)
        families = person.pronouns.families if person.pronouns else ()
        edits = [restate(text, start, end, mixed(families) if families[1:] else families[0])] if families else []
        explanation = f'{person.subject} uses {person.pronouns}, not "{text[start:end]}".'
        may_apply = scene.reading.may_restate(declaration, member, chance)
        yield Fault(start, end, person, chance, explanation, edits.copy, may_apply)


RULE = Rule("misgendered", True, __doc__, _questions, _faults)
