"""Configurations one below the other, each a point with its interval."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.lines import Line2D

from sweeps.report.labels import bounded_text
from sweeps.report.measures import ERRORS, SPEEDUP, Measure, draw_points, meanings
from sweeps.report.sheet import LINE, MARGIN, Plate, Sheet, set_scale, text_height, text_width, wrap
from sweeps.report.style import GREY, INK
from sweeps.report.subject import Subject, keep

MAX_ROWS = 40
_NAME_WIDTH = 2.6
_GAP = 0.3


def overview(subject: Subject) -> Iterator[Plate]:
    """Yield every configuration's main measures."""
    if len(subject.rows):
        measures = subject.main_measures(subject.rows)
        yield _forest(subject, "overview", "Each configuration", subject.rows, measures)


def speedup(subject: Subject) -> Iterator[Plate]:
    """Yield the paired ratios against the baseline."""
    rows = subject.rows[np.isfinite(SPEEDUP.points(subject.rows)["value"])]
    if len(rows):
        title = f"Speed-up over {rows['baseline'].iloc[0]}"
        yield _forest(subject, "speedup", title, rows, [SPEEDUP])


def _forest(
    subject: Subject, name: str, title: str, rows: pd.DataFrame, measures: list[Measure]
) -> Plate:
    methods, looks = subject.methods()
    outline = subject.design.outline(methods)
    outline = outline[outline.index.isin(rows.index)]
    sections, names = outline["section"], outline["name"]
    # Settings that compare the most methods come first when not all rows fit.
    sizes = sections.map(sections.value_counts()).tolist()
    kept, note = keep(outline.index.tolist(), sizes, MAX_ROWS, "configurations")
    rows = rows.loc[kept]

    labels = [wrap(names[at], _NAME_WIDTH, 4) for at in kept]
    left = max(map(text_width, labels)) + 2 * MARGIN + 0.1
    width = {1: 3.6, 2: 2.3}.get(len(measures), 1.7)
    right = left + len(measures) * (width + _GAP) + 0.75 * (measures == [SPEEDUP])
    headings, places, y, section = [], [], 0.0, None
    for at, label in zip(kept, labels, strict=True):
        if sections[at] != section:
            section = sections[at]
            heading = wrap(section, right - 3 * MARGIN, 4)
            y += text_height([heading]) + 0.1
            headings.append((heading, y - 0.03))
        places.append(y + (text_height([label]) + 0.03) / 2)
        y += text_height([label]) + 0.03
    ys, height = np.array(places), y + 0.05

    sheet = Sheet()
    legend: dict[str, Artist] = {}
    for column, measure in enumerate(measures):
        axes = sheet.add(left + column * (width + _GAP), MARGIN, width, height)
        axes.set(ylim=(height, 0), yticks=[])
        axes.spines["left"].set_visible(False)
        axes.set_xlabel(title[0].lower() + title[1:] if measure is SPEEDUP else measure.label)
        axes.xaxis.set_label_coords(0.5, -0.24 / height)
        points = measure.points(rows)
        guide = np.full(len(rows), 1.0 if measure is SPEEDUP else np.nan)
        if measure is ERRORS:
            guide = subject.design.numbers("delta")[kept].to_numpy()
            legend["δ"] = Line2D([], [], color=GREY, linestyle="none", marker="|", markersize=9)
        reach = [points["value"], points["low"], points["high"], guide]
        values = np.concatenate([*reach, [0.0] * (not measure.log)])
        values = values[values > 0] if measure is SPEEDUP else values
        padding = 0.12 if points["bound"].any() else 0.05
        limits = set_scale(
            axes, "x", values, log=measure.log, text=measure.text, most_ticks=4, padding=padding
        )
        axes.vlines(guide, ys - LINE / 2 - 0.015, ys + LINE / 2 + 0.015, GREY, linewidth=0.9)
        colors = [looks[method].color for method in methods[kept]]
        axes.hlines(ys, np.clip(points["low"], *limits), np.clip(points["high"], *limits), colors)
        for method in methods[kept].unique():
            own = (methods[kept] == method).to_numpy()
            part = {key: value[own] for key, value in points.items()}
            draw_points(axes, ys[own], part, looks[method], legend, upright=False)

    figure = sheet.finish(right, MARGIN + height + 0.47, legend)
    inches, top = figure.dpi_scale_trans, figure.get_figheight() - MARGIN
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    for heading, y in headings:
        figure.text(
            MARGIN, top - y, heading, va="bottom", color=INK, bbox=backing, transform=inches
        )
    for row, label, y in zip(rows.itertuples(), labels, ys, strict=True):
        figure.text(MARGIN + 0.12, top - y, label, va="center", color="#555555", transform=inches)
        if measures == [SPEEDUP]:
            value = bounded_text(row.speedup, row.speedup_at_least, row.speedup_at_most)
            figure.text(right - MARGIN, top - y, value, ha="right", va="center", transform=inches)
    return Plate(name, title, meanings(measures) + note, figure)
