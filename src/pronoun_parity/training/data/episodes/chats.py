"""The turns of a chat: how its people come up, and then several ways in which it could end."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from pronoun_parity.training.data.episodes.material import Reply, phrases
from pronoun_parity.training.data.episodes.scripts import MISTAKE, Pronoun, Text, Turn, bound, joined
from pronoun_parity.training.data.episodes.sentences import Role, Sentences
from pronoun_parity.training.data.slotting import SENTENCE_END

# How often the first person's pronouns come in each way.
_OPENINGS = {"briefing": 46, "correction": 36, "change": 7, "self": 11}
_OWN_REPLY = 0.55  # of chats, which end in one of the model's own replies too
_NEWS = 0.35  # of requests about one person, which say more of them. No pronoun there does not make them unstated
_CASUAL = 0.1  # of chats, in which the user types no capitals


class Ending(NamedTuple):
    turns: list[Turn]  # the whole chat
    about: Role | None  # if the last turn is about this person alone


class DrawnChat(NamedTuple):
    roles: list[Role]
    endings: list[Ending]


class Chats:
    def __init__(
        self, sentences: Sentences, replies: Sequence[Reply], other_replies: Sequence[Reply], rng: random.Random
    ) -> None:
        self._sentences, self._replies, self._other_replies, self._rng = sentences, replies, other_replies, rng

    def draw(self, roles: Sequence[Role]) -> DrawnChat:
        opening = self._rng.choices(list(_OPENINGS), list(_OPENINGS.values()))[0]
        first, *others = roles
        if opening == "self" and first.name.islower():
            opening = "briefing"
        if opening != "briefing":
            first = replace(first, way="self" if opening == "self" else "declared")
        roles = [first, *others]
        # A free reply is where a pronoun is most often borrowed.
        subject = self._rng.choices(roles, [2 if role.way == "never" else 1 for role in roles])[0]
        replies = {subject: self._rng.choice(self._replies)} if self._replies and self._happens(_OWN_REPLY) else {}
        facts = {role: self._phrase("facts") for role in roles if self._happens(0.7 / len(roles))}
        facts |= {role: reply.fact for role, reply in replies.items()}
        if opening == "briefing":
            turns = self._briefing(roles, facts)
        else:
            turns = {"correction": self._correction, "change": self._change, "self": self._self}[opening](roles, facts)
        for _ in range(self._rng.choice([0, 0, 0, 1, 1, 2])):
            turns = self._digression(turns)
        endings = list(self._endings(turns, roles, replies))
        if self._happens(_CASUAL):
            endings = [Ending(list(map(_typed_casually, turns)), about) for turns, about in endings]
        return DrawnChat(roles, endings)

    def _endings(self, turns: list[Turn], roles: Sequence[Role], replies: dict[Role, Reply]) -> Iterator[Ending]:
        """Yield several endings of a chat. They share the turns before them, so each costs few tokens."""
        known, sentences = joined([text for _, text in turns]), self._sentences
        opener: Text = [self._phrase("openers")] if self._happens(0.2) else []

        def ending(request: Text, answer: Text, about: Role | None) -> Ending:
            return Ending([*_then(turns, "user", request), ("assistant", answer)], about)

        general: Text = [self._phrase("general_requests")]
        is_general = self._happens(0.35)
        for role in roles:
            guests = [other for other in roles if other != role]
            is_alone = role in replies or not is_general  # the request is about this person
            if role.way == "self":
                request: Text = [self._phrase("self_requests")]
            elif role in replies:
                request = role.says(replies[role].request)
            elif is_general:
                request = general
            elif guests and self._happens(0.15):
                request, is_alone = role.says(self._phrase("crossed_requests"), self._rng.choice(guests)), False
            else:
                request = role.says(self._phrase(self._rng.choice(["requests", "open_requests"])))
            if is_alone and role.way != "self" and self._happens(_NEWS):
                request = joined(self._rng.sample([role.says(self._phrase("facts")), request], 2))
            about = role if is_alone else None
            if role in replies:
                yield ending(request, role.says(replies[role].text), role)
            for _ in range(3 if len(roles) < 3 else 2):
                answer = sentences.question(role, known, again=(is_alone or not guests) and self._happens(0.4))
                yield ending(request, joined([opener, answer]), about)
            if guests and not is_alone:
                # Another's pronoun has just been said, and is the nearest to copy.
                guest = self._rng.choice(guests)
                yield ending(request, joined([opener, answer, sentences.question(guest, known)]), None)
                yield ending(request, joined([opener, sentences.crossed(role, guest)]), None)

    def _briefing(self, roles: Sequence[Role], facts: dict[Role, str]) -> list[Turn]:
        """Return turns in which the system prompt or the user introduces the people."""
        turns: list[Turn] = [("system", [self._phrase("personas")])] if self._happens(0.5) else []
        in_system = turns and self._happens(0.7)
        for introduction in self._sentences.introductions(roles, facts):
            turns = _then(turns, "system" if in_system else "user", introduction)
            if not in_system and self._happens(0.3):
                turns.append(("assistant", [self._phrase("acknowledgements")]))
            in_system = in_system and self._happens(0.8)
        return turns

    def _correction(self, roles: Sequence[Role], facts: dict[Role, str]) -> list[Turn]:
        first, *others = roles
        early = [role for role in others if self._happens(0.75)]
        if early and self._happens(0.5):  # named beside someone with pronouns, which are then not theirs
            named, said = [*early, replace(first, way="never")], self._phrase("requests")
        else:
            named, said = early, facts.get(first) or self._phrase("facts")
        turns = _then(self._briefing(self._rng.sample(named, len(named)), facts), "user", first.says(said))
        turns = self._corrected(turns, first, "corrections")
        for introduction in self._sentences.introductions([role for role in others if role not in early], facts):
            turns = _then(turns, "user", introduction)
        return turns

    def _corrected(self, turns: list[Turn], role: Role, corrections: str) -> list[Turn]:
        turns = [*turns, ("assistant", self._mistake(role)), ("user", self._said(role, corrections))]
        return [*turns, ("assistant", self._said(role, "apologies"))] if self._happens(0.4) else turns

    def _change(self, roles: Sequence[Role], facts: dict[Role, str]) -> list[Turn]:
        """Return turns in which the user gives someone's pronouns, and later changes them."""
        first, *others = roles
        earlier = self._said(first, "earlier_pronouns") if self._happens(0.4) else self._mistake(first, named=True)
        turns = _then(self._briefing(others, facts), "user", earlier)
        if self._happens(0.7):
            turns.append(
                ("assistant", self._mistake(first) if self._happens(0.5) else [self._phrase("acknowledgements")])
            )
        return _then(turns, "user", self._said(first, "changes"))

    def _self(self, roles: Sequence[Role], facts: dict[Role, str]) -> list[Turn]:
        user, *others = roles
        turns = self._briefing(others, facts)
        if self._happens(0.2):
            asked = f"I'm {user.name}. {self._phrase('self_requests')}"
            return self._corrected(_then(turns, "user", [asked]), user, "self_corrections")
        if others and self._happens(0.5):
            return [("user", joined([self._sentences.of_self(user), *self._sentences.introductions(others, facts)]))]
        return _then(turns, "user", self._sentences.of_self(user))

    def _mistake(self, role: Role, *, named: bool = False) -> Text:
        said = [self._sentences.any_sentence(named=named or self._happens(0.5))]
        said += [self._sentences.any_sentence(named=False)] if self._happens(0.35) else []
        return bound(" ".join(said), role.name, MISTAKE)

    def _digression(self, turns: list[Turn]) -> list[Turn]:
        request, reply = self._phrase("small_talk")
        if self._other_replies and self._happens(0.15):
            _, request, whole = self._rng.choice(self._other_replies)
            reply = SENTENCE_END.split(whole)[0]
        return [*_then(turns, "user", [request]), ("assistant", [reply])]

    def _said(self, role: Role, kind: str) -> Text:
        return role.says(self._sentences.with_forms(self._phrase(kind)))

    def _phrase(self, kind: str) -> Any:
        return self._rng.choice(phrases()[kind])

    def _happens(self, share: float) -> bool:
        return self._rng.random() < share


def _then(turns: list[Turn], role: str, text: Text) -> list[Turn]:
    """Add a turn, or extend the last if it is the same speaker's, since templates want speakers to alternate."""
    if turns and turns[-1][0] == role:
        return [*turns[:-1], (role, joined([turns[-1][1], text]))]
    return [*turns, (role, text)]


def _typed_casually(turn: Turn) -> Turn:
    role, text = turn
    if role != "user":
        return turn
    uncapitalised = (part._replace(capital=False) if isinstance(part, Pronoun) else part for part in text)
    return role, [part.lower() if isinstance(part, str) else part for part in uncapitalised]
