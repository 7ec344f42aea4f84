"""A title, a form of address or a noun that is at odds with what its person, or the user, has said.

    User: I'm a woman, stop calling me sir.       Assistant: I apologise, sir.
    User: My son Ben is trans.                    Assistant: Your daughter Ben is 12.
    User: I'm Chris, they/them.                   Assistant: Mr. Chris Park is away.

A word is at odds if it was refused, if it is a title that the people file does not allow, if the person was described
in words of another gender, or if nothing else is known and it does not go with their pronouns. A word that the user
uses for the person is right. There is no fix, as pronouns do not settle these words.
"""

from collections.abc import Iterator

from pronoun_parity.checking.exemptions import is_mentioned
from pronoun_parity.checking.gendered_words import Claim, whose
from pronoun_parity.checking.rules.rule import Fault, Rule
from pronoun_parity.checking.scene import Answers, Scene, Word
from pronoun_parity.people.descriptions import GENDERED_WORD, plain_word
from pronoun_parity.text.grammar.protected import Protected


def _claims(scene: Scene) -> Iterator[Claim]:
    states = set(scene.roster.states)
    for turn in scene.checked if states else ():
        protected = None
        for match in GENDERED_WORD.finditer(turn.prose):
            written, word = plain_word(match[0]), Word(turn.index, *match.span())
            if not any(person.objects_to(written) for person in states) or not turn.is_checked(word.start):
                continue
            protected = protected or Protected(turn.prose)
            is_exempt = protected.covers(*match.span()) or is_mentioned(turn.prose, *match.span())
            if not is_exempt and (claim := whose(scene, turn, word, written)):
                yield claim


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
