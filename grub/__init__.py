"""Find the best of very many noisy options that a similarity graph links."""

from grub.algorithm import Algorithm, Estimates
from grub.errors import InputError, TooLargeError
from grub.graph import Graph, as_graph
from grub.io import (
    knn_graph,
    read_features,
    read_graph,
    read_means,
    read_measurements,
    read_problem,
)
from grub.learner import Learner, find_best
from grub.registry import ALGORITHMS
from grub.result import Result
from grub.settings import Settings
from grub.simulation import Simulation, simulate

__all__ = [
    "ALGORITHMS",
    "Algorithm",
    "Estimates",
    "Graph",
    "InputError",
    "Learner",
    "Result",
    "Settings",
    "Simulation",
    "TooLargeError",
    "as_graph",
    "find_best",
    "knn_graph",
    "read_features",
    "read_graph",
    "read_means",
    "read_measurements",
    "read_problem",
    "simulate",
]
