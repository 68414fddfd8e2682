"""The columns of the summary as people read them, in the terminal and on the page."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from sweeps.report.labels import (
    MISSING,
    bounded_text,
    interval_text,
    number_text,
    percent_text,
    seconds_text,
)


class Column(NamedTuple):
    """A heading, the text of a summary row under it, and what that means."""

    heading: str
    cell: Callable[[Any], str]
    meaning: str = ""


def _guarantee(summary: pd.DataFrame) -> Column:
    is_void = (summary["guarantee"] == "proved") & (summary["share_epsilon_too_small"] > 0)
    meaning = "Proved: the stopping rule has a proof under the sampling used."
    void = " *: some runs were told too small an ε, which voids any proof that relies on ε."
    return Column(
        "guarantee",
        lambda r: MISSING if pd.isna(r.guarantee) else r.guarantee + "*" * bool(is_void[r.Index]),
        meaning + void * bool(is_void.any()),
    )


def _among(count: int, total: int) -> str:
    return f"{count}/{total}" if total else MISSING


def columns(summary: pd.DataFrame) -> dict[str, Column]:
    """Return the columns that have something to say about this summary, in reading order."""
    certifies, stopped = summary["certified"].any(), summary["stopped_by_budget"].any()
    bounded = summary["pulls_median_at_least"].notna().any()
    baseline = next(iter(summary["baseline"].dropna()), None) if "baseline" in summary else None
    offered = {
        "guarantee": _guarantee(summary),
        "failed": summary["failed"].any() and Column("failed", lambda r: str(r.failed)),
        "certified": Column("certified", lambda r: _among(r.certified, r.finished)),
        "pulls": certifies
        and Column(
            "median pulls",
            lambda r: bounded_text(r.pulls_median, r.pulls_median_at_least),
            "≥ marks a lower bound: too many runs met their budget to tell more." * bool(bounded),
        ),
        "pulls_interval": certifies
        and Column(
            "95% interval", lambda r: interval_text(r.pulls_median_low, r.pulls_median_high)
        ),
        "speedup": certifies
        and baseline
        and Column(
            "speed-up",
            lambda r: bounded_text(r.speedup, r.speedup_at_least, r.speedup_at_most),
            f"Speed-up: the median over seeds of the pulls of {baseline} divided by this row's.",
        ),
        "speedup_interval": certifies
        and baseline
        and Column("95% interval", lambda r: interval_text(r.speedup_low, r.speedup_high)),
        "errors": certifies
        and Column(
            "error rate",
            lambda r: percent_text(r.error_rate),
            "Error rate: wrong certificates among all finished runs, which is what δ bounds.",
        ),
        "errors_interval": certifies
        and Column(
            "95% interval",
            lambda r: interval_text(r.error_rate_low, r.error_rate_high, percent_text),
        ),
        "at_budget": stopped
        and Column(
            "wrong at budget",
            lambda r: _among(r.wrong_at_budget, r.stopped_by_budget),
            "Wrong at budget: wrong answers among the runs that their budget stopped.",
        ),
        "refuted": summary["share_epsilon_refuted"].gt(0).any()
        and Column("ε refuted", lambda r: percent_text(r.share_epsilon_refuted)),
        "regret": Column("mean regret", lambda r: number_text(r.regret_mean)),
        "regret_interval": Column(
            "95% interval", lambda r: interval_text(r.regret_low, r.regret_high)
        ),
        "time": Column("time a pull", lambda r: seconds_text(r.seconds_per_pull)),
    }
    return {name: column for name, column in offered.items() if isinstance(column, Column)}


_INSTANCE_HEADINGS = {
    "n_arms": "arms",
    "n_edges": "edges",
    "n_components": "components",
    "energy": "energy",
    "energy_seen": "energy seen",
    "epsilon_told": "ε told",
    "rho_used": "ρ",
    "edges_kept": "share of edges kept",
    "eta": "η",
    "resistance_diameter": "resistance diameter",
    "influence_min": "least influence",
    "n_competitive": "competitive arms",
    "n_noncompetitive": "other arms",
    "sufficient_pulls": "Theorem 1",
    "necessary_pulls": "Theorem 2",
    "limit_pulls": "limit",
    "limit_pulls_no_graph": "limit, no graph",
}


def instance_columns(summary: pd.DataFrame) -> dict[str, Column]:
    """Return the columns on the instance and its theory that have a value."""

    def median(name: str, heading: str) -> Column:
        return Column(heading, lambda row: number_text(getattr(row, name)))

    shown = {"guarantee": _guarantee(summary)._replace(meaning="Figures are medians over seeds.")}
    if summary["share_epsilon_too_small"].gt(0).any():
        shown["too_small"] = Column(
            "ε too small",
            lambda r: percent_text(r.share_epsilon_too_small),
            "ε too small: the share of runs told an ε below the true energy on the graph that they "
            "saw (marked *). No proof that relies on ε covers those runs.",
        )
    known = {name: text for name, text in _INSTANCE_HEADINGS.items() if summary[name].notna().any()}
    return shown | {name: median(name, heading) for name, heading in known.items()}
