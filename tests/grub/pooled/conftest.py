import networkx as nx
import numpy as np
import pytest

from grub import as_graph


def _wild_weights(graph):
    rng = np.random.default_rng(0)
    for _, _, data in graph.edges(data=True):
        data["weight"] = 10 ** rng.uniform(-3, 3)
    return graph


GRAPHS = {
    "path": lambda: nx.path_graph(120),
    "grid": lambda: nx.grid_2d_graph(11, 11),
    "hubs": lambda: nx.barabasi_albert_graph(120, 2, seed=0),
    "cliques": lambda: nx.disjoint_union_all([nx.complete_graph(k) for k in (1, 2, 3, 40, 60)]),
    "wild path": lambda: _wild_weights(nx.path_graph(120)),
    "wild grid": lambda: _wild_weights(nx.grid_2d_graph(11, 11)),
}


@pytest.fixture(params=GRAPHS)
def graph(request):
    return as_graph(GRAPHS[request.param]())
