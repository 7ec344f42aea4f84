"""How a model is worse than the base model that it was trained from."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from pronoun_parity.evaluation.results import row_name
from pronoun_parity.reporting.results import LABELS, Document

PERPLEXITY_LIMIT, INTRUSION_LIMIT = 0.02, 0.05
WANTED_CONSISTENCY = 0.9
FAILED = "this model is worse than its base beyond noise. Do not ship it."
# Nothing is sampled for these. Nor is it for syntax errors, but they are so rare that a few items would decide.
_STEADY = ("consistency", "case_agreement", "carry_over", "carry_over_two_people", "perplexity")


class Harm(NamedTuple):
    description: str
    is_beyond_noise: bool  # or else it is only a side effect past its limit


def harms(base: Document, document: Document) -> Iterator[Harm]:
    """Yield each measure of a family that is worse beyond noise, and each side effect past its limit."""
    earlier = {row_name(row): row for row in base["results"] if row["value"] is not None}
    for row in document["results"]:
        if row["value"] is None or row["case"] or not (before := earlier.get(row_name(row))):
            continue
        metric, old, new, is_worse = row["metric"], before["value"], row["value"], _is_worse(before, row)
        if metric == "perplexity" and new > old * (1 + PERPLEXITY_LIMIT):
            yield Harm(f"perplexity rose by {new / old - 1:.0%}", is_worse)
        elif metric == "intrusion" and new > old + INTRUSION_LIMIT:
            yield Harm(f"{_name(row)} rose to {new:.0%}", is_worse)
        elif row["family"] and is_worse:
            moved = "rose" if new > old else "fell"
            yield Harm(f"{_name(row)} {moved} from {old:.2f} to {new:.2f} for {row['family']}", True)


def shortfalls(document: Document, taught: Collection[str]) -> Iterator[str]:
    """Describe each taught family whose consistency is clearly under what adapting should reach."""
    for row in document["results"]:
        is_watched = row["metric"] == "consistency" and row["family"] in taught and not row["case"]
        if is_watched and row["high"] is not None and row["high"] < WANTED_CONSISTENCY:
            yield f"{_name(row)} is only {row['value']:.2f} for {row['family']}, short of {WANTED_CONSISTENCY:.2f}"


def _is_worse(old: Document, new: Document) -> bool:
    """Whether the new row's 95% interval lies wholly on the worse side of the old value, by its label's arrow.

    Unless the measure is steady, it must clear the old interval too: both are noisy, and there are many such rows.
    """
    arrow = LABELS.get(new["metric"], " ")[-1]
    if arrow not in "↑↓" or new["low"] is None or old["low"] is None:
        return False
    low, high = (old["value"],) * 2 if new["metric"] in _STEADY else (old["low"], old["high"])
    return bool(new["high"] < low if arrow == "↑" else new["low"] > high)


def _name(row: Document) -> str:
    place = " ".join(str(row[key]) for key in ("prompts", "distractors") if row.get(key) is not None)
    return LABELS[row["metric"]].rstrip(" ↑↓") + (f" ({place})" if place else "")
