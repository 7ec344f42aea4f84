"""The checker: a text or a chat to findings, and to the mended text."""

from collections.abc import Iterable, Sequence
from os import PathLike
from typing import Any, TypedDict, Unpack

from pronoun_parity.checking.findings import Finding, Review, confident_edits
from pronoun_parity.checking.mending import composed, mended_messages
from pronoun_parity.checking.placing import as_findings
from pronoun_parity.checking.rules import Names, choose_rules
from pronoun_parity.checking.scene import Answers, Scene, Turn, Word
from pronoun_parity.errors import ParityError, require, unknown
from pronoun_parity.people.files import People, as_people
from pronoun_parity.people.person import Person
from pronoun_parity.text.chats import ASSISTANT, TOOL, Chat, Message, read_chat, usual_role
from pronoun_parity.text.edits import Edit, apply_edits
from pronoun_parity.text.grammar.spacy_model import load_pipeline
from pronoun_parity.text.markup.reading import MARKUPS

# A document, or a chat: a list of messages as OpenAI's API or ShareGPT has them.
Checked = str | Sequence[Any] | Chat
_Said = Sequence[tuple[str | None, str]]

_MOST_ROUNDS = 5


class Scope(TypedDict, total=False):
    """What one call may change."""

    markup: str | None
    last_turn: bool  # check only the last message
    start: int  # and only from this offset in it
    people: People  # known besides the checker's own


class Checker:
    """Finds misgendering in a text or in a chat's messages. One checker may serve many threads.

    `people` maps names to pronouns, as in {"Robin Lindqvist, Rob": "they"}, or is the path of a people file.
    Declarations in the text add to it. `select` and `ignore` choose among the rules misgendered, address, slip, form
    and generic. `roles` are the turns to check, the assistant's by default. `markup` is "markdown", "html", "srt" or
    "vtt". `encoder` is a folder that holds the resolver's encoder.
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
    ) -> None:
        require(0 <= min_confidence <= 1, f"`min_confidence` must be from 0 to 1, and is {min_confidence}.")
        self.people = as_people(people)
        self._rules = [rule.name for rule in choose_rules(select, ignore)]
        names = roles.split(",") if isinstance(roles, str) else roles or [ASSISTANT]
        self._roles = frozenset(map(usual_role, names)) - {TOOL}
        require(self._roles, "A tool's turns are never checked. Name another role, such as assistant.")
        self._min_confidence, self._markup = min_confidence, _known_markup(markup)
        self._encoder = None if encoder is None else str(encoder)

    def findings(self, text_or_messages: Checked, **scope: Unpack[Scope]) -> list[Finding]:
        """In order of turn and place."""
        return self.review(text_or_messages, **scope).findings

    def review(self, text_or_messages: Checked, *, fix: bool = False, **scope: Unpack[Scope]) -> Review:
        """The findings with the people and, with `fix`, the edits and what they leave.

        A fix can make the checker sure of another, so the mended text is checked again until nothing more changes.
        """
        said = _said(text_or_messages)
        scene = self._scene(said, **scope)
        findings = remaining = self._findings(scene)
        edits: list[list[Edit]] = [[] for _ in said]
        for _ in range(_MOST_ROUNDS if fix else 0):
            by_turn: list[list[Finding]] = [[] for _ in said]
            for finding in remaining:
                by_turn[finding.message or 0].append(finding)
            more = [composed(made, confident_edits(found)) for made, found in zip(edits, by_turn, strict=True)]
            if more == edits:
                break
            edits = more
            mended = [(role, apply_edits(text, made)) for (role, text), made in zip(said, edits, strict=True)]
            remaining = self._findings(self._scene(mended, **scope))
        return Review(findings, scene.roster.with_pronouns, edits, remaining)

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
        """Those whose pronouns are known at the end, from what was given and declared. No model is loaded."""
        return self._scene(_said(text_or_messages), people=people).roster.with_pronouns

    def load(self) -> None:
        """Loads the resolver and the parser now, and not at the first text that needs them."""
        self._resolver()
        load_pipeline()

    def _resolver(self) -> Any:
        from pronoun_parity.people.resolver.resolver import load_resolver

        return load_resolver(self._encoder)

    def _scene(
        self, said: _Said, markup: str | None = None, last_turn: bool = False, start: int = 0, people: People = None
    ) -> Scene:
        turns = []
        for index, (role, text) in enumerate(said):
            is_last = index == len(said) - 1
            is_checked = (role is None or role in self._roles) and (is_last or not (last_turn or start))
            turns.append(Turn(index, role, text, (start if is_last else 0) if is_checked else None))
        return Scene(turns, _known_markup(markup) or self._markup, [*self.people, *as_people(people)])

    def _findings(self, scene: Scene) -> list[Finding]:
        rules = choose_rules(self._rules, None)
        answers = self._answers(scene, [word for rule in rules for word in rule.questions(scene)])
        faults = (
            (rule.name, fault)
            for rule in rules
            for fault in rule.faults(scene, answers)
            if fault.confidence >= self._min_confidence and fault.confidence > 0
        )
        return sorted(as_findings(scene, faults), key=lambda finding: (finding.message or 0, finding.start))

    def _answers(self, scene: Scene, asked: list[Word]) -> Answers:
        if not asked:
            return {}
        by_turn = self._resolver().resolve(scene.passages(asked), scene.known_people())
        return {Word(turn, *span): answer for turn, answers in enumerate(by_turn) for span, answer in answers.items()}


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


def _said(text_or_messages: Checked) -> _Said:
    return [(None, text_or_messages)] if isinstance(text_or_messages, str) else _chat(text_or_messages).messages


def _like(messages: Sequence[Any], mended: Chat) -> list[Any]:
    """For `Message` objects, and for messages that have no text."""
    return [new if isinstance(old, Message) else old for old, new in zip(messages, mended.messages, strict=True)]
