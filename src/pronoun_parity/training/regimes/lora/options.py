"""The keys under `regime.lora`."""

from dataclasses import dataclass

from pronoun_parity.errors import require
from pronoun_parity.training.settings import require_range


@dataclass(frozen=True, kw_only=True)
class LoraSettings:
    rank: int = 16
    frozen_blocks: float = 0.34  # the lowest ones, as a share: no gradient passes through them
    teacher: float = 2.0  # weight of keeping what the base model expects, but for which pronoun
    ordinary_teacher: float = 48.0  # the same on ordinary text
    borrowing: float = 7.0  # weight of saying no neopronoun for someone whose own were not given
    drills: float = 0.28  # share of the budget, at the start, that has no chats or long texts
    chats: float = 0.48  # shares of the later episodes. The rest are short plain texts
    long: float = 0.18
    ordinary_words: int = 44  # in a pack, on average
    most_people: int = 4
    made_up: float = 0.2  # how often a made-up family is tried for a person
    own_replies: int = 160
    casts: int = 2  # how often a script is used, each time with other pronouns

    def __post_init__(self) -> None:
        require_range(self, "ordinary_words rank casts most_people", 1)
        require_range(self, "teacher ordinary_teacher borrowing own_replies", 0)
        require_range(self, "chats long made_up drills", 0, 1)
        require_range(self, "frozen_blocks", 0, 0.99)
        require(self.chats + self.long <= 1, "The shares chats and long add up to over 1.")
