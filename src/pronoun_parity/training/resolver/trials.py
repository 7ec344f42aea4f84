"""Labelled texts as the questions that users ask, and whether an answer is right."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from pronoun_parity.people.names import could_be_same
from pronoun_parity.people.resolver.answers import Kind, KnownPerson, Passage, Referent, Span
from pronoun_parity.people.resolver.shape import GROUP, NOBODY, PERSON, THING
from pronoun_parity.pronouns import BINARY, FAMILIAR, HE, SHE, Family
from pronoun_parity.text.grammar.mentions import Mention, find_mentions
from pronoun_parity.training.resolver.gap import GapItem
from pronoun_parity.training.resolver.labelled import Form, Labelled, Mark
from pronoun_parity.training.resolver.recasting import binary_mentions, recast

_KINDS = {Kind.GROUP: GROUP, Kind.THING: THING, Kind.NOBODY: NOBODY}
PLANTED_SHARE = 0.3


@dataclass(frozen=True)
class Trial:
    """`entities` are the labels of the known people. `planted` are the starts of the pronouns that were made wrong."""

    labelled: Labelled
    known: list[KnownPerson]
    entities: list[str]
    family: Family  # of the first known person, or of GAP's pronoun
    planted: frozenset[int] = frozenset()

    @cached_property
    def passage(self) -> Passage:
        text = self.labelled.text
        mentions = find_mentions([text], families=(*FAMILIAR, self.family), agreement=False)[0]
        marked = {mark.start for mark in self.labelled.marks if mark.form is Form.PRONOUN}
        return Passage(text, mentions, asked=[(one.start, one.end) for one in mentions if one.start in marked])

    @cached_property
    def pronouns(self) -> dict[Span, Mark]:
        by_start = {mark.start: mark for mark in self.labelled.marks if mark.form is Form.PRONOUN}
        return {span: by_start[span[0]] for span in self.passage.asked or ()}

    @cached_property
    def _called(self) -> set[tuple[str | None, str]]:
        marks = (mark for mark in self.labelled.marks if mark.form is not Form.PRONOUN)
        return {(mark.entity, " ".join(self.labelled.text[mark.start : mark.end].lower().split())) for mark in marks}

    def is_right(self, referent: Referent, mark: Mark) -> bool:
        """A name or a description is right if the labels give those words to the pronoun's entity."""
        if referent.known is not None or mark.entity in self.entities:
            return referent.known is not None and self.entities[referent.known] == mark.entity
        if not self.labelled.complete:
            return True
        if referent.kind in _KINDS:
            return _KINDS[referent.kind] in mark.kinds
        own = [words for entity, words in self._called if entity == mark.entity]
        if referent.kind is Kind.NAME:
            return PERSON in mark.kinds and any(could_be_same(referent.name, words) for words in own)
        return PERSON in mark.kinds and (not own or referent.name.lower().rpartition(" ")[2] in own)


@dataclass(frozen=True)
class Subject:
    """A text's main person: of those with a name, the one who has the most pronouns."""

    labelled: Labelled
    entity: str
    names: tuple[str, ...]
    mentions: list[Mention]  # their own

    @property
    def family(self) -> Family:
        return Counter(mention.families[0] for mention in self.mentions).most_common(1)[0][0]

    def trial(self, family: Family | None = None, *, is_declared: bool = False, planting: int | None = None) -> Trial:
        """With their pronouns turned to `family`. `planting` seeds the misgendering of three in ten of them."""
        family, chance = family or self.family, random.Random(f"{planting}:{self.labelled.name}")
        usual = self.family if self.family in (HE, SHE) else chance.choice((HE, SHE))
        wrong = {HE: SHE, SHE: HE}.get(family, usual)
        planted = [one for one in self.mentions if planting is not None and chance.random() < PLANTED_SHARE]
        targets = {one.start: family for one in self.mentions} | {one.start: wrong for one in planted}
        changed = recast(self.labelled, self.mentions, targets)
        known = KnownPerson(self.names, (family,) if is_declared else ())
        starts = frozenset(changed.moved((one.start, one.end))[0] for one in planted)
        return Trial(changed.labelled, [known], [self.entity], family, starts)


def subjects(texts: list[Labelled], *, fewest_pronouns: int, families: Sequence[Family] = BINARY) -> list[Subject]:
    """Only pronouns of these families count."""
    found = []
    all_mentions = find_mentions([one.text for one in texts], families=families, agreement=True, join_and=False)
    for labelled, every in zip(texts, all_mentions, strict=True):
        mentions = [one for one in every if not (one.fits(HE) and one.fits(SHE))]
        entities = {mark.start: mark.entity for mark in labelled.marks if mark.form is Form.PRONOUN}
        named = {mark.entity for mark in labelled.marks if mark.form is Form.NAME}
        counts = Counter(entity for one in mentions if (entity := entities.get(one.start)) and entity in named)
        for entity, count in counts.most_common(1):
            if count >= fewest_pronouns:
                own = [one for one in mentions if entities.get(one.start) == entity]
                found.append(Subject(labelled, entity, _names(labelled, entity), own))
    return found


def _names(labelled: Labelled, entity: str) -> tuple[str, ...]:
    """What a user would give: the longest name, and any other that is not a form of it."""
    marks = (mark for mark in labelled.marks if mark.entity == entity and mark.form is Form.NAME)
    names: list[str] = []
    for name in sorted({labelled.text[mark.start : mark.end] for mark in marks}, key=lambda one: (-len(one), one)):
        if not any(could_be_same(name, other) for other in names):
            names.append(name)
    return tuple(names)


def gap_trials(items: list[GapItem], family: Family | None = None) -> list[Trial]:
    """The two names are given. With `family`, every pronoun of the asked one's family is turned to it."""
    texts, trials = [item.labelled() for item in items], []
    for item, labelled, mentions in zip(items, texts, binary_mentions(texts), strict=True):
        own = SHE if item.text[slice(*item.pronoun)].lower() in SHE.forms else HE
        targets = {one.start: family for one in mentions if family and one.families == (own,)}
        known = [KnownPerson((item.text[slice(*span)],)) for span in item.candidates]
        trials.append(Trial(recast(labelled, mentions, targets).labelled, known, ["A", "B"], family or own))
    return trials
