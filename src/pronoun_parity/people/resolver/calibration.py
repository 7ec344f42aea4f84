"""From the two networks' answers to a measured chance."""

import math
from dataclasses import dataclass
from enum import StrEnum

_LEAST_CHANCE = 1e-4


class Question(StrEnum):
    """Why a word is asked about. Each has its own share of right answers, and so its own calibration."""

    MISFIT = "misfit"  # he, she or a neopronoun that the person does not use
    THEY = "they"  # the same for they, which is mostly plural
    SLIP = "slip"  # a pronoun that differs from those that the text uses for the person
    UNKNOWN = "unknown"  # any pronoun, where the person's are not known
    NOUN = "noun"
    RELATIVE = "relative"  # a noun that someone has, as in "her father", and which is mostly another person


@dataclass(frozen=True)
class Calibration:
    """`weights` has, for each question, those of the two log-odds and a constant."""

    weights: dict[str, list[float]]
    applied_from: float  # the confidence from which a fix is applied

    def confidence(self, linked: float, asked: float, question: Question) -> float:
        of_linked, of_asked, constant = self.weights[question]
        return 1 / (1 + math.exp(-of_linked * log_odds(linked) - of_asked * log_odds(asked) - constant))


UNFITTED = Calibration({question.value: [0.5, 0.5, 0.0] for question in Question}, 0.8)


def log_odds(chance: float) -> float:
    chance = min(max(chance, _LEAST_CHANCE), 1 - _LEAST_CHANCE)
    return math.log(chance / (1 - chance))
