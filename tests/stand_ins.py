"""Resolvers that need no model, so that what is built on the resolver can be tested apart from it."""

import re

from pronoun_parity.people.document import Document
from pronoun_parity.people.names import find_names
from pronoun_parity.people.plain_listings import plain_listings
from pronoun_parity.people.resolver.calibration import UNFITTED
from pronoun_parity.people.resolver.interface import NOTHING, USER, WORD, Cue, Kind, Link
from pronoun_parity.people.turns import Turn
from pronoun_parity.text.grammar.declarations import FORMS
from pronoun_parity.training.resolver.labelled import Form
from pronoun_parity.training.resolver.written import parse_written

ROLES = {"U": "user", "A": "assistant", "S": "system", "T": "tool"}
CHANCE = re.compile(r"(?<=\|p\d) ([\d.]+)(?=\])")


def link(kind, target=NOTHING, chance=1.0):
    kinds = tuple(float(one == kind) for one in Kind)
    return Link(kinds, {NOTHING: 1 - chance, target: chance} if target != NOTHING else {NOTHING: 1.0})


class StandIn:
    """Both networks give the same chance, which is then the confidence. A fix is applied from 0.8."""

    calibration = UNFITTED

    def __init__(self):
        self.shown = []

    def load(self):
        pass

    def link(self, excerpts):
        self.shown += excerpts
        return [self.links(excerpt.text) for excerpt in excerpts]

    def ask(self, excerpts):
        return [self._own(excerpt) for excerpt in excerpts]

    def _own(self, excerpt):
        named = {at for start, end, cue in excerpt.cues if cue > Cue.MISFITS for at in range(start, end)}
        named |= {USER} if excerpt.user_cue else set()
        links = self.links(excerpt.text)

        def chance(start, depth=0):
            if start in named or start not in links or depth > 9:
                return float(start in named)
            return sum(share * chance(target, depth + 1) for target, share in links[start].targets.items())

        return {start: chance(start) for start in links}


class Told(StandIn):
    """Is told the answers, in the format of the training texts. "[he|p1 0.6]" may be p1's."""

    def read(self, script, markup=None):
        """Take a text, or a chat that is written "U: ... | A: ...", and return it without its labels."""
        said = [(ROLES[one[0]], one[3:]) for one in script.split(" | ")] if script[1:3] == ": " else [(None, script)]
        labelled = [parse_written("", CHANCE.sub("", text)) for _, text in said]
        turns = [Turn(role, one.text, markup) for (role, _), one in zip(said, labelled, strict=True)]
        document, self._marks = Document(turns), []
        starts = [word.start() for word in WORD.finditer(document.text)]
        for (_, text), one, turn, at in zip(said, labelled, turns, document.offsets, strict=True):
            chances = [float(own or 1) for own in re.findall(r"\|[^\s\]]+(?: ([\d.]+))?\]", text)]
            for mark, chance in zip(one.marks, chances, strict=True):
                first, last = (at + turn.place_in_prose(place) for place in (mark.start, mark.end))
                self._marks.append((mark, chance, [n for n, start in enumerate(starts) if first <= start < last]))
        return turns[0].source if said[0][0] is None else [{"role": one.role, "content": one.source} for one in turns]

    def links(self, text):
        """A word is known by its number, which no fix changes."""
        starts, links = [word.start() for word in WORD.finditer(text)], {}
        seen = [(mark, chance, words) for mark, chance, words in self._marks if words and words[-1] < len(starts)]
        for mark, chance, words in seen:
            looks_ahead = mark.form in (Form.PRONOUN, Form.STATEMENT)
            firsts = [
                next((starts[own[0]] for one, _, own in seen if fits(one, own)), USER if entity == "u" else NOTHING)
                for entity in (mark.entity, *mark.others)
                for fits in [
                    lambda one, own, entity=entity, words=words, looks_ahead=looks_ahead: (
                        one.entity == entity != "u"
                        and one.form in (Form.NAME, Form.NOUN)
                        and (own[0] < words[0] or looks_ahead)
                    )
                ]
            ]
            found = link(Kind.NAME if mark.form is Form.NAME else mark.kinds[0], firsts[0], chance)
            found = found._replace(targets=dict.fromkeys(firsts, 1 / len(firsts))) if mark.others else found
            links |= dict.fromkeys((starts[word] for word in words), found)
        return links


class LastNamed(StandIn):
    """A pronoun or a listed set is of the last of these people to be named.

    `chance` says how surely. After "maybe", the two networks disagree, and the confidence is 0.6.
    """

    def __init__(self, names, chance=lambda word: 1.0):
        super().__init__()
        self._names = set(names.lower().split())
        self._chance = chance

    def _own(self, excerpt):
        return {at: 0.9579 if own == 0.09 else own for at, own in super()._own(excerpt).items()}

    def links(self, text):
        names = [name for name in find_names(text) if self._names.intersection(name.words)]
        words = [word for name in names for word in WORD.finditer(text, name.start, name.end)]
        own = [word for word in words if word[0].lower() in self._names or word[0] in ("Mr", "Ms", "Mrs", "Dr")]
        first = {word[0].lower(): word.start() for word in reversed(own)}
        links = {word.start(): link(Kind.NAME) for word in own}
        for name in (name for name in names if first.get(name.words[-1], name.start) < name.start):
            links |= {at: link(Kind.NAME, first[name.words[-1]]) for at in links if name.start <= at < name.end}
        listed = [range(one.start, one.end) for one in plain_listings(text) if not one.is_denied]
        for word in WORD.finditer(text):
            earlier = [name.start() for name in own if name.start() < word.start()]
            if any(word.start() in listing for listing in listed):
                links[word.start()] = link(Kind.DECLARED, earlier[-1] if earlier else USER)
            elif word[0].lower() in FORMS and earlier:
                is_doubtful = text[: word.start()].lower().endswith("maybe ")
                links[word.start()] = link(Kind.PERSON, earlier[-1], 0.09 if is_doubtful else self._chance(word[0]))
            elif word[0] == "sir":
                is_refused = text.endswith("call me ", 0, word.start())
                links[word.start()] = link(Kind.REFUSED if is_refused else Kind.PERSON, USER)
        return links


def use_in_commands(monkeypatch, resolver):
    """Make it the resolver of every command in this process. Return the encoders that were asked for."""
    encoders = []
    monkeypatch.setattr(
        "pronoun_parity.people.resolver.resolver._load", lambda encoder, _: encoders.append(encoder) or resolver
    )
    return encoders
