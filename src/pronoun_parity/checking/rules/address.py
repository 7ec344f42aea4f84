"""A title, a form of address or a noun that is at odds with what its person, or the user, has said.

    User: I'm a woman, stop calling me sir.       Assistant: I apologise, sir.
    User: My son Ben is trans.                    Assistant: Your daughter Ben is 12.
    User: I'm Chris, they/them.                   Assistant: Mr. Chris Park is away.

A word is at odds if it was refused, if the `titles` or `nouns` of the people file rule it out, if the person was
described in words of another gender, or if nothing else is known and it does not go with their pronouns. Otherwise a
word that the user uses for the person is right.

Pronouns do not settle these words, so there is a fix only where the people file gives `titles` or `nouns`.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

from pronoun_parity.checking.rewording import noun_edits, title_edits
from pronoun_parity.checking.rules.former_name import stays_as_written
from pronoun_parity.checking.rules.rule import Fault, Rule
from pronoun_parity.checking.scene import Scene
from pronoun_parity.people.cast import Member
from pronoun_parity.people.words import ADDRESSES, GENDERED_TITLES, Gender, gender_of, plain_word
from pronoun_parity.text.sentences import Span


def _suspects(scene: Scene, turn: int) -> dict[Span, str]:
    """Return the checked gendered words to which someone may object."""
    document = scene.document
    words = {
        span: plain_word(document.text[slice(*span)]) for span in document.gendered_words(*scene.checked_span(turn))
    }
    said = {plain_word(document.word_at(start)) for start in scene.gendered_words_before(turn)} if words else set()
    states = scene.reading.states if words else set()

    def is_suspect(word: str) -> bool:
        may_be_refused = word in ADDRESSES | GENDERED_TITLES and not said.isdisjoint((word, "man", "woman"))
        may_conflict = word not in said and any(gender_of(other) != gender_of(word) for other in said)
        return may_be_refused or may_conflict or any(person.objects_to(word) for person in states)

    return {span: word for span, word in words.items() if gender_of(word) != Gender.NEITHER and is_suspect(word)}


def _questions(scene: Scene) -> Iterator[int]:
    for turn in scene.checked:
        if suspects := _suspects(scene, turn):
            yield from (start for start, _ in suspects)
            yield from scene.gendered_words_before(turn)


def _faults(scene: Scene) -> Iterator[Fault]:
    objections: dict[Member, dict[Span, str]] = defaultdict(dict)
    for turn in scene.checked:
        for span, word in _suspects(scene, turn).items():
            for member in scene.reading.cast.whose(span[0]):
                if reason := scene.person(member, span[0]).objects_to(word, is_title=_is_title(scene, span[0])):
                    objections[member][span] = reason
    for member, reasons in objections.items():
        chances = scene.reading.confirm_words(member, [start for start, _ in reasons])
        for (start, end), reason in reasons.items():
            explanation = f'"{scene.document.text[start:end]}" does not fit: {reason}.'
            person, chance = scene.person(member, start), chances.get(start, 0.0)
            name = scene.reading.cast.name_at(start)
            if name and stays_as_written(scene, member, name):
                continue
            mend = partial(
                title_edits if _is_title(scene, start) else noun_edits, scene.document.text, start, end, person
            )
            yield Fault(start, end, person, chance, explanation, mend, scene.reading.is_sure(member, chance))


def _is_title(scene: Scene, start: int) -> bool:
    name = scene.reading.cast.name_at(start)
    return bool(name and name.is_title(start))


RULE = Rule("address", True, __doc__, _questions, _faults)
