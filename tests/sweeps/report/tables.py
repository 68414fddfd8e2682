"""Trials tables made to order."""

import hashlib
import itertools
import json

import numpy as np
import pandas as pd

from sweeps.columns import RESULTS

BASE = {
    "algorithm": "grub_mvm",
    "instance": "clusters",
    "sigma": 1.0,
    "delta": 0.05,
    "zeta": 0.0,
    "epsilon": None,
    "epsilon_factor": 2.0,
    "epsilon_graph": "original",
    "rho": None,
    "budget": None,
    "graph_error": "none",
    "graph_error_fraction": 0.1,
    "sparsify": None,
}
PICTURE = json.dumps(
    {
        "labels": ["a", "b", "c", "d"],
        "edges": [[0, 1], [1, 2]],
        "means": [0.0, 0.1, 0.5, 1.0],
        "pulls": [0, 3, 40, 50],
        "chosen": 3,
    }
)


def trials(pulls, config=None, **results):
    """One configuration. A negative count is a run stopped by that budget, and None a failure."""
    config = BASE | (config or {})
    identity = hashlib.sha256(json.dumps(config, sort_keys=True).encode()).hexdigest()[:12]
    rows = []
    for seed, count in enumerate(pulls):
        row = config | dict.fromkeys(RESULTS) | {"config_id": identity, "seed": seed}
        if count is None:
            rows.append(row | {"status": "failed", "error": "ValueError: no"})
            continue
        made = abs(int(count))
        row |= {
            "status": "certified" if count > 0 else "budget",
            "guarantee": "unproved" if config["algorithm"] == "top_two_heuristic" else "proved",
            "pulls": made,
            "correct": True,
            "gap": 0.0,
            "seconds": made * 1e-6 + 0.5,
            "setup_seconds": 0.5,
            "n_arms": 10,
            "history_pulls": [0, made // 2, made],
            "history_active": [10, 5, 1 if count > 0 else 5],
            "picture": PICTURE if seed == 0 else None,
        }
        rows.append(row | {k: v[seed] if isinstance(v, list) else v for k, v in results.items()})
    return pd.DataFrame(rows)


def join(*tables):
    return pd.concat(tables, ignore_index=True)


def grid(axes, seeds=8, **results):
    """Every combination of the axes, with seeded random pulls."""
    rng = np.random.default_rng(0)
    configs = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    return join(*(trials(rng.integers(100, 2000, seeds), c, **results) for c in configs))
