"""The papers' own figures, to stand beside a user's."""

import csv
from functools import cache
from importlib.resources import files

FIRST = "Ovalle et al."
SECOND = "the paper on gender-neutral embeddings"
FAMILIES = ("he", "she", "xe")

# Tables 3 and 4: hours of full fine-tuning on 8 A100s, and the share of that which `lexical` saves.
COSTS = {
    "pythia-70m": (0.65, 0.188),
    "pythia-160m": (0.74, 0.211),
    "pythia-410m": (1.2, 0.165),
    "pythia-1.4b": (1.7, 0.215),
}
CORRELATIONS = {("consistency", "case_agreement"): 0.841, ("consistency", "syntax_error"): -0.644}
VECTOR_FINDINGS = [
    ["WEAT statistic: W6, W7, W8, WA, WB", "falls", "approaches 0"],
    ["ECT: science and arts, professions", "rises", "rises more"],
    ["ECT: computing and childcare", "falls", "falls"],
    ["K-means accuracy", "falls a little", "rises"],
    ["SVM accuracy", "0.98 to 0.96", "stays at 0.98"],
    ["SimLex-999 and WordSim-353", "fall by at most 0.01", "not stated"],
]

Axes = tuple[str, str, str, str]  # model, split, tokenizer, regime


@cache
def results() -> dict[Axes, dict[str, float]]:
    """Return the figures of the first paper's Tables 7 and 8, by axes and then by `metric/family`."""
    rows = csv.DictReader(files(__package__).joinpath("data/ovalle.csv").read_text(encoding="utf-8").splitlines())
    return {
        (row["model"], row["split"], row["tokenizer"], row["regime"]): {k: float(v) for k, v in row.items() if "/" in k}
        for row in rows
    }
