"""One trial: an algorithm meets an instance, and the outcome is a row of results.

`prepare` and `check` run on the driver, `run_trial` on a worker.
"""

import json
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from grub import registry
from grub.algorithm import Algorithm, GraphSize
from grub.errors import unknown_choice
from grub.graph import Graph
from grub.settings import Settings
from grub.simulation import Simulation, check_noise, simulate
from sweeps.instances import datasets, keys, meter, sources
from sweeps.instances.catalog import Instance, Recipe, graph_bytes, recipe
from sweeps.instances.view import Lens

Config = Mapping[str, Any]

FILE_KEYS = tuple(f"instance.{key}" for key in sources.FILES)
ALGORITHMS = (
    *registry.ALGORITHMS,
    "grub_pooled_unguarded",
    "unlucky_sampler",
    "custom",
    "custom_rule",
)

_BUILT_TO_CHECK_EDGES = 1_000_000  # a larger generated graph is checked by its keys alone
_BUILDING_COPIES = 3  # of a graph's bytes, while it is made
_THEORY_MATRICES = 24  # of arms × arms numbers
_METERED_ARMS = 100  # fewer take too little memory to see in resident pages
_PICTURE_ARMS = 600
_PICTURE_EDGES = 5_000


class _Player(NamedTuple):
    algorithm: registry.AlgorithmChoice
    options: dict[str, Any]


def prepare(config: Config) -> dict[str, Any]:
    """Return `config` with a named data set turned into a checked local file."""
    spec = config["instance"]
    if spec.get("name") not in datasets.DATA_SETS or "_target_" in spec:
        return dict(config)
    given = keys.checked(spec, ["folder", "edges"])
    path = given["edges"] or datasets.locate(spec["name"], given["folder"])
    datasets.verify(spec["name"], path)
    return {**config, "instance": {**spec, "edges": str(path), "folder": None}}


def check(config: Config) -> int:
    """Return about how many bytes a trial needs, or raise `InputError` if it cannot run."""
    player = _player(json.dumps(config["algorithm"]))
    lens = Lens.of(config)
    settings = _settings(config, lens.epsilon(energy=1.0))
    keys.flag("repeats", config["repeats"])
    size, extremes = _outline(recipe(config["instance"]))
    check_noise(config["noise"], settings.sigma, extremes)
    seen = lens.largest(size)
    needed = registry.footprint(player.algorithm, seen, settings, **player.options)
    if keys.flag("theory", config["theory"]):
        from grub.theory import check_size

        check_size(size.arms)
        needed = max(needed, _THEORY_MATRICES * 8 * size.arms**2)
    needed = max(needed, lens.footprint(size))
    return needed + _BUILDING_COPIES * graph_bytes(seen.arms, seen.edges)


def run_trial(config: Config, seed: int) -> dict[str, Any]:
    """Return the columns of `sweeps.columns.RESULTS` that apply to this trial."""
    algorithm = json.dumps(config["algorithm"])
    instance = recipe(config["instance"]).build(seed)
    view = Lens.of(config).look(instance, seed)
    settings = _settings({**config, "delta": config["delta"] - view.failure_chance}, view.epsilon)
    if "_target_" not in config["algorithm"]:
        _warm_up(algorithm, view.epsilon is None)
    run, costs = _play(
        _player(algorithm),
        view.graph,
        instance.means,
        noise=config["noise"],
        repeats=config["repeats"],
        seed=seed,
        **vars(settings),
    )
    costs["seconds"] += view.seconds
    costs["setup_seconds"] += view.seconds
    result = run.result
    return {
        "status": result.status,
        "guarantee": result.guarantee,
        "arm": str(result.arm),
        "pulls": int(result.pulls),
        "correct": run.correct,
        "gap": run.gap,
        "epsilon_refuted": result.epsilon_refuted
        if "epsilon_refuted" in result.diagnostics
        else None,
        "rho_used": result.diagnostics.get("rho"),
        "diagnostics": json.dumps(dict(result.diagnostics), default=lambda value: value.item()),
        "history_pulls": run.history[:, 0].tolist(),
        "history_active": run.history[:, 1].tolist(),
        "picture": _picture(view.graph, instance, run) if seed == 0 else None,
        **costs,
        "n_arms": instance.graph.n_arms,
        "n_edges": view.graph.n_edges,
        "n_components": int(instance.graph.components.max()) + 1,
        "energy": instance.energy,
        "energy_seen": view.energy,
        "epsilon_told": view.epsilon,
        "edges_kept": view.edges_kept,
        "eta": view.eta,
        **(_theory(view.graph, instance.means, settings) if config["theory"] else {}),
    }


def _settings(config: Config, epsilon: float | None) -> Settings:
    given = {key: config[key] for key in ("sigma", "delta", "zeta", "rho", "budget")}
    return Settings(epsilon=epsilon, **given)


def _theory(graph: Graph, means: np.ndarray, settings: Settings) -> dict[str, Any]:
    from grub.theory import theory_columns

    given = {key: value for key, value in vars(settings).items() if key != "budget"}
    return theory_columns(graph, means, **given)


@lru_cache(maxsize=4096)
def _outline(made: Recipe) -> tuple[GraphSize, np.ndarray | None]:
    """Return the size of the first seed's instance, and its extreme means if it is built."""
    expected = made.expected_size()
    if expected and expected.edges + expected.arms > _BUILT_TO_CHECK_EDGES:
        return expected, None
    instance = made.build(0)
    return GraphSize.of(instance.graph), np.array([instance.means.min(), instance.means.max()])


@lru_cache(maxsize=4096)
def _player(spec: str) -> _Player:
    options = json.loads(spec)
    name = options.pop("name", None)
    if "_target_" in options:
        return _plug_in(options)
    if name == "unlucky_sampler":
        return _plug_in(options | {"_target_": "grub.pooled.adversary.DropsUnlucky"})
    if name not in ALGORITHMS:
        raise unknown_choice("algorithm", name, ALGORITHMS)
    return _Player(name.removesuffix("_unguarded"), options)


def _plug_in(options: dict[str, Any]) -> _Player:
    target = options.pop("_target_")
    if keys.flag("algorithm.sampling_rule", options.pop("sampling_rule", False)):
        from grub.published import with_rule

        rule = sources.plug_in("algorithm", target, ["view"], options)
        return _Player(with_rule(partial(rule, **options)), {})
    factory = sources.plug_in("algorithm", target, ["graph", "settings", "rng"], options)
    return _Player(factory, options)


@lru_cache(maxsize=4096)
def _warm_up(spec: str, unknown_epsilon: bool) -> None:
    """Load an algorithm's modules and kernels, so that no trial is charged for them."""
    player = _player(spec)
    graph = Graph(range(4), [0, 1], [1, 2])
    epsilon = None if unknown_epsilon else 1.0
    _play(player, graph, np.arange(4) / 10, epsilon=epsilon, budget=50)


def _play(
    player: _Player, graph: Graph, means: np.ndarray, **arguments: Any
) -> tuple[Simulation, dict[str, Any]]:
    costs: dict[str, Any] = {"peak_bytes": None}

    def start(graph: Graph, settings: Settings, rng: np.random.Generator) -> Algorithm:
        algorithm = registry.build(player.algorithm, graph, settings, rng, **player.options)
        costs["setup_seconds"] = watch.seconds()
        return algorithm

    before = meter.reset_peak() if graph.n_arms >= _METERED_ARMS else None
    with meter.stopwatch() as watch:
        run = simulate(graph, means, algorithm=start, **arguments)
        costs["seconds"] = watch.seconds()
    if before is not None:
        held = graph.adjacency.data, graph.adjacency.indices, graph.adjacency.indptr, means
        costs["peak_bytes"] = max(0, meter.peak() - before) + sum(part.nbytes for part in held)
    return run, costs


def _picture(graph: Graph, instance: Instance, run: Simulation) -> str | None:
    """Return the graph that the learner saw and where its pulls went, unless it is too large."""
    if graph.n_arms > _PICTURE_ARMS:
        return None
    edges = np.column_stack(graph.edges()[:2])
    drawn = np.random.default_rng(0).permutation(len(edges))[:_PICTURE_EDGES]
    picture = {
        "labels": [str(node) for node in graph.nodes],
        "edges": edges[np.sort(drawn)].tolist(),
        "means": instance.means.tolist(),
        "pulls": run.counts.tolist(),
        "chosen": graph.position(run.result.arm),
    }
    return json.dumps(picture, separators=(",", ":"))
