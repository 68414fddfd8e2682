"""The named algorithms. Each is a class and its options, imported when first used."""

import inspect
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

import numpy as np

from grub.algorithm import Algorithm, GraphSize
from grub.errors import unknown_choice
from grub.graph import Graph
from grub.settings import Settings

AlgorithmChoice = str | Callable[..., Algorithm]

_RECIPES: dict[str, tuple[str, dict[str, Any]]] = {
    "grub_pooled": ("grub.pooled:Pooled", {}),
    "grub_cyclic": ("grub.published:Grub", {"rule": "cyclic"}),
    "grub_random": ("grub.published:Grub", {"rule": "random"}),
    "grub_mvm": ("grub.published:Grub", {"rule": "mvm"}),
    "grub_jvm_n": ("grub.published:Grub", {"rule": "jvm_n"}),
    "grub_jvm_o": ("grub.published:Grub", {"rule": "jvm_o"}),
    "ucb": ("grub.published:Ucb", {}),
    "top_two": ("grub.top_two:TopTwo", {"threshold": "proved"}),
    "top_two_heuristic": ("grub.top_two:TopTwo", {"threshold": "heuristic"}),
    "grub_budget": ("grub.budget:GraphSearch", {}),
    "halving": ("grub.budget:Halving", {}),
    "random_search": ("grub.budget:RandomSearch", {}),
}

ALGORITHMS = tuple(_RECIPES)
DEFAULT_ALGORITHM = "grub_pooled"


def build(
    algorithm: AlgorithmChoice,
    graph: Graph,
    settings: Settings,
    rng: np.random.Generator,
    **options: Any,
) -> Algorithm:
    """Start a named algorithm, or one made by `algorithm(graph, settings, rng, **options)`."""
    factory, options = _recipe(algorithm, options)
    return factory(graph, settings, rng, **options)


def footprint(
    algorithm: AlgorithmChoice, size: GraphSize, settings: Settings, **options: Any
) -> int:
    """Return about how many bytes a run needs, or raise `InputError` if it cannot run."""
    factory, options = _recipe(algorithm, options)
    return getattr(factory, "footprint", Algorithm.footprint)(size, settings, **options)


def _recipe(
    algorithm: AlgorithmChoice, options: dict[str, Any]
) -> tuple[Callable[..., Algorithm], dict[str, Any]]:
    if callable(algorithm):
        return algorithm, options
    if algorithm not in ALGORITHMS:
        raise unknown_choice("algorithm", algorithm, ALGORITHMS)
    target, fixed = _RECIPES[algorithm]
    factory = resolve_name(target)
    if options:
        known = list(inspect.signature(factory).parameters)[3:]
        for name in options:
            if name not in known:
                choices = [*Settings.__dataclass_fields__, "seed", *known]
                raise unknown_choice(f"option of {algorithm}", name, choices)
    return factory, fixed | options
