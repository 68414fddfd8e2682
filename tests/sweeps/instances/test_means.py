import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grub import Graph, InputError
from sweeps.instances import load
from sweeps.instances.layout import Layout
from sweeps.instances.means import Means


def gap_and_energy(graph, means):
    weights = graph.adjacency.toarray()
    return np.ptp(np.sort(means)[-2:]), np.sum(weights * np.subtract.outer(means, means) ** 2) / 2


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("clusters", {}),
        ("clusters", {"isolated_best": False}),
        ("clusters", {"size": 2}),
        ("clusters", {"size": 3, "smoothing": 1000}),
        ("clusters", {"family": "erdos_renyi", "p": 0.1}),
        ("sbm", {}),
        ("communities", {"size": 20}),
        ("star", {"means_kind": "smooth"}),
        ("path", {}),
        ("grid", {"smoothing": 0}),
        ("les_miserables", {}),
    ],
)
def test_smooth_means_attain_the_gap_and_the_energy(name, keys, seed):
    instance = load(name, seed, gap=0.2, energy=5.0, top=3.0, **keys)
    assert instance.means.max() == 3.0
    assert gap_and_energy(instance.graph, instance.means) == pytest.approx((0.2, 5.0), rel=1e-9)


@given(
    edges=st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7), st.integers(-3, 3)), min_size=1),
    gap=st.sampled_from([0, 0.01, 1]),
    energy=st.sampled_from([0, 1e-4, 1, 1e4]),
)
def test_any_graph_gets_what_was_asked_or_a_justified_refusal(edges, gap, energy):
    sources, targets, powers = np.transpose(edges)
    graph = Graph(range(8), sources, targets, 10.0**powers)
    recipe = Means("smooth", energy, gap, spread=1, top=0, smoothing=10)
    try:
        means = recipe.draw(Layout(graph, None, None, None), np.random.default_rng(0))
    except InputError:
        assert energy < gap**2 * graph.degrees.min() or graph.n_edges <= 1
    else:
        assert gap_and_energy(graph, means) == pytest.approx((gap, energy), rel=1e-6, abs=1e-12)


def test_the_least_energy_is_named_and_can_be_attained():
    keys = {"isolated_best": False, "size": 5, "gap": 0.5}
    with pytest.raises(InputError, match="needs an energy of at least 1 on this graph"):
        load("clusters", energy=0.99, **keys)
    assert load("clusters", energy=1, **keys).energy == pytest.approx(1)
    assert load("clusters", energy=None, **keys).energy == pytest.approx(2)


def test_an_energy_that_no_means_have_is_refused():
    with pytest.raises(InputError, match=r"fixes the energy at 0\.25"):
        load("path", arms=2, energy=1)


def test_smooth_means_vary_far_more_across_the_graph_than_along_an_edge():
    instance = load("grid", rows=30, columns=30, energy=20)
    along_an_edge = instance.energy / instance.graph.n_edges
    assert 2 * instance.means.var() > 10 * along_an_edge


def test_constant_means_have_evenly_spaced_levels():
    instance = load("clusters", clusters=3, size=2, means_kind="constant", gap=0.25, spread=0.5)
    assert sorted(instance.means) == [0.25, 0.25, 0.5, 0.5, 0.75, 0.75, 1.0]
    assert instance.energy == 0


@pytest.mark.parametrize(
    ("gap", "expected"), [(0, [0.5, 0.5, 1, 1]), (0.25, [0.25, 0.25, 0.75, 1])]
)
def test_without_an_isolated_arm_the_best_is_in_the_top_cluster(gap, expected):
    keys = {"clusters": 2, "size": 2, "isolated_best": False, "means_kind": "constant"}
    instance = load("clusters", gap=gap, spread=0.5, **keys)
    assert sorted(instance.means) == expected
    assert instance.energy == gap**2
