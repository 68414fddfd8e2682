"""Paired ratios: the baseline's pulls over a configuration's, on the same instance and seed."""

from collections import defaultdict

import numpy as np
import pandas as pd

from sweeps.report.statistics import CensoredSample

DEFAULT_BASELINES = ("ucb", "top_two")
# Keys that change what a learner is told or may spend, and leave its problem the same.
_LEARNER_KEYS = (
    "algorithm",
    "budget",
    "epsilon",
    "epsilon_factor",
    "epsilon_graph",
    "graph_error",
    "graph_error_fraction",
    "repeats",
    "rho",
    "sparsify",
    "theory",
)


def find_partners(text: pd.DataFrame, baseline: str) -> np.ndarray:
    """Return the position of each configuration's baseline, or -1 where none is the clear choice.

    That is the baseline's configuration with the same keys, the algorithm's aside. Failing that,
    it is the baseline's only configuration on the same problem.
    """
    is_baseline = (text["algorithm"] == baseline).to_numpy()
    partners = np.full(len(text), -1)
    for ignored in (_LEARNER_KEYS, ("algorithm",)):
        keys = [key for key in text if key.partition(".")[0] not in ignored]
        settings = [tuple(row) for row in text[keys].to_numpy()]
        candidates = defaultdict(list)
        for position in np.flatnonzero(is_baseline):
            candidates[settings[position]].append(position)
        for position in np.flatnonzero(~is_baseline):
            if len(found := candidates[settings[position]]) == 1:
                partners[position] = found[0]
    return partners


def speedups(runs: pd.DataFrame, text: pd.DataFrame, baseline: str | None) -> dict[str, np.ndarray]:
    """Return the summary's speed-up columns, or none if no configuration has a baseline.

    Args:
        runs: Finished trials, with `config` (a position in `text`), `seed`, and the `low` and
            `high` bounds on the pulls that each needed.
        text: The keys of each configuration.
        baseline: An algorithm's name. If the sweep lacks it, the first default that it has.
    """
    present = set(text.get("algorithm", ()))
    baseline = next((name for name in (baseline, *DEFAULT_BASELINES) if name in present), None)
    if baseline is None or (partners := find_partners(text, baseline)).max() < 0:
        return {}
    runs = runs[["config", "seed", "low", "high"]]
    pairs = runs.assign(partner=partners[runs["config"]]).merge(
        runs.rename(columns={"config": "partner"}), on=["partner", "seed"], suffixes=("", "_base")
    )
    pairs = pairs[(pairs["low"] > 0) & (pairs["low_base"] > 0)]
    sample = CensoredSample(
        pairs["config"].to_numpy(),
        (pairs["low_base"] / pairs["high"]).to_numpy(),
        (pairs["high_base"] / pairs["low"]).to_numpy(),
        len(text),
    )
    least, most = sample.quantile(0.5)
    low, high = sample.median_interval()
    return {
        "baseline": np.array([baseline if at >= 0 else None for at in partners], dtype=object),
        "speedup_pairs": sample.sizes,
        "speedup": np.where(least == most, least, np.nan),
        "speedup_at_least": np.where((least < most) & (least > 0), least, np.nan),
        "speedup_at_most": np.where((least < most) & (most < np.inf), most, np.nan),
        "speedup_low": low,
        "speedup_high": high,
    }
