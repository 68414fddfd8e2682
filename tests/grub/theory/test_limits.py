import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from grub import Graph, InputError, TooLargeError, as_graph
from grub.theory import NotConvergedError, allocation, limit, theory_columns
from tests.benchmarks.bench_limit import SUITE
from tests.benchmarks.suite import read_instance


def nearest_alternative(laplacian, means, shares, rival, epsilon, zeta):
    """Solve the inner problem with a general-purpose solver."""
    lead = np.eye(len(means))[rival] - np.eye(len(means))[means.argmax()]
    constraints = [
        {"type": "ineq", "fun": lambda x: lead @ x - zeta, "jac": lambda x: lead},
        {
            "type": "ineq",
            "fun": lambda x: epsilon - x @ laplacian @ x,
            "jac": lambda x: -2 * laplacian @ x,
        },
    ]
    found = optimize.minimize(
        lambda x: (shares @ (x - means) ** 2 / 2, shares * (x - means)),
        np.zeros(len(means)),
        jac=True,
        method="SLSQP",
        constraints=constraints,
        options={"ftol": 1e-11, "maxiter": 500},
    )
    assert min(constraint["fun"](found.x) for constraint in constraints) > -1e-6
    return (found.x - means) ** 2 / 2


def cutting_planes(graph, means, epsilon, zeta):
    """Return T* to 0.1%, by linear programmes over the alternatives found so far."""
    n, laplacian = graph.n_arms, graph.laplacian.toarray()
    rivals = np.delete(np.arange(n), means.argmax())
    shares, cuts = np.full(n, 1 / n), []
    for _ in range(200):
        cuts += [nearest_alternative(laplacian, means, shares, i, epsilon, zeta) for i in rivals]
        plan = optimize.linprog(np.ones(n), -np.array(cuts), -np.ones(len(cuts)))
        if 1 / np.min(np.array(cuts[-len(rivals) :]) @ shares) < 1.001 * plan.fun:
            return plan.fun
        shares = (shares + plan.x / plan.fun) / 2
    raise AssertionError("the oracle did not converge")


@pytest.mark.parametrize(
    ("edges", "means", "factor", "zeta"),
    [
        ([(0, 1), (1, 2), (2, 3), (3, 4)], [0.0, 0.2, 0.5, 0.7, 1.0], 1.1, 0.0),
        ([(0, 1), (1, 2), (2, 3), (3, 4)], [0.0, 0.4, 1.0, 0.9, 0.3], 1.0, 0.2),
        ([(0, 1), (1, 2), (0, 2), (3, 4)], [0.0, 0.1, 0.2, 0.7, 1.0], 1.5, 0.0),
        ([(0, 1), (1, 2), (0, 2), (2, 3)], [0.0, 0.1, 0.2, 0.3, 1.0], 2.0, 0.1),
    ],
)
def test_matches_an_independent_solver(edges, means, factor, zeta):
    graph, means = Graph(range(5), *zip(*edges, strict=True)), np.array(means)
    epsilon = factor * graph.energy(means)
    found = limit(graph, means, epsilon=epsilon, zeta=zeta)
    assert found.t_star == pytest.approx(cutting_planes(graph, means, epsilon, zeta), rel=3e-3)


def test_equal_gaps_without_a_graph_have_a_closed_form():
    found = limit(nx.star_graph(16), [1.5] + [1.0] * 16, epsilon=None, sigma=3.0, delta=0.01)
    assert found.t_star == pytest.approx(2 * 9 * (1 + 4) ** 2 / 0.25)
    assert found.pulls == pytest.approx(found.t_star * 0.98 * math.log(99))
    assert found.shares[0] == pytest.approx(1 / 5)


@pytest.mark.parametrize("epsilon", [0.0, 1e-30, 1e-12, 3e-6])
def test_flat_cliques_count_as_one_arm_each(epsilon):
    graph = nx.disjoint_union_all([nx.empty_graph(1)] + [nx.complete_graph(5)] * 4)
    found = limit(graph, [1.0] + [0.0] * 20, epsilon=epsilon)
    assert found.t_star == pytest.approx(2 * (1 + 2) ** 2, rel=3e-3)
    assert found.t_star_upper >= 18 * (1 - 1e-12)


@given(
    seed=st.integers(0, 10**6),
    n=st.integers(2, 20),
    span=st.sampled_from([0, 6]),
    zeta=st.sampled_from([0.0, 0.3]),
)
def test_bounds_meet_grow_with_epsilon_and_ignore_the_units(seed, n, span, zeta):
    rng = np.random.default_rng(seed)
    graph = as_graph(10 ** rng.uniform(-span, 0, (n, n)) * (rng.random((n, n)) < 2 / n))
    means = np.linalg.solve(np.eye(n) + 5 * graph.laplacian.toarray(), rng.normal(size=n))
    energy = graph.energy(means)
    tight, loose, slack, free = (
        limit(graph, means, epsilon=epsilon, zeta=zeta)
        for epsilon in (energy, 3 * energy, 1e9, None)
    )
    assert tight.t_star * (1 - 1e-12) <= tight.t_star_upper <= 1.001 * tight.t_star
    assert tight.t_star <= loose.t_star_upper * (1 + 1e-9)
    assert slack.t_star * (1 - 1e-9) <= free.t_star <= slack.t_star_upper * (1 + 1e-9)
    moved = limit(graph, 1e3 * means + 50, epsilon=3e6 * energy, zeta=1e3 * zeta, sigma=1e3)
    assert moved.t_star == pytest.approx(loose.t_star, rel=2e-3)


def test_ties():
    pair, means = Graph("abc", [0], [1]), {"c": 0.0, "b": 1.0, "a": 1.0}
    assert limit(pair, means, epsilon=None).pulls == math.inf
    assert limit(pair, means, epsilon=0.1).pulls == math.inf
    assert limit(pair, means, epsilon=0.0).t_star == pytest.approx(8)
    assert limit(pair, means, epsilon=0.01, zeta=0.25).t_star == pytest.approx(8 / 1.25**2, 0.1)


def test_nothing_to_learn_needs_no_pulls():
    assert limit(Graph(["only"]), [1.0], epsilon=1.0).pulls == 0
    assert limit(nx.path_graph(3), [0.0, 0.1, 0.2], epsilon=0.04, zeta=0.3).pulls == 0


def test_each_component_needs_a_pull_however_wide_the_gaps():
    graph, means = Graph(range(4), [0, 2], [1, 3]), [0.0, 0.0, 100.0, 200.0]
    assert limit(graph, [0.0, 0.0, 200.0, 200.0], epsilon=1.0, zeta=5).pulls == pytest.approx(1.8)
    # Arms 2 and 3 could also swap places, each by moving alone, which frees energy.
    assert limit(graph, means, epsilon=1e4).pulls == pytest.approx(0.9 * 3)
    assert limit(graph, means, epsilon=None).pulls == pytest.approx(0.9 * 4)


def test_an_unconverged_value_is_never_reported(monkeypatch):
    monkeypatch.setattr(allocation, "_MAX_STEPS", 2)
    graph, means = nx.path_graph(4), [0.0, 0.31, 0.52, 0.93]
    with pytest.raises(NotConvergedError):
        limit(graph, means, epsilon=0.5)
    assert theory_columns(graph, means, epsilon=0.5)["limit_pulls"] is None


def test_a_problem_beyond_floating_point_is_refused():
    graph = Graph(range(4), [0, 1, 2], [1, 2, 3], [1, 1, 1e-25])
    with pytest.raises(NotConvergedError, match="orders of magnitude"):
        limit(graph, [0, 0, 0, 1], epsilon=2e-25)


def test_refusals():
    with pytest.raises(InputError, match="at least the energy of the means, 4,"):
        limit(nx.path_graph(2), [0.0, 2.0], epsilon=3.0)
    with pytest.raises(TooLargeError, match="2,000 arms"):
        limit(nx.path_graph(2001), np.arange(2001), epsilon=1e6)


@pytest.mark.parametrize("name", ["pendant_101", "star_201", "unrelated_300"])
def test_suite(shared, name):
    graph, means, settings = read_instance(shared / "suite" / name)
    columns = theory_columns(graph, means, **settings)
    found = columns["limit_pulls_no_graph"], columns["limit_pulls"]
    assert found == pytest.approx(SUITE[name], rel=0.1001)
