import math

import networkx as nx
import pytest

from grub import Graph, InputError
from grub.theory import necessary_pulls, sufficient_pulls, theory_columns


def graph_a(clusters, size):
    graph = nx.disjoint_union_all([nx.empty_graph(1)] + [nx.complete_graph(size)] * clusters)
    return graph, [1.0] + [0.5] * (clusters * size)


def squared_beta(n, pulls, rho, epsilon):
    return (2 * math.sqrt(14 * math.log(2 * n * pulls**2 / 0.05)) + math.sqrt(rho * epsilon)) ** 2


def test_theorem_1_pays_once_a_cluster_on_graph_a():
    found = sufficient_pulls(*graph_a(3, 10), epsilon=1e-4, rho=1e6)
    assert (found.competitive, len(found.noncompetitive)) == ((0,), 30)
    expected = (16 + 3 * 32) * squared_beta(31, found.pulls, 1e6, 1e-4) / 0.25
    assert found.pulls == pytest.approx(expected)
    larger = sufficient_pulls(*graph_a(3, 40), epsilon=1e-4, rho=1e6)
    assert larger.pulls == pytest.approx(found.pulls, rel=0.05)


def test_theorem_1_pays_for_every_arm_on_graph_b():
    found = sufficient_pulls(nx.star_graph(20), [1.0] + [0.5] * 20, epsilon=10.0, zeta=0.8)
    assert found.noncompetitive == ()
    expected = 21 * 16 * squared_beta(21, found.pulls, found.rho, 10.0) / 0.8**2
    assert found.pulls == pytest.approx(expected)


def test_the_line_between_competitive_and_not():
    """In a clique of 10, I = 5, so the line is at 32 β² / Δ² = 5ρ."""
    for rho in (2e4, 4e4, 5e4, 6e4, 8e4, 2e5):
        found = sufficient_pulls(*graph_a(1, 10), epsilon=0.0, rho=rho)
        easy = 32 * squared_beta(11, found.pulls, rho, 0.0) / 0.25 <= 5 * rho
        assert len(found.noncompetitive) == 10 * easy


def test_theorem_1_with_ties_one_arm_and_a_broken_epsilon():
    assert sufficient_pulls(nx.path_graph(2), [1.0, 1.0], epsilon=1.0).pulls == math.inf
    assert sufficient_pulls(nx.path_graph(2), [1.0, 1.0], epsilon=1.0, zeta=0.1).pulls < math.inf
    assert sufficient_pulls(Graph(["only"]), [1.0], epsilon=0.0).pulls == 1
    with pytest.raises(InputError, match="energy"):
        sufficient_pulls(nx.path_graph(2), [0.0, 1.0], epsilon=0.5)


def test_theorem_2_by_hand():
    graph = Graph("abcde", [0, 2], [1, 3])
    means = {"e": 1.0, "a": 3.0, "b": 2.9, "c": 2.0, "d": 1.9}
    expected = 4 * 4 * math.log(5) * (1 / 0.1**2 + 1 / (1.1 - 0.2) ** 2 + 1 / (2 - 0.2) ** 2)
    assert necessary_pulls(graph, means, epsilon=0.04, sigma=2.0) == pytest.approx(expected)


@pytest.mark.parametrize(
    "change",
    [
        {"zeta": 0.1},
        {"delta": 0.2},
        {"epsilon": 0.25},
        {"means": [1.0, 0.0, 0.0, -0.5]},
        {"means": [1.0, 1.0, 1.0, 1.0]},
        {"graph": Graph(range(4), [1, 2], [2, 3])},
        {"graph": Graph(range(4), [1, 2, 1], [2, 3, 3], [2.0, 2.0, 2.0])},
    ],
)
def test_theorem_2_is_none_outside_its_conditions(change):
    valid = {"graph": graph_a(1, 3)[0], "means": [1.0, 0.0, 0.0, 0.0], "epsilon": 0.01}
    assert necessary_pulls(**valid) > 0
    assert necessary_pulls(**valid | change) is None


def test_columns():
    from sweeps.columns import RESULTS

    graph, means = graph_a(3, 10)
    columns = theory_columns(graph, means, epsilon=1e-4)
    assert columns.keys() <= RESULTS.keys()
    assert [*columns.values()][:4] == pytest.approx([0.2, 5.0, 1, 30])
    assert columns["limit_pulls"] < columns["limit_pulls_no_graph"] < columns["sufficient_pulls"]

    unknown = theory_columns(graph, means, epsilon=None)
    assert unknown["limit_pulls"] == columns["limit_pulls_no_graph"]
    assert unknown["sufficient_pulls"] is unknown["necessary_pulls"] is None

    broken = theory_columns(graph, [*means[:-1], 0.0], epsilon=1e-4)
    assert broken["limit_pulls"] is broken["sufficient_pulls"] is broken["necessary_pulls"] is None
    assert theory_columns(Graph("ab"), [0, 1], epsilon=0.0)["influence_min"] is None
