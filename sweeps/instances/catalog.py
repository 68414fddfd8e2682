"""From an instance's keys and a seed to a graph with true means, remembered by the process."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from importlib.resources import files
from typing import Any

import numpy as np
from cachetools import LRUCache

from grub.algorithm import GraphSize
from grub.errors import InputError, TooLargeError, unknown_choice
from grub.graph import Graph
from sweeps.instances import datasets, keys, sources, synthetic
from sweeps.instances.layout import Layout, stream
from sweeps.instances.means import Means

MAX_ARMS = 10_000_000
MAX_EDGES = 50_000_000
_KEPT_BYTES = 256 * 2**20

_MAKERS: dict[str, Any] = {
    "clusters": synthetic.Clusters,
    "sbm": synthetic.BlockModel,
    "communities": synthetic.Communities,
    "star": synthetic.Star,
    "path": synthetic.Line,
    "grid": synthetic.Grid,
    "spike": synthetic.Spike,
    "near_ties": synthetic.NearTies,
    "equal": synthetic.Equal,
    **dict.fromkeys(sources.NETWORKX_GRAPHS, sources.Shipped),
    **dict.fromkeys(datasets.DATA_SETS, sources.Public),
    "file": sources.File,
}
INSTANCES = (*_MAKERS, "custom")


@dataclass(frozen=True, eq=False)
class Instance:
    """A graph and the true mean of each of its arms."""

    graph: Graph
    means: np.ndarray

    @cached_property
    def energy(self) -> float:
        return self.graph.energy(self.means)


@dataclass(frozen=True, eq=False)
class Recipe:
    """An instance's checked keys. `identity` tells its graph apart from any other recipe's."""

    maker: Any
    means: Means | None
    redraw: str
    seed: int
    identity: str

    def expected_size(self) -> GraphSize | None:
        """Return the size of a generated graph without making it. None for any other graph."""
        return self.maker.expected_size() if hasattr(self.maker, "expected_size") else None

    def build(self, seed: int) -> Instance:
        graph_seed = seed if self.redraw == "all" else self.seed
        means_seed = graph_seed if self.redraw == "none" or self.means is None else seed
        key = self.identity, graph_seed, self.means, means_seed
        if (instance := _kept.get(key)) is None:
            layout = self._layout(graph_seed)
            means = layout.means
            if self.means is not None:
                means = self.means.draw(layout, stream("means", means_seed))
            assert means is not None
            means.flags.writeable = False
            instance = _kept[key] = Instance(layout.graph, means)
        return instance

    def _layout(self, seed: int) -> Layout:
        if (layout := _kept.get((self.identity, seed))) is None:
            layout = self.maker.draw(stream("graph", seed)).shuffled(stream("order", seed))
            _kept[self.identity, seed] = layout
        return layout


def graph_bytes(arms: int, edges: int) -> int:
    """Return about what a graph takes, with its Laplacian and its labels."""
    return 4_000 + 100 * arms + 48 * edges


def _cost(entry: Instance | Layout) -> int:
    # Capped, so that the latest graph and its means stay however large they are.
    return min(graph_bytes(entry.graph.n_arms, entry.graph.n_edges), _KEPT_BYTES // 2)


_kept: LRUCache[Any, Any] = LRUCache(_KEPT_BYTES, getsizeof=_cost)


def recipe(spec: Mapping[str, Any]) -> Recipe:
    """Check the keys of an instance, as they stand in conf/instance."""
    paths = [] if "_target_" in spec else [key for key in sources.FILES if spec.get(key)]
    stamps = tuple(sources.stamp(key, path) for key, path in keys.checked(spec, paths).items())
    return _recipe(json.dumps(spec, sort_keys=True), stamps)


def load(name: str, seed: int = 0, /, **overrides: Any) -> Instance:
    """Return the instance that `instance=name` gives a seed, with some keys overridden."""
    return recipe(defaults(name) | overrides).build(seed)


def defaults(name: str) -> dict[str, Any]:
    """Return the keys in conf/instance/<name>.yaml."""
    import yaml

    if name not in INSTANCES:
        raise unknown_choice("instance", name, INSTANCES)
    return yaml.safe_load((files("sweeps.conf") / "instance" / f"{name}.yaml").read_bytes())


@lru_cache(maxsize=4096)
def _recipe(text: str, stamps: tuple[Any, ...]) -> Recipe:
    spec = {"redraw": "all", "seed": 0} | json.loads(text)
    name = spec.pop("name", None)
    drawing = keys.checked(spec, ["redraw", "seed"])
    spec = {key: value for key, value in spec.items() if key not in drawing}
    if "_target_" in spec:
        return Recipe(_plug_in(spec, drawing["redraw"]), None, **drawing, identity=text)
    if name not in _MAKERS:
        raise unknown_choice("instance", name, INSTANCES)

    kind = _MAKERS[name]
    own = [field.name for field in fields(kind) if field.name != "name"]
    for_means = [] if issubclass(kind, synthetic.Equal) else [f.name for f in fields(Means)]
    for key in spec:
        if key not in own + for_means:
            raise unknown_choice(f"key of instance={name}", key, [*own, *for_means, *drawing])
    named = {"name": name} if "name" in kind.__dataclass_fields__ else {}
    maker = kind(**named, **keys.checked(spec, own))
    means = Means(**keys.checked(spec, for_means)) if for_means and not spec.get("means") else None
    made = Recipe(maker, means, **drawing, identity=f"{maker!r} {stamps}")
    size = made.expected_size()
    if size and (size.arms > MAX_ARMS or size.edges > MAX_EDGES):
        raise TooLargeError(
            f"instance={name} would have {size.arms:,} arms and {size.edges:,} edges; the limits "
            f"are {MAX_ARMS:,} and {MAX_EDGES:,}, and instance=communities is large but sparse"
        )
    return made


def _plug_in(spec: dict[str, Any], redraw: str) -> sources.PlugIn:
    if redraw == "means":
        raise InputError("a plug-in draws graph and means together: instance.redraw is all or none")
    target = spec.pop("_target_")
    return sources.PlugIn(sources.plug_in("instance", target, ["rng"], spec), spec)
