import numpy as np
import pytest
from scipy import stats

from pronoun_parity.embeddings.seeds import across_seeds


def summary(**variants):
    by_seed = {}
    for variant, values in variants.items():
        for seed, value in enumerate(values):
            row = {"vectors": variant, "test": "WA", "metric": "statistic", "topic": None, "value": value}
            by_seed.setdefault(seed, []).append(row | {"reason": "not enough words" if value is None else None})
    return {row["vectors"]: row for row in across_seeds(by_seed)}


def test_intervals_are_those_of_scipys_t_tests():
    original, neutral = [1.0, 1.4, 0.9], [0.7, 1.2, 0.6]
    rows = summary(original=original, neutral=neutral)
    assert (rows["original"]["low"], rows["original"]["high"]) == pytest.approx(
        tuple(stats.ttest_1samp(original, 0).confidence_interval())
    )
    difference = rows["neutral"]["difference"]
    assert (difference["low"], difference["high"]) == pytest.approx(
        tuple(stats.ttest_rel(neutral, original).confidence_interval())
    )
    assert (difference["verdict"], rows["original"]["difference"]) == ("lower", None)


def test_noise_is_called_a_difference_about_one_time_in_twenty():
    draws = np.random.default_rng(0).normal(size=(600, 2, 3))
    verdicts = [summary(original=one, neutral=other)["neutral"]["difference"]["verdict"] for one, other in draws]
    assert verdicts.count("within noise") / len(verdicts) == pytest.approx(0.95, abs=0.025)


def test_one_seed_or_no_value_gives_no_interval():
    rows = summary(original=[1.0], neutral=[0.5], debiased=[None])
    assert rows["neutral"]["difference"] == {"value": -0.5, "low": None, "high": None, "verdict": "one seed"}
    assert (rows["debiased"]["value"], rows["debiased"]["reason"]) == (None, "not enough words")
