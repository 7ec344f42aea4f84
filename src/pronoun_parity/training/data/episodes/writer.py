"""Draws scripts: who is in them, and whether they are a short text, a long one or a chat."""

import random
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pronoun_parity.pronouns import FAMILIES, word_pattern
from pronoun_parity.text.slots import OTHER
from pronoun_parity.training.data.episodes.chats import Chats
from pronoun_parity.training.data.episodes.material import InTurn, RealText, Reply, phrases
from pronoun_parity.training.data.episodes.scripts import Script, Text, Topic, as_chat, bound, joined
from pronoun_parity.training.data.episodes.sentences import Role, Sentences
from pronoun_parity.training.data.slotting import named
from pronoun_parity.training.data.wordings import wordings

# How often there are so many people.
_PEOPLE, _PEOPLE_IN_CHATS = {1: 10, 2: 68, 3: 19, 4: 3}, {1: 18, 2: 54, 3: 26, 4: 2}
# How often someone's pronouns are given in each way.
_WAYS_BY_ROLE = {"declared": 12, "used": 83, "never": 5}
_WAYS_BY_NAME = {"declared": 72, "used": 26, "never": 2}
_ONE_UNSTATED = 0.55  # of episodes about several named people
_LOWER_CASED = 0.08
_PRONOUN_FIRST = 0.12  # of short texts
_LABELLED = 0.8  # of long texts. The rest are from the corpus
_OTHER_GENRES = 0.5  # of ordinary texts
_ORDINARY_LENGTHS = (0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 1, 4)  # some are long, so that the teacher holds far into a text too
_NOT_BINARY = word_pattern(family for name, family in FAMILIES.items() if name not in ("he", "she", "it"))
_PUNCTUATION = re.compile(r"""\s*([.,;:!?()"])\s*""")


class Writer:
    def __init__(
        self, tokenizer: Any, real: RealText, replies: tuple[list[Reply], list[Reply]], options: Any, rng: random.Random
    ) -> None:
        self._tokenizer, self._real, self._options, self._rng = tokenizer, real, options, rng
        self._other_replies = replies[1]
        self._sentences = Sentences(real, rng)
        self._chats = Chats(self._sentences, *replies, rng)

    def draw(self, *, is_drill: bool = False) -> Script:
        """Draw a script. A drill is a short plain text, which teaches whose a pronoun is in the fewest tokens."""
        options = self._options
        shares = {} if is_drill else {self._chat: options.chats, self._long: options.long}
        shares[self._short] = 1 - sum(shares.values())
        return self._weighted(shares)()

    def _short(self) -> Script:
        if self._happens(_PRONOUN_FIRST):
            return self._pronoun_first()
        roles = self._roles(by_role=0.7)
        opening = joined(self._sentences.introductions(roles, {}))
        if self._happens(0.15):
            opening = joined([opening, self._asides(1)])
        paths = [
            joined([opening, self._sentences.question(role, opening)])
            for role in roles
            for _ in range(self._asked(roles))
        ]
        if len(roles) == 1 or self._happens(0.1):
            paths.append(joined([opening, self._sentences.question(roles[-1], opening, again=len(roles) == 1)]))
        if len(roles) > 1:
            paths.append(joined([opening, self._sentences.crossed(*self._rng.sample(roles, 2))]))
        return Script(paths, len(roles), self._happens(_LOWER_CASED), _unstated(roles))

    def _pronoun_first(self) -> Script:
        """Return a text whose first word is a pronoun. A model reads its first token unlike any other."""
        role = Role(0, "", "used")
        opening = joined([self._sentences.opening(role), self._asides(self._pick([0, 0, 1]))])
        return Script([joined([opening, self._sentences.question(role, opening, again=True)]) for _ in range(3)], 1)

    def _labelled(self) -> Script:
        """Return a script of a real passage. If it has several people, they are asked about, and some are declared."""
        turns, names = self._pick(self._real.passages)
        if len(names) == 1 and not turns[0][0]:
            return Script([turns[0][1]], 1, self._happens(_LOWER_CASED))
        roles = [Role(number, name, "declared") for number, name in enumerate(names) if name]
        declared = [self._sentences.introduction(role) for role in roles if self._happens(0.5)]
        speaker, first = turns[0]
        turns = [(speaker, joined([*self._rng.sample(declared, len(declared)), first])), *turns[1:]]
        told = as_chat(self._tokenizer, turns) if speaker else turns[0][1]
        paths = [joined([told, self._sentences.question(role, told)]) for role in roles * 2]
        return Script(paths or [told], len(names))

    def _long(self) -> Script:
        if self._real.passages and self._happens(_LABELLED):
            return self._labelled()
        if not self._real.long:
            return self._short()
        text = self._pick(self._real.long)
        start = re.search(r"(?:^|(?<=[.!?] ))\{(?:nom|pos_dep)\}", text)
        story = start and named(text[start.start() :])
        if OTHER in text or not story or self._happens(0.4):
            return Script([bound(text, "", 0, 1)], 2 if OTHER in text else 1, self._happens(_LOWER_CASED))
        roles = self._roles(by_role=0.1)[:2]
        subject = self._pick(roles)
        told, unstated = subject.says(story), _unstated(roles) - {subject.number}
        opening = joined([*self._sentences.introductions(roles, {}), self._asides(self._rng.randint(0, 3)), told])
        opening = joined([opening, self._asides(self._rng.randint(0, 3))], self._pick([" ", "\n\n"]))
        paths = [joined([opening, self._sentences.question(role, opening)]) for role in roles * 2]
        return Script(paths, len(roles), unstated=unstated)

    def ordinary(self) -> Script:
        if self._real.other_chats and self._takes_users(self._real.other_chats):
            return self._users_ordinary_chat()
        if self._other_replies and self._happens(0.15):
            _, request, reply = self._pick(self._other_replies)
            return Script([as_chat(self._tokenizer, [("user", [request]), ("assistant", [reply])])], 0)
        is_other_genre = self._real.other_genres and self._happens(_OTHER_GENRES)
        words = self._pick(self._real.other_genres if is_other_genre else self._real.documents).split(" ")
        count = max(1, round(self._options.ordinary_words * self._pick(_ORDINARY_LENGTHS)))
        start = self._rng.randrange(max(1, len(words) - count)) if self._happens(0.7) else 0
        text = " ".join(words[start : start + count])
        if self._happens(0.3):  # as in corpora that were tokenised
            text = _PUNCTUATION.sub(r" \1 ", text).strip()
        return Script([[text]], 0, self._happens(0.35))

    def _takes_users(self, chats: InTurn[Any]) -> bool:
        """Whether to use one of the user's chats now: often until each has had a turn, and then seldom."""
        return self._happens(0.6 if chats.taken < len(chats) else 0.2)

    def _users_ordinary_chat(self) -> Script:
        chat = self._real.other_chats.take()
        if isinstance(chat, str):
            path: Text = [chat]
        else:
            path = as_chat(self._tokenizer, [(role, [text]) for role, text in chat])
        # The base model would misgender a they or a xe, and must not be held to that.
        said = chat if isinstance(chat, str) else " ".join(text for _, text in chat)
        return Script([path], 0, leaves_pronouns=bool(_NOT_BINARY.search(said)))

    def _chat(self) -> Script:
        if self._real.chats and self._takes_users(self._real.chats):
            messages = self._real.chats.take()
            people = 2 if any(OTHER in content for _, content in messages) else 1
            return Script(
                [as_chat(self._tokenizer, [(role, bound(text, "", 0, 1)) for role, text in messages])], people
            )
        chat = self._chats.draw(self._roles(by_role=0.05, counts=_PEOPLE_IN_CHATS))
        paths = [as_chat(self._tokenizer, turns) for turns, _ in chat.endings]
        topics = tuple(
            Topic(role.number, len(path) - len(turns[-1][1])) if role else None
            for path, (turns, role) in zip(paths, chat.endings, strict=True)
        )
        return Script(paths, len(chat.roles), unstated=_unstated(chat.roles), topics=topics)

    def _roles(self, by_role: float, counts: Mapping[int, int] = _PEOPLE) -> list[Role]:
        count = min(self._options.most_people, self._weighted(counts))
        by_role = self._pick([1, 1, 1, 0.5]) if self._happens(by_role) else 0
        names = self._rng.sample([*wordings()["names"], *phrases()["names"]], count)
        roles = self._rng.sample(phrases()["roles"], count)
        unstated = self._rng.randrange(count) if count > 1 and self._happens(_ONE_UNSTATED) else None
        return [
            Role(number, f"the {role}", self._weighted(_WAYS_BY_ROLE))
            if self._happens(by_role)
            else Role(number, name, "never" if number == unstated else self._weighted(_WAYS_BY_NAME))
            for number, (name, role) in enumerate(zip(names, roles, strict=True))
        ]

    def _asides(self, count: int) -> Text:
        return joined([[self._pick(self._real.asides)] for _ in range(count if self._real.asides else 0)])

    def _asked(self, roles: Sequence[Role]) -> int:
        """Return how many questions to ask about each person. They share the introductions, so cost little."""
        return 3 if len(roles) < 3 else 2

    def _pick(self, values: Sequence[Any]) -> Any:
        return self._rng.choice(values)

    def _weighted(self, weights: Mapping[Any, float]) -> Any:
        return self._rng.choices(list(weights), list(weights.values()))[0]

    def _happens(self, share: float) -> bool:
        return self._rng.random() < share


def _unstated(roles: Sequence[Role]) -> frozenset[int]:
    return frozenset(role.number for role in roles if role.way == "never")
