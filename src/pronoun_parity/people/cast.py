"""Who is who: from the linker's links to people, and to the chance that each word means each of them."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from pronoun_parity.people.document import Document
from pronoun_parity.people.former_names import FormerNames, former_names_of
from pronoun_parity.people.names import Name, is_part_of, is_role, parse_name
from pronoun_parity.people.naming import find_people_names
from pronoun_parity.people.person import Person
from pronoun_parity.people.resolver.interface import DECLARING, NOTHING, USER, WORD, Kind, Link
from pronoun_parity.people.roles import Role, best_fitting, parse_role, role_at
from pronoun_parity.people.speakers import is_form_of_address, is_own_name, states_own_pronouns
from pronoun_parity.people.words import gender_of
from pronoun_parity.text import chats
from pronoun_parity.text.grammar.declarations import FORMS
from pronoun_parity.text.sentences import Span

# The chance of a link from which two different names are one person's.
_ALIAS = 0.8
_AFTER_ANOTHER_TITLE = re.compile(r"\b(?:Mrs?|M[sx]|Dr)\.? (?:and|&) \Z")  # "Mr and Mrs Park" are two people
_AFTER_A_RELATIVE = re.compile(r"(?i:\b(?:his|her|their)|['’]s) (?:\w+ )?(\w+), \Z")
_LIFE_DATES = re.compile(r" \(\d{4} ?[-–] ?\d{4}\)")
_POSSIBLE, _LEAST_CHANCE = 0.05, 0.002


@dataclass(eq=False)
class Member:
    """Someone in the text. `names` are those that were given and then those that the text uses."""

    given: Person | None = None
    names: list[Name] = field(default_factory=list)
    role: str = ""  # such as "my sister"
    is_user: bool = False
    named_at: list[Name] = field(default_factory=list)
    described_at: list[Span] = field(default_factory=list)
    is_introduced: bool = False  # their name first comes with a description, as in "our apprentice Thomas"
    merged_into: "Member | None" = None

    @property
    def current(self) -> "Member":
        return self.merged_into.current if self.merged_into else self

    @property
    def former(self) -> FormerNames | None:
        return former_names_of(self.given) if self.given and self.given.former_names else None

    @property
    def first_names(self) -> set[str]:
        return {name.words[0] for name in (self.names[0], *(self.former.names if self.former else ()))}

    def was_called(self, name: Name) -> bool:
        """Whether the name is a form of a former name of theirs."""
        return bool(self.former and self.former.has(name))

    @property
    def spans(self) -> list[Span]:
        """The places of their name or, if they have none, of the noun by which they are known."""
        return [(name.start, name.end) for name in self.named_at] or ([] if self.is_user else self.described_at)

    @cached_property
    def may_be_a_namesake(self) -> bool:
        """Whether the text has too little of a given name to be sure that it means that person."""
        if self.former and self.named_at and all(map(self.was_called, self.named_at)):
            return not any(map(self.former.is_whole, self.named_at))
        full = [name for name in map(parse_name, self.given.names if self.given else ()) if len(name.words) > 1]
        if not full or self.is_user or not self.named_at or any(len(one.words) > 1 for one in self.named_at):
            return False
        surnames = {name.words[-1] for name in full}
        if all(not one.title and one.words[0] in surnames for one in self.named_at):
            return not any(parse_name(own).words == self.named_at[0].words for own in self.given.names)  # type: ignore[union-attr]
        return self.is_introduced and self.named_at[0].words[0] not in surnames

    def could_be_called(self, name: Name) -> bool:
        """Whether the name is a shorter or longer form of theirs. "Tom Hardwick" is none of "Tom Ferriby"."""
        if not self.names or self.was_called(name):
            return bool(self.names)
        longest = max(self.names, key=lambda own: len(own.words))
        if len(longest.words) == 1 and _titles_differ(longest, name) and (self.given or len(name.words) == 1):
            return not self.given and longest.words == name.words and longest.title == name.title
        if len(name.words) == 1:
            return any(name.words[0] in own.ends for own in self.names)
        mixed = {word for own in self.names for word in own.words}.issuperset(name.words)
        return (
            mixed
            or is_part_of(longest.words, name.words)
            or any(is_part_of(name.words, own.words) for own in self.names)
        )


Chances = dict[Member, float]


class Cast:
    def __init__(self, document: Document, links: Mapping[int, Link], given: Sequence[Person]) -> None:
        self._document, self._links = document, links
        self._forms = FORMS.union(*(family.words for family in document.families))
        self.user = Member(is_user=True)
        self.members = [self.user]
        self._by_word: dict[str, list[Member]] = defaultdict(list)
        self._by_role: dict[Role, Member] = {}
        for person in given:
            self._add_given(person)
        self.names = find_people_names(document, links, given)
        self._starts = [name.start for name in self.names]
        self._chances: dict[int, Chances] = {}
        self.certainty: dict[int, float] = {}  # for each name's start, that it means the member whom it was given to
        for start in sorted({*links, *self._starts}):
            if self.name_at(start) or self.kind(start, Kind.PERSON) > _LEAST_CHANCE:
                self._chances_of(start)
        self.members = [member for member in self.members if not member.merged_into]
        for member in self.members:
            member.named_at.sort(key=lambda name: name.start)

    def kind(self, start: int, *kinds: Kind) -> float:
        """Return the chance that the word is of one of these kinds."""
        return sum(self._links[start].kinds[kind] for kind in kinds) if start in self._links else 0.0

    def name_at(self, position: int) -> Name | None:
        index = bisect_right(self._starts, position) - 1
        return self.names[index] if index >= 0 and position < self.names[index].end else None

    def whose(self, start: int) -> Chances:
        """Return the chance of each person whom the word could mean, or could be said of."""
        name = self.name_at(start)
        most = self.certainty[name.start] if name else self.kind(start, Kind.PERSON, Kind.REFUSED, *DECLARING)
        if not name and is_form_of_address(self._document, start):
            most = 1 - self.kind(start, Kind.MENTIONED)
        return {member: min(chance, most) for member, chance in _mixed([(1, self._chances_of(start))]).items()}

    def _add_given(self, person: Person) -> None:
        member = self.user if person.is_user else Member()
        self.members += [member] * (not person.is_user)
        member.given = person
        for written in person.names:
            if is_role(written):
                member.role = member.role or written
                self._by_role.setdefault(parse_role(written), member)
            else:
                self._name(member, parse_name(written))
        for word in member.former.words if member.former else ():
            self._by_word[word].append(member)

    def _name(self, member: Member, name: Name) -> None:
        if all((own.title, own.words) != (name.title, name.words) for own in member.names):
            member.names.append(name)
            for word in name.words:
                self._by_word[word].append(member)

    def _chances_of(self, start: int) -> Chances:
        name = self.name_at(start)
        start = name.start if name else start
        if start not in self._chances:
            self._chances[start] = {}  # in case links go round in a circle
            self._chances[start] = {self._bearer(name): 1.0} if name else self._followed(start)
        return self._chances[start]

    def _targets(self, start: int, *, looks_ahead: bool) -> Iterator[tuple[int, float]]:
        """Yield the links that can be followed. Only a pronoun or a declaration may come before its person."""
        for target, chance in self._links[start].targets.items() if start in self._links else [(NOTHING, 1.0)]:
            is_ahead = target > start and (not looks_ahead or (self._is_pronoun(target) and not self.name_at(target)))
            yield NOTHING if is_ahead else target, chance

    def _at(self, target: int) -> Chances:
        return {self.user: 1.0} if target == USER else self._chances_of(target)

    def _word(self, start: int) -> str:
        return self._document.word_at(start).lower()

    def _is_pronoun(self, start: int) -> bool:
        return self._word(start) in self._forms

    def _followed(self, start: int) -> Chances:
        is_noun = not self._is_pronoun(start) and self.kind(start, Kind.REFUSED, *DECLARING) < 0.5
        targets = list(self._targets(start, looks_ahead=not is_noun))
        if self.kind(start, *DECLARING) > 0.5:
            targets = self._nearby(start, targets)
        parts = [(chance, self._at(target)) for target, chance in targets if target != NOTHING]
        if unlinked := sum(chance for target, chance in targets if target == NOTHING):
            parts.append((unlinked, {self._described(start) if is_noun else Member(): 1.0}))
        chances = _mixed(parts)
        best = max(chances, key=chances.__getitem__, default=None)
        if is_noun and best and chances[best] > 0.5 and (best.is_user or best.role.lower().endswith(self._word(start))):
            best.described_at.append((start, start + len(self._word(start))))
        return chances

    def _nearby(self, start: int, targets: list[tuple[int, float]]) -> list[tuple[int, float]]:
        """Keep a declaration from going to a later item or row, or "my pronouns" to someone in another turn."""
        document, block = self._document, self._document.outline.block_at
        here = sum(chance for at, chance in targets if at >= 0 and document.turn_at(at) == document.turn_at(start))
        if here < 0.5 and not document.speakers and states_own_pronouns(document, start):
            return [(USER, 1.0)]
        if sum(chance for at, chance in targets if at >= 0 and block(at) == block(start)) < _POSSIBLE:
            return targets
        kept = [(at, chance) for at, chance in targets if block(at) <= block(start)]
        return [(at, chance / sum(own for _, own in kept)) for at, chance in kept]

    def _described(self, start: int) -> Member:
        """Return the person whom a noun brings in, who may have been given by that role."""
        role = role_at(self._document.text, start, self._word(start))
        if given := best_fitting(role, self._by_role):
            return self._by_role[given].current
        self.members.append(Member(role=role.written(is_chat=self._document.is_chat)))
        return self.members[-1]

    def _bearer(self, name: Name) -> Member:
        words = [word.start() for word in WORD.finditer(self._document.text, name.start, name.end)]
        words = [word for word in words if word in self._links]
        linked = _mixed(
            (chance / len(words), self._at(target))
            for word in words
            for target, chance in self._targets(word, looks_ahead=False)
            if target != NOTHING and not name.start <= target < name.end
        )
        member, self.certainty[name.start] = self._chosen(name, linked)
        if self._is_only_speaker(name) or is_own_name(self._document, name, linked.get(self.user, 0.0)):
            linked = {self.user: 1.0}
        described = max(linked, key=linked.__getitem__, default=None)
        if self._is_anothers_name(name, member, described if described and linked[described] > 0.5 else None):
            self.members.append(member := Member())
        is_someone_else = described is self.user and self._denies_name(name)
        if described and not described.names and linked[described] > 0.5 and not is_someone_else:
            member = self._merged(described, member)
        if not member.was_called(name):
            self._name(member, name)
        member.named_at.append(name)
        return member

    def _is_anothers_name(self, name: Name, member: Member, described: Member | None) -> bool:
        """Whether a short name is someone else's: "her wife, Mrs Park" or, for a former one, "Ione met Anselm"."""
        is_newcomer = described is not None and not described.names and not described.is_user
        if name.title and _AFTER_ANOTHER_TITLE.search(self._document.text, max(0, name.start - 12), name.start):
            return len(name.words) == 1
        text = self._document.text
        if not member.was_called(name):
            relative = _AFTER_A_RELATIVE.search(text, max(0, name.start - 40), name.start)
            is_newcomer |= bool(relative and gender_of(relative[1].lower()))
            is_new_title = gender_of(name.title) and all(own.title != name.title for own in member.named_at)
            return bool(is_newcomer and member.named_at and is_new_title and len(name.words) == 1)
        if not member.former:
            return False
        if member.former.is_whole(name):  # an ancestor, in a text that has today's name too
            own = (one for one in self.names if one.words == member.names[0].words)
            return bool(_LIFE_DATES.match(text, name.end)) and any(own)
        start, end = self._document.outline.sentence_at(name.start)
        beside = (one for one in self.names if start <= one.start < end and not member.was_called(one))
        return is_newcomer or any(one.words[0] in member.first_names for one in beside)

    def _chosen(self, name: Name, linked: Chances) -> tuple[Member, float]:
        """Return whom a name means, and how surely. The linker chooses among those whose name it could be."""
        sharing = dict.fromkeys(member.current for word in name.words for member in self._by_word.get(word, ()))
        fitting = [member for member in sharing if member.could_be_called(name)]
        same = [
            one
            for one in fitting
            if any(own.words == name.words and not _titles_differ(own, name) for own in one.names)
        ]
        same = same or [one for one in fitting if one.former and one.former.has(name) and one.former.is_whole(name)]
        if same and len(name.words) > 1:
            return same[0], 1.0
        best = max(fitting, key=lambda member: linked.get(member, 0.0), default=None)
        if best and linked.get(best, 0.0) > 0.5:
            return best, linked[best]
        other = max(linked, key=linked.__getitem__, default=None)
        is_taken = same or any(member.given for member in fitting)
        if other and linked[other] > _ALIAS and not is_taken and self._could_be_an_alias(name, other):
            return other, linked[other]
        # The linker can deny a link only to someone whom it saw, and relatives share only a surname.
        seen = [one for one in fitting if one not in same and self._was_in_sight(one, name)]
        may_be_another = len(name.words) == 1 and (
            name.title or any(name.words[0] not in one.first_names for one in seen)
        )
        if left := [one for one in fitting if one not in seen or not may_be_another]:
            return max(left, key=lambda one: (linked.get(one, 0.0) > 0.2, *_standing(one))), 1 / len(left)
        self.members.append(Member())
        return self.members[-1], 1.0

    def _was_in_sight(self, member: Member, name: Name) -> bool:
        return any(0 < name.start - own.start < 1000 for own in member.named_at[-3:])

    def _could_be_an_alias(self, name: Name, member: Member) -> bool:
        """Whether it starts as a name of theirs does, like most nicknames, or shares a sentence with one."""
        start, end = self._document.outline.sentence_at(name.start)
        initials = {word[0] for own in member.names for word in own.words}
        is_alike = any(word[0] in initials for word in name.words)
        return is_alike or any(start <= own.start < end for own in member.named_at)

    def _denies_name(self, name: Name) -> bool:
        """Whether the user gives another name for themself than this one, which someone else says."""
        is_own_turn = self._document.role_at(name.start) == chats.USER
        return not is_own_turn and bool(self._own_names) and self._own_names.isdisjoint(name.words)

    @cached_property
    def _own_names(self) -> set[str]:
        """The words of the names that users give for themselves."""
        theirs = (name for name in self.names if self._document.role_at(name.start) == chats.USER)
        own = (name for name in theirs if dict(self._targets(name.start, looks_ahead=False)).get(USER, 0) > 0.5)
        return {word for name in own for word in name.words}

    def _is_only_speaker(self, name: Name) -> bool:
        """Whether this is the `name` of every message by a user."""
        document = self._document
        turn = document.speakers.get((name.start, name.end))
        return turn is not None and document.only_speaker is not None and document.turns[turn].role == chats.USER

    def _merged(self, described: Member, named: Member) -> Member:
        """Return the one person that a description and a name turn out to be."""
        if described is named or (named.given and described.given and not described.is_user):
            return named
        kept, gone = (described, named) if described.is_user else (named, described)
        # The user's "my brother Eli" is no newcomer, if just that name was given.
        is_familiar = self._document.is_chat and any(len(name.words) == 1 for name in named.names)
        kept.is_introduced |= not (named.named_at or described.is_user or is_familiar)
        kept.given, kept.role, gone.merged_into = named.given or described.given, kept.role or gone.role, kept
        kept.named_at += gone.named_at
        kept.described_at += gone.described_at
        for name in gone.names:
            self._name(kept, name)
        return kept


def _standing(member: Member) -> tuple[int, bool]:
    """Return what ranks the bearers of a name: who was named last, and then who was given."""
    return max((name.start for name in member.named_at), default=-1), member.given is not None


def _titles_differ(one: Name, other: Name) -> bool:
    return len({gender_of(one.title), gender_of(other.title)} - {None}) > 1


def _mixed(parts: Iterable[tuple[float, Chances]]) -> Chances:
    mixed: Chances = defaultdict(float)
    for weight, chances in parts:
        for member, chance in chances.items():
            mixed[member.current] += weight * chance
    return {member: chance for member, chance in mixed.items() if chance > _LEAST_CHANCE}
