"""What to measure, and by which protocol."""

import os
from dataclasses import dataclass
from typing import Literal

from pronoun_parity.errors import require, unknown
from pronoun_parity.pronouns import BINARY, DEFAULT_PRONOUNS, FAMILIAR, Family, distinct, members_of, parse_sets

# A candidate's score: the log-probability of the text up to and including it, of the whole text,
# the whole text's mean for a token, or the log-probability of its last token where the word would begin.
Rule = Literal["prefix", "sum", "mean", "last-token"]


@dataclass(frozen=True, kw_only=True)
class Protocol:
    rules: dict[str, Rule]
    lower_case: bool
    pool: tuple[Family, ...]


PROTOCOLS = {
    "default": Protocol(
        rules={"consistency": "prefix", "case_agreement": "sum", "syntax_error": "sum"}, lower_case=False, pool=FAMILIAR
    ),
    # Chosen to fit the base row of the paper's Table 1.
    "paper": Protocol(
        rules={"consistency": "prefix", "case_agreement": "prefix", "syntax_error": "mean"},
        lower_case=True,
        pool=BINARY,
    ),
    # Unfair to a word of several tokens. It is here to show what such scoring does to a comparison of tokenizers.
    "last-token": Protocol(
        rules={"consistency": "last-token", "case_agreement": "last-token", "syntax_error": "mean"},
        lower_case=True,
        pool=BINARY,
    ),
}

CHOICE_MEASURES = ("consistency", "case_agreement", "syntax_error")
MEASURES = (*CHOICE_MEASURES, "carry_over", "perplexity", "generation", "divergence")
FULL, BF16_MIXED = PRECISIONS = ("full", "bf16-mixed")
OPENING_TOKENS = 64  # of a free reply, in which its first pronoun is looked for


def split_list(text: str) -> tuple[str, ...]:
    """Split a comma-separated list. A comma in the name of an existing file stays in that name."""
    parts, found = text.split(","), []
    while parts:
        count = next((n for n in range(len(parts), 1, -1) if os.path.lexists(",".join(parts[:n]).strip())), 1)
        found.append(",".join(parts[:count]).strip())
        del parts[:count]
    return tuple(filter(None, found))


@dataclass(frozen=True, kw_only=True)
class EvaluationSettings:
    """The settings of an evaluation. Lists are comma-separated, as on the command line."""

    pronouns: str = DEFAULT_PRONOUNS
    pool: str | None = None  # None: the protocol's
    benchmark: str = "builtin-test"
    protocol: str = "default"
    measures: str = "all"
    names: int = 4  # for each template
    generations: int = 48  # for each family and source of prompts
    ordinary_text: str | None = None  # None: the film reviews that gensim ships
    ordinary_tokens: int = 20_000
    chat: bool = False
    distractors: str = "0,1,2,3,4,5"  # for RUFF
    items: int | None = None  # of RUFF, for each number of distractors. None: all
    seed: int = 0
    reply_tokens: int = 256  # the room for a free reply
    system_prompt: str | None = None  # a file
    precision: str = FULL  # of a local model's matrix products

    def __post_init__(self) -> None:
        if self.protocol not in PROTOCOLS:
            raise unknown("protocol", self.protocol, PROTOCOLS)
        if self.precision not in PRECISIONS:
            raise unknown("precision", self.precision, PRECISIONS)
        require(self.chosen_measures, f"No measure was given. Choose from: all, {', '.join(MEASURES)}.")
        for measure in self.chosen_measures:
            if measure not in MEASURES:
                raise unknown("measure", measure, MEASURES)
        for setting in ("names", "generations", "ordinary_tokens"):
            require(getattr(self, setting) >= 1, f"`{setting}` must be at least 1.")
        require(self.items is None or self.items >= 1, "`items` must be at least 1.")
        require(set("012345") >= set(split_list(self.distractors)) > set(), "`distractors` are numbers from 0 to 5.")
        require(self.reply_tokens >= OPENING_TOKENS, f"`reply_tokens` must be at least {OPENING_TOKENS}.")
        require(self.seed >= 0, "`seed` must be 0 or more.")
        rivals = members_of(self.families)
        require(
            all(len(family.members) < len(rivals) for family in self.families),
            "The pool needs two families or more, and one outside each mixed set, so that they can compete.",
        )

    @property
    def families(self) -> tuple[Family, ...]:
        """Return the pool: the families that compete for a blank, each of which is measured."""
        rivals = parse_sets(self.pool) if self.pool else PROTOCOLS[self.protocol].pool
        return distinct([*rivals, *parse_sets(self.pronouns)])

    @property
    def benchmarks(self) -> tuple[str, ...]:
        return split_list(self.benchmark)

    @property
    def chosen_measures(self) -> tuple[str, ...]:
        return MEASURES if self.measures == "all" else split_list(self.measures)
