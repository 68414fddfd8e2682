"""Batches for `grub_pooled`: several pulls chosen before any of their rewards is known."""

import numpy as np

from grub.graph import Graph
from grub.pooled import bounds, sampling
from grub.pooled.state import State


def spread_batch(graph: Graph, scratch: State, size: int) -> list[int]:
    """Return `size` arms, as if each had returned its estimate. This uses up `scratch`.

    Where the sampler wants to try a new arm, and others are about as threatening, the batch
    takes the one with the fewest pulls around it. A plan that ends early is repeated.
    """
    arms, run = scratch.arms, scratch.run[0]
    crowding = _diffused(graph, (arms["count"] > 0).astype(float))
    batch: list[int] = []
    for _ in range(size):
        best, rival = bounds.contest(scratch)
        if batch and rival < 0 and not sampling.in_doubt(scratch):
            return np.resize(batch, size).tolist()
        arm, _ = sampling.choose(scratch, best, rival, 1)
        upper = scratch.threats[arms["leaf"]]
        if arm == rival and arms["count"][arm] == 0:
            bar = (upper[arm] + sampling.estimate(scratch, best)) / 2
            peers = np.flatnonzero((arms["count"] == 0) & (upper >= min(bar, upper[arm])))
            arm = peers[np.lexsort((arms["leaf"][peers], crowding[peers]))[0]]
        if arms["count"][arm] == 0:
            crowding += _diffused(graph, np.eye(1, graph.n_arms, arm)[0])
        reward = run["origin"] + run["sigma"] * sampling.estimate(scratch, arm)
        bounds.update(scratch, int(arm), 1, reward)
        batch.append(int(arm))
    return batch


def _diffused(graph: Graph, pulled: np.ndarray) -> np.ndarray:
    """Return how likely a walk from each arm is to be on a pulled arm after one to three steps."""
    total, degrees = np.zeros_like(pulled), np.where(graph.degrees > 0, graph.degrees, 1)
    for _ in range(3):
        pulled = graph.adjacency @ pulled / degrees
        total += pulled
    return total
