"""`grub-suggest`: what to measure next, from a graph and the measurements so far."""

import argparse
import io
import json
import math
import sys
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NoReturn

import numpy as np

from grub.errors import InputError, unknown_choice
from grub.graph import Graph, as_graph
from grub.io import knn_graph, read_graph, read_measurements
from grub.io.knn import METRICS, label_order
from grub.learner import MAX_BATCH, Learner
from grub.settings import Settings, number, whole_number

STRATEGIES = ("auto", "search", "certify")
JSON_VERSION = 1

_ALGORITHMS = {"search": "grub_budget", "certify": "grub_pooled"}
_MAX_REWARD = 1e100  # in units of σ, so that squares stay finite
_SCATTER_LEVEL = math.log(1e4)


@dataclass(frozen=True)
class Best:
    """The best arm so far: its own measurements' mean and count, and its true mean's interval."""

    arm: Hashable
    mean: float | None
    count: int
    lower: float | None
    upper: float | None


@dataclass(frozen=True)
class Suggestion:
    """Where a campaign stands, and what to measure next.

    Attributes:
        next: The arms to measure, with repeats. Empty once certified or out of budget.
        strategy: `search` or `certify`, whichever chose them.
        best: The best arm so far, or None before any measurement.
        certified: Whether `best` is within ζ of the best arm, with probability 1 − δ.
        contenders: How many arms are not ruled out.
        epsilon_refuted: Whether the measurements contradict ε, which is then not used.
        scatter: The standard deviation of repeats, where it contradicts σ, and otherwise None.
            It then stands in for σ, and nothing is certified.
    """

    next: list[Hashable]
    strategy: str
    best: Best | None
    certified: bool
    contenders: int
    epsilon_refuted: bool
    scatter: float | None


def suggest(
    graph: Any,
    rewards: Mapping[Any, Sequence[float]],
    *,
    sigma: float,
    delta: float = 0.05,
    zeta: float = 0.0,
    epsilon: float | None = None,
    batch: int = 1,
    remaining: int | None = None,
    strategy: str = "auto",
    seed: int = 0,
) -> Suggestion:
    """Return the next step of a campaign. No order, of arms, edges or rewards, changes it.

    Args:
        graph: Anything that `grub.Learner` takes.
        rewards: Each measured arm's rewards, as `grub.read_measurements` returns them.
        sigma, delta, zeta, epsilon: See `grub.Settings`.
        batch: How many measurements to suggest.
        remaining: How many more measurements can be afforded, or None for no set number.
        strategy: `search` looks for a good arm with `grub_budget`, and `certify` works towards
            a certificate with `grub_pooled`. `auto` searches if `remaining` is given or there
            are fewer measurements than arms, until one arm is left. The certificate is
            `grub_pooled`'s in every case.
        seed: Breaks ties. Keep it the same throughout a campaign.
    """
    settings = Settings(sigma, delta, zeta, epsilon)
    batch = whole_number("batch", batch, 1, MAX_BATCH)
    if remaining is not None:
        remaining = whole_number("the remaining budget", remaining, 0, 10**12)
        batch = min(batch, remaining)
    if strategy not in STRATEGIES:
        raise unknown_choice("strategy", strategy, STRATEGIES)
    graph = _sorted_by_label(as_graph(graph))
    tallies = _tallies(graph, rewards, settings.sigma)
    pulls = sum(count for _, count in tallies.values())
    if scatter := _excess_scatter(rewards, tallies, settings.sigma):
        settings = replace(settings, sigma=scatter)

    def informed(strategy: str, settings: Settings) -> Learner:
        learner = Learner(graph, _ALGORITHMS[strategy], seed=seed, **asdict(settings))
        for arm, (mean, count) in tallies.items():
            learner.tell(arm, mean, count)
        return learner

    chooser = judge = informed("certify", replace(settings, budget=pulls + MAX_BATCH))
    result, bounds = judge.result(), judge.estimates()
    certified = judge.done and not scatter
    contenders = int(bounds["active"].sum())
    if strategy == "auto":
        early = remaining is not None or pulls < graph.n_arms
        strategy = "search" if early and contenders > 1 else "certify"
    leader = result.arm
    if not certified and (strategy == "search" or judge.done):
        # With no budget, plan as if the campaign were at most half done.
        ahead = max(pulls, 5 * batch, 50) if remaining is None else remaining
        strategy = "search"
        chooser = informed(strategy, replace(settings, budget=max(1, pulls + ahead)))
        believed = chooser.estimates()["mean"].to_numpy()
        leader = max(tallies, key=lambda arm: believed[graph.position(arm)], default=leader)

    best = None
    if pulls or certified:
        interval = bounds[["lower", "upper"]].to_numpy()[graph.position(leader)]
        lower, upper = (float(end) if np.isfinite(end) else None for end in interval)
        mean, count = tallies.get(leader, (None, 0))
        best = Best(leader, mean, count, lower, upper)
    return Suggestion(
        next=chooser.ask(batch) if batch and not certified else [],
        strategy=strategy,
        best=best,
        certified=certified,
        contenders=contenders,
        epsilon_refuted=result.epsilon_refuted,
        scatter=scatter,
    )


def _sorted_by_label(graph: Graph) -> Graph:
    order = label_order(graph.nodes)
    moved = np.argsort(order)
    sources, targets, weights = graph.edges()
    return Graph([graph.nodes[at] for at in order], moved[sources], moved[targets], weights)


def _tallies(
    graph: Graph, rewards: Mapping[Any, Sequence[float]], sigma: float
) -> dict[Hashable, tuple[float, int]]:
    """Return each measured arm's mean and count. The sum is exact, so it has no order."""
    tallies = {}
    wanted = f"a number of at most {_MAX_REWARD:g} times sigma"
    for arm in sorted(rewards, key=graph.position):
        values = [
            number(f"a reward of {arm!r}", value, wanted, lambda x: abs(x) / sigma <= _MAX_REWARD)
            for value in rewards[arm]
        ]
        if values:
            tallies[arm] = math.fsum(values) / len(values), len(values)
    return tallies


def _excess_scatter(
    rewards: Mapping[Any, Sequence[float]], tallies: dict[Hashable, tuple[float, int]], sigma: float
) -> float | None:
    """Return the standard deviation of repeats, if it is too large for σ to be right.

    With d degrees of freedom, the squares about the arms' means sum to more than
    σ²(d + 2√(dt) + 2t) with probability at most exp(−t), for counts fixed in advance.
    """
    freedom = sum(count - 1 for _, count in tallies.values())
    squares = math.fsum(
        ((value - mean) / sigma) ** 2
        for arm, (mean, _) in tallies.items()
        for value in rewards[arm]
    )
    limit = freedom + 2 * math.sqrt(freedom * _SCATTER_LEVEL) + 2 * _SCATTER_LEVEL
    return sigma * math.sqrt(squares / freedom) if squares > limit else None


def _describe(found: Suggestion, options: argparse.Namespace) -> list[str]:
    """Return the lines that a person reads."""
    confidence = f"{100 * (1 - options.delta):.10g}%"
    lines = ["Best so far:  nothing is measured yet"]
    if best := found.best:
        digits = max(0, 2 - math.floor(math.log10(options.sigma / math.sqrt(best.count or 1))))
        mean, lower, upper = (f"{x or 0:.{digits}f}" for x in (best.mean, best.lower, best.upper))
        known = best.lower is not None and best.upper is not None
        lines = [
            f"Best so far:  {_printable(str(best.arm))}",
            f"Measured:     {f'mean {mean} of {best.count:,}' if best.count else 'never'}",
            f"Interval:     {f'{lower} to {upper}' if known else 'unbounded'} ({confidence})",
        ]
    if found.certified:
        claim = f"within {options.zeta:g} of the best arm" if options.zeta else "the best arm"
        trusted = options.epsilon is not None and not found.epsilon_refuted
        given = f"sigma {options.sigma:g}" + (
            f" and epsilon {options.epsilon:g}" if trusted else ""
        )
        lines.append(
            f"Certified:    yes, it is {claim} with {confidence} confidence, given {given}"
        )
    elif found.contenders == 1 and not found.scatter:
        lines.append("Certified:    no; one arm is left, but --epsilon needs a few more checks")
    else:
        lines.append(f"Certified:    no; arms not ruled out: {found.contenders:,}")
    if found.scatter:
        lines += [
            f"Warning:      repeats scatter by {found.scatter:.3g}, which contradicts --sigma",
            "              and stands in for it; to certify, correct the rewards or --sigma",
        ]
    if found.epsilon_refuted:
        lines.append("Warning:      the measurements contradict --epsilon, so it was not used")
    if not found.next:
        reason = "the answer is certified" if found.certified else "the budget is spent"
        return [*lines, "", f"Nothing more to measure: {reason}."]
    aim = {"search": "to find a good arm", "certify": "to reach a certificate"}[found.strategy]
    return [
        *lines,
        "",
        f"Measure next, {aim} (strategy {found.strategy}, {_ALGORITHMS[found.strategy]}):",
        *(f"{times:>4} x {_printable(str(arm))}" for arm, times in Counter(found.next).items()),
    ]


def _printable(text: str) -> str:
    """Spell out control characters, so that a label cannot steer the terminal or forge a line."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {_printable(message)}\n")


def _parser() -> _Parser:
    parser = _Parser(
        prog="grub-suggest",
        description="Say what to measure next, which arm is best so far, and whether that is "
        "certified. Higher rewards are better. No file is changed.",
        epilog="example: grub-suggest measured.csv --features compounds.csv --sigma 0.3 --batch 8",
    )
    add = parser.add_argument
    add("measurements", help="a CSV 'arm,reward' with a row for each measurement; may be empty")
    source = parser.add_mutually_exclusive_group(required=True).add_argument
    source("--graph", metavar="FILE", help="an edge list or other graph file")
    source("--features", metavar="FILE", help="a table of each arm's label and features")
    add("--sigma", type=float, required=True, help="the standard deviation of one measurement")
    add("--batch", type=int, default=1, help="how many measurements to suggest (default: 1)")
    add("--budget", type=int, help="how many more measurements you can afford, from now on")
    add("--delta", type=float, default=0.05, help="chance of a wrong certificate (default: 0.05)")
    add("--zeta", type=float, default=0.0, help="accept an arm this near the best (default: 0)")
    add("--epsilon", type=float, help="a bound on the means' energy on the graph (default: none)")
    add(
        "--strategy",
        choices=STRATEGIES,
        default="auto",
        help="search for a good arm, or certify one; auto searches if --budget is given or "
        "there are fewer measurements than arms, until one arm is left",
    )
    add("--neighbours", type=int, metavar="K", help="with --features: the k of k-NN (default: 10)")
    add("--metric", choices=METRICS, help="with --features: how arms are compared (default: auto)")
    add("--seed", type=int, default=0, help="breaks ties (default: 0)")
    add("--json", action="store_true", help="print the answer as JSON")
    return parser


def _graph(options: argparse.Namespace) -> Graph:
    given = {"k": options.neighbours, "metric": options.metric}
    given = {name: value for name, value in given.items() if value is not None}
    if options.features is not None:
        return knn_graph(options.features, **given)
    if given:
        raise InputError("--neighbours and --metric go with --features, not with --graph")
    return read_graph(options.graph)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_args(arguments)
    settings = {name: getattr(options, name) for name in ("sigma", "delta", "zeta", "epsilon")}
    try:
        Settings(**settings)  # before the files, which may take a while
        graph = _graph(options)
        rewards = read_measurements(options.measurements, graph)
        found = suggest(
            graph,
            rewards,
            **settings,
            batch=options.batch,
            remaining=options.budget,
            strategy=options.strategy,
            seed=options.seed,
        )
    except InputError as error:
        parser.error(str(error))
    except KeyboardInterrupt:
        return 130
    if options.json:
        print(json.dumps({"version": JSON_VERSION, **asdict(found)}, indent=2))
        return 0
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    pulls = sum(map(len, rewards.values()))
    print(f"Arms:         {graph.n_arms:,}, joined by {graph.n_edges:,} edges")
    print(f"Measurements: {pulls:,}, of {len(rewards):,} arms\n")
    print(*_describe(found, options), sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
