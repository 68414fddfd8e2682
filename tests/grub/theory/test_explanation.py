import math

import networkx as nx
import pytest

from grub import Graph
from grub.theory import explain


def test_a_flat_clique_helps_as_much_as_merging_its_arms():
    graph = nx.complete_graph(25)
    graph.add_node("best")
    answer = explain(graph, {"best": 1.0} | dict.fromkeys(range(25), 0.0))
    assert answer.helps
    assert answer.speedup == pytest.approx((1 + 5) ** 2 / (1 + 1) ** 2)
    assert "191 pulls without it and 21.2 with it, 9 times fewer" in str(answer)
    assert "Of the 25 other arms, 25 cannot overtake" in str(answer)


def test_a_star_does_not_help():
    answer = explain(nx.star_graph(20), [1.0] + [0.0] * 20)
    assert (answer.helps, answer.energy, answer.epsilon) == (False, 20.0, 40.0)
    assert answer.speedup == pytest.approx(1, abs=2e-3)
    assert "hidden spike" in answer.text


def test_without_noise_a_graph_saves_only_the_arms_that_cannot_spike():
    """Within ε = 12 any of the four arms can change the answer alone, so each needs its pull."""
    answer = explain(nx.path_graph(4), [0, 1, 2, 0], sigma=1e-3)
    assert (answer.helps, answer.with_graph.pulls) == (False, pytest.approx(0.9 * 4))


def test_equal_arms_at_zero_epsilon_hide_no_spike():
    assert "3 cannot overtake" in explain(nx.path_graph(4), [1.0] * 4).text


def test_the_shuffled_energy_is_the_mean_over_all_orders():
    """The six orders of 0, 1, 3 on a path have energies 5, 13 and 10, twice each."""
    assert "is 5, against 9.33 on average" in explain(nx.path_graph(3), [0, 1, 3]).text


@pytest.mark.parametrize(
    ("graph", "means", "settings", "speedup", "words"),
    [
        (nx.path_graph(2), [0, 1], {"epsilon": 0.5}, None, "can mislead"),
        (nx.path_graph(3), [0, 1, 1], {}, 1, "Set ζ > 0"),
        (Graph("abc", [1], [2]), [0, 1, 1], {}, math.inf, "tied best arms are equal"),
        (nx.path_graph(2), [0, 0.1], {"zeta": 1}, math.inf, "graph alone shows that 1"),
        (Graph("ab"), [0, 1], {}, 1, "no edges"),
        (Graph("a"), [0], {}, 1, "no edges"),
    ],
)
def test_corners(graph, means, settings, speedup, words):
    answer = explain(graph, means, **settings)
    assert answer.speedup == speedup
    assert words in answer.text
