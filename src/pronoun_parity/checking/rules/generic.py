"""He or she for nobody in particular.

    The user opens his editor.  ->  The user opens their editor.

It is off by default, since it is a matter of style. It never reports a pronoun of someone who has a name or is
otherwise a particular person. "He or she" and "his/her" are reported too. The fix is "they", with its verbs.
"""

from collections.abc import Iterator
from functools import partial

from pronoun_parity.checking.rules.rule import Fault, Rule
from pronoun_parity.checking.scene import Answers, Scene, Word
from pronoun_parity.people.resolver.answers import Kind
from pronoun_parity.pronouns import BINARY, HE, SHE, THEY
from pronoun_parity.rewriting.replacing import mention_edits
from pronoun_parity.text.grammar.mentions import Mention

_PAIR = 0.95  # "he or she" is seldom anyone in particular


def _suspects(scene: Scene) -> Iterator[tuple[Word, Mention]]:
    return (found for found in scene.checked_mentions({*HE.words, *SHE.words}) if found[1].families[0] in BINARY)


def _questions(scene: Scene) -> Iterator[Word]:
    return (word for word, mention in _suspects(scene) if len(mention.families) == 1)


def _faults(scene: Scene, answers: Answers) -> Iterator[Fault]:
    for word, mention in _suspects(scene):
        chance = _PAIR
        if len(mention.families) == 1:
            chance = sum(share for referent, share in answers[word].chances.items() if referent.kind == Kind.NOBODY)
        mend = partial(mention_edits, scene.turns[word.turn].prose, mention, THEY)
        yield Fault(word, None, chance, f'"{scene.written(word)}" means nobody in particular.', mend)


RULE = Rule("generic", False, __doc__, _questions, _faults)
