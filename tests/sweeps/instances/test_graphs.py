import networkx as nx
import numpy as np
import pytest
from scipy import stats

from grub import InputError, TooLargeError
from sweeps.instances import INSTANCES, defaults, load, recipe
from sweeps.instances.layout import numbered_pairs, pair_numbers
from tests.sweeps.instances.configs import CONF

NEED_INPUT = {"github", "lastfm_asia", "file", "custom"}


def network(instance):
    return nx.from_scipy_sparse_array(instance.graph.adjacency)


def test_every_instance_has_a_config_file():
    assert {file.name for file in (CONF / "instance").iterdir()} == {f"{n}.yaml" for n in INSTANCES}


@pytest.mark.parametrize("name", [name for name in INSTANCES if name not in NEED_INPUT])
def test_the_expected_size_is_close(name):
    graph = load(name).graph
    if size := recipe(defaults(name)).expected_size():
        assert size.arms == graph.n_arms
        assert size.edges == pytest.approx(graph.n_edges, rel=0.15)
        assert size.largest_component >= np.bincount(graph.components).max()
    else:
        assert nx.is_connected(network(load(name)))


@pytest.mark.parametrize("isolated", [True, False])
@pytest.mark.parametrize(
    ("family", "is_member"),
    [
        ("clique", lambda g: nx.is_isomorphic(g, nx.complete_graph(7))),
        ("star", lambda g: nx.is_isomorphic(g, nx.star_graph(6))),
        ("wheel", lambda g: nx.is_isomorphic(g, nx.wheel_graph(7))),
        ("path", lambda g: nx.is_isomorphic(g, nx.path_graph(7))),
        ("tree", lambda g: nx.is_tree(g) and len(g) == 7),
        ("barabasi_albert", lambda g: (len(g), g.size()) == (7, 2 * 5)),
    ],
)
def test_clusters_have_their_shape(family, is_member, isolated):
    instance = load("clusters", clusters=3, size=7, family=family, isolated_best=isolated)
    graph = network(instance)
    assert list(nx.isolates(graph)) == ([instance.means.argmax()] if isolated else [])
    parts = [graph.subgraph(part) for part in nx.connected_components(graph) if len(part) > 1]
    assert len(parts) == 3
    assert all(map(is_member, parts))


def test_erdos_renyi_degrees_are_binomial():
    graph = load("clusters", size=100, family="erdos_renyi", p=0.3, isolated_best=False).graph
    assert np.bincount(graph.components).tolist() == [100] * 10
    assert graph.degrees.mean() == pytest.approx(99 * 0.3, rel=0.03)
    assert graph.degrees.var() == pytest.approx(99 * 0.3 * 0.7, rel=0.15)


def test_each_pair_of_blocks_has_its_density():
    instance = load("sbm", clusters=3, size=100, p_in=0.5, p_out=0.1, means_kind="constant", gap=0)
    members = np.eye(3)[np.unique(instance.means, return_inverse=True)[1]]
    density = members.T @ instance.graph.adjacency @ members / 100**2
    assert density == pytest.approx(0.1 + 0.395 * np.eye(3), abs=0.02)


def test_star_path_and_grid():
    star = load("star", arms=9)
    assert star.graph.degrees[star.means.argmax()] == 8 == star.graph.n_edges
    assert nx.is_isomorphic(network(load("path", arms=9)), nx.path_graph(9))
    assert nx.is_isomorphic(network(load("grid", rows=3, columns=5)), nx.grid_2d_graph(3, 5))


def test_communities_are_one_component_only_through_weak_edges():
    graph = network(load("communities", clusters=20, size=30, bridges=1))
    assert nx.is_connected(graph)
    graph.remove_edges_from([(u, v) for u, v, w in graph.edges(data="weight") if w < 1])
    assert [len(part) for part in nx.connected_components(graph)] == [30] * 20


def test_a_real_graph_keeps_its_labels_and_weights():
    graph, original = load("les_miserables").graph, nx.les_miserables_graph()
    assert list(graph.nodes) != list(original)
    assert (graph.adjacency != nx.to_scipy_sparse_array(original, graph.nodes)).nnz == 0


def test_the_spike_holds_all_the_energy_inside_the_poorest_clique():
    instance = load("spike", size=6, gap=0.25, spread=0.5)
    decoy, best = np.argsort(instance.means)[-2:]
    assert instance.graph.degrees[[decoy, best]].tolist() == [0, 5]
    assert sorted(instance.means) == [0.25] * 17 + [0.75, 1.0]
    assert instance.energy == 5 * 0.75**2


def test_near_ties_and_equal_arms():
    ties = load("near_ties", clusters=2, size=3, gap=0.125, spread=0.5)
    assert sorted(ties.means) == [0.375] * 3 + [0.875] * 2 + [1.0]
    assert ties.energy == 2 * 0.125**2
    assert load("equal").means.tolist() == [0.5] * 500


def test_the_best_arm_is_anywhere():
    places = [load("star", seed, arms=5).means.argmax() for seed in range(200)]
    assert stats.chisquare(np.bincount(places, minlength=5)).pvalue > 0.01


@pytest.mark.parametrize(
    ("redraw", "graphs", "means"), [("all", 3, 3), ("means", 1, 3), ("none", 1, 1)]
)
def test_redraw_says_what_changes_with_the_seed(redraw, graphs, means):
    instances = [load("sbm", seed, redraw=redraw) for seed in range(3)]
    assert len({instance.graph.fingerprint for instance in instances}) == graphs
    assert len({instance.means.tobytes() for instance in instances}) == means


def test_a_fixed_instance_is_that_of_its_own_seed():
    fixed = load("sbm", 0, redraw="none", seed=7)
    assert fixed.means.tolist() == load("sbm", 7).means.tolist()


def test_keys_of_the_means_leave_the_graph_alone():
    assert load("sbm", gap=0.1).graph.fingerprint == load("sbm", gap=0.7).graph.fingerprint


def test_pairs_are_numbered_exactly_up_to_the_largest_graph():
    high = np.repeat([1, 2, 1000, 9_999_998, 9_999_999], 2)
    low = np.tile([0, 1], 5) * (high - 1)
    assert np.array_equal(numbered_pairs(pair_numbers(low, high)), (low, high))


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("clusters", {"size": 0}, "instance.size must be a whole number from 1"),
        ("clusters", {"size": "ten"}, "instance.size must be"),
        ("clusters", {"family": "cliqe"}, "did you mean 'clique'"),
        ("clusters", {"sise": 3}, "did you mean 'size'"),
        ("clusters", {"isolated_best": "no"}, "true or false"),
        ("clusters", {"family": "barabasi_albert", "m": 10}, "instance.m must be below"),
        ("sbm", {"p_in": 1.5}, "instance.p_in must be a number from 0 to 1"),
        ("communities", {"degree": 5}, "must be even"),
        ("grid", {"gap": float("nan")}, "instance.gap must be"),
        ("file", {}, "needs one of instance.edges and instance.features"),
        ("file", {"edges": "missing.csv"}, "cannot read instance.edges 'missing.csv'"),
        ("custom", {}, "instance._target_ must name"),
        ("custom", {"_target_": "no_such_file.make"}, "cannot import instance._target_"),
    ],
)
def test_bad_keys_are_refused_by_name(name, keys, message):
    with pytest.raises(InputError, match=message):
        load(name, **keys)


def test_a_graph_that_cannot_fit_is_refused_unbuilt():
    with pytest.raises(TooLargeError, match="instance=communities"):
        load("clusters", clusters=1000, size=1000)
