import numpy as np
import pytest
from coverage_of_intervals import WORLDS, coverage
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

from pronoun_parity.reporting.table import p_value
from pronoun_parity.stats import difference_of_shares, ratio_interval, share_across_seeds, share_interval


@pytest.mark.parametrize("world", ["65 templates, 10 names", "Scores near 0", "3 seeds"])
def test_intervals_hold_the_truth_and_are_not_needlessly_wide(world):
    inside, half_widths = coverage(WORLDS[world], 300, seed=1)
    assert min(inside) > 0.92 and max(half_widths) < (0.2 if "seeds" in world else 0.1)


def test_the_simulation_notices_an_interval_that_leaves_the_seeds_out():
    assert max(coverage(WORLDS["1 seed, where seeds matter"], 200, seed=1)[0]) < 0.88


@st.composite
def two_methods(draw):
    templates, size = draw(st.integers(1, 40)), draw(st.integers(1, 10))
    sides = [arrays(int, (draw(st.integers(1, 3)), templates), elements=st.integers(0, size)) for _ in range(2)]
    return *map(draw, sides), np.full(templates, size)


@settings(max_examples=200, deadline=None, derandomize=True)
@given(two_methods())
def test_an_interval_agrees_with_its_p_value_in_any_order_of_templates(methods):
    first, second, counts = methods
    found = difference_of_shares(first, second, counts)
    assert (found["p"] < 0.05) == (found["low"] > 0 or found["high"] < 0)
    assert -1 <= found["low"] <= found["value"] <= found["high"] <= 1
    assert difference_of_shares(second, first, counts)["p"] == pytest.approx(found["p"])
    assert share_interval(first[0], counts) == share_interval(first[0, ::-1], counts)
    alone = share_across_seeds(first[:1], counts)
    assert (alone["low"], alone["high"]) == share_interval(first[0], counts)


def test_four_lost_items_in_sixty_are_within_noise():
    found = difference_of_shares(np.array([[0] * 4 + [1] * 56]), np.ones((1, 60)), np.ones(60))
    assert found["p"] > 0.05 and found["low"] < found["value"] == pytest.approx(-4 / 60) and found["high"] > 0


def test_independent_items_get_wilsons_interval():
    expected = stats.binomtest(45, 60).proportion_ci(method="wilson")
    assert share_interval(np.array([1] * 45 + [0] * 15), np.ones(60)) == pytest.approx(expected)


def test_with_many_templates_the_test_is_the_paired_t_test_or_welchs():
    rng, counts = np.random.default_rng(0), np.full(4000, 10)
    first, second = rng.binomial(10, 0.505, (1, 4000)), rng.binomial(10, 0.5, (1, 4000))
    expected = stats.ttest_rel(first[0], second[0]).pvalue
    assert difference_of_shares(first, second, counts)["p"] == pytest.approx(expected, rel=0.05)
    seeds = [7, 8, 6], [2, 6]
    first, second = (np.repeat(np.array(one)[:, None], 4000, axis=1) for one in seeds)
    expected = stats.ttest_ind(*seeds, equal_var=False).pvalue
    assert difference_of_shares(first, second, counts)["p"] == pytest.approx(expected, rel=0.01)


def test_a_ratio_of_equal_groups_has_students_interval_and_of_one_group_none():
    totals = np.array([3.0, 5.0, 4.0, 9.0])
    assert ratio_interval(totals, np.full(4, 2)) == pytest.approx(
        stats.ttest_1samp(totals / 2, 0).confidence_interval()
    )
    assert ratio_interval(totals[:1], np.full(1, 2)) is None


def test_a_p_value_is_never_rounded_onto_the_level():
    assert list(map(p_value, (0.04996, 0.0504, 0.123, 1e-9))) == ["p = 0.04996", "p = 0.0504", "p = 0.12", "p < 0.0001"]
