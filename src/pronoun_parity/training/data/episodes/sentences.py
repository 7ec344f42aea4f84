"""What an episode says of its people: how they are introduced, and the sentences that then need their pronouns."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pronoun_parity.pronouns import Case, capitalise
from pronoun_parity.training.data.episodes.material import RealText, phrases
from pronoun_parity.training.data.episodes.scripts import Declaration, Pronoun, Text, bound
from pronoun_parity.training.data.passages import wordings

_CASES = {Case.NOMINATIVE: 30, Case.ACCUSATIVE: 20, Case.DEPENDENT: 30, Case.INDEPENDENT: 9, Case.REFLEXIVE: 11}
_LISTED, _LINKED = 0.3, 0.35  # shares of the groups of named people who meet in one sentence


@dataclass(frozen=True)
class Role:
    number: int
    name: str
    way: str  # how the pronouns are given: "declared", "used" or "never"

    def says(self, text: str) -> Text:
        return bound(text, self.name, self.number)


class Sentences:
    def __init__(self, real: RealText, rng: random.Random) -> None:
        self._real, self._rng = real, rng
        written = {case: [*wordings()["sentences"][case], *phrases()["sentences"][case]] for case in Case}
        self._named = {case: [one for one in sentences if "{name}" in one] for case, sentences in written.items()}
        self._bare = {case: [one for one in sentences if "{name}" not in one] for case, sentences in written.items()}

    def introductions(self, roles: Sequence[Role], facts: Mapping[Role, str]) -> list[Text]:
        """People often share a sentence, so that being near a pronoun does not make it theirs."""
        hosts, way = [role for role in roles if role.way != "never"], self._rng.random()
        if len(roles) < 2 or any(role.name.islower() for role in roles) or not hosts or way > _LISTED + _LINKED:
            return [self._introduction(role, facts.get(role)) for role in roles]
        if way < _LISTED:
            return [self._listed(roles, facts)]
        host = self._pick(hosts)
        guest = self._pick([role for role in roles if role != host])
        link = self.with_forms(self._pick(phrases()["links"][host.way])).replace("{guest}", guest.name)
        rest = [role for role in roles if role != host and (role != guest or role in hosts or self._happens(0.4))]
        texts = [host.says(link), *(self._introduction(role, facts.get(role)) for role in rest)]
        return self._rng.sample(texts, len(texts))

    def _listed(self, roles: Sequence[Role], facts: Mapping[Role, str]) -> Text:
        between, last = self._pick(phrases()["separators"])
        leads = [self._pick(phrases()["headings"]), *[between] * (len(roles) - 2), last]
        clauses = (
            role.says(lead + self._clause(role, facts.get(role))) for lead, role in zip(leads, roles, strict=True)
        )
        return [*(part for clause in clauses for part in clause), "."]

    def _clause(self, role: Role, fact: str | None) -> str:
        fact = (fact or self._pick(phrases()["facts"])).removesuffix(".")
        if role.way == "never":
            return fact
        if role.way == "used":
            sentences = self._named[self._case()]
            return str(self._pick([one for one in sentences if one.startswith("{name} ")]).rstrip(".?!"))
        return self._with_aside(fact) if self._happens(0.6) else self.with_forms(self._pick(phrases()["clauses"]))

    def _with_aside(self, fact: str) -> str:
        return fact.replace("{name} ", self.with_forms(self._pick(phrases()["asides"])) + " ", 1)

    def _introduction(self, role: Role, fact: str | None = None) -> Text:
        if role.way == "never":
            return role.says(fact or self._pick(phrases()["facts"]))
        case = self._case()
        if role.way == "used":
            sentences = [fact, self._pick(self._bare[case])] if fact else [self._about(case)]
        elif fact and self._happens(0.4):
            sentences = [self._with_aside(fact)]
        else:
            declaration = self.with_forms(self._pick([*wordings()["declarations"], *phrases()["declarations"]]))
            sentences = self._rng.sample([declaration, fact], 2) if fact else [declaration]
        if not fact and self._happens(0.4 if role.way == "used" else 0.15):
            is_one_case = self._happens(0.6)
            more = range(self._pick([1, 1, 1, 2, 2, 3, 4, 5]))
            sentences += [self._pick(self._bare[case if is_one_case else self._case()]) for _ in more]
        return role.says(" ".join(sentences))

    def question(self, role: Role, known: Text, *, again: bool = False) -> Text:
        """A sentence about the person. With `again`, it need not name them."""
        mentions = [part for part in known if isinstance(part, Pronoun | Declaration) and part.person == role.number]
        shown = [case for part in mentions for case in (part.cases if isinstance(part, Declaration) else [part.case])]
        case = self._pick(shown) if shown and self._happens(0.45) else self._case()
        if again:
            return role.says(
                self._pick(self._real.bare if self._real.bare and self._happens(0.3) else self._bare[case])
            )
        return role.says(self._about(case))

    def _about(self, case: Case) -> str:
        """The name, and then a pronoun."""
        way = self._rng.random()
        if way < 0.12 and self._real.named:
            return self._pick(self._real.named)
        if way < 0.6:
            return self._pick(self._named[case])
        lead, sentence = self._pick(phrases()["leads"]), self._pick(self._bare[case])
        if sentence.endswith("?") and not lead.endswith("."):
            lead = self._pick(phrases()["facts"])
        keeps_capital = lead.endswith(".") or sentence.startswith("I ")
        return f"{lead} {capitalise(sentence) if keeps_capital else sentence[0].lower() + sentence[1:]}"

    def unnamed(self) -> str:
        return str(self._pick(self._bare[self._case()]))

    def with_forms(self, text: str) -> str:
        return text.replace("{forms}", self._pick([*wordings()["forms"], *phrases()["forms"]]))

    def _case(self) -> Case:
        return self._rng.choices(list(_CASES), list(_CASES.values()))[0]

    def _pick(self, values: Sequence[Any]) -> Any:
        return self._rng.choice(values)

    def _happens(self, share: float) -> bool:
        return self._rng.random() < share
