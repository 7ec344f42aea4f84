"""Rewriting one person's pronouns, and nobody else's. Only this module of the package reads whose a word is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pronoun_parity.documents.parts import Part
from pronoun_parity.people.cast import Member
from pronoun_parity.people.names import find_names, occurs
from pronoun_parity.people.outline import Note
from pronoun_parity.people.person import Directory, Person
from pronoun_parity.people.policy import Claim, applied
from pronoun_parity.people.pronoun_sets import PronounSet, restate
from pronoun_parity.people.reading import Reading
from pronoun_parity.people.resolver.calibration import Question
from pronoun_parity.people.resolver.interface import Kind, Resolver
from pronoun_parity.people.resolver.remembering import Remembering
from pronoun_parity.people.turns import Turn
from pronoun_parity.people.words import Gender, gender_of, plain_word
from pronoun_parity.pronouns import FAMILIES, Family, distinct, mixed
from pronoun_parity.rewriting.changes import Change, PersonEdits, Title, nearest_names
from pronoun_parity.rewriting.groups import in_certain_sentences, in_turn
from pronoun_parity.rewriting.nouns import Lexicon
from pronoun_parity.rewriting.replacing import mention_edits
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.grammar.mentions import Mention, add_verbs
from pronoun_parity.text.sentences import Span

# By the chance that a word is the person's: worth a question, and more likely than not.
NEAR_MISS, LIKELY = 0.2, 0.5
# Nearly every "it" is a thing, so it counts only where it is declared or given as the source.
_USUAL_FAMILIES = tuple(family for name, family in FAMILIES.items() if name != "it")


@dataclass(frozen=True)
class PersonRewriter:
    """A rewriter of one person's pronouns. With no `sources`, those of every family change."""

    names: tuple[str, ...]
    sources: tuple[Family, ...] | None = None
    lexicon: Lexicon | None = None
    keep_quotes: bool = True
    certain_only: bool = False
    resolver: Resolver | str | None = None  # or the folder of the trained one's encoder

    def edit(self, parts: Sequence[Part], markup: str | None, target: Family) -> PersonEdits:
        """Say what would change in each part of one document."""
        turns = [Turn(one.role, one.text, markup, one.name, tuple(Note(*note) for note in one.notes)) for one in parts]
        text, given = (
            "\n\n".join(f"{turn.name or ''}\n\n{turn.prose}" for turn in turns),
            Directory([Person(self.names)]),
        )
        if not (given.possibly_in(text) and occurs(self.names, text)):
            found = (name.text for turn in turns for name in find_names(turn.prose))
            return PersonEdits([[] for _ in turns], [[] for _ in turns], False, nearest_names(self.names, found))
        sought = (*(self.sources or ()), *_USUAL_FAMILIES, target)
        return _Rewrite(self, Reading(turns, given, Remembering(self.resolver), sought), target).result()


class _Rewrite:
    """The rewrite of one document. Offsets are the document's, until `result` puts them in the turns' sources."""

    def __init__(self, rewriter: PersonRewriter, reading: Reading, target: Family) -> None:
        self._rewriter, self._reading, self._target, self._document = rewriter, reading, target, reading.document
        self._mentions = {mention.start: mention for mention in self._to_change()}
        self._nouns = dict(self._noun_edits())
        spans = (span for turn in range(len(self._document.turns)) for span in self._gendered_words(turn))
        self._gendered = [span for span in spans if span[0] not in self._nouns]
        reading.read([*self._mentions, *self._nouns, *(start for start, _ in self._gendered)])

    @property
    def _member(self) -> Member:
        return next(member for member in self._reading.cast.members if member.given)

    def result(self) -> PersonEdits:
        document, member = self._document, self._member
        questions = dict.fromkeys(self._mentions, Question.UNKNOWN)
        questions |= {at: self._reading.question_about_noun(at) for at in (*self._nouns, *dict(self._gendered))}
        titles = {start for start in questions if self._reading.cast.name_at(start)}
        confirmed = self._reading.confirm(member, None, {at: one for at, one in questions.items() if at not in titles})
        chances = {start: whose.confidence for start, whose in confirmed.items()}
        chances |= self._reading.confirm_words(member, sorted(titles))
        families = {start: mention.families[0].name for start, mention in self._mentions.items()}
        claims = [
            Claim(at, families.get(at, ""), member, whose)
            for at, whose in confirmed.items()
            if (at in families or at in self._nouns) and not self._is_kept(at)
        ]
        result = PersonEdits([[] for _ in document.turns], [[] for _ in document.turns])
        for change in self._certain([*self._changes(chances, applied(self._reading, claims)), *self._restated()]):
            turn = document.turn_at(change.edits[0].start)
            if edits := in_turn(document, turn, change.edits):
                result.changes[turn].append(replace(change, edits=tuple(edits)))
        for start, end in sorted(
            [*(span for span in self._gendered if chances.get(span[0], 0) > LIKELY), *self._shared()]
        ):
            end += document.text.startswith(".", end) and plain_word(document.text[start:end]) in ("mr", "mrs", "ms")
            if span := document.source_span(start, end):
                result.titles[document.turn_at(start)].append(Title(*span, document.text[start:end]))
        return result

    def _is_kept(self, start: int) -> bool:
        return self._rewriter.keep_quotes and self._reading.quotations.covers(start, start + 1)

    def _to_change(self) -> Iterator[Mention]:
        states = self._reading.roster.states(self._member)
        declared = [family for state in states if state.pronouns for family in state.pronouns.accepted]
        sources = self._rewriter.sources or (*declared, *_USUAL_FAMILIES)
        for mention in (one for turn in range(len(self._document.turns)) for one in self._document.mentions(turn)):
            is_source = len(mention.families) == 1 and any(map(mention.fits, sources))
            if is_source and mention.families != (self._target,):
                yield mention

    def _noun_edits(self) -> Iterator[tuple[int, list[Edit]]]:
        lexicon, document = self._rewriter.lexicon, self._document
        for turn, at in zip(document.turns, document.offsets, strict=True):
            for group in lexicon.edits(turn.prose, keep_quotes=False) if lexicon else ():
                moved = [replace(edit, start=edit.start + at, end=edit.end + at) for edit in group]
                yield from ((edit.start, moved) for edit in moved if edit.rule == "noun")

    def _gendered_words(self, turn: int) -> Iterator[Span]:
        for start, end in self._document.gendered_words(*self._document.span_of(turn)):
            if gender_of(plain_word(self._document.text[start:end])) != Gender.NEITHER and not self._is_kept(start):
                yield start, end

    def _changes(self, chances: dict[int, float], made: set[int]) -> Iterator[Change]:
        text, target = self._document.text, self._target
        likely = [mention for start, mention in self._mentions.items() if chances.get(start, 0) >= NEAR_MISS]
        add_verbs(text, (mention for mention in likely if mention.is_plural != target.takes_plural_verbs))
        groups = {mention.start: mention_edits(text, mention, target) for mention in likely} | self._nouns
        for start, group in groups.items():
            if group and (chance := chances.get(start, 0.0)) >= NEAR_MISS:
                yield Change(tuple(group), chance, start in made, self._is_kept(start))

    def _certain(self, changes: list[Change]) -> list[Change]:
        """Put the changes in order. With `certain_only`, none is made in a sentence that has an uncertain one."""
        changes = sorted(changes, key=lambda change: change.edits[0].start)
        if not self._rewriter.certain_only:
            return changes
        likely = [
            [replace(edit, uncertain=change.is_doubtful) for edit in change.edits]
            for change in changes
            if change.chance > LIKELY and not change.is_quoted
        ]
        starts = {group[0].start for group in in_certain_sentences(self._document.text, likely)}
        return [replace(change, is_made=change.is_made and change.edits[0].start in starts) for change in changes]

    def _shared(self) -> Iterator[Span]:
        """Yield declarations such as "Robin and Sam use she/her", which cannot change for one of them."""
        own = (one.declaration for one in self._reading.roster.declarations if one.member is self._member)
        return ((one.start, one.end) for one in own if one.kind is Kind.SHARED)

    def _restated(self) -> Iterator[Change]:
        for declaration, member, chance in self._reading.roster.declarations:
            start, end = declaration.start, declaration.end
            is_own = member is self._member and declaration.kind is not Kind.SHARED and not self._is_kept(start)
            if is_own and (family := self._new_set(declaration.pronouns)):
                edit = restate(self._document.text, start, end, family)
                yield from [Change((edit,), chance, self._reading.may_restate(declaration, member, chance))] * (
                    edit.old != edit.new
                )

    def _new_set(self, declared: PronounSet) -> Family | None:
        """Return what a declaration becomes, if it changes. From she to xe, "she/they" becomes "xe/they"."""
        sources, old = self._rewriter.sources, declared.families
        if sources and set(sources).isdisjoint(declared.accepted):
            return None
        kept = [family for family in old if sources and family not in sources and len(old) > 1]
        new = distinct(family if family in kept else self._target for family in old) or (self._target,)
        return None if new == old and not declared.is_any else mixed(new) if len(new) > 1 else self._target
