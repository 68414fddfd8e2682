import math
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweeps.report.summary import active_curve, metrics, summarize, summary_keys
from tests.sweeps.report.tables import grid, join, trials


def row(table, **keywords):
    return summarize(table, **keywords).iloc[0]


def test_a_run_at_its_budget_is_neither_dropped_nor_taken_as_finished():
    found = row(trials([10, 20, 30, -50, -50]))
    assert found["pulls_median"] == 30  # dropping the two would give 20
    assert (found["certified"], found["stopped_by_budget"], found["share_budget"]) == (3, 2, 0.4)
    assert np.isnan([found["pulls_mean"], found["pulls_q75"], found["pulls_median_at_least"]]).all()
    assert found["pulls_q75_at_least"] == 50


@pytest.mark.parametrize(("pulls", "bound"), [([10, 20, -50, -50], 35), ([-5, 20, 30], 20)])
def test_a_median_that_budgets_hide_is_only_a_bound(pulls, bound):
    found = row(trials(pulls))
    assert math.isnan(found["pulls_median"])
    assert found["pulls_median_at_least"] == bound
    assert "pulls_median" not in metrics(found)


def test_errors_are_wrong_certificates_among_all_finished_runs():
    correct = [False, True, True, False, False, None]
    found = row(trials([1, 2, 3, -9, -9, None], correct=correct, gap=[0.5, 0, 0, 1, 1, None]))
    assert (found["trials"], found["failed"], found["finished"]) == (6, 1, 5)
    assert (found["wrong_certificates"], found["error_rate"]) == (1, 0.2)
    assert (found["wrong_at_budget"], found["share_wrong_at_budget"]) == (2, 0.4)
    assert (found["regret_mean"], found["certified_gap_max"]) == (0.5, 0.5)
    assert found["seconds_per_pull"] == pytest.approx(1e-6)


def test_one_unproved_run_makes_the_configuration_unproved():
    assert row(trials([1, 2], guarantee=["proved", "unproved"]))["guarantee"] == "unproved"


def test_a_configuration_that_only_failed_has_counts_and_nothing_else():
    found = row(trials([None, None]))
    assert pd.isna(found["guarantee"])
    assert {key: value for key, value in metrics(found).items() if value} == {
        "trials": 2,
        "failed": 2,
    }
    assert "error_rate" not in metrics(found)


def test_shares_on_epsilon_and_theory_count_only_what_is_known():
    found = row(
        trials(
            [1, 2, 3, 4],
            epsilon_refuted=[True, False, False, False],
            epsilon_told=[0.3, 1, 1, None],
            energy_seen=[0.1 + 0.2, 2, 0.5, 9],
            limit_pulls=[1, 2, 3, 10],
            necessary_pulls=[1, 2, 3, None],
        )
    )
    assert (found["share_epsilon_refuted"], found["share_epsilon_too_small"]) == (0.25, 1 / 3)
    assert found["limit_pulls"] == 2.5
    assert math.isnan(found["necessary_pulls"])
    assert math.isnan(row(trials([1]))["share_epsilon_refuted"])


def test_the_order_of_trials_changes_nothing():
    table = grid({"algorithm": ["grub_mvm", "ucb"], "zeta": [0, 0.1]})
    a, b = (summarize(t).set_index("config_id").sort_index() for t in (table, table[::-1]))
    pd.testing.assert_frame_equal(a, b)


def test_metrics_hold_no_key_of_the_config_even_one_named_like_a_statistic():
    summary = summarize(trials([5, 7], {"finished": 99, "name": "x"}))
    assert {"config.finished", "config.name", "delta"} <= set(summary_keys(summary))
    found = metrics(summary.iloc[0])
    assert found["finished"] == 2
    assert "delta" not in found
    assert all(re.fullmatch(r"\w+", key) and math.isfinite(found[key]) for key in found)


def test_speedups_pair_by_seed():
    ours, base = trials([1, 100, 10, None]), trials([2, 50, 1000, 5], {"algorithm": "ucb"})
    found = row(join(ours, base[::-1]))
    assert (found["baseline"], found["speedup_pairs"], found["speedup"]) == ("ucb", 3, 2)


@pytest.mark.parametrize(
    ("ours", "base", "expected"),
    [
        ([10, 10, 10], [-80, -80, 20], {"speedup_at_least": 8}),
        ([-40, -40, 10], [20, 20, 20], {"speedup_at_most": 0.5}),
        ([10, 10, 10], [20, 30, -80], {"speedup": 3}),
        ([10, -50, 10], [20, -50, 40], {"speedup_at_least": 2, "speedup_at_most": 4}),
        ([-9, -9, -9], [-9, -9, -9], {}),
    ],
)
def test_a_censored_speedup_says_only_what_is_known(ours, base, expected):
    found = metrics(row(join(trials(ours), trials(base, {"algorithm": "ucb"}))))
    names = ("speedup", "speedup_at_least", "speedup_at_most")
    assert {name: found[name] for name in names if name in found} == expected


def test_a_baseline_is_matched_on_the_same_problem_only():
    table = join(
        trials([10], {"rho": 5}),  # the problem's only baseline, whatever its ρ
        trials([10], {"zeta": 0.5}),  # no baseline at this ζ
        trials([10], {"zeta": 0.1, "budget": 500}),  # the one with the same budget
        trials([10], {"zeta": 0.1}),  # two could be meant
        trials([20], {"algorithm": "halving"}),
        trials([30], {"algorithm": "halving", "zeta": 0.1, "budget": 500}),
        trials([40], {"algorithm": "halving", "zeta": 0.1, "budget": 900}),
    )
    found = summarize(table, baseline="halving")["speedup"]
    np.testing.assert_array_equal(found, [2, np.nan, 3, *[np.nan] * 4])
    assert "speedup" not in summarize(table)


@given(st.lists(st.sets(st.integers(1, 10**6), min_size=1, max_size=6), min_size=1, max_size=5))
def test_the_active_curve_is_the_median_of_the_step_functions(changes):
    at = [[0, *sorted(each)] for each in changes]
    active = [[50 - (7 * k + seed * k) % 50 for k in range(len(a))] for seed, a in enumerate(at)]
    table = trials([a[-1] for a in at], history_pulls=at, history_active=active)
    pulls, median = active_curve(join(table, trials([None])))
    assert len(pulls) <= 50
    assert pulls[-1] == max(a[-1] for a in at)
    for t, found in zip(pulls, median, strict=True):
        counts = [n[sum(x <= t for x in a) - 1] for a, n in zip(at, active, strict=True)]
        assert found == np.median(counts)


def test_the_active_curve_ends_where_a_run_met_its_budget():
    assert active_curve(trials([100, -300, 900]))[0][-1] == 300
    assert [len(part) for part in active_curve(trials([None]))] == [0, 0]


def test_the_manual_defines_every_column():
    manual = (Path(__file__).parents[3] / "docs" / "report.md").read_text(encoding="utf-8")
    summary = summarize(grid({"algorithm": ["grub_mvm", "ucb"]}))
    columns = set(summary.columns) - set(summary_keys(summary))
    stems = {re.sub("_(low|high|at_least|at_most)$", "", name) for name in columns} - {"regret"}
    assert [stem for stem in stems if f"`{stem}`" not in manual] == []


def test_the_summary_and_terminal_load_no_plotting():
    code = "import sys, sweeps.report.terminal; sys.exit('matplotlib' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
