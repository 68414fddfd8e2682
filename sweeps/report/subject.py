"""What every figure of a report starts from."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from sweeps.report.design import Design
from sweeps.report.measures import CERTIFIED, ERRORS, PULLS, REGRET, Measure
from sweeps.report.style import Look, looks

Item = TypeVar("Item")
MAX_METHODS = 14
_AXIS_NAMES = {
    "delta": "δ",
    "zeta": "ζ",
    "rho": "ρ",
    "sigma": "σ",
    "epsilon": "ε",
    "epsilon_factor": "ε factor",
    "budget": "budget (pulls)",
    "graph_error": "graph error",
    "graph_error_fraction": "fraction of graph error",
    "sparsify": "η aimed for",
}


def axis_name(key: str) -> str:
    """Return a key's name on an axis."""
    return _AXIS_NAMES.get(key, key.removeprefix("instance.").removeprefix("algorithm."))


class Subject:
    """A sweep's trials, summary and design, and a record of what its figures have shown.

    Attributes:
        rows: The rows of the summary that have a finished trial.
        shown: The keys that a figure has had on an axis, and the kinds of figure drawn.
        omissions: Sentences on what was left out of the report.
    """

    def __init__(self, trials: pd.DataFrame, summary: pd.DataFrame) -> None:
        self.trials = trials
        self.design = Design(summary)
        self.rows = summary.assign(regret=summary["regret_mean"])[summary["finished"] > 0]
        self.shown: set[str] = set()
        self.omissions: list[str] = []
        self._methods: dict[tuple[str, ...], tuple[pd.Series, dict[str, Look]]] = {}

    def rekeyed(self, without: Sequence[str], added: Mapping[str, pd.Series]) -> "Subject":
        """Return the same sweep with some keys replaced, for a figure that groups it otherwise."""
        summary = self.design.summary.drop(columns=[*without, *added], errors="ignore")
        for key, values in added.items():
            summary.insert(summary.columns.get_loc("guarantee"), key, values)
        other = Subject(self.trials, summary)
        other.shown, other.omissions = self.shown, self.omissions
        return other

    def methods(self, without: Sequence[str] = ()) -> tuple[pd.Series, dict[str, Look]]:
        """Return each row's method as a legend names it, and each name's look."""
        options = tuple(key for key in without if key.startswith("algorithm."))
        if options not in self._methods:
            names = self.design.methods(options)[self.rows.index]
            unproved = self.rows["guarantee"].ne("proved").groupby(names).transform("any")
            names = names.mask(unproved, names + " (unproved)")
            self._methods[options] = names, looks(names)
        return self._methods[options]

    def main_measures(self, rows: pd.DataFrame) -> list[Measure]:
        """Return the measures that say most about these rows."""
        if not rows["certified"].any():
            return [REGRET]
        by_method = rows.groupby(self.methods()[0])["certified"].sum()
        stopped = rows["stopped_by_budget"].any()
        return [PULLS, ERRORS, *([REGRET] if by_method.min() == 0 else [CERTIFIED] * bool(stopped))]

    def trials_of(self, config_id: str, columns: list[str]) -> pd.DataFrame:
        """Return these columns of one configuration's trials."""
        codes, ids = self._codes
        return self.trials[columns].iloc[np.flatnonzero(codes == ids.get_loc(config_id))]

    @cached_property
    def _codes(self) -> tuple[np.ndarray, pd.Index]:
        return pd.factorize(self.trials["config_id"])


def keep(
    items: Sequence[Item], sizes: Sequence[float], most: int, what: str
) -> tuple[list[Item], str]:
    """Return the `most` largest items in their order, and a sentence on the rest."""
    chosen = sorted(np.argsort(-np.asarray(sizes), kind="stable")[:most])
    note = f" Only {most} of {len(items):,} {what} are drawn; summary.csv has the rest."
    return [items[at] for at in chosen], note if len(items) > most else ""
