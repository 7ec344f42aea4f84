"""Rewriting one person's pronouns, and nobody else's. Only this module of the package uses the resolver."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from pronoun_parity.people.aliases import find_aliases, other_names
from pronoun_parity.people.declarations import Declaration, read_declarations, restate
from pronoun_parity.people.names import find_names
from pronoun_parity.people.resolver.answers import Answer, KnownPerson, Passage, Span
from pronoun_parity.people.subjects import Party
from pronoun_parity.pronouns import FAMILIES, Family, distinct, mixed
from pronoun_parity.rewriting import naming
from pronoun_parity.rewriting.changes import Change, PersonEdits, Title, nearest_names
from pronoun_parity.rewriting.groups import in_certain_sentences, in_source
from pronoun_parity.rewriting.nouns import Lexicon
from pronoun_parity.rewriting.replacing import mention_edits
from pronoun_parity.text.edits import Edit
from pronoun_parity.text.grammar.mentions import Mention, add_verbs, find_mentions
from pronoun_parity.text.grammar.protected import Protected
from pronoun_parity.text.markup.prose import Prose
from pronoun_parity.text.markup.reading import read_prose

# By the chance that a word is the person's: worth a question, changed, and changed with no doubt.
NEAR_MISS, LIKELY, SURE = 0.2, 0.5, 0.9
_PERSON = 0  # among the known people
# Nearly every "it" is a thing, so it counts only where it is declared or given as the source.
_USUAL_FAMILIES = tuple(family for name, family in FAMILIES.items() if name != "it")
_OWNER_BEFORE = re.compile(r"\b(?P<word>\w+)(?P<ending>['’]s)? \Z")


@dataclass
class _Text:
    """One text of a document. Offsets are those of its prose."""

    speaker: str | None
    prose: str
    layers: list[Prose]
    protected: Protected
    declarations: list[Declaration]
    mentions: list[Mention] = field(default_factory=list)
    to_change: list[Mention] = field(default_factory=list)  # if they are the person's
    noun_edits: dict[Span, list[Edit]] = field(default_factory=dict)
    gendered_nouns: list[Span] = field(default_factory=list)
    answers: dict[Span, Answer] = field(default_factory=dict)

    def passage(self) -> Passage:
        spans = {(mention.start, mention.end) for mention in self.to_change}
        return Passage(
            self.prose, self.mentions, self.speaker, sorted({*spans, *self.noun_edits, *self.gendered_nouns})
        )

    def chance(self, span: Span) -> float:
        return self.answers[span].chance_of(_PERSON) if span in self.answers else 0.0


@dataclass(frozen=True)
class PersonRewriter:
    """With no `sources`, the person's pronouns of every family change."""

    names: tuple[str, ...]
    sources: tuple[Family, ...] | None = None
    lexicon: Lexicon | None = None
    keep_quotes: bool = False
    certain_only: bool = False
    encoder: str | None = None

    def edit(
        self, sources: Sequence[str], speakers: Sequence[str | None], markup: str | None, target: Family
    ) -> PersonEdits:
        """The texts are one document, such as the turns of a chat."""
        views = [read_prose(source, markup) for source in sources]
        if not naming.is_named(self.names, [prose for prose, _ in views]):
            found = (name.text for prose, _ in views for name in find_names(prose))
            return PersonEdits([[] for _ in views], [[] for _ in views], False, nearest_names(self.names, found))
        texts = [
            _Text(speaker, prose, layers, Protected(prose, quotes=self.keep_quotes), read_declarations(prose))
            for speaker, (prose, layers) in zip(speakers or [None] * len(views), views, strict=True)
        ]
        aliases = other_names(self.names, find_aliases(text.prose for text in texts))
        return replace(self, names=(*self.names, *aliases))._edit(texts, target)

    def _edit(self, texts: list[_Text], target: Family) -> PersonEdits:
        self._name_the_speaker(texts)
        known = self._known_people(texts)
        self._find_questions(texts, known, target)
        passages = [text.passage() for text in texts]
        if any(passage.asked for passage in passages):
            for text, answers in zip(texts, _resolve(passages, known, self.encoder), strict=True):
                text.answers = answers
        return PersonEdits([self._changes(text, target) for text in texts], list(map(self._titles, texts)))

    def _is_theirs(self, declaration: Declaration) -> bool:
        name, role = declaration.person.name, declaration.person.role
        return bool(name and naming.is_one_of(name, self.names)) or role.lower() in map(str.lower, self.names)

    def _name_the_speaker(self, texts: list[_Text]) -> None:
        """After "I'm Robin", and no other such name, "I use she/her" is Robin's declaration."""
        for text in texts:
            for index, declaration in enumerate(text.declarations):
                if declaration.person.party == Party.SPEAKER and not declaration.person.name:
                    name = naming.name_of_speaker([other.prose for other in texts if other.speaker == text.speaker])
                    text.declarations[index] = replace(declaration, person=replace(declaration.person, name=name))

    def _known_people(self, texts: list[_Text]) -> list[KnownPerson]:
        """The person, and then everyone else whose pronouns the document declares."""
        people = {"": KnownPerson(self.names)}
        for text in texts:
            for declaration in text.declarations:
                subject, is_theirs = declaration.person, self._is_theirs(declaration)
                if is_theirs or subject.name or subject.role:
                    key = "" if is_theirs else subject.name or subject.role
                    person = people.get(key) or KnownPerson(tuple(filter(None, (subject.name, subject.role))))
                    speaker = {Party.SPEAKER: text.speaker, Party.USER: "user"}.get(subject.party, person.speaker)
                    pronouns = distinct((*person.pronouns, *declaration.pronouns.accepted))
                    people[key] = KnownPerson(person.names, pronouns, speaker)
        people[""] = replace(people[""], pronouns=distinct((*(self.sources or ()), *people[""].pronouns)))
        return list(people.values())

    def _find_questions(self, texts: list[_Text], known: list[KnownPerson], target: Family) -> None:
        declared = [family for person in known for family in person.pronouns]
        sources = self.sources or (*known[_PERSON].pronouns, *_USUAL_FAMILIES)
        families = distinct((*declared, *_USUAL_FAMILIES, target))
        found = find_mentions([text.prose for text in texts], families=families, agreement=False)
        for text, mentions in zip(texts, found, strict=True):
            text.mentions = mentions
            text.to_change = [
                mention
                for mention in mentions
                if len(mention.families) == 1 and mention.families != (target,) and any(map(mention.fits, sources))
                if not text.protected.covers(mention.start, mention.end)
            ]
            for group in self.lexicon.edits(text.prose, keep_quotes=self.keep_quotes) if self.lexicon else ():
                text.noun_edits |= {(edit.start, edit.end): group for edit in group if edit.rule == "noun"}
            nouns = (span for span in naming.gendered_nouns(text.prose) if span not in text.noun_edits)
            text.gendered_nouns = [span for span in nouns if not text.protected.covers(*span)]

    def _changes(self, text: _Text, target: Family) -> list[Change]:
        found = [(group, chance) for group, chance in self._groups(text, target) if group and chance >= NEAR_MISS]
        found = [
            ([replace(e, uncertain=e.uncertain or chance < SURE) for e in group], chance) for group, chance in found
        ]
        made = [group for group, chance in found if chance > LIKELY]
        starts = {group[0].start for group in (in_certain_sentences(text.prose, made) if self.certain_only else made)}
        changes = (
            Change(tuple(in_source(group, text.prose, text.layers)), chance, group[0].start in starts)
            for group, chance in found
        )
        return sorted((change for change in changes if change.edits), key=lambda change: change.edits[0].start)

    def _groups(self, text: _Text, target: Family) -> Iterator[tuple[list[Edit], float]]:
        """Each with the chance that it is the person's."""
        likely = [mention for mention in text.to_change if text.chance((mention.start, mention.end)) >= NEAR_MISS]
        add_verbs(text.prose, (mention for mention in likely if mention.is_plural != target.takes_plural_verbs))
        for mention in likely:
            yield mention_edits(text.prose, mention, target), text.chance((mention.start, mention.end))
        for span, group in text.noun_edits.items():
            yield group, text.chance(span)
        for declaration in text.declarations:
            subject = declaration.person
            is_pronoun = subject.party == Party.EARLIER  # "her pronouns are"
            chance = text.chance((subject.start, subject.end)) if is_pronoun else float(self._is_theirs(declaration))
            if not (self._is_shared(text, declaration) or text.protected.covers(declaration.start, declaration.end)):
                yield self._restated(text.prose, declaration, target), chance

    def _restated(self, prose: str, declaration: Declaration, target: Family) -> list[Edit]:
        """From she to xe, "she/they" becomes "xe/they"."""
        old = declaration.pronouns.families
        if self.sources and set(self.sources).isdisjoint(declaration.pronouns.accepted):
            return []
        kept = [family for family in old if self.sources and family not in self.sources and len(old) > 1]
        new = distinct(family if family in kept else target for family in old) or (target,)
        edit = restate(prose, declaration, mixed(new) if len(new) > 1 else target)
        return [edit] if edit.old != edit.new and (new != old or declaration.pronouns.is_any) else []

    def _is_shared(self, text: _Text, declaration: Declaration) -> bool:
        """ "Robin and Sam use she/her" cannot change for one of them."""
        sharing = [other for other in text.declarations if other.start == declaration.start]
        return len(sharing) > 1 and not all(map(self._is_theirs, sharing))

    def _is_relative(self, text: _Text, start: int) -> bool:
        """Whatever the resolver says, "Robin's sister" and Robin's "her sister" are someone else."""
        owner = _OWNER_BEFORE.search(text.prose, max(0, start - 40), start)
        if owner and owner["ending"]:
            return naming.is_one_of(owner["word"], self.names)
        return (
            owner is not None
            and text.chance(owner.span("word")) > LIKELY
            and owner["word"].lower().endswith(("r", "s"))
        )

    def _titles(self, text: _Text) -> list[Title]:
        spans = set(naming.titles_before_name(self.names, text.prose))
        spans |= {
            span for span in text.gendered_nouns if text.chance(span) > LIKELY and not self._is_relative(text, span[0])
        }
        spans |= {(d.start, d.end) for d in text.declarations if self._is_theirs(d) and self._is_shared(text, d)}
        titles = []
        for start, end in sorted(span for span in spans if not text.protected.covers(*span)):
            word = text.prose[start:end]
            for layer in text.layers:
                start, end = layer.span_in_source(start, end)
            titles.append(Title(start, end, word))
        return titles


def _resolve(passages: list[Passage], known: list[KnownPerson], encoder: str | None) -> list[dict[Span, Answer]]:
    from pronoun_parity.people.resolver.resolver import load_resolver

    return load_resolver(encoder).resolve(passages, known)
