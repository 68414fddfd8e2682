"""Which seeds to run next, and how many at once.

Each configuration is first timed on one seed. Then the slowest go first, so that the sweep ends
on short trials and no worker waits for a long one, in batches of about `TARGET_SECONDS`.
"""

import heapq
import math
from collections import Counter, deque
from dataclasses import dataclass

import numpy as np

TARGET_SECONDS = 0.25
SLICE_SECONDS = 0.5  # a batch hands back the seeds that it has not begun by then
MAX_BATCH = 2_000
LONE_CRASHES = 3  # a trial fails once it has been alone on this many workers that died


@dataclass(frozen=True)
class Batch:
    """Seeds of the configuration at `index` in the plan."""

    index: int
    seeds: list[int]


class Backlog:
    """The trials that no worker holds."""

    def __init__(self, missing: list[np.ndarray]) -> None:
        self._fresh = list(missing)
        self._returned: list[list[int]] = [[] for _ in missing]
        self._cost = [math.inf] * len(missing)  # seconds for a trial
        self._timed = [0] * len(missing)
        self._untried = deque(index for index, seeds in enumerate(missing) if len(seeds))
        self._slowest: list[tuple[float, int]] = []
        self._suspects: deque[Batch] = deque()
        self._crashes: Counter[tuple[int, int]] = Counter()
        self.size = sum(map(len, missing))

    def take(self, workers: int) -> Batch:
        """Return the next batch, small enough to leave work for the other workers."""
        batch = self._suspects.popleft() if self._suspects else self._cut(workers)
        self.size -= len(batch.seeds)
        return batch

    def _cut(self, workers: int) -> Batch:
        if self._untried:
            index = self._untried.popleft()
            self._rank(index)
        else:
            while self._is_stale(*self._slowest[0]):
                heapq.heappop(self._slowest)
            index = self._slowest[0][1]
        fits = TARGET_SECONDS / self._cost[index]
        count = max(1, int(min(fits, 32 * self._timed[index], self.size / workers, MAX_BATCH)))
        seeds, self._returned[index] = self._returned[index][:count], self._returned[index][count:]
        fresh, self._fresh[index] = np.split(self._fresh[index], [count - len(seeds)])
        return Batch(index, seeds + fresh.tolist())

    def _is_stale(self, rank: float, index: int) -> bool:
        return -rank != self._cost[index] or not (self._returned[index] or len(self._fresh[index]))

    def _rank(self, index: int) -> None:
        heapq.heappush(self._slowest, (-self._cost[index], index))

    def finish(self, batch: Batch, count: int, seconds: float) -> None:
        """Learn from the first `count` seeds of a batch, and take back the others."""
        # The latest timing stands alone, because the first ones include imports and compilation.
        self._cost[batch.index] = max(seconds / count, 1e-6)
        self._timed[batch.index] += count
        self.give_back(Batch(batch.index, batch.seeds[count:]))

    def give_back(self, batch: Batch) -> None:
        """Take back seeds that did not run, through no fault of their own."""
        self._returned[batch.index] += batch.seeds
        self.size += len(batch.seeds)
        self._rank(batch.index)

    def crash(self, batch: Batch) -> bool:
        """Take back a batch whose worker died, to run its seeds alone. True if its trial fails."""
        if len(batch.seeds) == 1:
            trial = batch.index, batch.seeds[0]
            self._crashes[trial] += 1
            if self._crashes[trial] >= LONE_CRASHES:
                return True
        self._suspects.extend(Batch(batch.index, [seed]) for seed in batch.seeds)
        self.size += len(batch.seeds)
        return False
