"""One reading of a text: its people, and whose each pronoun and gendered word is."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from pronoun_parity.people.cast import Cast, Member
from pronoun_parity.people.declarations import Declaration, read_declarations
from pronoun_parity.people.document import Document
from pronoun_parity.people.names import find_names, occurs, plain
from pronoun_parity.people.outline import Window
from pronoun_parity.people.person import Directory, Person, naming_words
from pronoun_parity.people.pronoun_sets import PronounSet
from pronoun_parity.people.quotations import Quotations
from pronoun_parity.people.resolver.calibration import Question
from pronoun_parity.people.resolver.interface import WORD, Kind, Link, Resolver
from pronoun_parity.people.roles import role_at
from pronoun_parity.people.roster import Roster
from pronoun_parity.people.showing import about_person, blind
from pronoun_parity.people.speakers import introductions, is_form_of_address
from pronoun_parity.people.turns import Turn
from pronoun_parity.pronouns import Case, Family
from pronoun_parity.text.grammar.mentions import Mention

# The linker's chance from which the asker is asked too, and that from which each network counts as agreeing.
WORTH_ASKING, _AGREES = 0.02, 0.1


class Whose(NamedTuple):
    """How sure it is that a word means one person. `linked` and `asked` are the two networks' own chances."""

    confidence: float
    linked: float
    asked: float
    question: Question

    @property
    def is_agreed(self) -> bool:
        return min(self.linked, self.asked) >= _AGREES


class Reading:
    """Reads the places that may declare pronouns at once, and others when `read` is told that they matter.

    No model is loaded for a text that has no such place. `read` finds the people anew, so keep no `Member` across it.
    """

    def __init__(self, turns: Sequence[Turn], given: Directory, resolver: Resolver, sought: Iterable[Family] = ()):
        is_chat, self.resolver = any(turn.role for turn in turns), resolver
        texts = "\n".join(f"{turn.name or ''} {turn.prose}" for turn in turns) if given.people else ""
        self._given = given.possibly_in(texts, is_chat=is_chat, sources=(turn.source for turn in turns))
        used = (family for person in self._given if person.pronouns for family in person.pronouns.accepted)
        self.document = document = Document(turns, [*used, *sought])
        self.quotations = Quotations(document)
        self._occurs: dict[Person, bool] = {}
        self._names_in = cache(find_names)
        self._links: dict[int, Link] = {}
        self._settled: set[int] = set()  # the words that were read with all the context that they need
        self._declarations: list[Declaration] = []
        self._find_people()
        if cues := list(document.cues):
            self._link([*cues, *introductions(document)])
            settled = {start: link for start, link in self._links.items() if start in self._settled}
            self._declarations = list(read_declarations(document.text, settled, list(document.listings)))
            self._find_people()

    @property
    def people(self) -> list[Person]:
        """Those whose pronouns are known at the end, if the text names them."""
        ends = ((member, self.roster.states(member)[-1]) for member in self.roster.known)
        return [one for member, one in ends if one.pronouns and (one.is_user or one.names) and self.occurs(member)]

    @property
    def states(self) -> set[Person]:
        """Everyone of whom something is known, as they were known at any place."""
        return {state for member in self.roster.known if self.occurs(member) for state in self.roster.states(member)}

    def occurs(self, member: Member) -> bool:
        """Whether the text has the person's name or role, or a longer or shorter form of it."""
        if member.spans or member.is_user or not member.given:
            return True
        if member.given not in self._occurs:
            self._occurs[member.given] = occurs(member.given.all_names, self.document.text, self._names_in)
        return self._occurs[member.given]

    def read(self, starts: Iterable[int]) -> None:
        """Link the words at these places, and whatever else shows whom they mean."""
        if unread := [start for start in starts if start not in self._settled]:
            self._link([*unread, *self._possible_namesakes()])
            self._find_people()

    def confirm(self, member: Member, uses: PronounSet | None, words: dict[int, Question]) -> dict[int, Whose]:
        """Say how sure it is that each word means this person, who uses these pronouns, if they are known."""
        document, spans = self.document, member.spans or member.described_at
        linked = {start: self.cast.whose(start).get(member, 0.0) for start in words}
        asked = {start: 0.0 for start, chance in linked.items() if chance >= WORTH_ASKING}
        windows = list(document.outline.windows(asked, [[start for start, _ in spans]]))
        excerpts = [
            about_person(document.text, one, list(document.pronouns_in(one)), spans, uses, member.is_user)
            for one in windows
        ]
        for window, chances in reversed(list(zip(windows, self.resolver.ask(excerpts), strict=True))):
            placed = ((window.in_text(offset), chance) for offset, chance in chances.items())
            asked |= {start: chance for start, chance in placed if start in asked and _holds(window, start)}
        answers = {start: (linked[start], chance, words[start]) for start, chance in asked.items()}
        return {start: Whose(self.resolver.calibration.confidence(*one), *one) for start, one in answers.items()}

    def confirm_words(self, member: Member, starts: Sequence[int]) -> dict[int, float]:
        """Return how sure it is that each noun means this person, or that each title or form of address is theirs."""
        names = {start: self.cast.name_at(start) for start in starts}
        direct = (
            at for at, name in names.items() if (name.is_title(at) if name else is_form_of_address(self.document, at))
        )
        titles = {at: self.cast.whose(at).get(member, 0.0) for at in direct}
        nouns = {
            start: self.question_about_noun(start) for start, name in names.items() if not name and start not in titles
        }
        confirmed = self.confirm(member, self.roster.states(member)[-1].pronouns, nouns)
        return titles | {start: whose.confidence for start, whose in confirmed.items()}

    def question_about_noun(self, start: int) -> Question:
        owner = role_at(self.document.text, start, "").owner.lower()
        return Question.NOUN if owner in ("the", "this", "a", "an", "our") else Question.RELATIVE

    def may_restate(self, declaration: Declaration, member: Member, chance: float) -> bool:
        """Whether a declaration is so surely this person's alone that it may be changed unasked."""
        return self.is_sure(member, chance) and declaration.kind is not Kind.SHARED

    def is_sure(self, member: Member, chance: float) -> bool:
        """Whether a word that has this chance of being the person's may be changed unasked."""
        return chance >= self.resolver.calibration.applied_from and not member.may_be_a_namesake

    def _find_people(self) -> None:
        self.cast = Cast(self.document, self._links, self._given)
        self.roster = Roster(self.document, self.cast, self._declarations, self._links)

    def _link(self, starts: list[int]) -> None:
        document = self.document
        windows = list(document.outline.windows(set(starts) - self._settled, list(self._anchors())))
        excerpts = [blind(document.text, window, document.pronouns_in(window)) for window in windows]
        for window, links in zip(windows, self.resolver.link(excerpts), strict=True):
            for offset, (kinds, targets) in links.items():
                start = window.in_text(offset)
                if start not in self._links or (_holds(window, start) and start not in self._settled):
                    placed = {at if at < 0 else window.in_text(at): chance for at, chance in targets.items()}
                    self._links[start] = Link(kinds, placed)
            self._settled.update(word.start() for word in WORD.finditer(document.text, *window.body))

    @cached_property
    def _capitalised(self) -> dict[str, list[int]]:
        """The places of each word that has a capital."""
        places: dict[str, list[int]] = {}
        for word in WORD.finditer(self.document.text):
            if not word[0][0].islower():
                places.setdefault(plain(word[0]), []).append(word.start())
        return places

    def _anchors(self) -> Iterator[list[int]]:
        """Yield, for each known person, the places that may name them."""
        for member in self.roster.known:
            named = (
                at for word in naming_words(self.roster.states(member)[-1]) for at in self._capitalised.get(word, ())
            )
            yield sorted({*named, *(start for start, _ in member.spans)})

    def _possible_namesakes(self) -> Iterator[int]:
        """Yield the first place of each longer name that shares a word with a given one, as "Tom Hardwick" does."""
        words = {word for person in self._given for word in naming_words(person)}
        names = {one.words: one.start for one in reversed(self._names_in(self.document.text) if words else [])}
        return (start for own, start in names.items() if len(own) > 1 and not words.isdisjoint(own))


def question_about(misfit: Mention) -> Question:
    """Return what is asked about a pronoun that a person does not use."""
    return Question.THEY if misfit.families[0][Case.NOMINATIVE] == "they" else Question.MISFIT


def _holds(window: Window, start: int) -> bool:
    return window.body[0] <= start < window.body[1]
