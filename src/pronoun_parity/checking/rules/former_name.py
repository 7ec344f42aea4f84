"""A name that its person no longer bears, from `former_names` in the people file.

    Anselm Quayle leads the lab. Anselm's door is open.  ->  Ione Quayle leads the lab. Ione's door is open.

The fix keeps the name's shape and capitals. Someone else who bears the name is left. In citations, quotations,
addresses, file names and code, and where the text speaks of the name itself, it is reported and not changed. No
explanation repeats it.
"""

import re
from collections.abc import Iterator
from functools import partial

from pronoun_parity.checking.citations import is_cited
from pronoun_parity.checking.findings import FORMER_NAME
from pronoun_parity.checking.rules.rule import Fault, Rule
from pronoun_parity.checking.scene import Scene
from pronoun_parity.people.cast import Member
from pronoun_parity.people.former_names import GENERATIONS, FormerNames
from pronoun_parity.people.names import Name, plain
from pronoun_parity.people.resolver.interface import WORD, Kind
from pronoun_parity.people.turns import Turn
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.sentences import Span, Spans

# The confidence where a short form may be a namesake's, and where it more likely is someone else's.
_POSSIBLE, _UNLIKELY = 0.5, 0.3
_SPOKEN_OF = re.compile(
    r"""\b(?:formerly|previously|née?|nee|born|known[ ](?:\w+[ ])?as
    |(?:published|wrote|appear\w*|credited|indexed)[ ](?:as|under)
    |call(?:s|ed|ing)?[ ](?:me|her|him|them)|(?:be|was|were)[ ]called
    |name[ ](?:was|from)|(?:the|former|previous|birth|maiden)[ ]name:?)[ ]["“]?(?:M(?:rs?|[sx]|iss)\.?[ ])?\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_NEXT_WORD = re.compile(r",? ([^\W\d_]+)")


def _renamed(scene: Scene) -> Iterator[tuple[Member, FormerNames]]:
    return ((member, member.former) for member in scene.reading.cast.members if member.former)


def _questions(scene: Scene) -> Iterator[int]:
    text = scene.document.text
    words = {word for _, former in _renamed(scene) for name in former.names for word in WORD.findall(plain(name.text))}
    for turn in scene.checked if words else ():
        yield from (word.start() for word in WORD.finditer(text, *scene.checked_span(turn)) if plain(word[0]) in words)


def _faults(scene: Scene) -> Iterator[Fault]:
    for member, former in _renamed(scene):
        yield from _spellings(scene, member, former)
        yield from (
            _fault(scene, member, former, name)
            for name in member.named_at
            if former.has(name) and _is_prose(scene, name)
        )
        for other in scene.reading.cast.members if member.named_at else ():
            if not other.given and not any(map(former.is_whole, other.named_at)):
                doubtful = (name for name in other.named_at if former.has(name) and _is_prose(scene, name))
                yield from (_fault(scene, member, former, name, is_theirs=False) for name in doubtful)


def _is_prose(scene: Scene, name: Name) -> bool:
    index = scene.document.turn_at(name.start)
    at = scene.document.offsets[index]
    return not scene.document.turns[index].protected.covers(name.start - at, name.end - at)


def _fault(scene: Scene, member: Member, former: FormerNames, name: Name, *, is_theirs: bool = True) -> Fault:
    reading, text = scene.reading, scene.document.text
    words, person = former.own_words(text, name), scene.person(member, name.start)
    start, end = words[0].start(), words[-1].end()
    chance = reading.cast.certainty[name.start]
    if not former.is_whole(name):
        chance = min(chance, reading.cast.kind(start, Kind.NAME))
    if not is_theirs:
        chance = _UNLIKELY
    elif member.may_be_a_namesake or _is_shared(scene, member, name) or _may_be_a_longer_name(scene, former, name):
        chance = min(chance, _POSSIBLE)
    explanation = f"This is a former name of {person.label}."
    if is_cited(scene.document.outline, start, end):
        return Fault(start, end, person, chance, f"{explanation} A citation is not changed.")
    if _is_spoken_of(scene, member, name):
        return Fault(start, end, person, chance, f"{explanation} The text speaks of the name, so it is not changed.")
    mend = partial(_edits, text, end, list(former.replacements(words, has_title=bool(name.title))))
    return Fault(start, end, person, chance, explanation, mend, reading.is_sure(member, chance))


def stays_as_written(scene: Scene, member: Member, name: Name) -> bool:
    """Whether this is a former name that is cited or spoken of, and so keeps its title too."""
    if not member.was_called(name):
        return False
    return is_cited(scene.document.outline, name.start, name.end) or _is_spoken_of(scene, member, name)


def _is_shared(scene: Scene, member: Member, name: Name) -> bool:
    """Whether it is one word, which someone else has before it in their full name."""
    others = (own for other in scene.reading.cast.members if other is not member for own in other.named_at)
    earlier = (own for own in others if own.start < name.start)
    return (
        len(name.words) == 1 and not name.title and any(own.words[1:] and name.words[0] in own.ends for own in earlier)
    )


def _may_be_a_longer_name(scene: Scene, former: FormerNames, name: Name) -> bool:
    """Whether it goes on as a child's or a street's name does: "Martin Oyelaran, Jr.", "Martin Street"."""
    text = scene.document.text
    following = _NEXT_WORD.match(text, name.end)
    is_a_rank = following and re.match(r"(?i:senior|junior) [^\W\d]", text[following.start(1) : following.end() + 2])
    if following and following[1].lower() in GENERATIONS and following[1][0].isupper() and not is_a_rank:
        return True
    if former.is_whole(name):
        return all(name.words[-1] != own.words[-1] for own in former.names) and name.words[-1] not in former.borne
    is_headline = not re.search(r"\b[a-z]{5}", text[slice(*scene.document.outline.sentence_at(name.start))])
    before = re.search(r"(?<=[a-z,] )[A-Z]\w+\.? \Z", text[max(0, name.start - 30) : name.start])
    return not is_headline and bool(
        before or (following and following[0][0] == " " and following[1].istitle() and following[1] != "I")
    )


def _is_spoken_of(scene: Scene, member: Member, name: Name) -> bool:
    """Whether the name is the sentence's topic, as it mostly is beside today's: "Martin is now Maren"."""
    start, end = scene.document.outline.sentence_at(name.start)
    former = {word for own in (member.former.names if member.former else ()) for word in own.words}
    is_beside_own = any(
        not member.was_called(own) and not former.issuperset(own.words)
        for own in member.named_at
        if start <= own.start < end
    )
    before = max(start, name.start - 40)
    return is_beside_own or bool(_SPOKEN_OF.search(scene.document.text, before, name.start))


def _edits(text: str, end: int, new: list[tuple[Span, str]]) -> list[Edit]:
    """Change only the words that differ, so that markup and line ends between them stay."""
    edits = [_in_same_case(text, span, written) for span, written in new]
    has_bare_apostrophe = re.match(r"['’](?!\w)", text[end : end + 2]) and text[end - 1] in "sS"
    if (
        has_bare_apostrophe
        and edits
        and edits[-1].end == end
        and edits[-1].new[-1] not in "sS"
        and not re.search(r"(?:^|\s)['‘]", text[max(0, end - 80) : end])
    ):
        edits.append(Edit(end, end + 1, text[end], text[end] + text[end - 1], FORMER_NAME))
    return [edit for edit in edits if plain(edit.old) != plain(edit.new)]


def _in_same_case(text: str, span: Span, new: str) -> Edit:
    old = text[slice(*span)]
    is_shouted = old.isupper() and len(old.rstrip(".")) > 1
    return Edit(*span, old, new.upper() if is_shouted else new.lower() if old.islower() else new, FORMER_NAME)


def _spellings(scene: Scene, member: Member, former: FormerNames) -> Iterator[Fault]:
    """Yield the name wherever it is not a name in prose: in an address, in code, or with its surname first."""
    document = scene.document
    for index in scene.checked:
        turn, at = document.turns[index], document.offsets[index]
        own = (name for name in scene.reading.cast.names if document.turn_at(name.start) == index and name.words[1:])
        prose = (name for name in own if _is_prose(scene, name))
        in_prose = Spans(filter(None, (document.source_span(name.start, name.end) for name in prose)))
        addresses = former.addresses_in(turn.source) if member.named_at else ()
        sure = {*former.spellings_in(turn.source), *addresses}
        covered = Spans(sure)
        words = former.words_in(turn.source) if member.named_at else ()
        doubtful = {span for span in words if span[0] not in covered and not _is_in_prose(turn, *span)}
        for start, end in sorted(sure | doubtful):
            if start not in in_prose or end - 1 not in in_prose:
                place = at + turn.place_in_prose(start)
                person = scene.person(member, place)
                explanation = (
                    f"This is a former name of {person.label}. In an address, code or an index it is not changed."
                )
                chance = 1.0 if (start, end) in sure else _UNLIKELY
                yield Fault(place, place, person, chance, explanation, in_source=(start, end))


def _is_in_prose(turn: Turn, start: int, end: int) -> bool:
    place = turn.place_in_prose(start)
    is_shown = turn.prose.startswith(turn.source[start:end], place) and turn.place_in_prose(end) > place
    return is_shown and not turn.protected.covers(place, place + end - start)


RULE = Rule(FORMER_NAME, True, __doc__, _questions, _faults)
