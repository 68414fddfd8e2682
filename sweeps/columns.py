"""The columns of the trials table. Every column not named here is a key of the config.

Config keys are flattened with dots (`instance.clusters`), and a group's choice stands under the
group's own name (`algorithm`, `instance`). A result that does not apply to a trial is null.
"""

from collections.abc import Iterable

import pyarrow as pa

RESULTS: dict[str, pa.DataType] = {
    # Set by the runner.
    "config_id": pa.string(),  # shared by the seeds of one configuration
    "seed": pa.int64(),
    "node": pa.string(),  # address of the Ray node that ran the trial
    "error": pa.string(),  # why the trial failed
    # The answer.
    "status": pa.string(),  # certified, budget or failed
    "guarantee": pa.string(),  # proved or unproved
    "arm": pa.string(),
    "pulls": pa.int64(),
    "correct": pa.bool_(),
    "gap": pa.float64(),  # best mean less the recommended arm's: the simple regret
    "epsilon_refuted": pa.bool_(),  # null where the algorithm does not test ε
    "rho_used": pa.float64(),
    "diagnostics": pa.string(),  # JSON: all that the algorithm reported
    "history_pulls": pa.list_(pa.int64()),  # a step function: active arms against pulls
    "history_active": pa.list_(pa.int64()),
    "picture": pa.string(),  # JSON, first seed only: labels, edges, means and pulls by arm
    # Measured on the machine, so they differ between runs.
    "seconds": pa.float64(),  # the learner's set-up and run, without making the instance
    "setup_seconds": pa.float64(),
    "peak_bytes": pa.int64(),
    # The instance.
    "n_arms": pa.int64(),
    "n_edges": pa.int64(),  # of the graph that the learner saw
    "n_components": pa.int64(),
    "energy": pa.float64(),  # of the true means on the true graph
    "energy_seen": pa.float64(),  # of the true means on the graph that the learner saw
    "epsilon_told": pa.float64(),
    "edges_kept": pa.float64(),  # share, after sparsification
    "eta": pa.float64(),  # measured distortion of the sparsifier
    # Theory, when the config asks for it.
    "resistance_diameter": pa.float64(),  # largest resistance distance within a component
    "influence_min": pa.float64(),  # least influence factor among arms that have an edge
    "n_competitive": pa.int64(),
    "n_noncompetitive": pa.int64(),
    "sufficient_pulls": pa.float64(),  # Theorem 1
    "necessary_pulls": pa.float64(),  # Theorem 2
    # The larger of T* kl(δ, 1 − δ) and (1 − 2δ) × components; only a guide if ζ > 0.
    "limit_pulls": pa.float64(),
    "limit_pulls_no_graph": pa.float64(),  # the same with every arm a component
}

MEASURED = ("seconds", "setup_seconds", "peak_bytes", "node")


def config_columns(columns: Iterable[str]) -> list[str]:
    """Return the columns that are keys of the config."""
    return [column for column in columns if column not in RESULTS]
