"""Who uses what at each place in a text: from the people who were given, declarations and descriptions."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from pronoun_parity.people.cast import Cast, Member
from pronoun_parity.people.declarations import Declaration, is_change, is_correction
from pronoun_parity.people.document import Document
from pronoun_parity.people.person import Person
from pronoun_parity.people.pronoun_sets import PronounSet
from pronoun_parity.people.resolver.interface import Kind
from pronoun_parity.people.words import GENDERED_WORD, Gender, gender_of, plain_word
from pronoun_parity.text.chats import ASSISTANT, USER

_BEGINNING = -1
_LEAST_SHARE = 0.35
_MAY_BE_PASTED = 0.05  # only a sure correction overrules the people who were given
_SHARE_OF_EACH = 0.15  # of a declaration for several people


class Owned(NamedTuple):
    """A declaration, and one of those whom it is for, and the chance of that."""

    declaration: Declaration
    member: Member
    chance: float


class Roster:
    """`contradicted` has the declarations that are overruled, and so count for nothing."""

    def __init__(
        self, document: Document, cast: Cast, declarations: Iterable[Declaration], read: Iterable[int]
    ) -> None:
        self._document, self._cast = document, cast
        self._places: dict[Member, list[int]] = defaultdict(lambda: [_BEGINNING])
        self._states: dict[Member, list[Person]] = {}
        self._sources: dict[Member, Declaration] = {}  # the latest that counted
        self.declarations = [owned for one in declarations for owned in self._owners(one)]
        self.contradicted: list[Owned] = []
        events = [(one.declaration.start, 1, one) for one in self.declarations] + [(at, 0, at) for at in read]
        for _, _, event in sorted(events, key=lambda event: event[:2]):
            if isinstance(event, Owned):
                self._declare(event)
            else:
                self._describe(event)

    @property
    def known(self) -> list[Member]:
        """Those of whom something was given or said."""
        return [member for member in self._cast.members if member.given or len(self._states.get(member, ())) > 1]

    def states(self, member: Member) -> list[Person]:
        """Return the person as they were known at each place, in order."""
        if member not in self._states:
            self._states[member] = [self._as_given(member)]
        return self._states[member]

    def at(self, member: Member, position: int) -> Person:
        return self.states(member)[bisect_right(self._places[member], position) - 1]

    def _as_given(self, member: Member) -> Person:
        given = member.given or Person(())
        # A reply's name for someone may have the wrong title.
        named = sorted(
            member.named_at, key=lambda one: (self._document.role_at(one.start) == ASSISTANT, -len(one.words))
        )
        written = [name.text for name in named if not member.was_called(name)]
        names = tuple(dict.fromkeys(filter(None, [*given.names, *written, "" if member.is_user else member.role])))
        return replace(given, names=names, is_user=member.is_user and self._document.is_chat)

    def _change(self, member: Member, place: int, person: Person) -> None:
        self._states[member] = [*self.states(member), person]
        self._places[member].append(max(place, self._places[member][-1]))

    def _owners(self, declaration: Declaration) -> list[Owned]:
        chances: dict[Member, float] = defaultdict(float)
        for word in declaration.words:
            for member, chance in self._cast.whose(word).items():
                chances[member] += chance / len(declaration.words)
        known = {one: chance for one, chance in chances.items() if one.names or one.role or one.is_user}
        if declaration.kind is Kind.SHARED:
            return [Owned(declaration, one, chance) for one, chance in known.items() if chance > _SHARE_OF_EACH]
        best = sorted(known, key=known.__getitem__)[-1:]
        return [Owned(declaration, member, known[member]) for member in best if known[member] > _LEAST_SHARE]

    def _declare(self, owned: Owned) -> None:
        declaration, member, _ = owned
        person, earlier = self.states(member)[-1], self._sources.get(member)
        role, pronouns = self._document.role_at(declaration.start), declaration.pronouns
        if person.pronouns and self._is_overruled(declaration, member):
            is_stated_by_writer = role in (None, ASSISTANT)
            if is_stated_by_writer and not all(person.pronouns.accepts(one.words[0]) for one in pronouns.families):
                self.contradicted.append(owned)
            return
        if role == ASSISTANT and (member.is_user or person.gender or self._was_named_by_others(member)):
            return
        if earlier and person.pronouns and self._are_said_together(earlier, declaration):
            pronouns = _united(person.pronouns, pronouns)
            self._states[member][-1] = replace(person, pronouns=pronouns)
        else:
            if person.pronouns and person.pronouns != pronouns:
                person = replace(person, gender=None, accepted_words=frozenset(), nouns=None)
            # A signature at the foot of a page speaks for the whole page.
            sentence = self._document.text[slice(*self._document.outline.sentence_at(declaration.start))]
            holds_throughout = role is None and person.pronouns is None and not is_change(sentence)
            self._change(
                member, _BEGINNING if holds_throughout else declaration.start, replace(person, pronouns=pronouns)
            )
        self._sources[member] = declaration

    def _is_overruled(self, declaration: Declaration, member: Member) -> bool:
        """A document cannot overrule the people file, the assistant its user, or a pasted text what is known."""
        role, earlier = self._document.role_at(declaration.start), self._sources.get(member)
        if role is None:
            return bool(member.given and member.given.pronouns)
        if role == ASSISTANT:
            return not earlier or self._document.role_at(earlier.start) != ASSISTANT
        may_be_stale = not earlier and self._cast.kind(declaration.words[0], Kind.PASTED) > _MAY_BE_PASTED
        return (
            role == USER
            and (may_be_stale or declaration.kind is Kind.PASTED)
            and not (earlier and earlier.kind is Kind.PASTED)
        )

    def _was_named_by_others(self, member: Member) -> bool:
        """The assistant can declare pronouns only for someone new, such as a character in its story."""
        return bool(member.spans) and self._document.role_at(member.spans[0][0]) != ASSISTANT

    def _are_said_together(self, earlier: Declaration, later: Declaration) -> bool:
        """Former pronouns are no declaration, so two in one paragraph are both right: "she/her, or they/them"."""
        outline = self._document.outline
        is_alike = (earlier.kind is Kind.PASTED) == (later.kind is Kind.PASTED)
        sentence = outline.sentence_at(later.start)
        is_new = earlier.start < sentence[0] and is_change(self._document.text[slice(*sentence)])
        is_new = is_new or is_correction(self._document.text[earlier.end : sentence[1]])
        return is_alike and not is_new and outline.block_at(earlier.start) == outline.block_at(later.start)

    def _describe(self, start: int) -> None:
        """Take note of a gendered word that the user, the system prompt or a tool uses for someone."""
        role, written = self._document.role_at(start), GENDERED_WORD.match(self._document.text, start)
        if not written or role == ASSISTANT or ((name := self._cast.name_at(start)) and not name.is_title(start)):
            return
        for member in (member for member, chance in self._cast.whose(start).items() if chance > 0.5):
            word, person = plain_word(written[0]), self.states(member)[-1]
            if self._cast.kind(start, Kind.REFUSED) > 0.5:
                self._change(member, start if role else _BEGINNING, person.refusing(word))
            elif role or (not member.given and (gender_of(word) == Gender.NEITHER or self._declares(start, member))):
                self._change(member, start if role else _BEGINNING, person.called(word))

    def _declares(self, position: int, member: Member) -> bool:
        """Whether the sentence declares the person's pronouns. Elsewhere in a document, a word may be the mistake."""
        start, end = self._document.outline.sentence_at(position)
        return any(one.member is member and start <= one.declaration.start < end for one in self.declarations)


def _united(first: PronounSet, second: PronounSet) -> PronounSet:
    if not (first.families or first.is_any) or not (second.families or second.is_any):
        return first if first.families or first.is_any else second
    new = [family for family in second.families if not first.accepts(family.words[0])]
    others = (*first.other_spellings, *(family for family in second.accepted if family not in new))
    others = tuple(dict.fromkeys(family for family in others if family not in first.families))
    return PronounSet((*first.families, *new), first.is_any or second.is_any, others, first.guessed | second.guessed)
