"""One row of statistics for each configuration. docs/report.md defines every column."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sweeps.columns import RESULTS, config_columns
from sweeps.report.labels import config_names, config_text
from sweeps.report.speedup import speedups
from sweeps.report.statistics import CensoredSample, mean_interval, rate_interval

QUANTILES = {"q10": 0.1, "q25": 0.25, "median": 0.5, "q75": 0.75, "q90": 0.9}
# Results that describe the instance or the machine. The summary has their medians.
MEDIANS = tuple(
    name
    for name, kind in RESULTS.items()
    if kind in (pa.int64(), pa.float64()) and name not in ("seed", "pulls", "gap")
)
CURVE_POINTS = 50
HISTORY_COLUMNS = ["status", "pulls", "history_pulls", "history_active"]
_FIRST_STATISTIC = "guarantee"


def summarize(trials: pd.DataFrame, baseline: str | None = None) -> pd.DataFrame:
    """Return a row for each config_id: its name, its keys, and then its statistics.

    Failed trials are counted and take no other part. A trial stopped by its budget is censored:
    all that is known of the pulls it needed is that they are at least those it made.
    """
    config, ids = pd.factorize(trials["config_id"])
    keys = config_columns(trials.columns)
    configs = trials[keys].iloc[np.unique(config, return_index=True)[1]].reset_index(drop=True)
    finished = _is(trials["status"], "certified") | _is(trials["status"], "budget")
    runs = _runs(trials, config, finished)
    counts = _counts(runs, np.bincount(config, minlength=len(ids)))
    statistics = counts | _pulls(runs, counts) | _regret(runs, len(ids))
    statistics |= speedups(runs, config_text(configs, keys), baseline)
    statistics |= _measurements(trials, runs, finished, len(ids))
    names = {"config_id": np.asarray(ids, dtype=object), "name": config_names(configs)}
    # A user's own key may share a name with a statistic.
    configs = configs.rename(columns={k: f"config.{k}" for k in keys if k in statistics | names})
    return pd.concat([pd.DataFrame(names), configs, pd.DataFrame(statistics)], axis=1)


def summary_keys(summary: pd.DataFrame) -> list[str]:
    """Return the columns of a summary that are keys of the config."""
    columns = list(summary.columns)
    return columns[columns.index("name") + 1 : columns.index(_FIRST_STATISTIC)]


def metrics(summary_row: pd.Series | Mapping[str, Any]) -> dict[str, float]:
    """Return the statistics of one configuration that are finite numbers."""
    items = list(summary_row.items())
    first = [name for name, _ in items].index(_FIRST_STATISTIC)
    return {
        str(name): float(value)
        for name, value in items[first:]
        if isinstance(value, Real) and math.isfinite(value)
    }


def active_curve(trials: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return pulls, and the median of active arms after each, for one configuration's trials."""
    pulls, active = active_arms(trials, CURVE_POINTS)
    return pulls, np.median(active, axis=0) if len(pulls) else np.empty(0)


def active_arms(trials: pd.DataFrame, points: int) -> tuple[np.ndarray, np.ndarray]:
    """Return a grid of pulls, and a row of active arms on it for each finished trial.

    A certified trial keeps its last count. The grid ends where the first trial met its budget,
    since nothing is known of that trial later on.
    """
    trials = trials[HISTORY_COLUMNS]
    trials = trials[~_is(trials["status"], "failed") & trials["history_pulls"].notna().to_numpy()]
    at, active = (
        pa.array(trials[name], RESULTS[name]) for name in ("history_pulls", "history_active")
    )
    lengths = np.asarray(pc.list_value_length(at))
    if not lengths.any():
        return np.empty(0, dtype=np.int64), np.empty((0, 0), dtype=np.int64)
    at, active = np.asarray(pc.list_flatten(at)), np.asarray(pc.list_flatten(active))
    ends, stopped = _numbers(trials, "pulls"), _is(trials["status"], "budget")
    end = max(ends[stopped].min() if stopped.any() else ends.max(), 1)
    # Spend the points where the count changes: from just before the first change to the end.
    starts = (np.cumsum(lengths) - lengths)[lengths > 0]
    changes = at[active != np.repeat(active[starts], lengths[lengths > 0])]
    first = max(min(changes.min(initial=int(end)), end) - 1, 1)
    grid = np.unique(np.r_[1, np.geomspace(first, end, points - 1).round()]).astype(np.int64)
    # How many of a trial's records lie at or before each point gives the one then in force.
    trial = np.repeat(np.arange(len(starts)), lengths[lengths > 0])
    width = len(grid) + 1
    seen = np.bincount(trial * width + np.searchsorted(grid, at), minlength=len(starts) * width)
    seen = seen.reshape(-1, width)[:, :-1].cumsum(axis=1)
    return grid, active[starts[:, None] + np.maximum(seen - 1, 0)]


def _is(column: pd.Series, value: str) -> np.ndarray:
    return column.isin([value]).to_numpy(dtype=bool)


def _numbers(trials: pd.DataFrame, name: str) -> np.ndarray:
    if name not in trials:
        return np.full(len(trials), np.nan)
    return trials[name].to_numpy(dtype=float, na_value=np.nan)


def _runs(trials: pd.DataFrame, config: np.ndarray, finished: np.ndarray) -> pd.DataFrame:
    certified, pulls = _is(trials["status"], "certified"), _numbers(trials, "pulls")
    columns = {
        "config": config,
        "seed": trials["seed"].to_numpy(dtype=np.int64),
        "certified": certified,
        "proved": _is(trials["guarantee"], "proved"),
        "wrong": _numbers(trials, "correct") == 0,
        "low": pulls,
        "high": np.where(certified, pulls, np.inf),
        "gap": _numbers(trials, "gap"),
    }
    return pd.DataFrame({name: values[finished] for name, values in columns.items()})


def _total(runs: pd.DataFrame, values: Any, groups: int) -> np.ndarray:
    return np.bincount(runs["config"], weights=values, minlength=groups)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > 0, bottom, np.nan)


def _rate(name: str, hits: np.ndarray, total: np.ndarray) -> dict[str, np.ndarray]:
    low, high = rate_interval(hits, total)
    return {name: _ratio(hits, total), f"{name}_low": low, f"{name}_high": high}


def _counts(runs: pd.DataFrame, trials: np.ndarray) -> dict[str, np.ndarray]:
    def count(chosen: pd.Series | None) -> np.ndarray:
        return _total(runs, chosen, len(trials)).astype(np.int64)

    finished, certified = count(None), count(runs["certified"])
    wrong = count(runs["wrong"] & runs["certified"])
    wrong_at_budget = count(runs["wrong"] & ~runs["certified"])
    guarantee = np.where(count(runs["proved"]) == finished, "proved", "unproved").astype(object)
    guarantee[finished == 0] = None
    return {
        _FIRST_STATISTIC: guarantee,
        "trials": trials,
        "failed": trials - finished,
        "finished": finished,
        "certified": certified,
        "stopped_by_budget": finished - certified,
        **_rate("share_certified", certified, finished),
        "share_budget": _ratio(finished - certified, finished),
        "wrong_certificates": wrong,
        **_rate("error_rate", wrong, finished),
        "wrong_at_budget": wrong_at_budget,
        "share_wrong_at_budget": _ratio(wrong_at_budget, finished),
    }


def _pulls(runs: pd.DataFrame, counts: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    groups = len(counts["trials"])
    config, low, high = (runs[name].to_numpy() for name in ("config", "low", "high"))
    sample = CensoredSample(config, low, high, groups)
    bounds = {name: sample.quantile(level) for name, level in QUANTILES.items()}
    columns = {}
    for name, (least, most) in bounds.items():
        columns[f"pulls_{name}"] = np.where(least == most, least, np.nan)
        columns[f"pulls_{name}_at_least"] = np.where(least < most, least, np.nan)
    columns["pulls_median_low"], columns["pulls_median_high"] = sample.median_interval()
    mean = _ratio(_total(runs, low, groups), counts["finished"])
    columns["pulls_mean"] = np.where(counts["stopped_by_budget"] == 0, mean, np.nan)
    return columns


def _regret(runs: pd.DataFrame, groups: int) -> dict[str, np.ndarray]:
    gaps = runs.groupby("config")["gap"].agg(["mean", "std", "count"]).reindex(range(groups))
    low, high = mean_interval(*gaps.to_numpy(dtype=float).T)
    worst = runs["gap"].where(runs["certified"]).groupby(runs["config"]).max()
    return {
        "regret_mean": gaps["mean"].to_numpy(),
        "regret_low": low,
        "regret_high": high,
        "certified_gap_max": worst.reindex(range(groups)).to_numpy(),
    }


def _measurements(
    trials: pd.DataFrame, runs: pd.DataFrame, finished: np.ndarray, groups: int
) -> dict[str, np.ndarray]:
    def values(name: str) -> np.ndarray:
        return _numbers(trials, name)[finished]

    def among(hit: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _total(runs, hit, groups), _total(runs, known, groups)

    refuted, slack = values("epsilon_refuted"), values("epsilon_told") * (1 + 1e-9)
    slack -= values("energy_seen")
    running = values("seconds") - np.nan_to_num(values("setup_seconds"))
    columns = {
        **_rate("share_epsilon_refuted", *among(refuted == 1, ~np.isnan(refuted))),
        "share_epsilon_too_small": _ratio(*among(slack < 0, ~np.isnan(slack))),
        "seconds_per_pull": _ratio(
            _total(runs, running, groups), _total(runs, runs["low"], groups)
        ),
    }
    for name in MEDIANS:
        column, median = values(name), np.full(groups, np.nan)
        if not (unknown := np.isnan(column)).all():
            found = pd.Series(column).groupby(runs["config"]).median()
            median[found.index] = found
            # A median over only the seeds where a theorem applies would describe other instances.
            median[_total(runs, unknown, groups) > 0] = np.nan
        columns[name] = median
    return columns
