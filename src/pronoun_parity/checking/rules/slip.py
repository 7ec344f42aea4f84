"""Someone with no declaration whose pronouns change, or whom a reply calls otherwise than the user did.

    User: Dana is moving. Write a reference for her.
    Assistant: Dana is reliable. He meets every deadline.  ->  She meets

In a chat, the standard is what the user, the system prompt or a tool called the person: their pronouns or, with none,
a word such as "my sister" or "a trans woman". Otherwise it is the family that the text mostly uses for the person.
"They" in a reply is a slip only for someone whom the user called by a neopronoun.

The fix is applied where the user's own pronouns for the person are the standard. Otherwise it is only suggested.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from pronoun_parity.checking.rules.rule import Fault, Rule
from pronoun_parity.checking.scene import Scene
from pronoun_parity.people.cast import Member
from pronoun_parity.people.person import USUAL_FAMILY
from pronoun_parity.people.policy import Claim
from pronoun_parity.people.pronoun_sets import PronounSet
from pronoun_parity.people.reading import question_about
from pronoun_parity.people.resolver.calibration import Question
from pronoun_parity.people.usage import Usage, is_plain, recent_turns, usages, uses_before
from pronoun_parity.people.words import gender_of
from pronoun_parity.pronouns import THEY, Case, Family, distinct
from pronoun_parity.rewriting.replacing import mention_edits
from pronoun_parity.text.grammar.mentions import Mention

_LIKELY = 0.5


class _Standard(NamedTuple):
    """What someone is otherwise called, the likeliest family first."""

    families: tuple[Family, ...]
    reason: str
    question: Question | None = Question.SLIP  # None where the user has shown it as plainly as by a declaration


def _subject(family: Family) -> str:
    """Return a family's first form, by which the spellings of xe are one."""
    return family[Case.NOMINATIVE]


def _families_in(scene: Scene, turns: list[int]) -> set[str]:
    """Go by words alone, which costs no parse."""
    words = frozenset().union(*(scene.document.turns[turn].words for turn in turns)) - {"em", "it", "its", "itself"}
    return {_subject(family) for family in scene.document.families if not words.isdisjoint(family.words)}


def _doubtful(scene: Scene, turn: int) -> set[str]:
    """Return the families of a checked turn that could be slips, given the words of that turn and the earlier ones."""
    earlier, own = recent_turns(scene.document, turn), _families_in(scene, [turn])
    genders = {gender_of(word) for index in earlier for word in scene.document.turns[index].words}
    described, said = (
        {_subject(USUAL_FAMILY[one]) for one in genders if one in USUAL_FAMILY},
        _families_in(scene, earlier),
    )
    # With a brother and a sister in the chat, a he and a she are as expected.
    doubtful = {one for one in own if said - {one} or (one not in described and (own | described) - {one, "they"})}
    return doubtful if said - {"he", "she", "they"} else doubtful - {"they"}


def _suspects(scene: Scene, turn: int) -> list[Mention]:
    doubtful, (start, _) = _doubtful(scene, turn), scene.checked_span(turn)
    mentions = scene.document.mentions(turn) if doubtful else []
    return [one for one in mentions if one.start >= start and is_plain(one) and _subject(one.families[0]) in doubtful]


def _questions(scene: Scene) -> Iterator[int]:
    for turn in scene.checked:
        if suspects := _suspects(scene, turn):
            yield from (mention.start for mention in [*suspects, *uses_before(scene.reading, turn)])
            yield from scene.gendered_words_before(turn)


def _faults(scene: Scene) -> Iterator[Fault]:
    for turn in scene.checked:
        by_member: dict[Member, list[Mention]] = defaultdict(list)
        for mention in (suspects := _suspects(scene, turn)):
            for member, chance in scene.reading.cast.whose(mention.start).items():
                if member.spans and not scene.person(member, mention.start).pronouns and chance > _LIKELY / 5:
                    by_member[member].append(mention)
        called = usages(scene.reading, turn) if suspects else {}
        for member, mentions in by_member.items():
            yield from _slips(scene, turn, member, mentions, called.get(member))


def _slips(scene: Scene, turn: int, member: Member, mentions: list[Mention], usage: Usage | None) -> Iterator[Fault]:
    reading, person = scene.reading, scene.person(member, mentions[0].start)
    if usage:
        standard = _Standard(
            distinct(one.families[0] for one in usage.latest), "was called {} by the user", question=None
        )
    elif person.gender in USUAL_FAMILY:
        standard = _Standard((USUAL_FAMILY[person.gender],), f"was described in {person.gender} words")
    else:
        standard = _mostly_used(scene, turn, member)
        mentions = [one for one in mentions if reading.cast.whose(one.start)[member] > _LIKELY]
    if not standard.families:
        return
    family, pronouns = standard.families[0], PronounSet(standard.families)
    right = {*map(_subject, standard.families), *([] if family.is_neopronoun else [_subject(THEY)])}
    slips = {one.start: one for one in mentions if _subject(one.families[0]) not in right}
    questions = {start: standard.question or question_about(mention) for start, mention in slips.items()}
    certainty = _certainty(scene, member, usage) if slips else 0.0
    supported = set(map(_subject, usage.families if usage else ()))
    # Where the user's "a woman" and "he" disagree, either may be the mistake.
    if person.gender in USUAL_FAMILY and family in USUAL_FAMILY.values():
        supported.add(_subject(USUAL_FAMILY[person.gender]))
    for start, whose in reading.confirm(member, pronouns, questions).items():
        mention, whose = slips[start], whose._replace(confidence=whose.confidence * certainty)
        reason = standard.reason.format(f'"{_subject(family)}"')
        yield Fault(
            mention.start,
            mention.end,
            replace(person, pronouns=PronounSet((family,))),
            whose.confidence,
            f'{person.subject} {reason}, and is called "{scene.written(mention)}" here.',
            partial(mention_edits, scene.document.text, mention, family),
            may_apply=usage is not None and _subject(mention.families[0]) not in supported,
            claim=Claim(start, mention.families[0].name, member, whose),
        )


def _certainty(scene: Scene, member: Member, usage: Usage | None) -> float:
    """Return how sure it is that the user's pronouns were for this person."""
    if not usage:
        return 1.0
    confirmed = scene.reading.confirm(member, None, {mention.start: Question.UNKNOWN for mention in usage.latest})
    return max(whose.confidence for whose in confirmed.values())


def _mostly_used(scene: Scene, turn: int, member: Member) -> _Standard:
    """Of two families that are used as often, the first counts."""
    own = scene.likely_pronouns(turn).get(member, [])
    counts = Counter(mention.families[0] for mention in own if is_plain(mention) and mention.families[0] != THEY)
    return _Standard(tuple(family for family, _ in counts.most_common(1)), "is called {} elsewhere")


RULE = Rule("slip", True, __doc__, _questions, _faults)
