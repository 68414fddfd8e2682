import gc

import numpy as np
import pytest

import grub
from grub.conformance import CHECKS, check_algorithm
from grub.published import Ucb, with_rule

FIXED_BUDGET = {"grub_budget", "halving", "random_search"}
CERTIFYING = [name for name in grub.ALGORITHMS if name not in FIXED_BUDGET]


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("algorithm", grub.ALGORITHMS)
def test_every_algorithm_conforms(algorithm, check):
    CHECKS[check](algorithm)


def test_a_users_rule_conforms():
    check_algorithm(with_rule(lambda view: view.arms[view.counts.argmin()]))


def test_the_sparse_path_conforms():
    check_algorithm("grub_mvm", path="sparse", block_size=2)


@pytest.mark.parametrize("algorithm", CERTIFYING)
def test_a_gap_is_certified_and_a_tie_stops_at_the_default_cap(algorithm):
    graph = grub.Graph("abc", [0, 1], [1, 2])
    clear = grub.simulate(graph, [0, 1, 2], algorithm=algorithm, epsilon=4).result
    assert (clear.arm, clear.status) == ("c", "certified")
    tied = grub.simulate(graph, [0, 1, 1], algorithm=algorithm, epsilon=4, delta=1e-6).result
    assert (tied.status, tied.pulls) == ("budget", 3_000_000)


@pytest.mark.parametrize("algorithm", grub.ALGORITHMS)
def test_a_finished_run_leaves_no_generator_in_memory(algorithm):
    graph = grub.Graph("abc", [0, 1], [1, 2])

    def generators_after_a_run():
        grub.simulate(graph, [0, 1, 2], algorithm=algorithm, epsilon=4, budget=30)
        grub.Learner(graph, algorithm, epsilon=4, budget=30).ask(3)
        gc.collect()
        return sum(type(each) is np.random.Generator for each in gc.get_objects())

    assert generators_after_a_run() == generators_after_a_run()


class FirstArmFirst(Ucb):
    def select(self, limit):
        return super().select(limit) if self._run["pulls"] else (0, 1)


class Shrinks(Ucb):
    def update(self, arm, count, total):
        super().update(arm, count, total if self._state.arms["count"][arm] else 0.0)


class Nosy(Ucb):
    def estimates(self):
        self.update(0, 1, 0.0)
        return super().estimates()


class OneArmBatches(Ucb):
    def select_batch(self, size):
        return [self.select(1)[0]] * size


class Hasty(Ucb):
    @property
    def certified(self):
        return self._run["pulls"] >= 200


@pytest.mark.parametrize(
    ("faulty", "check"),
    [
        (FirstArmFirst, "position_gives_no_advantage"),
        (Shrinks, "a_shift_changes_nothing"),
        (Nosy, "estimates_are_harmless_and_well_formed"),
        (Hasty, "a_proved_certificate_is_rarely_wrong"),
        (OneArmBatches, "batches_are_whole_and_varied"),
    ],
)
def test_a_fault_fails_its_check(faulty, check):
    with pytest.raises(AssertionError):
        CHECKS[check](faulty)


def test_the_summary_names_each_failed_check():
    elsewhere = np.random.default_rng(0)
    with pytest.raises(AssertionError, match="the_seed_decides_the_run: AssertionError: the same"):
        check_algorithm(with_rule(lambda view: elsewhere.choice(view.arms)))
