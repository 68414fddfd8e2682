"""Measures against a numeric key: a line for each method, and a panel for each setting."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from sweeps.report.design import Panel
from sweeps.report.labels import number_text
from sweeps.report.measures import (
    ENERGY,
    ERRORS,
    PULLS,
    REFUTED,
    REGRET,
    Measure,
    draw_points,
    meanings,
)
from sweeps.report.sheet import (
    MARGIN,
    Plate,
    Sheet,
    label_axes,
    set_scale,
    text_height,
    text_width,
    tick_labels,
    wrap,
)
from sweeps.report.style import GREY, INK, Look
from sweeps.report.subject import MAX_METHODS, Item, Subject, axis_name, keep

_LEFT, _BELOW = 0.72, 0.5  # inches for the labels of one pair of axes
_STAR: dict[str, Any] = {
    "marker": "*",
    "markersize": 11,
    "linestyle": "none",
    "markeredgewidth": 0.6,
}
_THEORY = {
    "sufficient_pulls": ("Theorem 1 (sufficient)", INK, (0, (6, 2)), "1"),
    "necessary_pulls": ("Theorem 2 (necessary)", INK, (0, (1, 1.5)), "2"),
    "limit_pulls": ("limit with the graph", GREY, "-", "+"),
    "limit_pulls_no_graph": ("limit without the graph", GREY, (0, (5, 1.5, 1, 1.5)), "x"),
}
_THEORY_MEANING = (
    " Theory lines are medians over seeds, drawn where they apply on every seed. Theorem 1 is a "
    "prediction for GRUB. The limit bounds the mean of pulls rather than the median, and is only "
    "a guide where ζ is above 0."
)


@dataclass(frozen=True)
class Chart:
    """A panel, the key that varies in it, and each row's place along it (NaN if null)."""

    panel: Panel
    key: str
    x: pd.Series
    label: str


def charts_along(
    subject: Subject, key: str, rows: pd.DataFrame | None = None, least: int = 2
) -> list[Chart]:
    """Return a chart for each setting in which `key` takes at least `least` numbers."""
    if key not in subject.design.text:
        return []
    numbers = subject.design.numbers(key)
    return [
        Chart(panel, key, numbers[panel.rows.index], axis_name(key))
        for panel in subject.design.panels([key], subject.rows if rows is None else rows)
        if numbers[panel.rows.index].nunique() >= least
    ]


def curves(
    subject: Subject,
    name: str,
    title: str,
    charts: Sequence[Chart],
    measures: Sequence[Measure] | None = None,
    *,
    remark: str = "",
    most: int = 8,
    linear: bool = False,
) -> Iterator[Plate]:
    """Yield one figure of these charts, or none if there is nothing to draw."""
    sizes = [chart.x.count() for chart in charts]
    charts, note = keep(charts, sizes, most, "settings")
    if not charts:
        return
    rows = pd.concat([chart.panel.rows for chart in charts])
    rows = rows[~rows.index.duplicated()]
    measures = [m for m in measures or subject.main_measures(rows) if m.has_values(rows)]
    if not measures:
        return
    names, looks = subject.methods([chart.key for chart in charts])
    methods = list(names[rows.index].unique())
    methods, dropped = keep(methods, np.ones(len(methods)).tolist(), MAX_METHODS, "methods")
    legend: dict[str, Artist] = {m: Line2D([], [], **looks[m].line()) for m in methods}

    reaches = defaultdict(list)
    for chart, measure in itertools.product(charts, measures):
        reaches[_scale_of(subject, chart, measure)].append(_reach(subject, chart, measure))
    # One or two charts have their measures side by side. More have a column each.
    by_rows = len(charts) < min(len(measures), 3)
    if by_rows:
        lines = [[(chart, m) for m in block] for chart in charts for block in _blocks(measures)]
    else:
        lines = [[(c, measure) for c in block] for block in _blocks(charts) for measure in measures]
    across = len(lines[0])
    width, height = {1: (3.6, 2.3), 2: (2.7, 1.8), 3: (2.0, 1.55), 4: (1.8, 1.45)}[across]
    sheet, top = Sheet(), MARGIN
    for line in lines:
        titles = [
            wrap(chart.panel.title, width + 0.2) if by_rows or measure is measures[0] else ""
            for chart, measure in line
        ]
        labels = [wrap(_x_label(chart), width + 0.2, 3) for chart, _ in line]
        top += text_height(titles) + 0.1
        for at, (chart, measure) in enumerate(line):
            axes = sheet.add(_LEFT + at * (width + _LEFT), top, width, height)
            axes.set_title(titles[at])
            _set_x(axes, chart, width, linear)
            groups = chart.panel.rows.groupby(names, sort=False)
            series = [(looks[method], own) for method, own in groups if method in methods]
            series = [(look, own) for look, own in series if measure.has_values(own)]
            reach = np.concatenate(reaches[_scale_of(subject, chart, measure)])
            _draw(axes, subject, chart, measure, series, reach, legend)
            label_axes(axes, labels[at], measure.label, width, height)
        top += height + _BELOW - 0.22 + text_height(labels)
    subject.shown.update(key for c in charts for key in (c.key, *c.panel.companions))
    theory = _THEORY_MEANING * any(entry[0] in legend for entry in _THEORY.values())
    caption = f"{remark} {meanings(measures)}{theory}{note}{dropped}".strip()
    figure = sheet.finish(across * (width + _LEFT) + 0.25, top, legend)
    yield Plate(name, title, caption, figure)


def _blocks(items: Sequence[Item]) -> list[Sequence[Item]]:
    """Cut items into even lines of at most four."""
    across = math.ceil(len(items) / math.ceil(len(items) / 4))
    return [items[at : at + across] for at in range(0, len(items), across)]


def _scale_of(subject: Subject, chart: Chart, measure: Measure) -> tuple[str, str]:
    """Charts of one instance share a measure's scale, and all charts share that of a rate."""
    first = subject.design.text.loc[chart.panel.rows.index[0]]
    return measure.column, "" if measure.is_share else first.get("instance", "")


def _reach(subject: Subject, chart: Chart, measure: Measure) -> np.ndarray:
    """Return the values that a chart's scale must hold."""
    points = measure.points(chart.panel.rows)
    reach = [points[part] for part in ("value", "low", "high")]
    reach += [line.to_numpy() for _, line, _ in _guides(subject, chart, measure)]
    reach.append(1.5 * points["value"][points["bound"] > 0])  # room for the arrow
    if not measure.log:
        reach.append(np.array([0.0, float(measure.is_share and measure is not ERRORS)]))
    return np.concatenate(reach)


def _x_label(chart: Chart) -> str:
    others = ", ".join(map(axis_name, chart.panel.companions))
    return f"{chart.label} (with {others})" if others else chart.label


def _set_x(axes: Axes, chart: Chart, width: float, linear: bool) -> None:
    values = np.unique(chart.x.dropna())
    reach = values
    if chart.key == "rho":
        reach = np.union1d(values, chart.panel.rows["rho_used"][chart.x.isna()].dropna())
    positive = reach[reach > 0]
    spread = positive[-1] / positive[0] if len(positive) else 1
    log = not linear and spread >= (8 if reach[0] > 0 else 20)
    set_scale(axes, "x", np.append(reach, [0.0] * linear), log=log, most_ticks=4 + (width > 2))
    # Tick the values that were run, if their labels have room.
    limits = axes.xaxis.get_transform().transform(np.array(axes.get_xlim()))
    places = axes.xaxis.get_transform().transform(values) * width / np.ptp(limits)
    labels = tick_labels(values.tolist(), number_text)
    widths = np.array([text_width(label) for label in labels])
    if len(values) > 1 and np.all(np.diff(places) > (widths[1:] + widths[:-1]) / 2 + 0.06):
        axes.xaxis.set_major_locator(ticker.FixedLocator(values.tolist()))
        axes.xaxis.set_major_formatter(ticker.FixedFormatter(labels))


def _draw(
    axes: Axes,
    subject: Subject,
    chart: Chart,
    measure: Measure,
    series: list[tuple[Look, pd.DataFrame]],
    reach: np.ndarray,
    legend: dict[str, Artist],
) -> None:
    limits = set_scale(axes, "y", reach, log=measure.log, text=measure.text)
    for label, line, style in _guides(subject, chart, measure):
        (legend[label],) = axes.plot(line.index, line.to_numpy(), linewidth=0.9, **style)
    for place, (look, rows) in enumerate(series):
        rows = rows.loc[chart.x[rows.index].sort_values().index]
        x = chart.x[rows.index].to_numpy()
        null = np.isnan(x)
        if null.any():
            _draw_null(axes, subject, chart, measure, look, rows[null], legend)
        x, points = x[~null], measure.points(rows[~null])
        low, high = np.clip(points["low"], *limits), np.clip(points["high"], *limits)
        # Shares often coincide, so each method's are nudged sideways.
        nudge = measure.is_share * (place - (len(series) - 1) / 2) * min(2.5, 12 / len(series)) / 72
        moved = axes.transData + ScaledTranslation(nudge, 0, axes.figure.dpi_scale_trans)
        if measure.is_share or np.isfinite(low).sum() == 1:
            axes.vlines(x, low, high, look.color, linewidth=0.7, alpha=0.6, transform=moved)
        elif np.isfinite(low).any():
            axes.fill_between(x, low, high, color=look.color, alpha=0.15, linewidth=0)
        known = np.where(points["bound"] == 0, points["value"], np.nan)
        axes.plot(x, known, color=look.color, linestyle=look.linestyle, transform=moved)
        draw_points(axes, x, points, look, legend, transform=moved)


def _draw_null(
    axes: Axes,
    subject: Subject,
    chart: Chart,
    measure: Measure,
    look: Look,
    row: pd.DataFrame,
    legend: dict[str, Artist],
) -> None:
    """Draw a method's configuration whose key is no number: as a level, or at the ρ it chose."""
    points = measure.points(row)
    if np.isnan(value := points["value"][0]):
        return
    if chart.key == "rho" and np.isfinite(at := row["rho_used"].to_numpy(float)).all():
        face = "white" if points["hollow"][0] else look.color
        axes.axvline(at[0], color=GREY, linewidth=0.6, linestyle=(0, (2, 2)))
        axes.plot(at[0], value, color=INK, markerfacecolor=face, zorder=4, **_STAR)
        legend["default ρ"] = Line2D([], [], color=GREY, **_STAR)
    else:
        at = np.array(axes.get_xlim()[1:])
        axes.axhline(value, color=look.color, linestyle=look.linestyle, linewidth=0.7)
        typed = subject.design.text.at[row.index[0], chart.key] or "null"
        legend[f"level line: {chart.key}={typed}"] = Line2D([], [], color=GREY, linewidth=0.7)
    draw_points(axes, at, points, look, legend)


def _guides(
    subject: Subject, chart: Chart, measure: Measure
) -> list[tuple[str, pd.Series, dict[str, Any]]]:
    """Return the lines to hold a measure against: each a label, values by x, and a style."""
    rows = chart.panel.rows[chart.x.notna()]
    methods = subject.methods([chart.key])[0][rows.index]
    plain: dict[str, Any] = {"color": GREY, "linestyle": (0, (3, 2))}
    wanted: list[tuple[str, pd.Series, dict[str, Any]]] = []
    if measure is PULLS:
        for column, (label, color, dash, marker) in _THEORY.items():
            style: dict[str, Any] = {"color": color, "linestyle": dash, "marker": marker}
            if rows[column].notna().any():
                wanted.append((label, rows[column].where(rows[column] > 0), style))
    elif measure is ERRORS or (measure is REFUTED and chart.key == "delta"):
        wanted.append(("δ", subject.design.numbers("delta"), plain | {"marker": "_"}))
    elif measure is ENERGY:
        wanted.append(("ε told", rows["epsilon_told"], plain | {"color": INK}))
    elif measure.column == REGRET.column and chart.key == "zeta":
        wanted.append(("ζ", chart.x, plain | {"linestyle": (0, (1, 1.5))}))
    guides = []
    for label, values, style in wanted:
        values = values[rows.index].where(np.isfinite)
        if values.notna().any():
            # Theory can depend on what a method was told, so take all of a line from one method.
            ranks = values.notna().groupby(methods, sort=False).sum()
            ranks += 0.5 * ranks.index.str.match(r"grub_(?!.*epsilon=unknown)")
            own = methods.index[methods == ranks.idxmax()]
            guides.append((label, values[own].set_axis(chart.x[own]).sort_index(), style))
    return guides
