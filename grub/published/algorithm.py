"""GRUB as an `Algorithm`: set-up, direct solves and batches around the kernels."""

import copy
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from tqdm import tqdm

from grub import compiled
from grub.algorithm import Algorithm, Estimates, GraphSize
from grub.errors import InputError, TooLargeError, unknown_choice
from grub.graph import Graph
from grub.published import layout, rules, updates
from grub.published.confidence import RHO_RANGE, beta, default_rho
from grub.published.solve import Solver
from grub.published.state import CUSTOM, CYCLIC, RANDOM, RULES, State, new_state, rows_of, slots_of
from grub.published.view import Rule, View
from grub.settings import Settings, number

compiled.register(State, rules.select, updates.update, updates.count_active)

_WEAR = 1e-5  # a variance that updates cut to this share has lost five digits: solve again
_WORK_BETWEEN_SIGNALS = 2 * 10**9  # multiplications, or well under a second
_SAME_MEAN = 1e-9  # times σ


class Grub(Algorithm):
    """GRUB, or ζ-GRUB if ζ > 0.

    With C = (diag(N) + ρL)⁻¹ and μ̂ = C x, an arm stays active while μ̂_i + β √C_ii reaches the
    best μ̂_j − β √C_jj. The run ends at one active arm, or once every width is at most ζ/2.

    Args:
        rule: `cyclic`, `random`, `mvm`, `jvm_n`, `jvm_o`, or a function from a `View` to an arm.
        path: `dense` solves whole components, `sparse` cuts them into blocks, `auto` goes by size.
        block_size: About how many arms a block of the sparse path has, or None to go by size.

    >>> import grub, networkx as nx
    >>> run = grub.simulate(nx.path_graph(3), [0, 0, 9], algorithm="grub_cyclic", epsilon=81)
    >>> run.result.arm, run.result.status, run.result.guarantee
    (2, 'certified', 'proved')
    """

    def __init__(
        self,
        graph: Graph,
        settings: Settings,
        rng: np.random.Generator,
        rule: str | Rule = "mvm",
        path: str = "auto",
        block_size: int | None = None,
    ) -> None:
        super().__init__(graph, settings, rng)
        size = GraphSize.of(graph)
        Grub.footprint(size, settings, rule=rule, path=path, block_size=block_size)
        self.rho = settings.rho or default_rho(settings, graph.n_arms)
        self._rule = rule
        self._layout = layout.lay_out(graph, layout.cut_size(size, path, block_size))
        self._solver = Solver(graph.adjacency, self.rho)
        code = CUSTOM if callable(rule) else RULES[rule]
        self._adopt(new_state(self._layout.block, settings, self.rho, code, rng))
        self._members = self._state.order.copy()
        self._first_member = self._state.blocks["start"].copy()
        self._certificate: tuple[int, bool] | None = None
        self._reported: dict[int, tuple[int, np.ndarray, np.ndarray]] = {}

        blocks = self._state.blocks
        self._state.matrix[blocks["offset"]] = 1.0  # all of C for a lone arm's first pull
        step = int(blocks["arms"].max()) ** 2 * (30 if rule == "jvm_o" else 1) + graph.n_arms
        self._patience = 1 + _WORK_BETWEEN_SIGNALS // step
        joined = np.flatnonzero(blocks["arms"] > 1).tolist()
        slow = graph.n_arms > layout.DENSE_LIMIT
        for index in tqdm(joined, "Solving blocks", delay=3, leave=False) if slow else joined:
            self._solve_active(index)

    @classmethod
    def footprint(cls, size: GraphSize, settings: Settings, **options: Any) -> int:
        rule = options.get("rule", "mvm")
        if not callable(rule) and rule not in RULES:
            raise unknown_choice("sampling rule", rule, RULES)
        if settings.epsilon is None and size.edges:
            raise InputError(
                "GRUB needs epsilon, a bound on the energy of the means on the graph; "
                "grub_pooled and ucb run without one"
            )
        if settings.rho is not None:
            low, high = RHO_RANGE
            number("rho", settings.rho, f"from {low:g} to {high:g}", lambda x: low <= x <= high)
        if rule == "jvm_o" and size.largest_component > layout.DENSE_LIMIT:
            raise TooLargeError(
                f"grub_jvm_o takes components of at most {layout.DENSE_LIMIT:,} arms, not "
                f"{size.largest_component:,}; use grub_mvm or grub_pooled"
            )
        cut = layout.cut_size(size, options.get("path", "auto"), options.get("block_size"))
        return layout.memory(size, cut)

    def select(self, limit: int) -> tuple[int, int]:
        self._settle()
        run = self._run
        if run["certified"]:
            return self.recommend(), 1
        if not callable(self._rule) or run["owed"]:
            run["patience"] = self._patience
            return rules.ask(self._state, self.rng, limit)
        arm = self._rule(View(self._state, self._beta(), self.rng))
        is_arm = isinstance(arm, Integral) and 0 <= arm < self.graph.n_arms
        if not is_arm or self._state.arms["slot"][arm] < 0:
            raise InputError(f"a sampling rule must return one of view.arms, not {arm!r}")
        # Repeats that depended on the arm would feed back into a rule that ignores the counts.
        repeats = int(rules.ROUND_SHARE * run["pulls"] / run["n_active"])
        return int(arm), min(max(repeats, 1), limit)

    def select_batch(self, size: int) -> list[int]:
        """Return the rule's next `size` arms, each chosen as if those before had been pulled."""
        self._settle()
        state, run = self._state, self._run
        if run["rule"] == CYCLIC:
            return self._cyclic_batch(size)
        if run["rule"] == RANDOM:
            owed = self._owed()[:size]
            active = self.rng.permutation(state.order[: run["n_active"]])
            cycle = np.concatenate([owed, active[~np.isin(active, owed)]])
            return np.resize(cycle, size).tolist()
        ahead = copy.copy(self)
        ahead._adopt(State(*(array.copy() for array in state)))
        ahead._run["eliminating"] = False
        batch = []
        for _ in range(size):
            batch.append(ahead.select(1)[0])
            arm = ahead._state.arms[batch[-1]]
            expected = ahead._state.blocks["origin"][arm["block"]] + ahead._state.mean[arm["slot"]]
            ahead.update(batch[-1], 1, expected)
        return batch

    def update(self, arm: int, count: int, total: float) -> None:
        if self.certified and self._certificate is None:
            self._certificate = self.recommend(), self.proved  # later pulls cannot undo it
        updates.update(self._state, int(arm), int(count), float(total))
        self._settle()

    def recommend(self) -> int:
        self._settle()
        if self._certificate is not None:
            return self._certificate[0]
        state = self._state
        active = state.order[: self._run["n_active"]]
        blocks = state.blocks[["origin", "pulls"]][state.arms["block"][active]]
        known = blocks["pulls"] > 0
        if not known.any():
            return int(active[0])
        level = np.where(known, blocks["origin"] - blocks["origin"][known].max(), -np.inf)
        means = state.mean[: len(active)] + level
        return int(active[np.argmax(means >= means.max() - _SAME_MEAN * self.settings.sigma)])

    def estimates(self) -> Estimates:
        self._settle()
        state = self._state
        arms, blocks = state.arms, state.blocks
        with np.errstate(divide="ignore", invalid="ignore"):  # right for lone arms
            mean, variance = arms["sum"] / arms["count"], 1.0 / arms["count"]
        thinned = (blocks["size"] < blocks["arms"]) & (blocks["arms"] > 1)
        for index in np.flatnonzero(thinned).tolist():
            members, pulls = self._members_of(index), blocks["pulls"][index]
            if self._reported.get(index, (0,))[0] != pulls:
                solved, covariance = self._solve(index, members)
                self._reported[index] = pulls, solved, covariance.diagonal().copy()
            _, mean[members], variance[members] = self._reported[index]
        active = arms["slot"] >= 0
        mean[active] = state.mean[arms["slot"][active]]
        variance[active] = state.variance[arms["slot"][active]]
        mean += blocks["origin"][arms["block"]]
        known = blocks["pulls"][arms["block"]] > 0
        width = np.where(known, self._beta() * np.sqrt(variance), np.inf)
        centre = np.where(known, mean, 0.0)
        return Estimates(np.where(known, mean, np.nan), centre - width, centre + width, active)

    @property
    def certified(self) -> bool:
        self._settle()
        return bool(self._run["certified"])

    @property
    def proved(self) -> bool:
        """True under cyclic sampling that was followed, and for any sampling without edges."""
        if self._certificate is not None:
            return self._certificate[1]
        cyclic = self._run["rule"] == CYCLIC and self._run["followed"]
        return bool(cyclic or self.graph.n_edges == 0)

    @property
    def n_active(self) -> int:
        self._settle()
        return int(self._run["n_active"])

    def diagnostics(self) -> dict[str, float | bool]:
        return {"rho": self.rho}

    def _adopt(self, state: State) -> None:
        self._state, self._run = state, state.run[0]
        self.compiled_state = None if callable(self._rule) else state

    def _beta(self) -> float:
        return beta(self.settings, self.graph.n_arms, self._run["pulls"], self.rho)

    def _settle(self) -> None:
        """Finish an update that the kernel left for a direct solve."""
        if self._run["stale"] >= 0:
            self._solve_active(self._run["stale"])
            self._run["stale"] = -1
            updates.eliminate(self._state)

    def _members_of(self, index: int) -> np.ndarray:
        return self._members[self._first_member[index] :][: self._state.blocks["arms"][index]]

    def _solve(self, index: int, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return μ̂ and C for some arms of a block, which are all of them or the active ones."""
        arms, block, members = self._state.arms, self._state.blocks[index], self._members_of(index)
        if len(wanted) < len(members):
            members = np.concatenate([wanted, members[arms["slot"][members] < 0]])
        relays = self._layout.relays[slice(*self._layout.relay_starts[index : index + 2])]
        counts, sums = np.zeros((2, len(members) + len(relays)))
        counts[: len(members)] = (
            arms["count"][members] if block["pulls"] else members == block["opener"]
        )
        sums[: len(members)] = arms["sum"][members]
        return self._solver(np.concatenate([members, relays]), counts, sums, len(wanted))

    def _solve_active(self, index: int) -> None:
        state, block = self._state, self._state.blocks[index]
        slots = slots_of(block)
        state.mean[slots], covariance = self._solve(index, state.order[slots])
        state.variance[slots] = covariance.diagonal()
        state.floor[slots] = _WEAR * covariance.diagonal()
        block["pending"], block["scored"] = 0, False
        rows_of(state, block)[0][:] = covariance

    def _owed(self) -> np.ndarray:
        queued = self._state.queue[self._run["head"] : self._run["tail"]]
        return queued[self._state.arms["owed"][queued] > 0]

    def _cyclic_batch(self, size: int) -> list[int]:
        state, run, owed = self._state, self._run, self._owed()
        if run["owed"] < size:
            if 0 < run["owed"] < run["planned"]:
                run["followed"] = False  # overlapping batches would put off elimination for good
            state.queue[: len(owed)] = owed
            run["head"], run["tail"] = 0, len(owed)
            rules.plan_cycle(state, 1, size - int(run["owed"]))
            owed = self._owed()
        counts = state.arms["owed"][owed]
        laps = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        return np.repeat(owed, counts)[np.argsort(laps, kind="stable")[:size]].tolist()


class Ucb(Grub):
    """GRUB without the graph: the active arms in turn, each with its own mean and interval.

    The edges, ε and ρ are ignored. The intervals hold whichever arms are pulled.
    """

    def __init__(self, graph: Graph, settings: Settings, rng: np.random.Generator) -> None:
        alone = Graph(range(graph.n_arms))
        super().__init__(alone, replace(settings, epsilon=0.0, rho=None), rng, rule="cyclic")
        self.graph = graph

    @classmethod
    def footprint(cls, size: GraphSize, settings: Settings, **options: Any) -> int:
        return layout.memory(GraphSize(size.arms, 0, 1), None) + 50 * size.edges

    @property
    def proved(self) -> bool:
        return True

    def diagnostics(self) -> dict[str, float | bool]:
        return {}


@dataclass(frozen=True)
class _WithRule:
    rule: Rule

    def __call__(
        self, graph: Graph, settings: Settings, rng: np.random.Generator, **options: Any
    ) -> Grub:
        return Grub(graph, settings, rng, self.rule, **options)

    def footprint(self, size: GraphSize, settings: Settings, **options: Any) -> int:
        return Grub.footprint(size, settings, rule=self.rule, **options)


def with_rule(rule: Rule) -> _WithRule:
    """Return GRUB with this sampling rule, to pass wherever an algorithm's name would go.

    >>> import grub, networkx as nx
    >>> least_pulled = with_rule(lambda view: view.arms[view.counts.argmin()])
    >>> grub.simulate(nx.path_graph(3), [0, 0, 9], algorithm=least_pulled, epsilon=81).result.arm
    2
    """
    if not callable(rule):
        raise InputError(f"a sampling rule must be a function of a view, not {rule!r}")
    return _WithRule(rule)
