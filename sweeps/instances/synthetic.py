"""Generated graphs. A class's fields are its keys in conf/instance."""

from dataclasses import dataclass, replace
from math import comb

import numpy as np

from grub.algorithm import GraphSize
from grub.errors import InputError
from sweeps.instances.layout import Draft, numbered_pairs

Edges = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Clusters:
    """Disjoint clusters of one family. With cliques and an isolated best arm, this is Graph A."""

    clusters: int
    size: int
    family: str
    p: float
    m: int
    isolated_best: bool

    def __post_init__(self) -> None:
        if self.family == "barabasi_albert" and self.m >= self.size:
            raise InputError(f"instance.m must be below instance.size ({self.size}), not {self.m}")

    def expected_size(self) -> GraphSize:
        each = {
            "clique": comb(self.size, 2),
            "erdos_renyi": self.p * comb(self.size, 2),
            "barabasi_albert": self.m * (self.size - self.m),
            "wheel": 2 * (self.size - 1),
        }.get(self.family, self.size - 1)
        arms = self.clusters * self.size + self.isolated_best
        return GraphSize(arms, round(self.clusters * each), self.size)

    def draw(self, rng: np.random.Generator) -> Draft:
        clustered = self.clusters * self.size
        arms = np.arange(clustered + self.isolated_best)
        return Draft(
            range(len(arms)),
            *self._edges(rng),
            clusters=arms % clustered // self.size,
            best=clustered if self.isolated_best else None,
        )

    def _edges(self, rng: np.random.Generator) -> Edges:
        later = np.arange(1, self.size)
        match self.family:
            case "clique":
                ends = numbered_pairs(np.arange(comb(self.size, 2)))
            case "erdos_renyi":
                return _erdos_renyi(rng, self.clusters, self.size, self.p)
            case "barabasi_albert":
                import networkx as nx

                seeds = rng.integers(2**63, size=self.clusters).tolist()
                pairs = np.array(
                    [list(nx.barabasi_albert_graph(self.size, self.m, s).edges) for s in seeds]
                )
                ends = pairs[..., 0], pairs[..., 1]
            case "tree":
                ends = rng.integers(later, size=(self.clusters, len(later))), later
            case "star":
                ends = 0 * later, later
            case "wheel":
                ends = np.r_[0 * later, np.roll(later, 1)], np.r_[later, later]
            case _:
                ends = later - 1, later
        first = self.size * np.arange(self.clusters)[:, None]
        return (first + ends[0]).ravel(), (first + ends[1]).ravel()


@dataclass(frozen=True)
class BlockModel:
    """The stochastic block model, with blocks of equal size."""

    clusters: int
    size: int
    p_in: float
    p_out: float

    def expected_size(self) -> GraphSize:
        arms, inside = self.clusters * self.size, self.clusters * comb(self.size, 2)
        edges = self.p_in * inside + self.p_out * (comb(arms, 2) - inside)
        return GraphSize(arms, round(edges), arms if self.p_out else self.size)

    def draw(self, rng: np.random.Generator) -> Draft:
        block = np.repeat(np.arange(self.clusters), self.size)
        inside = _erdos_renyi(rng, self.clusters, self.size, self.p_in)
        chosen = _successes(rng, comb(self.clusters, 2) * self.size**2, self.p_out)
        blocks, members = np.divmod(chosen, self.size**2)
        between = self.size * np.array(numbered_pairs(blocks)) + np.divmod(members, self.size)
        sources, targets = np.hstack([inside, between])
        return Draft(range(len(block)), sources, targets, clusters=block)


@dataclass(frozen=True)
class Communities:
    """Well-knit clusters that weak edges join into one component.

    A cluster is the union of `degree` / 2 random cycles through all its arms. Its first bridge
    leads to the next cluster, and the others to any other cluster.
    """

    clusters: int
    size: int
    degree: int
    bridges: int
    bridge_weight: float

    def __post_init__(self) -> None:
        if self.degree % 2:
            raise InputError(f"instance.degree must be even, not {self.degree}")

    def expected_size(self) -> GraphSize:
        arms = self.clusters * self.size
        return GraphSize(arms, arms * self.degree // 2 + self.clusters * self.bridges, arms)

    def draw(self, rng: np.random.Generator) -> Draft:
        members = np.arange(self.clusters * self.size).reshape(self.clusters, self.size)
        cycles = rng.permuted(np.tile(members, (self.degree // 2, 1)), axis=1)
        shape = self.clusters, self.bridges if self.clusters > 1 else 0
        hops = rng.integers(1, max(2, self.clusters), size=shape)
        hops[:, :1] = 1
        home = np.arange(self.clusters)[:, None]
        near = members[home, rng.integers(self.size, size=shape)]
        far = members[(home + hops) % self.clusters, rng.integers(self.size, size=shape)]
        return Draft(
            range(members.size),
            np.r_[cycles.ravel(), near.ravel()],
            np.r_[np.roll(cycles, 1, axis=1).ravel(), far.ravel()],
            np.r_[np.ones(cycles.size), np.full(near.size, self.bridge_weight)],
            clusters=members.ravel() // self.size,
        )


@dataclass(frozen=True)
class Line:
    """A path."""

    arms: int

    def expected_size(self) -> GraphSize:
        return GraphSize(self.arms, self.arms - 1, self.arms)

    def draw(self, rng: np.random.Generator) -> Draft:
        return Draft(range(self.arms), np.arange(self.arms - 1), np.arange(1, self.arms))


class Star(Line):
    """Graph B: a star with the best arm at its centre."""

    def draw(self, rng: np.random.Generator) -> Draft:
        leaves = np.arange(1, self.arms)
        return Draft(range(self.arms), 0 * leaves, leaves, best=0)


@dataclass(frozen=True)
class Grid:
    """A square lattice."""

    rows: int
    columns: int

    def expected_size(self) -> GraphSize:
        arms = self.rows * self.columns
        return GraphSize(arms, 2 * arms - self.rows - self.columns, arms)

    def draw(self, rng: np.random.Generator) -> Draft:
        at = np.arange(self.rows * self.columns).reshape(self.rows, self.columns)
        return Draft(
            range(at.size),
            np.r_[at[:, :-1].ravel(), at[:-1].ravel()],
            np.r_[at[:, 1:].ravel(), at[1:].ravel()],
        )


@dataclass(frozen=True)
class Equal:
    """Cliques whose arms all have the mean `top`. Any refutation of ε is a false alarm."""

    clusters: int
    size: int
    top: float

    def expected_size(self) -> GraphSize:
        return self._cliques().expected_size()

    def draw(self, rng: np.random.Generator) -> Draft:
        return replace(self._cliques().draw(rng), means=self.top - self._depths().ravel())

    def _cliques(self) -> Clusters:
        return Clusters(self.clusters, self.size, "clique", p=1, m=1, isolated_best=False)

    def _depths(self) -> np.ndarray:
        return np.zeros((self.clusters, self.size))


@dataclass(frozen=True)
class NearTies(Equal):
    """The best arm's clique lies only `gap` below it, and the other cliques `spread` lower."""

    gap: float
    spread: float

    def _depths(self) -> np.ndarray:
        depths = np.full((self.clusters, self.size), self.gap + self.spread)
        depths[0] = self.gap
        depths[0, 0] = 0
        return depths


@dataclass(frozen=True)
class Spike(Equal):
    """The best arm is a spike in a poor clique, and all the energy is spent on it.

    Cliques lie `gap` + `spread` below the best arm. An isolated decoy lies only `gap` below it.
    """

    gap: float
    spread: float

    def draw(self, rng: np.random.Generator) -> Draft:
        cliques = self._cliques().draw(rng)
        depths = np.full(len(cliques.nodes), self.gap + self.spread)
        depths[[0, -1]] = 0, self.gap
        return replace(cliques, means=self.top - depths)

    def _cliques(self) -> Clusters:
        return replace(super()._cliques(), isolated_best=True)


def _erdos_renyi(rng: np.random.Generator, clusters: int, size: int, p: float) -> Edges:
    pairs = comb(size, 2)
    cluster, pair = np.divmod(_successes(rng, clusters * pairs, p), max(1, pairs))
    low, high = numbered_pairs(pair)
    return cluster * size + low, cluster * size + high


def _successes(rng: np.random.Generator, trials: int, p: float) -> np.ndarray:
    """Return which of many independent trials succeed, without drawing each one."""
    return rng.choice(trials, rng.binomial(trials, p), replace=False, shuffle=False)
