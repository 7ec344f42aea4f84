"""What an episode says of its people: how they are introduced, and the sentences that then need their pronouns."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pronoun_parity.pronouns import Case, capitalise
from pronoun_parity.training.data.episodes.material import RealText, phrases
from pronoun_parity.training.data.episodes.scripts import Declaration, Pronoun, Text, bound, joined
from pronoun_parity.training.data.wordings import wordings

_CASES = {Case.NOMINATIVE: 27, Case.ACCUSATIVE: 29, Case.DEPENDENT: 27, Case.INDEPENDENT: 8, Case.REFLEXIVE: 9}
# How often named people meet in each way. Many share a sentence, so that being near a pronoun does not make it theirs.
_MEETINGS = {"apart": 18, "listed": 15, "linked": 20, "paired": 25, "grouped": 16, "recorded": 6}
_CAPITALISED = 0.06  # of declarations: She/Her


@dataclass(frozen=True)
class Role:
    number: int
    name: str
    way: str  # how the pronouns are given: "declared", "used", "never", or "self" for the user's own

    def says(self, text: str, guest: "Role | None" = None) -> Text:
        if guest:
            text = text.replace("{guest}", capitalise(guest.name) if text.startswith("{guest}") else guest.name)
        return bound(text, self.name, self.number)


class Sentences:
    def __init__(self, real: RealText, rng: random.Random) -> None:
        self._real, self._rng = real, rng
        written = {case: [*wordings()["sentences"][case], *phrases()["sentences"][case]] for case in Case}
        self._named = {case: [one for one in sentences if "{name}" in one] for case, sentences in written.items()}
        self._bare = {case: [one for one in sentences if "{name}" not in one] for case, sentences in written.items()}
        bare = [*self._bare[Case.NOMINATIVE], *self._bare[Case.DEPENDENT], *real.bare]
        self._openings = [one for one in bare if one.startswith(("{nom}", "{pos_dep}"))]

    def introductions(self, roles: Sequence[Role], facts: Mapping[Role, str]) -> list[Text]:
        meeting = self._rng.choices(list(_MEETINGS), list(_MEETINGS.values()))[0]
        can_meet = len(roles) > 1 and not any(role.name.islower() for role in roles)
        if meeting == "apart" or not can_meet or all(role.way == "never" for role in roles):
            texts = [self.introduction(role, facts.get(role)) for role in roles]
        elif meeting == "listed":
            texts = [self._listed(roles, facts)]
        else:
            ways = {
                "linked": self._linked,
                "paired": self._paired,
                "grouped": self._grouped,
                "recorded": self._recorded,
            }
            texts = ways[meeting](self._rng.sample(roles, len(roles)), facts)
        if self._happens(_CAPITALISED):
            return [[p._replace(capital=True) if isinstance(p, Declaration) else p for p in text] for text in texts]
        return texts

    def _linked(self, roles: Sequence[Role], facts: Mapping[Role, str]) -> list[Text]:
        host = next(role for role in roles if role.way != "never")
        guest = min((role for role in roles if role != host), key=lambda role: role.way != "never")
        link = host.says(self.with_forms(self._pick(phrases()["links"][host.way])), guest)
        rest = [role for role in roles if role != host and (role != guest or role.way != "never" or self._happens(0.2))]
        texts = [link, *(self.introduction(role, facts.get(role)) for role in rest)]
        return self._rng.sample(texts, len(texts))

    def _paired(self, roles: Sequence[Role], facts: Mapping[Role, str]) -> list[Text]:
        return self._in_one_sentence(self._pick(phrases()["pairs"]).format(first="{0}", second="{1}"), roles, facts)

    def _grouped(self, roles: Sequence[Role], facts: Mapping[Role, str]) -> list[Text]:
        *most, last = (f"{{{number}}}" for number in range(len(roles)))
        everyone = ", ".join(most) + self._pick([" and ", " and ", " and ", " & ", " plus "]) + last
        return self._in_one_sentence(self._pick(phrases()["groups"]).format(everyone=everyone), roles, facts)

    def _in_one_sentence(self, frame: str, roles: Sequence[Role], facts: Mapping[Role, str]) -> list[Text]:
        """Put people in the numbered places of a sentence. Other people, and pronouns that it lacks, come after it."""
        waiting = {f"{{{number}}}": role for number, role in enumerate(roles)}
        sentence: Text = []
        for piece in filter(None, re.split(r"(\{\d\})", frame)):
            if not (role := waiting.get(piece)):
                sentence.append(piece)
                continue
            has_aside = role.way == "declared" and self._happens(0.85)
            mention = self.with_forms(self._pick(phrases()["asides"])) if has_aside else "{name}"
            mention = self._with_relation(mention, 0.2)
            sentence += role.says(mention if sentence else capitalise(mention))
            if has_aside or role.way == "never":
                del waiting[piece]
        return [sentence, *(self.introduction(role, facts.get(role)) for role in waiting.values())]

    def _recorded(self, roles: Sequence[Role], facts: Mapping[Role, str]) -> list[Text]:
        heading, with_pronouns, without = self._pick(phrases()["records"])
        rows = [role.says(self.with_forms(with_pronouns if role.way == "declared" else without)) for role in roles]
        used = [self.introduction(role, facts.get(role)) for role in roles if role.way == "used"]
        return [[heading, *joined(rows, "\n"), "\n"], *used]

    def _with_relation(self, text: str, share: float) -> str:
        """Put a relation before a leading name, in `share` of cases: "my cousin Al"."""
        fits = text.startswith("{name}") and "{relation}" not in text and self._happens(share)
        return f"{self._pick(phrases()['relations'])} {text}" if fits else text

    def of_self(self, role: Role) -> Text:
        said = [self.with_forms(self._pick(phrases()["selves"])), self._pick(phrases()["self_facts"])]
        return role.says(" ".join(said[: self._pick([1, 2])]))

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

    def introduction(self, role: Role, fact: str | None = None) -> Text:
        if role.way == "never":
            fact = self._pick(phrases()["unknowns"]) if self._happens(0.25) else fact or self._pick(phrases()["facts"])
            return role.says(self.with_forms(fact))
        case = self._case()
        if role.way == "used":
            sentences = [self._first_use(role, case, fact)]
        elif fact and self._happens(0.4):
            sentences = [self._with_aside(fact)]
        else:
            declaration = self.with_forms(self._pick([*wordings()["declarations"], *phrases()["declarations"]]))
            sentences = self._rng.sample([declaration, fact], 2) if fact else [declaration]
        if not fact and self._happens(0.5 if role.way == "used" else 0.15):
            is_one_case = self._happens(0.6)
            more = range(self._pick([1, 1, 2, 2, 3, 4, 4, 5]))
            sentences += [self._pick(self._bare[case if is_one_case else self._case()]) for _ in more]
        return role.says(capitalise(self._with_relation(" ".join(sentences), 0 if role.name.islower() else 0.15)))

    def _first_use(self, role: Role, case: Case, fact: str | None) -> str:
        """Return a text that introduces someone, and shows their pronouns only by using one."""
        if fact:
            return self._led(fact.removesuffix(".") + self._pick(phrases()["joints"]), case)
        if not role.name.islower() and self._happens(0.35):
            return self._led(self.with_forms(self._pick(phrases()["arrivals"])), case)
        return self._about(case)

    def question(self, role: Role, known: Text, *, again: bool = False) -> Text:
        """Return a sentence about the person that needs a pronoun. With `again`, it need not name them."""
        mentions = [part for part in known if isinstance(part, Pronoun | Declaration) and part.person == role.number]
        shown = [case for part in mentions for case in (part.cases if isinstance(part, Declaration) else [part.case])]
        case = self._pick(shown) if shown and self._happens(0.45) else self._case()
        if again:
            return role.says(
                self._pick(self._real.bare if self._real.bare and self._happens(0.12) else self._bare[case])
            )
        return role.says(self._about(case))

    def opening(self, role: Role) -> Text:
        """Return a sentence that starts with the person's pronoun."""
        return role.says(self._pick(self._openings))

    def crossed(self, role: Role, guest: Role) -> Text:
        """Return a sentence that names both people, with a pronoun of the first."""
        return role.says(self._pick(phrases()["crossed"]), guest)

    def _about(self, case: Case) -> str:
        """Return a text that has the person's name, and then a pronoun."""
        way = self._rng.random()
        if way < 0.05 and self._real.named:
            return self._pick(self._real.named)
        if way < 0.6:
            return self._pick(self._named[case])
        return self._led(self._pick(phrases()["facts" if way < 0.66 else "leads"]), case)

    def _led(self, lead: str, case: Case) -> str:
        """Go on from a lead that has the name, with a sentence that has only a pronoun."""
        is_whole = lead.endswith((".", "!"))
        sentence = self._pick([one for one in self._bare[case] if is_whole or _is_statement(one)])
        keeps_capital = is_whole or sentence.startswith(("I ", "I'"))
        return f"{lead} {capitalise(sentence) if keeps_capital else sentence[0].lower() + sentence[1:]}"

    def any_sentence(self, *, named: bool) -> str:
        return str(self._pick((self._named if named else self._bare)[self._case()]))

    def with_forms(self, text: str) -> str:
        text = text.replace("{relation}", self._pick(phrases()["relations"]))
        return text.replace("{forms}", self._pick([*wordings()["forms"], *phrases()["forms"]]))

    def _case(self) -> Case:
        return self._rng.choices(list(_CASES), list(_CASES.values()))[0]

    def _pick(self, values: Sequence[Any]) -> Any:
        return self._rng.choice(values)

    def _happens(self, share: float) -> bool:
        return self._rng.random() < share


def _is_statement(sentence: str) -> bool:
    return not sentence.endswith("?") and sentence.split()[0] not in phrases()["commands"]
