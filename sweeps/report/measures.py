"""What a figure can show of a configuration, and how a point and its interval are drawn."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sweeps.report.labels import number_text, percent_text, seconds_text
from sweeps.report.style import GREY, Look


@dataclass(frozen=True)
class Measure:
    """A statistic of the summary.

    Attributes:
        label: Its name on an axis.
        column: The summary's column, which may have `_low`, `_high`, `_at_least` and `_at_most`
            beside it.
        meaning: A sentence for the caption.
        log: Whether its scale is logarithmic.
        text: How a value is written.
        hollow: Whether to mark configurations in which a budget stopped some run.
    """

    label: str
    column: str
    meaning: str
    log: bool = False
    text: Callable[[float], str] = number_text
    hollow: bool = False

    @property
    def is_share(self) -> bool:
        return self.text is percent_text

    def points(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        """Return each row's `value`, `low`, `high`, `hollow` and `bound`.

        `bound` is 1 where the truth may be above the value, -1 where below, and else 0.
        """

        def column(suffix: str) -> np.ndarray:
            name = self.column + suffix
            return rows[name].to_numpy(float) if name in rows else np.full(len(rows), np.nan)

        value, least, most = column(""), column("_at_least"), column("_at_most")
        low, high = column("_low"), column("_high")
        bound = np.select([~np.isnan(least), ~np.isnan(most)], [1, -1], 0)
        value = np.select([bound > 0, bound < 0], [least, most], value)
        hollow = self.hollow & (rows["stopped_by_budget"].to_numpy() > 0) | (bound != 0)
        return {"value": value, "low": low, "high": high, "bound": bound, "hollow": hollow}

    def has_values(self, rows: pd.DataFrame) -> bool:
        """Whether any of these rows has a point to draw."""
        return bool(np.isfinite(self.points(rows)["value"]).any())


def _bytes_text(size: float) -> str:
    return f"{size / 1e9:.3g} GB" if size >= 1e9 else f"{size / 1e6:.3g} MB"


PULLS = Measure(
    "pulls to certify",
    "pulls_median",
    "Pulls are medians over seeds, with exact 95% intervals from 6 seeds up; an interval that "
    "reaches the edge has no known end.",
    log=True,
    hollow=True,
)
ERRORS = Measure(
    "error rate",
    "error_rate",
    "The error rate is the share of finished runs that gave a wrong certificate, with its exact "
    "95% interval.",
    text=percent_text,
    hollow=True,
)
CERTIFIED = Measure(
    "certified",
    "share_certified",
    "The share certified has an exact 95% interval; the other runs met their budget.",
    text=percent_text,
)
REFUTED = Measure(
    "ε refuted",
    "share_epsilon_refuted",
    "ε refuted is the share of runs whose rewards contradicted the given ε, with its exact 95% "
    "interval.",
    text=percent_text,
)
REGRET = Measure(
    "mean simple regret",
    "regret",
    "Simple regret is the best mean less the recommended arm's when the run ends, averaged over "
    "seeds, with a 95% Student interval.",
)
GAP = replace(REGRET, label="achieved gap (simple regret)", hollow=True)
SPEEDUP = Measure(
    "speed-up",
    "speedup",
    "The speed-up is the baseline's pulls divided by the method's on the same instance and seed: "
    "its median over seeds, with an exact 95% interval from 6 seeds up.",
    log=True,
    hollow=True,
)
_TIMES = "Times are medians over seeds, however a run ended."
SECONDS = Measure("time of a run", "seconds", _TIMES, True, seconds_text, hollow=True)
SETUP = Measure("set-up time", "setup_seconds", _TIMES, True, seconds_text)
PULL_TIME = Measure(
    "time a pull", "seconds_per_pull", "Time a pull leaves out the set-up.", True, seconds_text
)
MEMORY = Measure("peak memory", "peak_bytes", "Memory is a median over seeds.", True, _bytes_text)
ENERGY = Measure(
    "energy on the seen graph",
    "energy_seen",
    "The energy is the median over seeds; ε is valid where it is at least the energy.",
    log=True,
)
_SPARSIFIER = "Edges kept and η are medians over seeds."
EDGES_KEPT = Measure("edges kept", "edges_kept", _SPARSIFIER, text=percent_text)
ETA = Measure("measured η", "eta", _SPARSIFIER)


def draw_points(
    axes: Axes,
    at: np.ndarray,
    points: dict[str, np.ndarray],
    look: Look,
    legend: dict[str, Artist],
    *,
    upright: bool = True,
    **keywords: Any,
) -> None:
    """Mark the points, hollow where a budget stopped runs, and with an arrow on a mere bound."""

    def mark(chosen: np.ndarray, **style: Any) -> None:
        if chosen.any():
            place = (at[chosen], points["value"][chosen])
            style |= {"color": look.color, "linestyle": "none", "clip_on": False, "zorder": 3}
            axes.plot(*(place if upright else place[::-1]), **style, **keywords)

    shown = np.isfinite(points["value"])
    mark(shown & ~points["hollow"], marker=look.marker)
    mark(shown & points["hollow"], marker=look.marker, markerfacecolor="white")
    if (shown & points["hollow"] & (points["bound"] == 0)).any():
        legend["budget stopped some runs"] = _key("o", markerfacecolor="white")
    for sign, name in ((1, "at least (budget met)"), (-1, "at most (budget met)")):
        arrow = sign * np.array([(0, 0.35), (0, 1), (-0.22, 0.7), (0, 1), (0.22, 0.7), (0, 1)])
        style = {
            "marker": arrow if upright else arrow[:, ::-1],
            "markersize": 17,
            "fillstyle": "none",
        }
        mark(bounded := shown & (points["bound"] == sign), **style)
        if bounded.any():
            centred = style["marker"] - np.mean(style["marker"][:2], axis=0)
            legend[name] = _key(centred, markersize=7, fillstyle="none")


def _key(marker: Any, **style: Any) -> Line2D:
    return Line2D([], [], marker=marker, color=GREY, linestyle="none", **style)


def meanings(measures: list[Measure]) -> str:
    """Return the caption's sentences on these measures."""
    return " ".join(dict.fromkeys(measure.meaning for measure in measures))
