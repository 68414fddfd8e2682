"""A sampling rule, a whole algorithm and an instance of your own. See docs/extending.md."""

import networkx as nx
import numpy as np

import grub


def widest_rival(view, boldness=1.0):
    """Pull the leader or its most hopeful rival, whichever is less certain."""
    leader = np.argmax(view.means)
    hopes = view.means + boldness * view.widths
    hopes[leader] = -np.inf
    return view.arms[max(leader, np.argmax(hopes), key=lambda at: view.widths[at])]


class Uniform(grub.Algorithm):
    """Pull the least pulled arm until anytime intervals set one arm apart. Ignores the graph."""

    def __init__(self, graph, settings, rng):
        super().__init__(graph, settings, rng)
        self.counts, self.sums = np.zeros((2, graph.n_arms))
        self.order = rng.permutation(graph.n_arms)  # breaks ties, so that no position is favoured

    def select(self, limit):
        arm = self.rng.choice(np.flatnonzero(self.counts == self.counts.min()))
        return int(arm), min(limit, 1 + int(self.counts[arm]) // 10)

    def update(self, arm, count, total):
        self.counts[arm] += count
        self.sums[arm] += total

    def estimates(self):
        pulled, k = self.counts > 0, np.maximum(self.counts, 1)
        chance = self.settings.delta / (2 * len(k) * k * (k + 1))  # sums to δ over arms and counts
        width = np.where(pulled, self.settings.sigma * np.sqrt(-2 * np.log(chance) / k), np.inf)
        mean = self.sums / k
        lower, upper = mean - width, mean + width
        return grub.Estimates(np.where(pulled, mean, np.nan), lower, upper, upper >= lower.max())

    def recommend(self):
        return int(self.order[self.estimates().lower[self.order].argmax()])

    @property
    def certified(self):
        _, lower, upper, _ = self.estimates()
        best = self.recommend()
        return bool(np.all(np.delete(upper, best) <= lower[best] + self.settings.zeta))

    @property
    def proved(self):
        return True


def hill(rng, arms=30):
    """A ring whose means fall away from one random arm."""
    ring = nx.cycle_graph(arms)
    distances = nx.shortest_path_length(ring, int(rng.integers(arms)))
    return ring, {arm: -0.2 * distance for arm, distance in distances.items()}
