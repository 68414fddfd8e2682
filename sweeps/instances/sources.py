"""Graphs that are read and not generated. A class's fields are its keys in conf/instance."""

import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pkgutil import resolve_name
from typing import Any

import numpy as np
from scipy.sparse import csgraph

from grub import io
from grub.errors import InputError
from grub.graph import Graph, as_graph
from sweeps.instances import datasets
from sweeps.instances.layout import Draft

FILES = ("edges", "features", "means")
NETWORKX_GRAPHS = {
    "karate": "karate_club_graph",
    "les_miserables": "les_miserables_graph",
    "florentine": "florentine_families_graph",
    "davis": "davis_southern_women_graph",
}


@dataclass(frozen=True)
class Shipped:
    """A real graph that comes with networkx."""

    name: str

    def draw(self, rng: np.random.Generator) -> Draft:
        import networkx as nx

        return Draft.of(as_graph(getattr(nx, NETWORKX_GRAPHS[self.name])()))


@dataclass(frozen=True)
class Public:
    """A data set, whole or as the first `sample` arms of a search from a random one."""

    name: str
    sample: int | None
    folder: str | None
    edges: str | None

    def draw(self, rng: np.random.Generator) -> Draft:
        path = self.edges or str(datasets.locate(self.name, self.folder))
        whole = _read(path, stamp("edges", path))
        if self.sample is None:
            return whole
        graph = whole.shuffled(rng).graph
        reached = csgraph.breadth_first_order(graph.adjacency, 0, return_predecessors=False)
        if self.sample > len(reached):
            raise InputError(
                f"instance.sample must be at most {len(reached):,} for {self.name}, "
                f"not {self.sample:,}"
            )
        kept = reached[: self.sample]
        inside = graph.adjacency[kept][:, kept].tocoo()
        return Draft([graph.nodes[at] for at in kept], inside.row, inside.col, inside.data)


@dataclass(frozen=True)
class File:
    """A user's edges, or the nearest neighbours in their feature table, and perhaps their means."""

    edges: str | None
    weight: str | bool
    features: str | None
    k: int
    metric: str
    means: str | None

    def __post_init__(self) -> None:
        if (self.edges is None) == (self.features is None):
            raise InputError("instance=file needs one of instance.edges and instance.features")

    def draw(self, rng: np.random.Generator) -> Draft:
        graph: Graph | str = self.edges or io.knn_graph(self.features, k=self.k, metric=self.metric)
        if self.means is not None:
            return Draft.of(*io.read_problem(graph, self.means, weight=self.weight))
        if isinstance(graph, str):
            graph = io.read_graph(graph, weight=self.weight)
        return Draft.of(graph)


@dataclass(frozen=True)
class PlugIn:
    """A user's function `make(rng, **options) -> (graph, means)`."""

    make: Callable[..., tuple[Any, Any]]
    options: Mapping[str, Any]

    def draw(self, rng: np.random.Generator) -> Draft:
        made = self.make(rng, **self.options)
        if not isinstance(made, tuple) or len(made) != 2:
            raise InputError("instance._target_ must return a graph and its means")
        graph = as_graph(made[0])
        return Draft.of(graph, graph.vector(made[1]))


def plug_in(
    group: str, target: Any, arguments: list[str], options: Mapping[str, Any]
) -> Callable[..., Any]:
    """Import what a group's `_target_` names, and check that it takes these arguments."""
    if not isinstance(target, str):
        raise InputError(f"{group}._target_ must name a function or class, such as my_file.name")
    try:
        found = resolve_name(target)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot import {group}._target_ {target!r}: {error}") from error
    try:
        inspect.signature(found).bind(*arguments, **options)
    except (TypeError, ValueError) as error:
        call = ", ".join([*arguments, *(f"{key}=..." for key in options)])
        raise InputError(f"cannot call {group}._target_ as {target}({call}): {error}") from None
    return found


def stamp(key: str, path: str) -> tuple[int, ...]:
    """Return what changes when a file does."""
    try:
        status = os.stat(path)
    except OSError as error:
        raise InputError(f"cannot read instance.{key} {path!r}: {error.strerror}") from None
    return status.st_ino, status.st_size, status.st_mtime_ns


@lru_cache(maxsize=2)
def _read(path: str, version: tuple[int, ...]) -> Draft:
    return Draft.of(io.read_graph(path))
