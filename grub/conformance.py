"""The behaviour that every algorithm shares, as checks that need no test framework.

Each check in `CHECKS` is called as `check(algorithm, **options)`, and raises `AssertionError`.
An algorithm that refuses to start without a budget counts as a fixed-budget one.
"""

from collections import Counter
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np

from grub import registry
from grub.errors import InputError
from grub.graph import Graph
from grub.learner import Learner
from grub.settings import Settings
from grub.simulation import Simulation, simulate

CHECKS: dict[str, Callable[..., None]] = {}

# A weighted triangle with a tail, a star, and an isolated arm. The gaps are several σ.
_EDGES = [0, 0, 1, 2, 3, 5, 5, 5], [1, 2, 2, 3, 4, 6, 7, 8], [1, 2, 0.5, 1, 3, 1, 1, 0.25]
_GRAPH = Graph(range(10), *_EDGES)
_MEANS = np.array([0.0, 0.1, 0.2, 0.4, 0.45, 0.9, 1.0, 0.8, 2.0, 0.5])
_SIGMA = 0.125
_FIXED_BUDGET, _AMPLE_BUDGET = 80, 5000


def check_algorithm(algorithm: registry.AlgorithmChoice, **options: Any) -> None:
    """Run every check, and raise one `AssertionError` that names all the failures.

    `algorithm` is a name or a factory, as for `grub.Learner`, and `options` go to it.

    >>> check_algorithm("ucb")
    """
    failures = []
    for name, check in CHECKS.items():
        try:
            check(algorithm, **options)
        except Exception as error:
            failures.append((f"{name}: {type(error).__name__}: {error}", error))
    if failures:
        lines = [f"{len(failures)} of {len(CHECKS)} checks failed", *(f[0] for f in failures)]
        raise AssertionError("\n  ".join(lines)) from failures[0][1]


class _Subject:
    """An algorithm, and the settings under which the checks run it unless they say otherwise."""

    def __init__(self, algorithm: registry.AlgorithmChoice, options: dict[str, Any]) -> None:
        try:
            settings = Settings(epsilon=1.0)
            registry.build(algorithm, _GRAPH, settings, np.random.default_rng(0), **options)
            self.budget = _AMPLE_BUDGET
        except InputError:
            self.budget = _FIXED_BUDGET
        shared = {"sigma": _SIGMA, "epsilon": 2 * _GRAPH.energy(_MEANS), "budget": self.budget}
        self._arguments: dict[str, Any] = {"algorithm": algorithm, **shared, **options}

    def learner(self, graph: Graph = _GRAPH, **changes: Any) -> Learner:
        return Learner(graph, **self._arguments | changes)

    def simulate(self, graph: Graph = _GRAPH, means: Any = _MEANS, **changes: Any) -> Simulation:
        return simulate(graph, means, **self._arguments | changes)


def _check(function: Callable[[_Subject], None]) -> Callable[..., None]:
    @wraps(function, assigned=("__module__", "__name__", "__qualname__", "__doc__"))
    def check(algorithm: registry.AlgorithmChoice, **options: Any) -> None:
        function(_Subject(algorithm, options))

    CHECKS[function.__name__] = check
    return check


def _require(condition: Any, failure: str) -> None:
    if not condition:
        raise AssertionError(failure)


def _play(
    learner: Learner,
    noise: Any = 0,
    shift: float = 0.0,
    scale: float = 1.0,
    before_each: Callable[[], Any] = lambda: None,
) -> list[int]:
    """Ask and tell to the end, on the standard means. Return the positions that were asked."""
    rng, asked = np.random.default_rng(noise), []
    while not learner.done:
        before_each()
        arm = learner.ask()
        asked.append(learner.graph.position(arm))
        learner.tell(arm, shift + scale * (_MEANS[asked[-1]] + _SIGMA * rng.standard_normal()))
    return asked


def _require_best(learner: Learner) -> None:
    arm, best = learner.result().arm, learner.graph.nodes[int(_MEANS.argmax())]
    _require(arm == best, f"answered {arm!r}, although {best!r} is 8σ ahead")


def _require_same(first: Learner, second: Learner, change: str) -> None:
    one, other = ((r.arm, r.pulls, r.status) for r in (first.result(), second.result()))
    _require(one == other, f"{change} turned the arm, pulls and status {one} into {other}")


@_check
def finds_a_clear_best_arm(subject: _Subject) -> None:
    """With and without repeated pulls, and with ζ."""
    for changes in ({}, {"repeats": False}, {"zeta": 0.5}):
        run = subject.simulate(**changes)
        _require(run.correct, f"answered {run.result.arm!r} with {changes}, {run.gap:g} too low")


@_check
def labels_play_no_part(subject: _Subject) -> None:
    """Any hashable label comes back as it was given, and changes nothing."""
    labels = ["007", "NA", "é", "", 7, (1, 2), -1, 0, "best", 2.5]
    named = subject.learner(Graph(labels, *_EDGES))
    _require(_play(named) == _play(subject.learner()), "other labels changed the pulls")
    _require(list(named.estimates().index) == labels, "the estimates are not indexed by label")
    _require_best(named)


@_check
def the_seed_decides_the_run(subject: _Subject) -> None:
    """All randomness comes from the generator that the algorithm is given."""
    first, second = (_play(subject.learner(seed=3)) for _ in range(2))
    _require(first == second, "the same seed and rewards gave different pulls")


@_check
def a_shift_changes_nothing(subject: _Subject) -> None:
    """Adding a constant to every reward leaves the outcome the same."""
    _play(plain := subject.learner())
    for shift in (-10.0, 1e6):
        _play(shifted := subject.learner(), shift=shift)
        _require_same(plain, shifted, f"adding {shift:g} to the rewards")


@_check
def a_change_of_units_changes_nothing(subject: _Subject) -> None:
    """Rescaling the rewards, with σ, ζ and ε to match, leaves the outcome the same."""
    for zeta in (0.0, 1.5):
        _play(plain := subject.learner(zeta=zeta))
        for scale in (1e-6, 1e5):
            epsilon = (plain.settings.epsilon or 0.0) * scale**2
            scaled = subject.learner(sigma=_SIGMA * scale, zeta=zeta * scale, epsilon=epsilon)
            _play(scaled, scale=scale)
            _require_same(plain, scaled, f"scaling the rewards by {scale:g}")


@_check
def position_gives_no_advantage(subject: _Subject) -> None:
    """Four arms that cannot be told apart are asked first, and recommended, about as often."""
    for graph in (Graph(range(4), [0, 1, 2, 3], [1, 2, 3, 0]), Graph(range(4))):
        first, answers = Counter[Any](), Counter[Any]()
        for seed in range(48):
            learner = subject.learner(graph, seed=seed, budget=8)
            first[arm := learner.ask()] += 1
            learner.tell(arm, 1.0)
            answers[learner.run(lambda _: 1.0).arm] += 1
        for what, tally in (("asked first", first), ("recommended", answers)):
            fair = len(tally) == 4 and max(tally.values()) <= 27  # fails 1 fair rule in 100,000
            _require(fair, f"equal arms were {what} {dict(tally)} times in 48 seeds")


@_check
def any_arm_may_be_told(subject: _Subject) -> None:
    """Unasked arms, ruled-out arms and several pulls at once all count, also after the end."""
    learner = subject.learner()
    for arm in (9, 9, 4, 0, 7):
        learner.tell(arm, _MEANS[arm], count=1 + arm % 3)
    rng = np.random.default_rng(0)
    while not learner.done:
        for arm in (_GRAPH.position(learner.ask()), 0)[: 1 + (learner.pulls % 5 == 0)]:
            learner.tell(arm, _MEANS[arm] + _SIGMA * rng.standard_normal())
    _require_best(learner)
    learner.tell(1, _MEANS[1], count=10_000)
    mean = learner.estimates()["mean"][1]
    _require(abs(mean - _MEANS[1]) < _SIGMA, f"10,000 pulls of {_MEANS[1]} gave a mean of {mean}")


@_check
def batches_are_whole_and_varied(subject: _Subject) -> None:
    """A batch has the size asked for, may be told in any order, and starts with several arms."""
    learner, rng = subject.learner(), np.random.default_rng(0)
    while not learner.done:
        size = min(7 if learner.pulls % 2 == 0 else 13, learner.budget - learner.pulls)
        batch = learner.ask(size)
        _require(len(batch) == size, f"ask({size}) returned {len(batch)} arms")
        varied = learner.pulls or len(set(batch)) >= 4
        _require(varied, f"the first batch was {batch}; have select_batch spread it over the arms")
        for arm in map(_GRAPH.position, reversed(batch)):
            learner.tell(arm, _MEANS[arm] + _SIGMA * rng.standard_normal())
    _require_best(learner)


@_check
def the_budget_is_respected(subject: _Subject) -> None:
    """A run that its budget stops has used all of it, names an arm, and is not certified."""
    for budget in (1, 2, 11, 137):
        run = subject.simulate(sigma=50.0, budget=budget)
        outcome = run.result.status, run.result.pulls, int(run.counts.sum())
        _require(outcome == ("budget", budget, budget), f"a budget of {budget} gave {outcome}")


@_check
def tied_arms_end(subject: _Subject) -> None:
    """Tied best arms end at the budget, or sooner, with one of them."""
    means = np.where(np.arange(10) == 9, _MEANS.max(), _MEANS)
    for zeta in (0.0, 0.5):
        run = subject.simulate(means=means, zeta=zeta, budget=min(subject.budget, 1000))
        _require(run.correct, f"answered {run.result.arm!r}, which is neither of the tied arms")


@_check
def a_proved_certificate_is_rarely_wrong(subject: _Subject) -> None:
    """Among arms too close to tell apart, an algorithm that claims a proof does not guess."""
    graph, means = Graph(range(4), [0, 1, 2], [1, 2, 3]), _SIGMA * np.array([0, 1, 3, 2]) / 1000
    wrong = 0
    for seed in range(30):
        run = subject.simulate(graph, means, seed=seed, budget=min(subject.budget, 1000))
        if run.result.guarantee == "unproved":
            return
        wrong += run.result.status == "certified" and not run.correct
    # An error rate of δ = 0.05 fails this once in 100,000.
    _require(wrong <= 8, f"{wrong} of 30 runs certified a wrong arm, with a proof for δ = 0.05")


@_check
def a_single_arm_is_the_answer(subject: _Subject) -> None:
    """One arm needs no comparison."""
    run = subject.simulate(Graph(["only"]), [1.0], budget=5)
    _require(run.result.arm == "only", f"answered {run.result.arm!r}")


@_check
def loose_graphs_and_zero_epsilon_work(subject: _Subject) -> None:
    """No edges at all; and ε = 0, under which components still differ from each other."""
    _require(subject.simulate(Graph(range(10))).correct, "a wrong answer without edges")
    for levels in ([0.0, 1.0, 2.0], [0.0, 2.0, 1.0]):
        means = np.array(levels)[_GRAPH.components]
        run = subject.simulate(means=means, epsilon=0.0, zeta=0.5)
        _require(run.correct, f"a wrong answer at ε = 0, with components at {levels}")


@_check
def ask_and_tell_match_the_simulator(subject: _Subject) -> None:
    """The same seed and rewards give the same pulls either way."""
    run = subject.simulate(repeats=False, seed=5)
    choices, rewards = np.random.SeedSequence(5).spawn(2)
    asked = _play(learner := subject.learner(seed=choices), noise=rewards)
    counts = np.bincount(asked, minlength=_GRAPH.n_arms)
    _require((counts == run.counts).all(), f"ask pulled {counts}, the simulator {run.counts}")
    _require(learner.result().arm == run.result.arm, "the two recommend different arms")


@_check
def estimates_are_harmless_and_well_formed(subject: _Subject) -> None:
    """They hold from before the first pull, and neither they nor `result` change the run."""
    learner = subject.learner()

    def look() -> None:
        mean, lower, upper, active = estimates = learner.algorithm.estimates()
        known = ~np.isnan(mean)
        _require(all(a.shape == (10,) for a in estimates), "an estimate is not one entry an arm")
        _require(active.dtype == bool and active.any(), f"the active arms are {active}")
        _require(not np.isnan([lower, upper]).any(), "a bound is NaN; an unknown one is infinite")
        _require(np.isfinite(mean[known]).all(), "a mean is infinite; an unknown one is NaN")
        _require(((lower <= mean) & (mean <= upper))[known].all(), "a mean is outside its bounds")
        _require(learner.algorithm.n_active == active.sum(), "n_active is not the active count")
        learner.result()

    _require(_play(learner, before_each=look) == _play(subject.learner()), "looking moved a pull")
    look()
    _require(learner.estimates()["active"][learner.result().arm], "the answer is not active")
