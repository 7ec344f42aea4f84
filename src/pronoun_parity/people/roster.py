"""Who uses what at each place in a document or chat. No model is used."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pronoun_parity.people import words
from pronoun_parity.people.aliases import find_aliases, other_names
from pronoun_parity.people.declarations import Declaration, read_declarations, read_loose_sets
from pronoun_parity.people.descriptions import Description, read_descriptions
from pronoun_parity.people.names import could_be_same, parse_name
from pronoun_parity.people.owners import sentence_span, subject_before
from pronoun_parity.people.person import Person, present_in
from pronoun_parity.people.subjects import DETERMINERS, Party, Subject
from pronoun_parity.people.turns import corrected_subject, speakers_name
from pronoun_parity.text.chats import ASSISTANT, SYSTEM, TOOL, USER

Place = tuple[int, int]  # a turn, and an offset in it
Said = tuple[str | None, str]  # a role, or None in a document, and the text
_BEGINNING: Place = (-1, 0)
_RECENT_TURNS = 20
_SERVED = re.compile(
    r"\b(?:(?:the )?(?:guest|customer|caller|member|student|learner|subscriber|account holder)(?: name)?:? ?"
    r"|(?:speaking|talking|chatting) (?:with|to) |(?:assisting|helping|assistant (?:for|to|of)) )\Z",
    re.IGNORECASE,
)


class Roster:
    """People keep their index. `contradicted` holds declarations that are overruled, and so count for nothing."""

    def __init__(self, turns: Sequence[Said], given: Iterable[Person] = ()) -> None:
        self._turns = turns
        self._aliases = find_aliases(text for role, text in turns if role not in (ASSISTANT, TOOL))
        self._places: list[list[Place]] = []
        self._states: list[list[Person]] = []
        self._by_word: dict[str, list[int]] = defaultdict(list)
        self._last_spoken_of: int | None = None
        self._declared_by_assistant: set[int] = set()
        self._read_for_name = 0  # turns
        self.user: int | None = None
        self.contradicted: list[tuple[int, Declaration, int]] = []  # with their turn and their person
        for person in present_in([text for _, text in turns], given, is_chat=any(role for role, _ in turns)):
            self._add(person)
        self._given = len(self._states)
        for turn, (role, text) in enumerate(turns):
            self._read(turn, role, text)
            if role == USER:
                self._name_the_user(turn)

    def __len__(self) -> int:
        return len(self._states)

    @property
    def people(self) -> list[Person]:
        """As they are known at the end."""
        return [states[-1] for states in self._states]

    @property
    def with_pronouns(self) -> list[Person]:
        return [person for person in self.people if person.pronouns and (person.names or person.is_user)]

    @property
    def states(self) -> list[Person]:
        """Everyone, as they were known at any place."""
        return [state for states in self._states for state in states]

    def at(self, index: int, place: Place) -> Person:
        """What was known of a person at that place, with all their names."""
        states = self._states[index]
        return replace(states[bisect_right(self._places[index], place) - 1], names=states[-1].names)

    def named(self, name: str) -> list[int]:
        """Those whom the name could mean, or the one who has exactly that name."""
        sharing = dict.fromkeys(index for word in parse_name(name).words for index in self._by_word.get(word, ()))
        names = {index: self._states[index][-1].names for index in sharing}
        exact = [index for index in names if name.lower() in map(str.lower, names[index])]
        return exact or [i for i in names if any(could_be_same(name, one) for one in names[i] if not is_role(one))]

    def _read(self, turn: int, role: str | None, text: str) -> None:
        declarations = read_declarations(text)
        if role == USER and not declarations and "/" in text:
            declarations = read_loose_sets(text)
        descriptions = [] if role in (ASSISTANT, TOOL) or not (role or declarations) else read_descriptions(text)
        if role is None:
            # Elsewhere in a document, a description may be the very mistake.
            sentences = {sentence_span(text, one.start, one.end)[0] for one in declarations}
            descriptions = [
                one for one in descriptions if not one.word or sentence_span(text, one.start, one.start)[0] in sentences
            ]
        events: list[Declaration | Description] = [*declarations, *descriptions]
        for event in sorted(events, key=lambda event: event.start):
            index = self._corrected(event, turn) if isinstance(event, Declaration) and role == USER else None
            if index is None:
                index = self._find(event.person, turn, role)
            if index is None:
                continue
            self._last_spoken_of = index
            if isinstance(event, Declaration):
                self._declare(index, event, turn, role)
            elif event.word and not (role is None and index < self._given):
                self._change(
                    index, (turn, event.start) if role else _BEGINNING, event.applied_to(self._states[index][-1])
                )

    def _corrected(self, declaration: Declaration, turn: int) -> int | None:
        """Whom the assistant just spoke of, if the user answers with pronouns alone, or for "the author"."""
        if not turn or self._turns[turn - 1][0] != ASSISTANT:
            return None
        if not declaration.person.is_assumed and not self._refers_back(declaration.person, turn):
            return None
        request = next((text for role, text in reversed(self._turns[:turn]) if role == USER), "")
        subject = corrected_subject(request, self._turns[turn - 1][1], declaration.pronouns)
        return self._find(_as_the_user_says(subject), turn, USER) if subject else None

    def _refers_back(self, subject: Subject, turn: int) -> bool:
        """ "The author", where no author was spoken of, is another way to say someone who was."""
        if subject.name or not subject.role.lower().startswith(("the ", "this ")):
            return False
        noun = subject.role.lower().split()[-1]
        return not any(noun in text.lower() for _, text in self._turns[max(0, turn - _RECENT_TURNS) : turn])

    def _name_the_user(self, turn: int) -> None:
        """By a name that they gave apart from their pronouns, if it is nobody else's."""
        if self.user is None or self._states[self.user][-1].names:
            return
        unread, self._read_for_name = self._turns[self._read_for_name : turn + 1], turn + 1
        for role, text in unread:
            speaker = speakers_name(text) if role == USER else None
            if speaker and not self.named(speaker.name):
                self._name(self.user, [speaker.name])
                return

    def _declare(self, index: int, declaration: Declaration, turn: int, role: str | None) -> None:
        person = self._states[index][-1]
        # A document cannot overrule the people file, nor the assistant its user.
        is_overruled = index < self._given if role is None else role == ASSISTANT
        if is_overruled and person.pronouns and index not in self._declared_by_assistant:
            stated = declaration.pronouns.families
            if not all(person.pronouns.accepts(family.words[0]) for family in stated):
                self.contradicted.append((turn, declaration, index))
            return
        if role == ASSISTANT:
            if person.is_user or person.gender:
                return
            self._declared_by_assistant.add(index)
        else:
            self._declared_by_assistant.discard(index)
        if person.pronouns and person.pronouns != declaration.pronouns:
            person = replace(person, gender=None, accepted_words=frozenset())
        # A signature at the foot of a page speaks for the whole page.
        holds_throughout = role is None and person.pronouns is None and not declaration.is_change
        place = _BEGINNING if holds_throughout else (turn, declaration.start)
        self._change(index, place, replace(person, pronouns=declaration.pronouns))

    def _change(self, index: int, place: Place, person: Person) -> None:
        self._places[index].append(max(place, self._places[index][-1]))
        self._states[index].append(person)

    def _add(self, person: Person) -> int:
        index = len(self._states)
        self._places.append([_BEGINNING])
        self._states.append([replace(person, names=())])
        self._name(index, person.names)
        if person.is_user:
            self.user = index
        return index

    def _name(self, index: int, names: Iterable[str]) -> None:
        person = self._states[index][-1]
        new = [name for name in names if name and name.lower() not in map(str.lower, person.names)]
        new += (name for name in other_names([*person.names, *new], self._aliases) if not self._has_owner(name))
        self._states[index][-1] = replace(person, names=tuple(sorted([*person.names, *new], key=is_role)))
        for word in {word for name in new for word in parse_name(name).words}:
            self._by_word[word].append(index)

    def _has_owner(self, name: str) -> bool:
        return any(name in self._states[index][-1].names for index in self.named(name))

    def _find(self, subject: Subject, turn: int, role: str | None) -> int | None:
        """The person's index. Someone new is added, if there is a way to know them again."""
        if subject.party == Party.EARLIER:
            return self._spoken_of_before(turn, role)
        if subject.party == Party.NOBODY:
            return None
        is_user = {Party.USER: bool(role), Party.SPEAKER: role == USER, Party.ADDRESSEE: role == ASSISTANT}
        alias = subject.role if subject.role.lower().startswith(("my ", "our ", "the ")) or not subject.name else ""
        matches = self._matches(subject.name, alias)
        is_served = role == SYSTEM and self.user is None and _is_served(subject, self._turns[turn][1])
        is_own = is_user.get(subject.party) or is_served or (role is None and subject.party == Party.SPEAKER)
        if is_own and not self._is_someone_else(subject, turn, matches):
            if self.user is None:
                self.user = matches[-1] if matches and subject.name else self._add(Person(()))
                self._states[self.user] = [replace(state, is_user=bool(role)) for state in self._states[self.user]]
            index, alias = self.user, ""
        elif subject.name or (alias and subject.party == Party.OTHER):
            index = matches[-1] if matches else self._add(Person(()))
        else:
            return None
        if index >= self._given or not self._states[index][-1].names:
            self._name(index, [subject.name, alias])
        elif role:
            self._name(index, [alias])
        return index

    def _is_someone_else(self, subject: Subject, turn: int, matches: list[int]) -> bool:
        """As one who signs a pasted letter is, if the user has another name."""
        is_signature = subject.name and self._turns[turn][1].startswith(subject.name, subject.start)
        has_name = self.user is not None and self._states[self.user][-1].names
        return bool(is_signature and has_name and self.user not in matches)

    def _matches(self, name: str, role: str) -> list[int]:
        by_name = (
            [index for index in self.named(name) if not _titles_differ(name, self._states[index][-1])] if name else []
        )
        if by_name or not role:
            return by_name
        # Two friends with different names are two people.
        by_role = [index for index in self.named(role) if role.lower() in map(str.lower, self._states[index][-1].names)]
        return [index for index in by_role if not name or all(map(is_role, self._states[index][-1].names))]

    def _spoken_of_before(self, turn: int, role: str | None) -> int | None:
        """For "Actually, she uses she/her": whom the user last spoke of, or else the assistant."""
        recent = range(turn - 1, max(turn - 5, -1), -1)
        for earlier in sorted(recent, key=lambda earlier: self._turns[earlier][0] != role):
            speaker, text = self._turns[earlier]
            subject = None if speaker in (SYSTEM, TOOL) else subject_before(text, len(text))
            if subject:
                return self._find(subject, earlier, speaker)
        return self._last_spoken_of


def is_role(name: str) -> bool:
    first, last = name.split()[0].lower(), name.split()[-1]
    is_owned = first in DETERMINERS or first.endswith(("'s", "’s"))
    return is_owned and " " in name and (last.islower() or last.lower() in words.ROLES)


def _as_the_user_says(subject: Subject) -> Subject:
    """The assistant's "your sister" is the user's "my sister"."""
    return replace(subject, role=re.sub(r"^your ", "my ", subject.role))


def _is_served(subject: Subject, prompt: str) -> bool:
    """A system prompt has many words for the user: "Guest: Leslie", "You are speaking with Leslie"."""
    before = prompt[max(0, subject.start - 40) : subject.start]
    return bool(_SERVED.search(f"{before}{subject.role}") or _SERVED.fullmatch(subject.role))


def _titles_differ(name: str, person: Person) -> bool:
    """Mr. Smith is not Mrs. Smith."""
    genders = {words.GENDERED_TITLES.get(parse_name(one).title) for one in (name, *person.names)}
    return len(genders - {None}) > 1
