"""Hard debiasing (Bolukbasi et al. 2016)."""

import json
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files

import numpy as np

from pronoun_parity.datasets.downloads import source
from pronoun_parity.embeddings.vectors import Vectors, unit
from pronoun_parity.errors import require, unknown

Pairs = Sequence[Sequence[str]]


@dataclass(frozen=True)
class GenderLists:
    definitional: Pairs  # (female, male)
    equalise: Pairs
    specific: Sequence[str]  # other words whose gender is part of their meaning


def gender_lists(name: str) -> GenderLists:
    if name == "builtin":
        lists = tomllib.loads(files(__package__).joinpath("data/gender.toml").read_text(encoding="utf-8"))
        defining, others = ([pair.split("/") for pair in lists[key].split()] for key in ("definitional", "equalise"))
        return GenderLists(defining, defining + others, lists["specific"].split())
    if name == "published":
        folder, names = source("debiaswe").fetch(), ("definitional_pairs", "equalize_pairs", "gender_specific_full")
        return GenderLists(*(json.loads((folder / f"{name}.json").read_text(encoding="utf-8")) for name in names))
    raise unknown("word lists", name, ("builtin", "published"))


def gender_direction(vectors: Vectors, pairs: Pairs) -> np.ndarray:
    """Return the first principal component of the pairs, each centred on its own mean. Female is positive."""
    present = [unit(vectors[pair]) for pair in pairs if all(word in vectors for word in pair)]
    require(
        present,
        "The vectors have no pair such as she and he, so there is no gender direction to remove. Train on more text.",
    )
    centred = np.concatenate([pair - pair.mean(axis=0) for pair in present])
    direction = np.linalg.svd(centred, full_matrices=False)[2][0]
    female, male = unit(vectors["she", "he"]) if "she" in vectors and "he" in vectors else np.mean(present, axis=0)
    return direction if (female - male) @ direction >= 0 else -direction


def hard_debias(vectors: Vectors, lists: GenderLists) -> Vectors:
    """Return unit vectors in which neutral words have no gender component, and each pair differs in that alone."""
    direction = gender_direction(vectors, lists.definitional).astype(np.float32)
    matrix = unit(vectors.matrix)
    pairs = _pair_rows(vectors, lists.equalise)
    gendered = [*lists.specific, *(word for pair in (*lists.definitional, *lists.equalise) for word in pair)]
    neutral = np.ones(len(matrix), dtype=bool)
    neutral[vectors.rows(gendered) + [row for pair in pairs for row in pair]] = False
    matrix[neutral] = unit(matrix[neutral] - np.outer(matrix[neutral] @ direction, direction))
    for one, other in pairs:
        middle = (matrix[one] + matrix[other]) / 2
        middle -= (middle @ direction) * direction
        reach = np.copysign(np.sqrt(max(0.0, 1 - middle @ middle)), (matrix[one] - matrix[other]) @ direction)
        matrix[one], matrix[other] = middle + reach * direction, middle - reach * direction
    return Vectors(vectors.words, matrix)


def _pair_rows(vectors: Vectors, pairs: Pairs) -> list[list[int]]:
    """Return the pairs' rows, in each letter case. A word joins one pair only: a second would undo the first."""
    found: list[list[int]] = []
    for spell in (str, str.lower, str.title, str.upper):
        for pair in pairs:
            rows = vectors.rows(map(spell, pair))
            if len(set(rows).difference(*found)) == 2:
                found.append(rows)
    return found
