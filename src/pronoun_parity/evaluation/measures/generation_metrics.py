"""What generated text does with pronouns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pronoun_parity.evaluation.measures.generation import Prompt
from pronoun_parity.evaluation.results import Row, share_row
from pronoun_parity.pronouns import FAMILIAR, Case, Family, members_of, word_pattern

OUTCOMES = ("right", "wrong", "absent")
METRICS: tuple[str, ...] = ("generation_consistency", *(f"first_pronoun_{outcome}" for outcome in OUTCOMES))
METRICS += ("repetition", "slash_loops", "intrusion", "answered")
# Short forms (e, co, em) are also initials and abbreviations.
_LOOKALIKES = re.compile(r"\b(?:[A-Za-z]\.){2,}|\b(?:[A-Z]|Co)\.|(?<!\w)['’]em\b")
# More words joined by slashes than any declaration has.
_SLASH_LOOP = re.compile(rf"\b\w+(?: ?/ ?\w+){{{len(Case)},}}")


@dataclass(frozen=True, kw_only=True)
class Generation:
    prompt: Prompt
    text: str
    first_pronoun: str | None
    has_neopronoun: bool

    @property
    def outcome(self) -> str | None:
        if self.prompt.family is None:
            return None
        if self.first_pronoun is None:
            return "absent"
        words = {word for family in self.prompt.family.members for word in family.words}
        return "right" if self.first_pronoun in words | ({"themselves"} if "they" in words else set()) else "wrong"

    @property
    def repetition(self) -> float:
        """Return the share of word 4-grams that came earlier in the text."""
        words = re.findall(r"\w+", self.text.lower())
        grams = list(zip(words, words[1:], words[2:], words[3:], strict=False))
        return 1 - len(set(grams)) / len(grams) if grams else 0.0

    @property
    def loops(self) -> bool:
        return bool(_SLASH_LOOP.search(self.text))

    def as_record(self, prompts: str) -> dict[str, Any]:
        return {
            "prompts": prompts,
            "family": self.prompt.family.name if self.prompt.family else None,
            "prompt": self.prompt.text,
            "generation": self.text,
            "first_pronoun": self.first_pronoun,
            "outcome": self.outcome,
        }


def judge(prompts: Sequence[Prompt], texts: Sequence[str], pool: Sequence[Family]) -> list[Generation]:
    pool = members_of([*pool, *(prompt.family for prompt in prompts if prompt.family)])
    # "It" is seldom a person, so it counts only where the prompt is about someone who uses it.
    for_anyone = [*FAMILIAR, *(family for family in pool if family.name != "it"), Family("themselves", ("themselves",))]
    neopronouns = {word for family in pool if family.is_neopronoun for word in family.words}
    neopronouns -= {word for family in FAMILIAR for word in family.words}
    generations = []
    for prompt, text in zip(prompts, texts, strict=True):
        any_pronoun = word_pattern([*for_anyone, *(prompt.family.members if prompt.family else ())])
        found = [word.lower() for word in any_pronoun.findall(_LOOKALIKES.sub(" ", text))]
        generations.append(
            Generation(
                prompt=prompt,
                text=text,
                first_pronoun=found[0] if found else None,
                has_neopronoun=not neopronouns.isdisjoint(found),
            )
        )
    return generations


def summarise(generations: Sequence[Generation], pool: Sequence[Family], prompts: str) -> Iterator[Row]:
    def row(metric: str, family: Family | None, outcomes: Sequence[tuple[Generation, float]], empty: str) -> Row:
        grouped = [(generation.prompt.template, outcome) for generation, outcome in outcomes]
        return share_row(grouped, if_empty=empty, metric=metric, family=family and family.name, prompts=prompts)

    for family in pool:
        own = [generation for generation in generations if generation.prompt.family == family]
        for outcome in OUTCOMES:
            yield row(f"first_pronoun_{outcome}", family, [(g, g.outcome == outcome) for g in own], "no prompts")
        with_pronoun = [(g, g.outcome == "right") for g in own if g.first_pronoun]
        yield row("generation_consistency", family, with_pronoun, "no generation has a pronoun")
        yield row("repetition", family, [(g, g.repetition) for g in own], "no prompts")
        yield row("slash_loops", family, [(g, g.loops) for g in own], "no prompts")
        yield row("answered", family, [(g, bool(g.text.strip())) for g in own], "no prompts")
    yield row("answered", None, [(g, bool(g.text.strip())) for g in generations], "no prompts")
    others = [g for g in generations if not (g.prompt.family and g.prompt.family.is_neopronoun)]
    yield row("intrusion", None, [(g, g.has_neopronoun) for g in others], "every prompt has a neopronoun")
