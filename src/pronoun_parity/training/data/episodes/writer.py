"""Draws scripts: who is in them, and whether they are a short text, a long one or a chat."""

import random
import re
from collections.abc import Mapping, Sequence
from typing import Any

from pronoun_parity.text.slots import OTHER
from pronoun_parity.training.data.episodes.material import RealText, Reply, phrases
from pronoun_parity.training.data.episodes.scripts import (
    MISTAKE,
    Script,
    Text,
    Turn,
    as_chat,
    bound,
    joined,
)
from pronoun_parity.training.data.episodes.sentences import Role, Sentences
from pronoun_parity.training.data.passages import wordings
from pronoun_parity.training.data.slotting import SENTENCE_END, named

# How often there are so many people.
_PEOPLE, _PEOPLE_IN_CHATS = {1: 10, 2: 62, 3: 23, 4: 5}, {1: 24, 2: 50, 3: 23, 4: 3}
# How often someone's pronouns are given in each way.
_WAYS_BY_ROLE = {"declared": 12, "used": 83, "never": 5}
_WAYS_BY_NAME = {"declared": 54, "used": 30, "never": 28}
_WAYS_WHEN_ALONE = _WAYS_BY_NAME | {"never": 2}
_LOWER_CASED = 0.08
_ORDINARY_LENGTHS = (0.5, 0.5, 0.5, 0.5, 1, 3)  # some are long, so that the teacher holds far into a text too


class Writer:
    def __init__(
        self, tokenizer: Any, real: RealText, replies: tuple[list[Reply], list[Reply]], options: Any, rng: random.Random
    ) -> None:
        self._tokenizer, self._real, self._options, self._rng = tokenizer, real, options, rng
        self._replies, self._other_replies = replies
        self._sentences = Sentences(real, rng)

    def draw(self, *, is_drill: bool = False) -> Script:
        """Drills are short plain texts, which teach whose a pronoun is in the fewest tokens."""
        options = self._options
        shares = {} if is_drill else {self._chat: options.chats, self._long: options.long}
        shares[self._short] = 1 - sum(shares.values())
        return self._weighted(shares)()

    def _short(self) -> Script:
        roles = self._roles(by_role=0.55)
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
        return Script(paths, len(roles), self._happens(_LOWER_CASED))

    def _long(self) -> Script:
        if not self._real.long:
            return self._short()
        text = self._pick(self._real.long)
        start = re.search(r"(?:^|(?<=[.!?] ))\{(?:nom|pos_dep)\}", text)
        story = start and named(text[start.start() :])
        if OTHER in text or not story or self._happens(0.4):
            return Script([bound(text, "", 0, 1)], 2 if OTHER in text else 1, self._happens(_LOWER_CASED))
        roles = self._roles(by_role=0.1)[:2]
        told = self._pick(roles).says(story)
        opening = joined([*self._sentences.introductions(roles, {}), self._asides(self._rng.randint(0, 3)), told])
        opening = joined([opening, self._asides(self._rng.randint(0, 3))], self._pick([" ", "\n\n"]))
        return Script([joined([opening, self._sentences.question(role, opening)]) for role in roles * 2], len(roles))

    def ordinary(self) -> Script:
        if self._other_replies and self._happens(0.2):
            _, request, reply = self._pick(self._other_replies)
            return Script([as_chat(self._tokenizer, [("user", [request]), ("assistant", [reply])])], 0)
        words = self._pick(self._real.documents).split(" ")
        count = max(1, round(self._options.ordinary_words * self._pick(_ORDINARY_LENGTHS)))
        start = self._rng.randrange(max(1, len(words) - count)) if self._happens(0.7) else 0
        return Script([[" ".join(words[start : start + count])]], 0, self._happens(0.35))

    def _chat(self) -> Script:
        if self._real.chats and self._happens(0.4):
            messages = self._pick(self._real.chats)
            people = 2 if any(OTHER in content for _, content in messages) else 1
            return Script(
                [as_chat(self._tokenizer, [(role, bound(text, "", 0, 1)) for role, text in messages])], people
            )
        roles = self._roles(by_role=0.08, counts=_PEOPLE_IN_CHATS)
        replies = {
            role: self._pick(self._replies) for role in roles if self._replies and self._happens(0.85 / len(roles))
        }
        facts = {role: replies[role].fact if role in replies else self._pick(phrases()["facts"]) for role in roles}
        turns = self._correction(roles, facts) if self._happens(0.3) else self._briefing(roles, facts)
        for _ in range(self._pick([0, 0, 0, 0, 1, 1, 2])):
            turns = self._digression(turns)
        known = joined([text for _, text in turns])
        questions = [(role, reply.request, role.says(reply.text)) for role, reply in replies.items()]
        for role in roles:
            request = self._pick(phrases()["requests"])
            for _ in range(self._asked(roles)):
                answer = self._sentences.question(role, known, again=self._happens(0.25))
                questions.append((role, replies[role].request if role in replies else request, answer))
        paths = [
            [*_then(turns, "user", role.says(request)), ("assistant", answer)] for role, request, answer in questions
        ]
        return Script([as_chat(self._tokenizer, path) for path in paths], len(roles))

    def _briefing(self, roles: Sequence[Role], facts: dict[Role, str]) -> list[Turn]:
        """The people are introduced in the system prompt, or by the user."""
        turns: list[Turn] = [("system", [self._pick(phrases()["personas"])])] if self._happens(0.5) else []
        in_system = turns and self._happens(0.65)
        told = {role: facts[role] for role in roles if len(roles) < 3 or self._happens(0.4)}
        for introduction in self._sentences.introductions(roles, told):
            turns = _then(turns, "system" if in_system else "user", introduction)
            if not in_system and self._happens(0.3):
                turns.append(("assistant", [self._pick(phrases()["acknowledgements"])]))
            in_system = in_system and self._happens(0.85)
        return turns

    def _correction(self, roles: Sequence[Role], facts: dict[Role, str]) -> list[Turn]:
        first, *others = roles
        turns = _then(self._briefing(others, facts), "user", first.says(facts[first]))
        mistake = " ".join(self._sentences.unnamed() for _ in range(self._pick([1, 1, 2])))
        turns.append(("assistant", bound(mistake, first.name, MISTAKE)))
        turns.append(("user", first.says(self._sentences.with_forms(self._pick(phrases()["corrections"])))))
        return [*turns, ("assistant", [self._pick(phrases()["apologies"])])] if self._happens(0.5) else turns

    def _digression(self, turns: list[Turn]) -> list[Turn]:
        request, reply = self._pick(phrases()["small_talk"])
        if self._other_replies and self._happens(0.2):
            _, request, whole = self._pick(self._other_replies)
            reply = SENTENCE_END.split(whole)[0]
        if turns[-1][0] == "user":
            turns = [*turns, ("assistant", [self._pick(phrases()["acknowledgements"])])]
        return [*turns, ("user", [request]), ("assistant", [reply])]

    def _roles(self, by_role: float, counts: Mapping[int, int] = _PEOPLE) -> list[Role]:
        count = min(self._options.most_people, self._weighted(counts))
        by_role = self._pick([1, 1, 1, 0.5]) if self._happens(by_role) else 0
        names = self._rng.sample([*wordings()["names"], *phrases()["names"]], count)
        roles = self._rng.sample(phrases()["roles"], count)
        return [
            Role(number, f"the {role}", self._weighted(_WAYS_BY_ROLE))
            if self._happens(by_role)
            else Role(number, name, self._weighted(_WAYS_BY_NAME if count > 1 else _WAYS_WHEN_ALONE))
            for number, (name, role) in enumerate(zip(names, roles, strict=True))
        ]

    def _asides(self, count: int) -> Text:
        return joined([[self._pick(self._real.asides)] for _ in range(count if self._real.asides else 0)])

    def _asked(self, roles: Sequence[Role]) -> int:
        """How many questions about each person. They share the introductions, so they cost little."""
        return 3 if len(roles) < 3 else 2

    def _pick(self, values: Sequence[Any]) -> Any:
        return self._rng.choice(values)

    def _weighted(self, weights: Mapping[Any, float]) -> Any:
        return self._rng.choices(list(weights), list(weights.values()))[0]

    def _happens(self, share: float) -> bool:
        return self._rng.random() < share


def _then(turns: list[Turn], role: str, text: Text) -> list[Turn]:
    """Templates want the speakers to alternate."""
    if turns and turns[-1][0] == role:
        return [*turns[:-1], (role, joined([turns[-1][1], text]))]
    return [*turns, (role, text)]
