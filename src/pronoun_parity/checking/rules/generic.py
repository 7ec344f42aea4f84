"""He or she for nobody in particular.

    The user opens his editor.  ->  The user opens their editor.

It is off by default, since it is a matter of style. It never reports a pronoun of someone who has a name or is
otherwise a particular person. "He or she" and "his/her" are reported too. The fix is "they", with its verbs.
"""

from collections.abc import Iterator
from functools import partial

from pronoun_parity.checking.rules.rule import Fault, Rule
from pronoun_parity.checking.scene import Scene
from pronoun_parity.people.resolver.interface import Kind
from pronoun_parity.pronouns import HE, SHE, THEY
from pronoun_parity.rewriting.replacing import mention_edits

_BINARY_WORDS = frozenset([*HE.words, *SHE.words])
_PAIR = 0.95  # "he or she" is seldom anyone in particular


def _questions(scene: Scene) -> Iterator[int]:
    return (mention.start for mention in scene.checked_mentions(_BINARY_WORDS) if len(mention.families) == 1)


def _faults(scene: Scene) -> Iterator[Fault]:
    for mention in scene.checked_mentions(_BINARY_WORDS):
        is_pair = len(mention.families) > 1
        chance = _PAIR if is_pair else scene.reading.cast.kind(mention.start, Kind.NOBODY)
        may_apply = is_pair or chance >= scene.reading.resolver.calibration.applied_from
        explanation = f'"{scene.written(mention)}" means nobody in particular.'
        mend = partial(mention_edits, scene.document.text, mention, THEY)
        yield Fault(mention.start, mention.end, None, chance, explanation, mend, may_apply)


RULE = Rule("generic", False, __doc__, _questions, _faults)
