import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grub import Graph, InputError, TooLargeError, as_graph
from grub.theory import influence_factors, resistance_distance, resistance_matrix


def test_closed_forms():
    assert resistance_distance(nx.complete_graph(8), 2, 5) == pytest.approx(2 / 8)
    assert resistance_distance(nx.cycle_graph(10), 0, 3) == pytest.approx(3 * 7 / 10)
    assert influence_factors(nx.star_graph(4)) == pytest.approx([1, 0.5, 0.5, 0.5, 0.5])
    assert influence_factors(nx.complete_graph(8)) == pytest.approx(np.full(8, 4.0))


@given(seed=st.integers(0, 10**6), n=st.integers(1, 25))
def test_matches_the_pseudoinverse_and_is_infinite_across_components(seed, n):
    rng = np.random.default_rng(seed)
    graph = as_graph(rng.uniform(0.1, 5, (n, n)) * (rng.random((n, n)) < 1.2 / n))
    inverse = np.linalg.pinv(graph.laplacian.toarray(), rcond=1e-10)
    joined = graph.components[:, None] == graph.components
    expected = np.where(joined, inverse.diagonal()[:, None] + inverse.diagonal() - 2 * inverse, 0)
    assert resistance_matrix(graph) == pytest.approx(np.where(joined, expected, np.inf))
    assert resistance_distance(graph, n - 1, n // 2) == resistance_matrix(graph)[n - 1, n // 2]
    farthest = expected.max(axis=1)
    influence = np.divide(1, farthest, out=np.zeros(n), where=graph.degrees > 0)
    assert influence_factors(graph) == pytest.approx(influence)


def test_weights_over_forty_orders_of_magnitude_lose_no_accuracy():
    rng = np.random.default_rng(0)
    weights, order = 10 ** rng.uniform(-20, 20, 30), rng.permutation(30)
    ring = Graph(range(30), order, np.roll(order, -1), weights)
    expected = [1 / (weights[at] + 1 / np.delete(1 / weights, at).sum()) for at in range(30)]
    assert resistance_matrix(ring)[order, np.roll(order, -1)] / expected == pytest.approx(1, 1e-9)


def test_refusals():
    with pytest.raises(TooLargeError, match="5,000 arms"):
        influence_factors(nx.path_graph(5001))
    with pytest.raises(TooLargeError, match="5,000 arms"):
        resistance_matrix(Graph(range(10**6)))
    with pytest.raises(InputError, match="'z' is not an arm"):
        resistance_distance(nx.path_graph("ab"), "a", "z")
