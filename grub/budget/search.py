"""`grub_budget`: Bayesian search on a graph, which learns how far to trust that graph."""

from typing import Any, NamedTuple

import numpy as np

from grub.algorithm import Estimates, GraphSize
from grub.budget.acquisition import log_worth
from grub.budget.base import FixedBudget, Rota, required_budget
from grub.budget.kernels import TABLE_ARMS, TIMES, Kernels, Polynomials, Tables
from grub.budget.posterior import Posterior
from grub.budget.prior import Prior, fit_prior
from grub.errors import TooLargeError
from grub.graph import Graph
from grub.settings import Settings

MAX_ARMS = 2_000_000
MAX_ANCHORS = 1_024

_ANCHOR_BYTES = 3 * 2**30
_BYTES_PER_ENTRY = 4 * len(TIMES) + 2 * 8  # an anchor's kernels, and its row in two posteriors
_FITTED_ARMS = 512
_OPENING_ARMS = 10
_SURVEY_SHARE = 0.2
_REPEAT_SHARE = 0.2
_SLIVER = 0.005
_REFIT_GROWTH = 1.2
_UNINFORMED_VARIANCE = 10.0
_TIE = 1e-6


class _Belief(NamedTuple):
    posterior: Posterior
    pulls: int
    refit_at_arms: float
    refit_at_pulls: int


class GraphSearch(FixedBudget):
    """Spends a budget where a Gaussian model of the means expects to improve its answer most.

    The model is heat kernels of the graph plus an independent term for each arm, and its
    variances are fitted to the rewards as they come. It needs no ε. It recommends the highest
    posterior mean, and its intervals are posterior ones, which are no guarantee.

    >>> import networkx as nx
    >>> from grub import simulate
    >>> hill = -np.abs(np.arange(200) - 140) / 10
    >>> run = simulate(nx.path_graph(200), hill, algorithm="grub_budget", sigma=0.01, budget=40)
    >>> run.result.arm, run.result.status
    (140, 'budget')
    """

    def __init__(self, graph: Graph, settings: Settings, rng: np.random.Generator) -> None:
        n = graph.n_arms
        self._capacity = _capacity(n)
        super().__init__(graph, settings, rng)
        self._kernels: Kernels = (
            Tables(graph) if n <= TABLE_ARMS else Polynomials(graph, self._capacity)
        )
        # A budget that can afford it looks at every arm, so no prior hides the best for ever.
        self._survey = Rota(self.order, self.counts, int(_SURVEY_SHARE * self.budget / n))
        self._acted_on: _Belief | None = None
        self._latest: _Belief | None = None

    @classmethod
    def footprint(cls, size: GraphSize, settings: Settings, **options: Any) -> int:
        n = size.arms
        anchors = min(_capacity(n), required_budget(settings))
        kernels = (4 * len(TIMES) + 32) * n**2 if n <= TABLE_ARMS else 1_200 * n + 100 * size.edges
        model = _BYTES_PER_ENTRY * anchors * n + 100 * anchors**2
        return super().footprint(size, settings) + kernels + model

    def select(self, limit: int) -> tuple[int, int]:
        if turn := self._survey.turn(limit):
            return turn
        self._acted_on = self._belief()
        arm, count, _ = self._choose(self._acted_on.posterior, self.budget - self.pulls)
        return arm, min(count, limit)

    def select_batch(self, size: int) -> list[int]:
        """Choose arms in turn, each as if those before it had returned their posterior means."""
        arms = self._survey.batch(size)
        if len(arms) == size:
            return arms
        self._acted_on = self._belief()
        posterior = self._acted_on.posterior.branch()
        expected = posterior.prior.level + posterior.moments()[0]
        for arm, count in zip(*np.unique(arms, return_counts=True), strict=True):
            posterior.expect(arm, count, expected[arm])
        while len(arms) < size:
            arm, count, mean = self._choose(posterior, self.budget - self.pulls - len(arms))
            arms += [arm] * min(count, size - len(arms))
            if len(arms) < size:
                posterior.expect(arm, count, mean)
        return arms

    def recommend(self) -> int:
        mean, variance = self._belief().posterior.moments()
        return self._argmax(mean, _TIE * np.sqrt(variance.min()))

    def estimates(self) -> Estimates:
        active = np.ones(self.graph.n_arms, dtype=bool)
        if np.count_nonzero(self.counts) < 2:  # nothing is known yet of how much arms differ
            return self._sample_estimates(active)
        posterior, sigma = self._belief().posterior, self.settings.sigma
        mean, variance = posterior.moments()
        mean = sigma * (posterior.prior.level + mean)
        return self._intervals(mean, sigma * np.sqrt(variance), active)

    def diagnostics(self) -> dict[str, float | bool]:
        """Return `graph_trust`, the share of the means' variance that the graph explains."""
        prior = self._belief().posterior.prior
        return {"graph_trust": 1 - prior.own / prior.variance}

    def _choose(self, posterior: Posterior, left: int) -> tuple[int, int, float]:
        """Return the next arm, its repeats and its posterior mean."""
        mean, variance = posterior.moments()
        opening = min(_OPENING_ARMS, len(mean), self.budget // 4 + 1)
        if np.count_nonzero(self.counts) < opening:
            arm = self._argmax(np.log(variance), _TIE)
        else:
            unseen = np.where(posterior.counts > 0, 0.0, posterior.prior.own)
            arm = self._argmax(log_worth(mean, variance, unseen, max(1, left), self.budget), _TIE)
        # Repeats grow an arm's count by a fifth, or up to double it while it is a sliver of the
        # budget, so the steps grow with the budget's logarithm at most.
        pulled = posterior.counts[arm]
        count = int(max(1, _REPEAT_SHARE * min(pulled, left), min(pulled, _SLIVER * self.budget)))
        return arm, count, posterior.prior.level + mean[arm]

    def _argmax(self, scores: np.ndarray, tolerance: float) -> int:
        """Return the best arm, with scores that differ by rounding alone taken as tied."""
        tied = np.flatnonzero(scores >= scores.max() - tolerance)
        return int(tied[self.rank[tied].argmin()])

    def _belief(self) -> _Belief:
        """Return the posterior given every reward told.

        It builds on the one that last chose an arm, never on one that a report asked for, so
        asking for a report does not change the run.
        """
        if self._latest is None or self._latest.pulls != self.pulls:
            self._latest = None  # frees its rows before more are made
            self._latest = self._advance(self._acted_on)
        return self._latest

    def _advance(self, belief: _Belief | None) -> _Belief:
        means = self.totals / np.maximum(self.counts, 1) / self.settings.sigma
        pulled = np.count_nonzero(self.counts)
        if belief and pulled < belief.refit_at_arms and self.pulls < belief.refit_at_pulls:
            posterior = belief.posterior.branch()
            for arm in np.flatnonzero(self.counts != posterior.counts):
                posterior.observe(int(arm), self.counts[arm], means[arm])
            return belief._replace(posterior=posterior, pulls=self.pulls)
        return _Belief(self._refit(means), self.pulls, _REFIT_GROWTH * pulled + 1, 2 * self.pulls)

    def _refit(self, means: np.ndarray) -> Posterior:
        pulled = self.order[self.counts[self.order] > 0]  # in random order
        anchors = pulled
        if len(pulled) > self._capacity:
            # The best arms show where to look, and random ones keep the rest of the field fair.
            best = self._best_first(pulled)[: self._capacity // 2]
            rest = pulled[~np.isin(pulled, best)][: self._capacity - len(best)]
            anchors = pulled[np.isin(pulled, [*best, *rest])]
            pulled = pulled[: len(rest)]
        sample = pulled[:_FITTED_ARMS]
        if len(sample) < 2:
            prior = Prior.guess(float(means[sample].sum()), _UNINFORMED_VARIANCE)
        else:
            rows = [self._kernels.columns(int(arm))[:, sample] for arm in sample]
            prior = fit_prior(np.stack(rows, 1, dtype=float), means[sample], self.counts[sample])
        return Posterior(self._kernels, prior, self.counts, means, anchors, self._capacity)


def _capacity(arms: int) -> int:
    """Return how many pulled arms can inform their neighbours within the limit on memory."""
    if arms > MAX_ARMS:
        raise TooLargeError(
            f"grub_budget takes at most {MAX_ARMS:,} arms, not {arms:,}; "
            "use halving, or a part of the graph"
        )
    return min(arms, MAX_ANCHORS, _ANCHOR_BYTES // (_BYTES_PER_ENTRY * arms))
