"""The backlog, against simulated workers on a simulated clock."""

import heapq
from collections import Counter, deque

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweeps.batches import SLICE_SECONDS, Backlog


def simulate(seconds, workers=2, crashes=lambda index, seed: False):
    """Return how often each trial finished, those that failed, the tasks, and the busy share."""
    backlog = Backlog([np.arange(len(row)) for row in seconds])
    waiting, running, finished, failed = deque(), [], Counter(), set()
    now = busy = tasks = 0
    while backlog.size or waiting or running:
        while backlog.size and len(waiting) + len(running) < 2 * workers:
            waiting.append(backlog.take(2 * workers))
        while waiting and len(running) < workers:
            batch, tasks = waiting.popleft(), tasks + 1
            spent = np.cumsum([seconds[batch.index][seed] for seed in batch.seeds])
            count = min(int(np.searchsorted(spent, SLICE_SECONDS)) + 1, len(spent))
            heapq.heappush(running, (now + spent[count - 1], tasks, batch, count, spent[count - 1]))
        now, _, batch, count, spent = heapq.heappop(running)
        busy += spent
        if not any(crashes(batch.index, seed) for seed in batch.seeds[:count]):
            backlog.finish(batch, count, spent)
            finished.update((batch.index, seed) for seed in batch.seeds[:count])
        elif backlog.crash(batch):
            failed.add((batch.index, *batch.seeds))
    return finished, failed, tasks, busy / (now * workers or 1)


@given(
    st.lists(st.lists(st.floats(1e-4, 10), max_size=40), min_size=1, max_size=5),
    st.sets(st.tuples(st.integers(0, 4), st.integers(0, 39))),
    st.integers(1, 8),
)
def test_every_trial_finishes_once_unless_it_is_the_one_that_crashes(seconds, bad, workers):
    trials = {(index, seed) for index, row in enumerate(seconds) for seed in range(len(row))}
    finished, failed, _, _ = simulate(seconds, workers, lambda *trial: trial in bad)
    assert failed == trials & bad
    assert finished == Counter(trials - bad)


def test_a_trial_outlives_two_killed_workers():
    deaths = iter([True, True])
    finished, failed, _, _ = simulate([[1.0]], crashes=lambda *_: next(deaths, False))
    assert finished and not failed


def test_short_trials_travel_in_large_batches():
    assert simulate(np.full((20, 1000), 4e-4))[2] <= 20_000 / 100


@pytest.mark.parametrize("varies_by", ["configuration", "seed"])
def test_uneven_trials_keep_workers_busy(varies_by):
    shape = (20, 1) if varies_by == "configuration" else (20, 20)
    seconds = 10 ** np.random.default_rng(0).uniform(-3, 1, shape) * np.ones((20, 20))
    assert simulate(seconds, workers=4)[3] > 0.93
