import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import networkx as nx
import numpy as np
import platformdirs
import pytest

from grub import InputError
from sweeps import trial
from sweeps.instances import datasets, load
from tests.sweeps.instances.configs import trial_config

RING = "id_1,id_2\n" + "".join(f"{i},{(i + 1) % 30}\n" for i in range(30))


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A ring that stands in for the GitHub graph, on a loopback server."""
    file = tmp_path / "remote" / "ring.csv"
    file.parent.mkdir()
    file.write_bytes(RING.encode())
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=file.parent))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    url = f"http://127.0.0.1:{server.server_port}/ring.csv"
    data = datasets.DataSet(url, hashlib.sha256(RING.encode()).hexdigest())
    monkeypatch.setitem(datasets.DATA_SETS, "github", data)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / "cache")
    monkeypatch.delenv(datasets.FOLDER_VARIABLE, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield file
    server.shutdown()
    server.server_close()


def prepared(**keys):
    return trial.prepare(trial_config(instance="github", keys=keys))


def test_a_download_is_kept_for_later(served, tmp_path):
    config = prepared()
    assert config["instance"]["edges"] == str(tmp_path / "cache" / "github" / "ring.csv")
    served.unlink()
    datasets._downloaded.cache_clear()
    assert prepared() == config == trial.prepare(config)
    assert trial.run_trial(config, 0)["n_arms"] == 30


@pytest.mark.parametrize("cause", ["its hash is wrong", "HTTPError"])
def test_a_bad_download_is_refused_and_not_kept(served, tmp_path, cause):
    served.unlink() if cause == "HTTPError" else served.write_text("0,1\n")
    with pytest.raises(InputError, match=f"{cause}.*GRUB_DATA_DIR"):
        prepared()
    assert not list((tmp_path / "cache").rglob("*.csv"))


def test_a_folder_replaces_the_download(served, tmp_path, monkeypatch):
    assert prepared(folder=str(served.parent))["instance"]["edges"] == str(served)
    monkeypatch.setenv(datasets.FOLDER_VARIABLE, str(tmp_path))
    with pytest.raises(InputError, match=r"holds neither ring\.csv"):
        prepared()
    (tmp_path / "ring.csv").write_text("0,1\n")
    with pytest.raises(InputError, match="is not the github data set"):
        prepared()
    assert not (tmp_path / "cache").exists()


def test_a_sample_is_a_ball_around_a_random_arm(served):
    samples = [load("github", seed, sample=7, redraw="all").graph for seed in range(4)]
    assert len({frozenset(sample.nodes) for sample in samples}) > 1
    for sample in samples:
        assert sample.n_edges == 6
        for u, v, _ in zip(*sample.edges(), strict=True):
            assert abs(int(sample.nodes[u]) - int(sample.nodes[v])) in (1, 29)
    with pytest.raises(InputError, match="at most 30"):
        load("github", sample=31)


@pytest.mark.parametrize(
    ("name", "size"), [("github", (37_700, 289_003)), ("lastfm_asia", (7_624, 27_806))]
)
def test_the_real_data_sets(shared, name, size):
    whole = load(name, folder=str(shared / "data"), energy=2.0, gap=0.5)
    assert (whole.graph.n_arms, whole.graph.n_edges) == size
    assert (whole.energy, np.ptp(np.sort(whole.means)[-2:])) == pytest.approx((2.0, 0.5))
    sample = load(name, folder=str(shared / "data"), sample=242).graph
    assert sample.n_arms == 242
    assert nx.is_connected(nx.from_scipy_sparse_array(sample.adjacency))


def test_files_give_means_by_label_and_may_add_isolated_arms(tmp_path):
    edges, means = tmp_path / "e.csv", tmp_path / "m.csv"
    edges.write_text("source,target,weight\n007,NA,2\n")
    means.write_text("node,mean\nalone,5\nNA,1\n007,3\n")
    instance = load("file", edges=str(edges), means=str(means))
    assert dict(zip(instance.graph.nodes, instance.means, strict=True)) == {
        "alone": 5,
        "NA": 1,
        "007": 3,
    }
    assert instance.energy == 8
    assert load("file", 1, edges=str(edges), means=str(means)) is instance
    assert load("file", edges=str(edges), means=str(means), weight=False).energy == 4

    means.write_text("node,mean\nNA,1\n007,4\n")
    assert load("file", edges=str(edges), means=str(means)).energy == 18


def test_where_a_file_lies_changes_nothing(tmp_path):
    instances = []
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text(RING)
        instances.append(load("file", 3, edges=str(tmp_path / name)))
    assert instances[0].graph.nodes == instances[1].graph.nodes
    assert instances[0].means.tolist() == instances[1].means.tolist()


def test_a_feature_table_gives_nearest_neighbours(tmp_path):
    features, means = tmp_path / "f.csv", tmp_path / "m.csv"
    features.write_text("node,x\na,0\nb,1\nc,10\nd,11\n")
    means.write_text("node,mean\na,1\nb,1\nc,2\nd,2\n")
    instance = load("file", features=str(features), means=str(means), k=1)
    assert (instance.graph.n_edges, instance.energy) == (2, 0)
