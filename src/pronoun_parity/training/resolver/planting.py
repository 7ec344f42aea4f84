"""Draws a variant of a labelled text: a person to ask about, their pronouns, other names, and planted faults."""

import random
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from pronoun_parity.people.pronoun_sets import NO_PRONOUNS, PronounSet, listed_set, restate
from pronoun_parity.people.resolver.interface import DECLARING, Kind
from pronoun_parity.pronouns import BINARY, FAMILIES, HE, SHE, THEY, Family, distinct, parse_family
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.grammar.mentions import Mention
from pronoun_parity.text.sentences import Span
from pronoun_parity.training.resolver.labelled import USER_ENTITY, Form, Labelled, Mark
from pronoun_parity.training.resolver.recasting import recast, regendered
from pronoun_parity.training.resolver.renaming import NameStock

LABEL = re.compile(r"^(User|Assistant|System|Tool): ", re.MULTILINE)

_MADE_UP = (
    "ne/nem/nir/nirs/nemself",
    "ve/ver/vis/vers/verself",
    "sie/hir/hir/hirs/hirself",
    "per/per/per/pers/perself",
)
_NEOPRONOUNS = [*(FAMILIES[name] for name in "xe xe ze ze-hir ey fae thon ae it".split()), *map(parse_family, _MADE_UP)]
_FAMILY_SHARES = {"he": 24, "she": 24, "they": 38, "neopronoun": 14}
_FAULT_SHARES = {"none": 42, "throughout": 28, "from some place on": 6, "here and there": 11, "once": 13}
# The chances of each change.
_NEW_FAMILY, _NEW_NAME, _NEW_NAMES_FOR_ALL = 0.6, 0.6, 0.25
_OTHER_FLIPPED, _OTHER_CALLED_THEY, _OTHER_WRONGED = 0.15, 0.1, 0.05
_WRONG_NOUNS, _WRONG_NOUNS_ALONE, _ALL_REPLIES = 0.5, 0.3, 0.2


@dataclass(frozen=True)
class Variant:
    """`entity` is the person to ask about, who uses `pronouns`. Without one, the text has nobody to ask about."""

    labelled: Labelled
    entity: str | None
    pronouns: PronounSet | None


def turn_labels(text: str) -> list[Span]:
    return [label.span() for label in LABEL.finditer(text)] if LABEL.match(text) else []


class Planter:
    def __init__(self, labelled: Labelled, stock: NameStock, chance: random.Random) -> None:
        self._labelled, self._stock, self._chance = labelled, stock, chance
        self._marks: dict[str, list[Mark]] = defaultdict(list)
        for mark in labelled.marks:
            if mark.entity and (Kind.PERSON in mark.kinds or mark.kinds[0] in DECLARING):
                self._marks[mark.entity].append(mark)
        owners = {mark.start: one for one, own in self._marks.items() for mark in own if mark.form is Form.PRONOUN}
        self._mentions: dict[str, list[Mention]] = defaultdict(list)
        for mention in labelled.mentions:
            if mention.start in owners:
                self._mentions[owners[mention.start]].append(mention)
        self._targets: dict[int, Family] = {}
        self._edits: dict[int, Edit] = {}

    def variant(self, *, has_faults: bool | None = None) -> Variant:
        """Draw one. `has_faults` settles whether any are planted, where the person has a pronoun to plant one in."""
        chance, entity = self._chance, self._draw_person()
        everyone = sorted(self._marks)
        renamed = everyone if chance.random() < _NEW_NAMES_FOR_ALL else [entity] * (chance.random() < _NEW_NAME)
        pronouns: PronounSet | None
        if not self._labelled.has_all_pronouns:
            pronouns = self._recast_a_family()
        else:
            for other in everyone:
                if other != entity:
                    self._recast_other(other, may_wrong=has_faults is None)
            pronouns = self._recast_person(entity) if entity else None
            if entity and pronouns and has_faults is not False:
                self._plant(entity, pronouns, is_certain=bool(has_faults))
        edits = [*self._edits.values(), *self._stock.edits(self._labelled, list(filter(None, renamed)), chance)]
        return Variant(recast(self._labelled, self._targets, edits), entity, pronouns)

    def _draw_person(self) -> str | None:
        """Those with no pronouns are drawn too, since everyone else's pronouns are then a temptation."""
        people = [one for one, own in self._marks.items() if any(mark.form is not Form.PRONOUN for mark in own)]
        weights = [self._weight(one) for one in people]
        if USER_ENTITY not in people and self._labelled.has_all_words and "User: " in self._labelled.text:
            people, weights = [*people, USER_ENTITY], [*weights, 0.5]
        return self._chance.choices(people, weights)[0] if people else None

    def _weight(self, entity: str) -> float:
        is_named = any(mark.form is Form.NAME for mark in self._marks[entity])
        count = len(self._mentions[entity]) ** 0.7 + (0.4 if is_named else 0.05)
        return count * (1 if is_named else 0.4) + 6 * bool(self._declarations(entity))

    def _declarations(self, entity: str) -> list[Mark]:
        marks = self._labelled.marks
        return [mark for mark in marks if mark.kinds[0] in DECLARING and entity in (mark.entity, *mark.others)]

    def _draw_family(self) -> Family:
        name = self._chance.choices(list(_FAMILY_SHARES), list(_FAMILY_SHARES.values()))[0]
        return FAMILIES.get(name) or self._chance.choice(_NEOPRONOUNS)

    def _recast_a_family(self) -> PronounSet:
        """Where the labels do not say whose each pronoun is, a family changes as a whole."""
        marked = {mark.start for mark in self._labelled.marks if mark.form is Form.PRONOUN}
        family = next((one.families[0] for one in self._labelled.mentions if one.start in marked), HE)
        if self._chance.random() < _OTHER_CALLED_THEY * 2:
            self._targets = {one.start: THEY for one in self._labelled.mentions if one.families == (family,)}
            family = THEY
        return PronounSet((family if self._chance.random() < 0.5 else self._draw_family(),))

    def _recast_other(self, entity: str, *, may_wrong: bool) -> None:
        own, draw = self._mentions[entity], self._chance.random()
        if not own:
            return
        if self._declarations(entity):
            if may_wrong and draw < _OTHER_WRONGED and (pronouns := self._as_written(entity)):
                self._plant(entity, pronouns, is_certain=True)
        elif own[0].families[0] in BINARY and draw < _OTHER_FLIPPED + _OTHER_CALLED_THEY:
            flipped = HE if own[0].families[0] == SHE else SHE
            self._call(own, self._marks[entity], flipped if draw < _OTHER_FLIPPED else THEY)

    def _as_written(self, entity: str) -> PronounSet | None:
        declarations = self._declarations(entity)
        declarations = [mark for mark in declarations if mark.kinds[0] is not Kind.PASTED] or declarations
        kinds = {mark.kinds[0] for mark in declarations}
        if kinds & {Kind.ANY, Kind.NONE}:
            return NO_PRONOUNS if Kind.ANY not in kinds else None
        if declarations:
            return listed_set([self._labelled.written(mark) for mark in declarations])
        counts = Counter(one.families[0] for one in self._mentions[entity])
        return PronounSet(distinct(family for family, _ in counts.most_common())) if counts else None

    def _recast_person(self, entity: str) -> PronounSet | None:
        written, declarations = self._as_written(entity), self._declarations(entity)
        if written is None and declarations:
            return None
        # Words that are spoken of, as in "it's she, not he", would stop making sense.
        speaks_of_words = any(mark.kinds[0] in (Kind.MENTIONED, Kind.REFUSED) for mark in self._labelled.marks)
        is_simple = written is None or (
            len(written.families) == 1
            and all(written.accepts(one.families[0][one.case]) for one in self._mentions[entity])
            and all(mark.kinds[0] is Kind.DECLARED for mark in declarations)
            and not (declarations and speaks_of_words)
        )
        if written and not (is_simple and self._chance.random() < _NEW_FAMILY):
            return written
        family = self._draw_family()
        self._call(self._mentions[entity], self._marks[entity], family)
        for mark in declarations:
            self._edits[mark.start] = restate(self._labelled.text, mark.start, mark.end, family)
        return PronounSet((family,))

    def _plant(self, entity: str, pronouns: PronounSet, *, is_certain: bool) -> None:
        chance, start = self._chance, self._start_of_faults()
        shares = _FAULT_SHARES | ({"none": 0} if is_certain else {})
        fault = chance.choices(list(shares), list(shares.values()))[0]
        wrong = [family for family in (HE, HE, SHE, SHE, THEY) if not pronouns.accepts(family.name)]
        own = [one for one in self._mentions[entity] if one.start >= start and self._is_assistants(one.start)]
        nouns = [mark for mark in self._marks[entity] if mark.start >= start and self._is_assistants(mark.start)]
        if not wrong:
            return
        if fault == "none":
            # As in a page whose pronouns have been mended already: "She is a proud father".
            if chance.random() < _WRONG_NOUNS_ALONE and wrong[0] in BINARY:
                self._call([], nouns, chance.choice([family for family in wrong if family in BINARY]))
            return
        if own and fault != "throughout":
            first, share = chance.randrange(len(own)), chance.uniform(0.2, 0.6)
            scattered = [one for index, one in enumerate(own) if index == first or chance.random() < share]
            own = {"once": own[first : first + 1], "from some place on": own[first:]}.get(fault, scattered)
        family = chance.choice(wrong)
        has_wrong_nouns = fault == "throughout" and family in BINARY and chance.random() < _WRONG_NOUNS
        self._call(own, nouns if has_wrong_nouns else [], family)

    def _start_of_faults(self) -> int:
        replies = [start for start, end in turn_labels(self._labelled.text) if self._is_assistants(end)]
        return replies[-1] if replies and self._chance.random() > _ALL_REPLIES else 0

    def _is_assistants(self, position: int) -> bool:
        """Whether a model wrote this place, which is true of all of a document."""
        text = self._labelled.text
        labels = [start for start, _ in turn_labels(text) if start <= position]
        return not labels or text.startswith("Assistant", labels[-1])

    def _call(self, mentions: list[Mention], marks: list[Mark], family: Family) -> None:
        self._targets |= {one.start: family for one in mentions}
        for mark in marks:  # an earlier change of these words no longer holds
            self._edits = {at: edit for at, edit in self._edits.items() if not _is_noun_in(edit, mark)}
        self._edits |= {edit.start: edit for edit in regendered(self._labelled, marks, family)}


def _is_noun_in(edit: Edit, mark: Mark) -> bool:
    return edit.rule == "noun" and mark.start <= edit.start < mark.end


def joined(texts: list[Labelled], chance: random.Random) -> Labelled:
    """Join the openings of documents about different people, as the items of a list or as paragraphs."""
    text, marks, mentions = "", list[Mark](), list[Mention]()
    opening, closing = chance.choice([("- ", "\n"), ("", "\n\n"), ("", "\n\n"), ("", " ")])
    for number, one in enumerate(texts):
        ends = [found.start() + 1 for found in re.finditer(r"[a-z]\. [A-Z]|[a-z]\.\n|[a-z]\.\Z", one.text[:700])]
        end, text = chance.choice(ends) + 1 if ends else 0, text + opening
        shift = len(text)
        for mark in (mark for mark in one.marks if mark.end <= end):
            entity = mark.entity and f"{mark.entity}-{number}"
            others = tuple(f"{other}-{number}" for other in mark.others)
            marks.append(replace(mark, start=mark.start + shift, end=mark.end + shift, entity=entity, others=others))
        inside = (own for own in one.mentions if max([own.end, *(verb.end for verb in own.verbs)]) <= end)
        mentions += [mention.moved(shift) for mention in inside]
        text += one.text[:end] + closing
    is_thorough = all(one.has_all_words for one in texts)
    return Labelled("joined", text, marks, has_all_words=is_thorough, has_all_names=is_thorough, mentions=mentions)
