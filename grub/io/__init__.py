"""Reading users' files: graphs, means, feature tables and measurements."""

from grub.io.graphs import read_graph
from grub.io.knn import knn_graph
from grub.io.values import read_features, read_means, read_measurements, read_problem

__all__ = [
    "knn_graph",
    "read_features",
    "read_graph",
    "read_means",
    "read_measurements",
    "read_problem",
]
