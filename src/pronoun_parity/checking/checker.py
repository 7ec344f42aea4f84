"""The checker: a text or a chat to findings, and to the mended text."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest
from os import PathLike
from typing import Any, TypedDict, Unpack

from pronoun_parity.checking.findings import Finding, Review, confident_edits
from pronoun_parity.checking.mending import composed, mended_messages
from pronoun_parity.checking.placing import as_findings
from pronoun_parity.checking.rules import Names, choose_rules, find_faults
from pronoun_parity.checking.scene import Scene
from pronoun_parity.errors import ParityError, require, unknown
from pronoun_parity.people.files import People, as_people
from pronoun_parity.people.person import Directory, Person
from pronoun_parity.people.reading import Reading
from pronoun_parity.people.resolver.interface import Resolver
from pronoun_parity.people.resolver.remembering import MOST_EXCERPTS, Remembering
from pronoun_parity.people.turns import Turn
from pronoun_parity.text.chats import ASSISTANT, TOOL, Chat, Message, read_chat, usual_role
from pronoun_parity.text.edits import Edit, apply_edits
from pronoun_parity.text.grammar.spacy_model import load_pipeline
from pronoun_parity.text.markup.anchors import with_links_kept
from pronoun_parity.text.markup.reading import MARKUPS

# A document, or a chat: a list of messages as OpenAI's API or ShareGPT has them.
Checked = str | Sequence[Any] | Chat

_MOST_ROUNDS = 5
_NEAR_MISS = 0.25
# A word that is less likely than this to be wrong does not become a finding once others are mended.
_IN_QUESTION = 0.05


class Scope(TypedDict, total=False):
    """What one call may change."""

    markup: str | None
    last_turn: bool  # check only the last message
    start: int  # and only from this offset in it
    people: People  # known besides the checker's own
    memory: Remembering  # of earlier calls about the same text


class Checker:
    """Finds misgendering in a text or in a chat's messages. One checker may serve many threads.

    `people` maps names to pronouns, as in {"Robin Lindqvist, Rob": "they"}, or is the path of a people file.
    Declarations in the text add to it. `select` and `ignore` choose among the rules misgendered, address, slip, form,
    former-name and generic. `roles` are the turns to check, the assistant's by default. `markup` is a format such as
    "markdown" or "html". `encoder` is a folder that holds the resolver's encoder, and `resolver` stands in for the
    trained one.
    """

    def __init__(
        self,
        people: People = None,
        *,
        select: Names = None,
        ignore: Names = None,
        min_confidence: float = 0.5,
        roles: str | Iterable[str] | None = None,
        markup: str | None = None,
        encoder: str | PathLike[str] | None = None,
        resolver: Resolver | None = None,
    ) -> None:
        require(0 <= min_confidence <= 1, f"`min_confidence` must be from 0 to 1, and is {min_confidence}.")
        self.directory = Directory(as_people(people))
        self._rules = [rule.name for rule in choose_rules(select, ignore)]
        names = roles.split(",") if isinstance(roles, str) else roles or [ASSISTANT]
        self._roles = frozenset(map(usual_role, names)) - {TOOL}
        require(self._roles, "A tool's turns are never checked. Name another role, such as assistant.")
        self._min_confidence, self._markup = min_confidence, _known_markup(markup)
        self._encoder, self._resolver = None if encoder is None else str(encoder), resolver

    def findings(self, text_or_messages: Checked, **scope: Unpack[Scope]) -> list[Finding]:
        """In order of turn and place."""
        return self.review(text_or_messages, **scope).findings

    def review(self, text_or_messages: Checked, *, fix: bool = False, **scope: Unpack[Scope]) -> Review:
        """The findings with the people and, with `fix`, the edits and what they leave.

        A fix can make the checker sure of another, so the mended text is checked again while any word is in question.
        """
        scope.setdefault("memory", self.memory())
        turns = self.turns(text_or_messages, scope.get("markup"))
        scene = self.scene(turns, **scope)
        findings, doubts, is_settled = self._findings(scene)
        remaining = findings
        edits: list[list[Edit]] = [[] for _ in turns]
        for _ in range(_MOST_ROUNDS if fix else 0):
            by_turn: list[list[Finding]] = [[] for _ in turns]
            for finding in remaining:
                by_turn[finding.message or 0].append(finding)
            more = list(map(_with_fixes, turns, edits, by_turn))
            if more == edits:
                break
            edits = more
            if is_settled:
                return Review(findings, scene.reading.people, edits, [], [])
            remaining, doubts, is_settled = self._findings(self.scene(list(map(Turn.edited, turns, edits)), **scope))
        return Review(findings, scene.reading.people, edits, remaining, doubts)

    def edits(self, text_or_messages: Checked, **scope: Unpack[Scope]) -> list[list[Edit]]:
        """What `fix` changes: a list for each message, or one for a text."""
        return self.review(text_or_messages, fix=True, **scope).edits

    def fix(self, text_or_messages: Checked, **scope: Unpack[Scope]) -> Any:
        """The text, or a copy of the messages, with the confident fixes applied."""
        edits = self.edits(text_or_messages, **scope)
        if isinstance(text_or_messages, str):
            return apply_edits(text_or_messages, edits[0])
        chat = _chat(text_or_messages)
        if isinstance(text_or_messages, Chat) or not chat.parts:
            contents = [apply_edits(one.content, made) for one, made in zip(chat.messages, edits, strict=True)]
            mended = chat.with_contents(contents)
            return mended if isinstance(text_or_messages, Chat) else _like(text_or_messages, mended)
        return mended_messages(text_or_messages, chat, edits)

    def people_in(self, text_or_messages: Checked, *, people: People = None) -> list[Person]:
        """Return those whose pronouns are known at the end, from what was given and declared."""
        return self.scene(text_or_messages, people=people).reading.people

    def load(self) -> None:
        """Load the resolver and the parser now, and not at the first text that needs them."""
        self.memory().load()
        load_pipeline()

    def memory(self, most: int = MOST_EXCERPTS) -> Remembering:
        """Return a resolver with which reading a text again costs only what has changed."""
        return Remembering(self._resolver or self._encoder, most)

    def turns(self, text_or_messages: Checked, markup: str | None = None) -> list[Turn]:
        """Return the text's turns, which can be handed back in its place to save analysing them again."""
        markup = _known_markup(markup) or self._markup
        if isinstance(text_or_messages, str):
            return [Turn(None, text_or_messages, markup)]
        if isinstance(text_or_messages, list) and text_or_messages and isinstance(text_or_messages[0], Turn):
            return text_or_messages
        chat = _chat(text_or_messages)
        said = enumerate(zip_longest(chat.messages, chat.names))
        return [Turn(role, "" if index in chat.calls else text, markup, name) for index, ((role, text), name) in said]

    def scene(self, text_or_messages: Checked, **scope: Unpack[Scope]) -> Scene:
        """Read the text as far as to know who uses what."""
        turns, start = self.turns(text_or_messages, scope.get("markup")), scope.get("start", 0)
        checked_from = [0 if turn.role is None or turn.role in self._roles else None for turn in turns]
        if turns and (start or scope.get("last_turn")):
            checked_from = [*(None for _ in turns[1:]), None if checked_from[-1] is None else start]
        given = self.directory | as_people(scope.get("people"))
        return Scene(Reading(turns, given, scope.get("memory") or self.memory()), checked_from)

    def _findings(self, scene: Scene) -> tuple[list[Finding], list[Finding], bool]:
        """Return the findings, the near misses about given people, and whether the fixes leave nothing in question."""
        faults, least = find_faults(scene, choose_rules(self._rules, None)), max(self._min_confidence, 1e-4)
        given = {member.given.label for member in scene.reading.cast.members if member.given}
        near = [
            (rule, replace(fault, mend=None, claim=None))
            for rule, fault in faults
            if _NEAR_MISS <= fault.confidence < least and fault.person and fault.person.label in given
        ]
        likely = [(rule, fault) for rule, fault in faults if fault.confidence >= least]
        found = sorted(as_findings(scene, [*likely, *near]), key=lambda finding: (finding.message or 0, finding.start))
        findings = [one for one in found if one.confidence >= least]
        is_open = any(_IN_QUESTION <= fault.confidence < least for _, fault in faults)
        return findings, [one for one in found if one.confidence < least], not is_open and _are_all_mended(findings)


def _are_all_mended(findings: list[Finding]) -> bool:
    """Whether each finding is a wrong pronoun whose fix is applied whole."""
    fixes = [one.fix for one in findings if one.rule == "misgendered" and one.fix and one.fix.is_confident]
    edits = sorted((one.message or 0, edit.start, edit.end) for one in findings if one.fix for edit in one.fix.edits)
    are_apart = all(first[0] < second[0] or first[2] <= second[1] for first, second in pairwise(edits))
    return len(fixes) == len(findings) and are_apart


def _with_fixes(turn: Turn, made: list[Edit], findings: list[Finding]) -> list[Edit]:
    edits = composed(made, confident_edits(findings))
    return with_links_kept(turn.source, [edit for edit in edits if edit.rule != "link"], turn.markup)


def _known_markup(markup: str | None) -> str | None:
    if markup and markup not in MARKUPS:
        raise unknown("markup", markup, MARKUPS)
    return markup


def _chat(messages: Any) -> Chat:
    if isinstance(messages, Chat):
        return messages
    if isinstance(messages, list | tuple) and all(isinstance(message, Message) for message in messages):
        return Chat(tuple(messages))
    try:
        return read_chat(messages)
    except ValueError as error:
        raise ParityError(f"This is neither a text nor a chat: {error}.") from error


def _like(messages: Sequence[Any], mended: Chat) -> list[Any]:
    """For `Message` objects, and for messages that have no text."""
    return [new if isinstance(old, Message) else old for old, new in zip(messages, mended.messages, strict=True)]
