import csv
import gzip
import json

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

from grub.errors import InputError, TooLargeError
from grub.io import read_graph

EDGES = {("007", "Zoë B"): 2.5, ("NA", "Zoë B"): 1.0}
MTX = "%%MatrixMarket matrix coordinate {} general\n3 3 2\n1 2 {}\n2 1 1\n"


def write_json(graph, path):
    path.write_text(json.dumps(nx.node_link_data(graph, edges="edges")))


@pytest.mark.parametrize("name", ["as typed", "gzipped", "renamed"])
@pytest.mark.parametrize(
    ("extension", "writer"),
    [
        ("graphml", nx.write_graphml),
        ("gexf", nx.write_gexf),
        ("gml", nx.write_gml),
        ("net", nx.write_pajek),
        ("json", write_json),
    ],
)
def test_what_networkx_writes_is_read_back(extension, writer, name, tmp_path, write, edges_of):
    graph = nx.MultiDiGraph()
    graph.add_weighted_edges_from([("007", "Zoë B", 2.5), ("Zoë B", "007", 2.5)])
    graph.add_weighted_edges_from([("007", "Zoë B", 0.5), ("NA", "NA", 3.0), ("NA", "Zoë B", 1.0)])
    graph.add_node("alone")
    writer(graph, path := tmp_path / f"graph.{extension}")
    if name == "gzipped":
        path = write(gzip.compress(path.read_bytes()), f"{path.name}.gz")
    elif name == "renamed":
        path = write(path.read_bytes(), "graph.txt")
    found = read_graph(path)
    assert found.nodes == ("007", "Zoë B", "NA", "alone")
    assert edges_of(found) == EDGES


@pytest.mark.parametrize(
    ("name", "text", "edges"),
    [
        ("a.mtx", MTX.format("real", 2.5), {("1", "2"): 2.5}),
        ("a.mtx", "%%MatrixMarket matrix array real general\n2 2\n0\n3\n0\n0", {("1", "2"): 3}),
        ("a.net", "*Vertices 3\n*Arcs\n1 2 4\n*Edges :1\n2 3\n", {("1", "2"): 4, ("2", "3"): 1}),
        ("a.net", "% x\n*Vertices 3\n*Edgeslist\n1 2 3\n", {("1", "2"): 1, ("1", "3"): 1}),
        ("a.net", '*Vertices 2\n1 "a"\n*Matrix\n0 0.5\n0 0\n', {("2", "a"): 0.5}),
        (
            "a.gml",
            "graph [ node [ id 1 ] node [ id 2 ] "
            "edge [ source 1 target 2 value 3 ] edge [ source 2 target 1 value 3 ] ]",
            {("1", "2"): 3},
        ),
        (
            "a.graphml",
            '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><key id="w" for="edge" '
            'attr.name="Weight" attr.type="double"><default>4</default></key><graph>'
            '<node id="a"/><node id="b"/><edge source="a" target="b"/></graph></graphml>',
            {("a", "b"): 4},
        ),
        (
            "a.json",
            '{"nodes":[{"name":"1"},{"name":"x"},{"name":"0"}],'
            '"links":[{"source":0,"target":1,"value":2}]}',
            {("1", "x"): 2},
        ),
        (
            "a.json",
            '{"nodes":[{"id":2},{"id":0},{"id":1}],"links":[{"source":0,"target":1}]}',
            {("0", "1"): 1},
        ),
    ],
)
def test_forms_that_other_programs_write(name, text, edges, write, edges_of):
    assert edges_of(read_graph(write(text, name))) == edges


def test_npz(tmp_path, edges_of):
    path = tmp_path / "a.npz"
    sparse.save_npz(path, sparse.csr_array([[1, 2, 0], [2, 0, 0], [0, 0, 0]]))
    assert read_graph(path).nodes == ("0", "1", "2")
    assert edges_of(read_graph(path)) == {("0", "1"): 2}
    assert edges_of(read_graph(path, weight=False)) == {("0", "1"): 1}
    np.savez(path, x=np.eye(2))
    with pytest.raises(InputError, match="save_npz"):
        read_graph(path)


LINK = '{"nodes":[{"id":"a"},{"id":"b"}],"links":[{"source":"a",%s}]}'


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.mtx", MTX.format("real", "2,5"), "row 3: '1 2 2,5'"),
        ("a.mtx", MTX.format("real", "nan"), "row 3: '1 2 nan'"),
        ("a.mtx", MTX.format("integer", 0.5), "row 3: '1 2 0.5'"),
        ("a.mtx", MTX.format("pattern", 2), "row 3: '1 2 2'"),
        ("a.mtx", MTX.format("real", -2), "not negative"),
        ("a.mtx", MTX.format("real", 1).replace("3 3", "3 4"), "square"),
        ("a.mtx", MTX.format("real", 1).replace("3 3 2", "3 3 3"), "not valid Matrix Market"),
        ("a.net", "*Vertices 2\n*Edges\n1 3\n", "row 3: '3' is not a vertex"),
        ("a.net", "*Vertices 2\n*Edges\n1 2 0,5\n", "row 3: .*'0,5'"),
        ("a.net", "*Vertices 2\n1 a\n2 a\n", "share the label 'a'"),
        ("a.json", LINK % '"target":"c"', "link 1 names 'c'"),
        ("a.json", LINK % '"target":"b","distance":3', "is a distance"),
        ("a.json", LINK % '"target":"b","weight":null', "has the weight"),
        ("a.json", "[1, 2]", "node-link"),
        ("a.graphml", "<graphml><graph>", "not valid GraphML"),
        ("a.gml", "graph [ node [", "not valid GML"),
    ],
)
def test_refusals(name, text, message, write):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_graph(write(text, name))


def test_an_absurd_size_is_refused_at_once(write):
    with pytest.raises(TooLargeError):
        read_graph(write("*Vertices 99999999999\n", "a.net"))


def test_public_files_give_their_true_counts(shared):
    folder = shared / "formats"
    for row in csv.DictReader((folder / "counts.csv").read_text().splitlines()):
        if row["file"] == "LFAT5.mtx":
            with pytest.raises(InputError, match="negative"):
                read_graph(folder / row["file"])
            continue
        graph = read_graph(folder / row["file"])
        assert (graph.n_arms, graph.n_edges) == (int(row["nodes"]), int(row["edges"])), row["file"]
    total = nx.les_miserables_graph().size("weight")
    for name in ["out.moreno_lesmis_lesmis", "miserables.graphml", "miserables.json"]:
        assert read_graph(folder / name).edges()[2].sum() == total


@pytest.mark.parametrize(
    "text",
    [
        'graph [ node [ id 0 label 007 ] node [ id 1 label "x 1e5" ] '
        "edge [ source 0 target 1 weight 1e-05 ] ]",
        '{"nodes": ["007", "x 1e5"], '
        '"edges": [{"source": "007", "target": "x 1e5", "data": {"weight": 1e-05}}]}',
    ],
)
def test_a_weight_with_an_exponent_or_in_a_nest_is_kept(text, write, edges_of):
    assert edges_of(read_graph(write(text, "graph.txt"))) == {("007", "x 1e5"): 1e-5}


def test_networkx_edge_lists_may_hold_numpy_numbers(write, edges_of):
    assert edges_of(read_graph(write("a b {'weight': np.float64(0.5)}\n"))) == {("a", "b"): 0.5}
