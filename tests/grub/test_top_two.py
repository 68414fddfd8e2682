import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special

from grub import Graph, InputError, Learner, simulate
from grub.top_two import calibration

POWERS = np.linspace(0.501, 0.999, 4000)
NAMES = ["top_two", "top_two_heuristic"]


def price(power):
    zeta = special.zeta(2 * power)
    return 2 * power - 2 * power * np.log(4 * power) + np.log(zeta) - np.log(1 - power) / 2


def plain_threshold(name, n, t, delta):
    if name == "top_two_heuristic":
        return np.log((1 + np.log(t)) / delta)
    x = np.log((n - 1) / delta) / 2
    return 2 * np.min((x + price(POWERS)) / POWERS) + 4 * np.log(4 + np.log(t / 2))


def plain_evidence(counts, sums, sigma, zeta):
    means = sums / counts
    leader = means.argmax()
    z = (means[leader] - means + zeta) / (sigma * np.sqrt(1 / counts[leader] + 1 / counts))
    z[leader] = np.inf
    return leader, z**2 / 2


@pytest.mark.parametrize("x", [0.5, 3.0, 10.0, 40.0])
def test_calibration_is_the_minimum_over_a_grid(x):
    assert calibration(x) == pytest.approx(np.min((x + price(POWERS)) / POWERS), rel=1e-5)


@pytest.mark.parametrize("power", [0.55, 0.8, 0.97])
def test_the_mixture_martingale_dominates_the_statistic(power):
    """The key step of the proof in docs/top-two.md."""
    slices = np.arange(1, 40)[:, None, None]
    precision = np.exp(4 * power * (slices - 1)) * (1 - power) / power
    k = np.unique(np.geomspace(1, 1e12, 200).round())[:, None]
    evidence = np.linspace(0, 200, 21)
    terms = np.log(precision / (precision + k)) / 2 + evidence * k / (precision + k)
    weights = slices ** (-2.0 * power) / special.zeta(2 * power)
    mixture = special.logsumexp(terms, b=weights, axis=0)
    assert (mixture >= power * (evidence - 2 * np.log(4 + np.log(k))) - price(power)).all()


@pytest.mark.parametrize("name", NAMES)
@given(seed=st.integers(0, 10**6), n=st.integers(2, 9), zeta=st.sampled_from([0.0, 0.4]))
def test_stops_exactly_when_the_plain_rule_does_whatever_is_told(name, seed, n, zeta):
    rng = np.random.default_rng(seed)
    means = rng.permutation(n) * 0.5
    learner = Learner(Graph(range(n)), name, sigma=0.7, zeta=zeta, seed=seed)
    counts, sums = np.zeros(n), np.zeros(n)
    for _ in range(150):
        arm = int(rng.integers(n)) if learner.done or rng.random() < 0.4 else learner.ask()
        count = int(rng.integers(1, 30))
        reward = rng.normal(means[arm], 0.7 / count**0.5)
        learner.tell(arm, reward, count)
        counts[arm] += count
        sums[arm] += count * reward
        if not counts.all():
            assert not learner.done
            continue
        leader, evidence = plain_evidence(counts, sums, 0.7, zeta)
        assert learner.result().arm == leader
        assert learner.done == (evidence.min() >= plain_threshold(name, n, counts.sum(), 0.05))


@pytest.mark.parametrize("zeta", [0.0, 0.1])
def test_asks_for_the_leader_or_the_plain_challenger_in_the_right_shares(zeta):
    rng = np.random.default_rng(3)
    counts, means = rng.integers(2, 9, 30), rng.normal(size=30) / 3
    learner = Learner(Graph(range(30)), "top_two", zeta=zeta)
    for arm in range(30):
        learner.tell(arm, means[arm], int(counts[arm]))
    leader, evidence = plain_evidence(counts, counts * means, 1.0, zeta)
    rival = np.argmin(evidence + (zeta == 0) * np.log(counts))
    asked = np.array([learner.ask() for _ in range(3000)])
    assert set(asked) == {leader, rival}
    share = counts[rival] / (counts[rival] + counts[leader])
    assert np.mean(asked == leader) == pytest.approx(share, abs=0.03)


def test_repeats_barely_change_the_median():
    graph, means = Graph(range(20)), np.r_[0.4, np.linspace(0, 0.2, 19)]

    def median(repeats):
        runs = [
            simulate(graph, means, algorithm="top_two", repeats=repeats, seed=seed)
            for seed in range(150)
        ]
        assert all(run.correct for run in runs)
        return np.median([run.result.pulls for run in runs])

    assert median(True) == pytest.approx(median(False), rel=0.06)


def test_tied_arms_run_to_the_cap():
    result = simulate(Graph(range(50)), np.zeros(50), algorithm="top_two").result
    assert (result.status, result.pulls) == ("budget", 50_000_000)


def test_only_the_proved_threshold_is_called_proved():
    graph = Graph("ab")
    assert [Learner(graph, name).result().guarantee for name in NAMES] == ["proved", "unproved"]
    with pytest.raises(InputError, match="did you mean 'proved'"):
        Learner(graph, "top_two", threshold="proven")


def test_one_arm_is_certified_by_its_first_pull():
    result = simulate(Graph(["only"]), [3.0], algorithm="top_two").result
    assert (result.arm, result.pulls, result.status) == ("only", 1, "certified")


def test_a_batch_covers_new_arms_first_and_leaves_the_estimates_alone():
    learner = Learner(Graph(range(6)), "top_two")
    learner.tell(2, 50.0)
    before = learner.estimates()
    batch = learner.ask(40)
    assert sorted(batch[:5]) == [0, 1, 3, 4, 5]
    assert np.bincount(batch).min() >= 3
    assert learner.estimates().equals(before)


def test_intervals_hold_for_all_arms_at_once():
    means, misses = np.zeros(100), 0
    for seed in range(40):
        learner = Learner(Graph(range(100)), "top_two_heuristic", delta=0.1, budget=400, seed=seed)
        noise = np.random.default_rng(seed)
        learner.run(lambda _, noise=noise: noise.normal())
        table = learner.estimates()
        misses += not ((table.lower <= means) & (means <= table.upper)).all()
    assert misses <= 4
