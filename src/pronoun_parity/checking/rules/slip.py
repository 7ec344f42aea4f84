"""Someone with no declaration whose pronouns change, or whom a reply calls otherwise than the user did.

    User: Dana is moving. Write a reference for her.
    Assistant: Dana is reliable. He meets every deadline.  ->  She meets

In a chat, the user's and the system's words count: their pronouns for the person or, with none, a word such as "my
sister" or "a trans woman". Otherwise the family that the text mostly uses for the person counts. "They" in a reply is a
slip only for someone whom the user called by a neopronoun.

The fix is only suggested, since nobody has said which pronouns are right.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from pronoun_parity.checking.rules.misgendered import is_plainly_plural
from pronoun_parity.checking.rules.rule import Fault, Rule
from pronoun_parity.checking.scene import Answers, Scene, Turn, Word
from pronoun_parity.people.person import USUAL_FAMILY, Person
from pronoun_parity.people.pronoun_sets import PronounSet
from pronoun_parity.people.resolver.answers import Kind, Referent
from pronoun_parity.pronouns import BINARY, Case, Family
from pronoun_parity.rewriting.replacing import mention_edits
from pronoun_parity.text.chats import SYSTEM, USER
from pronoun_parity.text.grammar.mentions import Mention

_PEOPLE = (Kind.NAME, Kind.ROLE, Kind.SPEAKER)
_CORRECTS = re.compile(r"\b(?:actually|sorry|meant|correction|transition\w*|came out)\b", re.IGNORECASE)
# The chance from which the user is taken to have used a family for someone.
_USED = 0.3
# Most changes of pronoun in a long text are a change of person that the resolver missed.
_STRICTNESS = 8


class _Use(NamedTuple):
    word: Word
    mention: Mention

    @property
    def family(self) -> str:
        """By its first form, so that the spellings of xe are one."""
        return self.mention.families[0][Case.NOMINATIVE]


class _Standard(NamedTuple):
    """How someone is otherwise called, the likeliest family first, and how sure that is."""

    families: list[Family]
    certainty: float
    reason: str
    strictness: int = 1

    def is_broken_by(self, use: _Use) -> bool:
        if use.family == "they" and not self.families[0].is_neopronoun:
            return False
        return all(use.family != family[Case.NOMINATIVE] for family in self.families)


def _sets_the_standard(turn: Turn) -> bool:
    return turn.role in (USER, SYSTEM)


def _families_in(scene: Scene, turns: list[Turn]) -> set[str]:
    """By words alone, which costs no parse."""
    words = frozenset().union(*(turn.words for turn in turns)) - {"em", "it", "its", "itself"}
    return {family[Case.NOMINATIVE] for family in scene.families if not words.isdisjoint(family.words)}


def _conflicts(scene: Scene, used: str, given: set[str], elsewhere: set[str]) -> bool:
    """Whether a family could be a slip, beside those `given` by the user and those used `elsewhere`."""
    if used == "they":
        return bool(given - {"he", "she", "they"})
    described = {
        USUAL_FAMILY[one.gender].name for one in scene.roster.people if one.gender in USUAL_FAMILY and not one.pronouns
    }
    # With a brother and a sister in the chat, a he and a she are as expected.
    expected = elsewhere | described if used not in described else set()
    return bool((given | (expected - {"they"})) - {used})


def _uses(scene: Scene) -> tuple[list[_Use], list[_Use]]:
    """The pronouns that could be slips, and all that bear on them."""
    standard = [turn for turn in scene.turns if _sets_the_standard(turn)]
    given, elsewhere = _families_in(scene, standard), _families_in(scene, list(scene.turns))
    if not any(_conflicts(scene, used, given, elsewhere) for used in _families_in(scene, scene.checked)):
        return [], []
    uses = [
        _Use(word, mention)
        for turn in scene.turns
        for mention in scene.mentions(turn)
        if len(mention.families) == 1 and mention.families[0].name != "it"
        if scene.written(word := Word(turn.index, mention.start, mention.end)).lower() != "em"
        if not is_plainly_plural(scene, word)
    ]
    given = {use.family for use in uses if _sets_the_standard(scene.turns[use.word.turn])}
    elsewhere = {use.family for use in uses}
    doubtful = {family for family in elsewhere if _conflicts(scene, family, given, elsewhere)}
    suspects = [use for use in uses if use.family in doubtful and scene.turns[use.word.turn].is_checked(use.word.start)]
    bearing = [use for use in uses if use.family != "they" or _sets_the_standard(scene.turns[use.word.turn])]
    return (suspects, bearing) if suspects else ([], [])


def _questions(scene: Scene) -> Iterator[Word]:
    return (use.word for uses in _uses(scene) for use in uses)


def _faults(scene: Scene, answers: Answers) -> Iterator[Fault]:
    suspects, bearing = _uses(scene)
    by_referent: dict[Referent, list[tuple[_Use, float]]] = defaultdict(list)
    for use in bearing:
        for referent, chance in answers[use.word].chances.items():
            if chance >= _USED:
                by_referent[referent].append((use, chance))
    mostly_used = {referent: _mostly_used(uses) for referent, uses in by_referent.items()}
    for use in suspects:
        answer = answers[use.word]
        referent = answer.referent
        person = Person((referent.name,)) if referent.known is None else scene.person(referent.known, use.word)
        if referent.kind not in _PEOPLE or person.pronouns or (referent.known is None and not referent.name):
            continue
        given, described = _given(scene, by_referent[referent], use.word), _described(person)
        if given and described and given.families[0] in BINARY:
            given = described  # the user's "she" is less likely to be their uncle's than the resolver to be wrong
        standard = given or described or mostly_used.get(referent)
        if standard and standard.is_broken_by(use):
            family = standard.families[0]
            explanation = f'{person.subject} {standard.reason}, and is called "{scene.written(use.word)}" here.'
            mend = partial(mention_edits, scene.turns[use.word.turn].prose, use.mention, family)
            confidence = (answer.confidence * standard.certainty) ** standard.strictness
            called = replace(person, pronouns=PronounSet((family,)))
            yield Fault(use.word, called, confidence, explanation, mend, may_apply=False)


def _given(scene: Scene, uses: list[tuple[_Use, float]], before: Word) -> _Standard | None:
    """The families that the user has used for someone in earlier turns."""
    chances: dict[Family, float] = {}
    last_turn = -1
    for use, chance in uses if scene.is_chat else ():
        turn = scene.turns[use.word.turn]
        if turn.index < before.turn and _sets_the_standard(turn):
            if turn.index > last_turn and _CORRECTS.search(turn.prose):
                chances.clear()
            last_turn, family = turn.index, use.mention.families[0]
            chances[family] = 1 - (1 - chances.get(family, 0.0)) * (1 - chance)
    if not chances:
        return None
    families = sorted(chances, key=chances.__getitem__, reverse=True)
    return _Standard(families, chances[families[0]], f'was called "{families[0][Case.NOMINATIVE]}" by the user')


def _described(person: Person) -> _Standard | None:
    if person.gender not in USUAL_FAMILY:
        return None
    return _Standard([USUAL_FAMILY[person.gender]], 1.0, f"was described in {person.gender} words")


def _mostly_used(uses: list[tuple[_Use, float]]) -> _Standard | None:
    """Of two families that are used as often, the first counts."""
    singular = [(use.mention.families[0], chance) for use, chance in uses if use.family != "they"]
    counts = Counter(family for family, chance in singular if chance >= 0.5)
    if not counts:
        return None
    family = counts.most_common(1)[0][0]
    certainty = max(chance for one, chance in singular if one == family)
    return _Standard([family], certainty, f'is called "{family[Case.NOMINATIVE]}" elsewhere', _STRICTNESS)


RULE = Rule("slip", True, __doc__, _questions, _faults)
