import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sweeps.report.statistics import CensoredSample, mean_interval, rate_interval


def censored(values, budgets):
    values, budgets = np.array(values, float), np.broadcast_to(budgets, len(values))
    high = np.where(values > budgets, np.inf, values)
    return CensoredSample(np.zeros(len(values), int), np.minimum(values, budgets), high, 1)


@given(st.lists(st.tuples(st.integers(1, 99), st.integers(1, 99)), min_size=1), st.floats(0, 1))
def test_bounds_hold_the_quantile_that_no_budget_would_have_given(runs, level):
    values, budgets = zip(*runs, strict=True)
    (least,), (most,) = censored(values, budgets).quantile(level)
    assert least - 1e-9 <= np.quantile(values, level) <= most + 1e-9


def test_groups_are_kept_apart_and_an_empty_one_has_no_quantile():
    rng = np.random.default_rng(0)
    group, values = rng.choice([0, 2, 3], 200), rng.random(200)
    least, most = CensoredSample(group, values, values, 5).quantile(0.3)
    expected = [np.quantile(values[group == g], 0.3) if g in group else np.nan for g in range(5)]
    np.testing.assert_allclose(least, expected)
    np.testing.assert_array_equal(least, most)


@pytest.mark.parametrize("n", [1, 5, 6, 7, 20, 51, 1000])
def test_the_interval_of_a_median_is_scipys(n):
    values = np.random.default_rng(n).random(n)
    expected = stats.quantile_test(values).confidence_interval(0.95)
    np.testing.assert_array_equal(np.ravel(censored(values, 2).median_interval()), expected)


def test_the_interval_of_a_median_covers_under_heavy_censoring():
    values = np.random.default_rng(0).exponential(size=4000 * 15)
    group, budget = np.repeat(np.arange(4000), 15), 0.8
    high = np.where(values > budget, np.inf, values)
    low, high = CensoredSample(group, np.minimum(values, budget), high, 4000).median_interval()
    assert np.mean((low <= np.log(2)) & (np.log(2) <= high)) >= 0.95


@pytest.mark.parametrize(("hits", "total"), [(0, 1), (0, 20), (3, 20), (20, 20), (7, 1000)])
def test_the_interval_of_a_rate_is_exact(hits, total):
    found = rate_interval(np.array([hits]), np.array([total]))
    assert np.ravel(found) == pytest.approx(stats.binomtest(hits, total).proportion_ci())


def test_the_interval_of_a_mean_is_students_but_never_negative_or_a_point():
    values = np.array([1.0, 2.0, 2.5, 3.0])
    deviation = values.std(ddof=1)
    low, high = mean_interval(
        np.array([values.mean(), 0.1, 0.0]), np.array([deviation, 1, 0]), np.array([4, 4, 4])
    )
    assert (low[0], high[0]) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())
    assert low[1] == 0
    assert np.isnan([low[2], high[2]]).all()
