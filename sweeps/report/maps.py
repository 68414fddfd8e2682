"""Heat maps over two keys: one map for each method in each setting."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.patches import Rectangle

from sweeps.report.labels import bounded_text
from sweeps.report.measures import ERRORS, PULLS, Measure
from sweeps.report.sheet import MARGIN, Plate, Sheet, log_ticks, text_height, text_width, wrap
from sweeps.report.subject import Subject, axis_name, keep

_MOST_WRITTEN = 8  # values along a side, past which cells have no figures and ticks thin out
_ALARM = "#E8000B"
_WORDS = {
    "pulls_median": "the median pulls to certify, with ≥ where budgets leave only a lower bound",
    "error_rate": "the share of finished runs that gave a wrong certificate",
    "share_certified": "the share of runs certified",
    "regret": "the mean simple regret",
}

Map = tuple[str, pd.DataFrame]  # a title, and its rows of the summary


def crossed(subject: Subject, x: str, y: str) -> list[Map]:
    """Return each method in each setting where the two keys are crossed, not merely paired."""
    text = subject.design.text
    if x not in text or y not in text:
        return []
    found = []
    methods = subject.methods([x, y])[0]
    for panel in subject.design.panels([x, y], subject.rows):
        for method, rows in panel.rows.groupby(methods, sort=False):
            columns, lines = text[x][rows.index].nunique(), text[y][rows.index].nunique()
            if min(columns, lines) > 1 and len(rows) >= columns + lines:
                found.append((f"{method}, {panel.title}".strip(", "), rows))
    return found


def heat_maps(
    subject: Subject, name: str, x: str, y: str, maps: list[Map], most: int = 3
) -> Iterator[Plate]:
    """Yield these maps side by side, with a row and a colour scale for each measure."""
    maps, note = keep(maps, [len(rows) for _, rows in maps], most, "maps")
    if not maps:
        return
    subject.shown.add("map")
    everything = pd.concat([rows for _, rows in maps])
    measures = [m for m in subject.main_measures(everything) if m.has_values(everything)]
    xs, ys = (_levels(subject, key, everything) for key in (x, y))
    x_labels = [wrap(level or "null", 0.44, 4) for level in xs]
    y_labels = [wrap(level or "null", 1.2, 3) for level in ys]
    width = max(0.5 * min(len(xs), _MOST_WRITTEN), 1.7)
    height = max(max(0.25, text_height(y_labels)) * min(len(ys), _MOST_WRITTEN), 1.2)
    x_name, y_name = wrap(axis_name(x), width, 3), wrap(axis_name(y), height + 0.3, 3)
    left = max(map(text_width, y_labels)) + text_height([y_name]) + 0.3
    below = text_height(x_labels) + text_height([x_name]) + 0.3
    across = math.ceil(len(maps) / math.ceil(len(maps) / 3))
    right = across * (left + width)

    sheet, top = Sheet(), MARGIN
    legend: dict[str, Artist] = {}
    for first in range(0, len(maps), across):
        block = maps[first : first + across]
        titles = [wrap(title, width + 0.2) for title, _ in block]
        top += text_height(titles) + 0.1
        for measure in measures:
            colours = _colours(measure, everything)
            for at, (_, rows) in enumerate(block):
                axes = sheet.add(left + at * (left + width), top, width, height)
                axes.set(xlabel=x_name, ylabel=y_name, title=titles[at] * (measure is measures[0]))
                for axis, labels in ((axes.xaxis, x_labels), (axes.yaxis, y_labels)):
                    stride = math.ceil(len(labels) / _MOST_WRITTEN)
                    axis.set_ticks(range(0, len(labels), stride), labels[::stride])
                text = subject.design.text.loc[rows.index]
                cells = pd.Index(xs).get_indexer(text[x]), pd.Index(ys).get_indexer(text[y])
                _fill(axes, measure, rows, cells, (len(ys), len(xs)), colours)
                if measure is ERRORS:
                    _outline(axes, subject, rows, cells, legend)
            bar = sheet.figure.colorbar(colours, cax=sheet.add(right + 0.15, top, 0.11, height))
            bar.set_label(measure.label)
            bar.minorticks_off()
            low, high = bar.ax.get_ylim()
            ticks = log_ticks(low, high, 5) if measure.log else [low, (low + high) / 2, high]
            bar.set_ticks(ticks, labels=[measure.text(tick) for tick in ticks])
            top += height + below
    words = "; then ".join(_WORDS[measure.column] for measure in measures)
    caption = f"From the top, a cell has {words}. An empty cell has no finished run.{note}"
    title = f"{axis_name(y)} against {axis_name(x)}"
    yield Plate(name, f"Map of {title}", caption, sheet.finish(right + 1.15, top - 0.05, legend))


def _levels(subject: Subject, key: str, rows: pd.DataFrame) -> list[str]:
    order = subject.design.numbers(key)[rows.index].sort_values(kind="stable").index
    return list(subject.design.text[key][order].unique())


def _colours(measure: Measure, rows: pd.DataFrame) -> ScalarMappable:
    values = measure.points(rows)["value"]
    low, high = np.nanmin(values), np.nanmax(values)
    if measure.log:
        return ScalarMappable(
            LogNorm(max(low, 1) / 1.05, max(high, 1) * 1.05, clip=True), colormaps["viridis"]
        )
    return ScalarMappable(Normalize(0, 1 if measure.is_share else high or 1), colormaps["cividis"])


def _fill(
    axes: Axes,
    measure: Measure,
    rows: pd.DataFrame,
    cells: tuple[np.ndarray, np.ndarray],
    shape: tuple[int, int],
    colours: ScalarMappable,
) -> None:
    points = measure.points(rows)
    grid = np.full(shape, np.nan)
    grid[cells[1], cells[0]] = points["value"]
    axes.grid(False)
    edges = np.arange(shape[1] + 1) - 0.5, np.arange(shape[0] + 1) - 0.5
    norm: Any = colours.norm
    axes.pcolormesh(*edges, grid, norm=norm, cmap=colours.cmap)
    written = max(shape) <= _MOST_WRITTEN
    for i, j, value, bound in zip(*cells, points["value"], points["bound"], strict=True):
        if np.isfinite(value) and (written or bound):
            figure = (
                bounded_text(np.nan, value) if bound and measure is PULLS else measure.text(value)
            )
            color = "black" if norm(value) > 0.55 else "white"
            axes.text(
                i, j, figure if written else "≥", ha="center", va="center", color=color, size=8
            )


def _outline(
    axes: Axes,
    subject: Subject,
    rows: pd.DataFrame,
    cells: tuple[np.ndarray, np.ndarray],
    legend: dict[str, Artist],
) -> None:
    broken = (rows["error_rate_low"] > subject.design.numbers("delta")[rows.index]).to_numpy()
    for i, j in zip(cells[0][broken], cells[1][broken], strict=True):
        box = Rectangle((i - 0.46, j - 0.44), 0.92, 0.88, fill=False, color=_ALARM, linewidth=1.2)
        legend["95% interval wholly above δ"] = axes.add_patch(box)
