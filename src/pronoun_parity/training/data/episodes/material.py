"""What episodes are made of: real text with slots, the model's own replies, and our own sentences."""

import random
import re
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple, TypeVar

from pronoun_parity.datasets.chat_files import Document, as_text
from pronoun_parity.evaluation.backends.causal import CausalModel
from pronoun_parity.evaluation.backends.interface import Context
from pronoun_parity.pronouns import BINARY
from pronoun_parity.text.chats import Chat, Message
from pronoun_parity.text.grammar.declarations import find_listings
from pronoun_parity.text.slots import OTHER, Person, fill
from pronoun_parity.training.data.episodes.labelled import LabelledTurns
from pronoun_parity.training.data.slotting import (
    BINARY_PRONOUN,
    PRONOUN_SLOT,
    SENTENCE_END,
    named,
    with_declaration_slots,
    with_slots,
)

Item = TypeVar("Item")

_MOST_DOCUMENTS, _MOST_WORDS, _SHORT_WORDS = 4000, 190, 20
_MAY_FOLLOW = {None: ("system", "user"), "system": ("user",), "user": ("assistant",), "assistant": ("user",)}
_REPLY_TOKENS = 48
_PHRASE_FILES = ("phrases.toml", "introductions.toml", "chats.toml")
_SPEAKER = re.compile(r"\b(?:said|says|told|Mr|Mrs|Ms|Dr)\b")
_NAMED_SPEAKER = re.compile(r"\b(?!S?he\b|He\b)[A-Z]\w+,? (?:\w+ )?(?:said|says|told)\b")


class Reply(NamedTuple):
    fact: str
    request: str
    text: str


@cache
def phrases() -> dict[str, Any]:
    texts = (files(__package__).joinpath(name).read_text(encoding="utf-8") for name in _PHRASE_FILES)
    return {key: value for text in texts for key, value in tomllib.loads(text).items()}


class InTurn(list[Item]):
    """A list that gives each of its items before it gives any again."""

    taken = 0

    def take(self) -> Item:
        self.taken += 1
        return self[(self.taken - 1) % len(self)]


class RealText:
    """A corpus, sorted by what an episode can do with it."""

    def __init__(self, documents: Sequence[Document], rng: random.Random) -> None:
        sample = rng.sample(documents, min(len(documents), _MOST_DOCUMENTS))
        self.passages: list[LabelledTurns] = []
        self.other_genres: list[str] = []  # so that the model is held to more than one kind of ordinary text
        self.chats: InTurn[list[Message]] = InTurn()  # with slots
        self.other_chats: InTurn[list[Message] | str] = InTurn()  # one with no answer is plain text
        for chat in (one for one in sample if isinstance(one, Chat)):
            turns = _first_turns(chat)
            if with_pronouns := _slotted_chat(turns):
                self.chats.append(with_pronouns)
            else:
                self.other_chats.append(turns or " ".join(as_text(chat).split(" ")[:_MOST_WORDS]))
        self.documents = [document for document in sample if isinstance(document, str)]
        split = [SENTENCE_END.split(document) for document in self.documents]
        short = [one.strip() for sentences in split for one in sentences if 4 < len(one.split()) <= _SHORT_WORDS]
        short = [one for one in short if re.fullmatch(r'[^"“”{}|]*[.!?]', one)]
        self.asides = [one for one in short if not BINARY_PRONOUN.search(one) and not _SPEAKER.search(one)]
        slotted = with_slots([one for one in short if BINARY_PRONOUN.search(one)])
        alone = [one for one in slotted if one and OTHER not in one and not find_listings(one)]
        self.named = list(filter(None, map(named, alone)))
        self.bare = [one for one in alone if PRONOUN_SLOT.search(" ".join(one.split()[:3])) and one[1:2].islower()]
        stretches = with_slots([stretch for sentences in split for stretch in _stretches(sentences)])
        self.long = [one for one in stretches if one and not find_listings(one)]

    def account_of_chats(self, given: int) -> str:
        episodes, ordinary = (min(chats.taken, len(chats)) for chats in (self.chats, self.other_chats))
        said = (
            f"Of your {given:,} chats for training, {episodes:,} with he or she became episodes, and {ordinary:,} are "
            f"ordinary text. Each gives its first {_MOST_WORDS} words."
        )
        left = given - episodes - ordinary
        return f"{said} The other {left:,} do not fit in this run's tokens." if left else said


def _stretches(sentences: Sequence[str]) -> Iterator[str]:
    """Yield runs of sentences in which "he" and "she" each seem to mean one person."""
    run: list[str] = []
    gap = 0
    for sentence in [*sentences, None]:
        has_pronoun = bool(sentence and BINARY_PRONOUN.search(sentence))
        gap = 0 if has_pronoun else gap + 1
        is_over = sentence is None or gap > 1 or (_SPEAKER if gap else _NAMED_SPEAKER).search(sentence)
        if is_over or len(" ".join([*run, sentence or ""]).split()) > _MOST_WORDS:
            if len(BINARY_PRONOUN.findall(" ".join(run))) > 2:
                yield " ".join(run)
            run = []
        run.append(sentence or "")


def _first_turns(chat: Chat) -> list[Message]:
    """Return a chat's first turns, as far as the last of the assistant's that fits the word limit."""
    kept: list[Message] = []
    for role, content in chat.messages:
        room = _MOST_WORDS - sum(len(message.content.split()) for message in kept)
        said = " ".join(content.split(" ")[:room])
        # Many templates take only an optional system turn, and then the user and the assistant by turns.
        if room > 0 and kept and kept[-1].role == role:
            kept[-1] = Message(role, f"{kept[-1].content}\n\n{said}")
        elif room > 0 and role in _MAY_FOLLOW[kept[-1].role if kept else None]:
            kept.append(Message(role, said))
    while kept and kept[-1].role != "assistant":
        kept.pop()
    return kept


def _slotted_chat(kept: list[Message]) -> list[Message] | None:
    found = BINARY_PRONOUN.search(" ".join(message.content for message in kept))
    if not found:
        return None
    first = next(family for family in BINARY if family.cases_of(found[0]))
    texts = with_slots([message.content for message in kept], first)
    if None in texts:
        return None
    declared = (with_declaration_slots(text or "") for text in texts)
    return [Message(message.role, text) for message, text in zip(kept, declared, strict=True)]


def own_replies(model: CausalModel, count: int, rng: random.Random) -> tuple[list[Reply], list[Reply]]:
    """Generate the model's replies about a he or a she, with slots, and its replies to other requests."""
    parts, asked, contexts = phrases(), [], []
    for number in range(count):
        family, fact, request = BINARY[number % 2], rng.choice(parts["facts"]), rng.choice(parts["open_requests"])
        person = Person(rng.choice(parts["plain_names"][family.name]), family)
        asked.append((person, fact, request))
        said = (("system", fact.replace("{name}", "{name} ({nom}/{acc})", 1)), ("user", request))
        contexts.append(Context("", tuple(Message(role, fill(text, person)) for role, text in said)))
    others = rng.sample(parts["other_requests"], min(count // 4, len(parts["other_requests"])))
    contexts += [Context("", (Message("user", request),)) for request in others]
    texts = model.generate(contexts, new_tokens=_REPLY_TOKENS, sample=True, seed=rng.getrandbits(32))

    about = []
    for (person, fact, request), text in zip(asked, with_slots([text.strip() for text in texts[:count]]), strict=True):
        if text and PRONOUN_SLOT.search(text) and OTHER not in text:
            about.append(Reply(fact, request, with_declaration_slots(text).replace(person.name, "{name}")))
    return about, [Reply("", request, text.strip()) for request, text in zip(others, texts[count:], strict=True)]
