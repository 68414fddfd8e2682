import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from grub.errors import InputError, TooLargeError
from grub.io import knn, knn_graph, read_graph


def plain(points, k, metric):
    """The dense adjacency matrix, from every pairwise distance."""
    distances = cdist(points, points, metric)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances.round(12), axis=1, kind="stable")[:, :k]
    near = np.take_along_axis(distances, nearest, axis=1)
    weights = 1 / (1 + (near / np.median(near)) ** 2) if "euclid" in metric else 1 - near
    adjacency = np.zeros_like(distances)
    np.put_along_axis(adjacency, nearest, weights.clip(0), axis=1)
    return np.maximum(adjacency, adjacency.T)


@pytest.mark.parametrize("width", [3, 20])
@pytest.mark.parametrize(
    ("metric", "oracle"),
    [("auto", "jaccard"), ("auto", "seuclidean"), ("euclidean", "euclidean"), ("cosine", "cosine")],
)
def test_matches_the_plain_version(metric, oracle, width, monkeypatch):
    monkeypatch.setattr(knn, "_BLOCK", 400)
    points = np.random.default_rng(0).normal(size=(60, width)) * np.arange(1, width + 1)
    if oracle == "jaccard":
        points = points > 0
        points[:, 0] = True
    found = knn_graph(points, 4, metric).adjacency.toarray()
    np.testing.assert_allclose(found, plain(points, 4, oracle), atol=1e-9)


@pytest.mark.parametrize(("levels", "width"), [(2, 4), (3, 2), (3, 10)])
def test_row_order_changes_nothing_even_with_ties(levels, width, edges_of):
    values = np.random.default_rng(1).integers(levels, size=(80, width))
    table = pd.DataFrame(values, index=[f"c{i}" for i in range(80)])
    assert edges_of(knn_graph(table, 3)) == edges_of(knn_graph(table.sample(80, random_state=0), 3))


def test_units_offsets_and_constant_columns_change_nothing():
    points = np.random.default_rng(2).normal(size=(50, 10))
    other = np.column_stack([(points + 1e3) * np.logspace(-200, 200, 10), np.full(50, 0.1)])
    np.testing.assert_allclose(
        knn_graph(points).adjacency.toarray(), knn_graph(other).adjacency.toarray(), atol=1e-9
    )


def test_small_and_degenerate_tables():
    assert knn_graph([[2.0]]).n_arms == 1
    assert knn_graph(np.full((3, 2), 2.5)).edges()[2].tolist() == [1, 1, 1]
    assert knn_graph([[0, 0], [0, 0], [1, 0]]).n_edges == 0


def test_a_column_of_labels_is_no_feature(edges_of):
    table = pd.DataFrame({"node": [10, 20], "a": [1, 1], "b": [0, 1]})
    assert edges_of(knn_graph(table)) == {(10, 20): 0.5}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([[1.0], [np.nan]],), "arm '1' has the feature nan"),
        (([[1], [2]], 0), "k must be"),
        (([[1], [2]], 1, "cosin"), "did you mean 'cosine'"),
        (([[-1], [2]], 1, "tanimoto"), "at least 0"),
        (([1, 2],), "a row for each arm"),
        (([["x"], ["y"]],), "numbers"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(InputError, match=message):
        knn_graph(*arguments)


def test_too_many_arms_to_compare():
    with pytest.raises(TooLargeError, match="edge list"):
        knn_graph(np.ones((knn.MAX_COMPARED_ARMS + 1, 1)))


def test_reproduces_the_jak2_graph(shared, edges_of):
    built = edges_of(knn_graph(shared / "data/jak2/features.csv"))
    assert built == pytest.approx(edges_of(read_graph(shared / "data/jak2/edges.csv")), abs=1e-6)
