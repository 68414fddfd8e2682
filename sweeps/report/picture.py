"""The graph, drawn with its true means and with where each method's pulls went."""

import json
import math
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import networkx as nx
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LogNorm
from matplotlib.lines import Line2D

from sweeps.report.sheet import (
    MARGIN,
    Plate,
    Sheet,
    log_ticks,
    text_height,
    tick_labels,
    wrap,
)
from sweeps.report.style import GREY, INK
from sweeps.report.subject import Subject, keep

MAX_ARMS = 600
MAX_EDGES = 3000
_SIDE = 1.75
_RING: dict[str, Any] = {"linestyle": "none", "fillstyle": "none", "zorder": 3}
_BEST: dict[str, Any] = _RING | {"marker": "s", "color": INK}
_CHOSEN: dict[str, Any] = _RING | {"marker": "o", "color": "#E8000B"}
_MEANING = (
    "One run, on the first seed. Left, the true means; then each method's pulls, which the size of "
    "an arm shows too."
)


def picture(subject: Subject, most_methods: int = 3) -> Iterator[Plate]:
    """Yield a row for each of the first two instances, in the setting with the most methods."""
    methods = subject.methods()[0]
    panels = sorted(subject.design.panels(rows=subject.rows), key=lambda panel: -len(panel.rows))
    instances = subject.design.text.get("instance", methods.map(lambda _: ""))
    by_instance: dict[str, Any] = {}
    for panel in panels:
        by_instance.setdefault(instances[panel.rows.index[0]], panel)
    lines, note = [], ""
    for panel in list(by_instance.values())[:4]:
        # Spread the choice from the fewest pulls to the most.
        needed = panel.rows["pulls_median"].fillna(panel.rows["pulls_median_at_least"])
        ranked = needed.sort_values(kind="stable").index
        chosen = np.unique(np.linspace(0, len(ranked) - 1, most_methods).round().astype(int))
        found = {methods[at]: _load(subject, panel.rows["config_id"][at]) for at in ranked[chosen]}
        if runs := {method: run for method, run in found.items() if run}:
            lines.append((panel.title, runs))
    lines, _ = keep(lines, [len(runs) for _, runs in lines], 2, "settings")
    if not lines:
        subject.omissions.append(f"No graph is drawn: no run kept one of up to {MAX_ARMS} arms.")
        return
    if (count := sum(len(runs) for _, runs in lines)) < len(subject.rows):
        note = f" Only {count} of {len(subject.rows):,} configurations are drawn."

    sheet, top = Sheet(), MARGIN
    for title, runs in lines:
        first = next(iter(runs.values()))
        places = _layout(len(first["means"]), tuple(map(tuple, first["edges"])))
        if first.get("arms", len(places)) > len(places):
            note += f" {title} shows {len(places)} of its {first['arms']:,} arms."
        if len(first["edges"]) > MAX_EDGES:
            note += f" {title} shows {MAX_EDGES:,} of its edges."
        titles = [wrap(text, _SIDE) for text in (title, *runs)]
        top += text_height(titles) + 0.1
        means = np.array(first["means"], float)
        counts = np.concatenate([run["pulls"] for run in runs.values()])
        most = max(counts.max(), 10)
        norm = LogNorm(counts[counts > 0].min(initial=most / 10), most)
        for at, run in enumerate([None, *runs.values()]):
            axes = sheet.add(MARGIN + 0.1 + at * (_SIDE + 0.2), top, _SIDE, _SIDE)
            axes.set_title(titles[at])
            dots = _draw(axes, places, run or first, means if run is None else None, norm)
            if at < 2:
                width = _SIDE - 0.3 + (len(runs) - 1) * (_SIDE + 0.2) * at
                slot = sheet.add(
                    MARGIN + 0.25 + at * (_SIDE + 0.2), top + _SIDE + 0.08, width, 0.08
                )
                bar = sheet.figure.colorbar(dots, cax=slot, orientation="horizontal")
                bar.set_label("pulls" if at else "true mean")
                bar.minorticks_off()
                ends = [float(f"{end:.3g}") for end in slot.get_xlim()]
                ticks = log_ticks(*slot.get_xlim(), 4) if at else list(slot.get_xlim())
                bar.set_ticks(ticks, labels=tick_labels(ticks if at else ends))
        top += _SIDE + 0.62
    legend: dict[str, Artist] = {
        "best arm": Line2D([], [], markersize=8, **_BEST),
        "recommended": Line2D([], [], markersize=8, **_CHOSEN),
        "never pulled": Line2D([], [], marker="o", markersize=3, color=GREY, **_RING),
    }
    width = 2 * MARGIN + (1 + max(len(runs) for _, runs in lines)) * (_SIDE + 0.2)
    yield Plate("graph", "Where the pulls went", _MEANING + note, sheet.finish(width, top, legend))


def _load(subject: Subject, config_id: str) -> dict[str, Any] | None:
    trials = subject.trials_of(config_id, ["seed", "picture"]).dropna().sort_values("seed")
    run = json.loads(trials["picture"].iloc[0]) if len(trials) else None
    return run if run and len(run["means"]) <= MAX_ARMS else None


def _draw(
    axes: Axes, places: np.ndarray, run: dict[str, Any], means: np.ndarray | None, norm: LogNorm
) -> Any:
    axes.set(xlim=(-1.12, 1.12), ylim=(-1.12, 1.12), xticks=[], yticks=[], frame_on=False)
    edges = np.array(run["edges"], int).reshape(-1, 2)
    edges = np.random.default_rng(0).permutation(edges)[:MAX_EDGES]
    axes.add_collection(LineCollection(list(places[edges]), colors="#c4c4c4", linewidths=0.3))
    x, y = places.T
    area = float(np.clip(1500 / len(places), 6, 36))
    outline: dict[str, Any] = {"edgecolors": GREY, "linewidths": 0.25, "zorder": 2}
    best = np.flatnonzero(np.array(run["means"]) == max(run["means"]))
    axes.plot(*places[best].T, markersize=13 if len(best) < 4 else 6, **_BEST)
    if means is not None:
        order = np.argsort(means)
        return axes.scatter(x[order], y[order], area, means[order], cmap="cividis", **outline)
    pulls = np.array(run["pulls"], float)
    axes.scatter(x[pulls == 0], y[pulls == 0], area / 3, "white", **outline)
    axes.plot(*places[run["chosen"]], markersize=10, **_CHOSEN)
    order = np.argsort(pulls)[np.sum(pulls == 0) :]
    sizes = area * (0.35 + np.asarray(norm(pulls[order])))
    return axes.scatter(
        x[order], y[order], sizes, pulls[order], norm=norm, cmap="magma_r", **outline
    )


@lru_cache(maxsize=4)
def _layout(arms: int, edges: tuple[tuple[int, int], ...]) -> np.ndarray:
    """Return places in [-1, 1]². Each component is laid out alone, and they are packed in rows."""
    graph = nx.empty_graph(arms)
    graph.add_edges_from(edges)
    places = np.zeros((arms, 2))
    parts = sorted(map(sorted, nx.connected_components(graph)), key=len, reverse=True)
    sides = [math.sqrt(len(part)) + 0.6 for part in parts]
    shelf = 1.12 * math.sqrt(sum(side**2 for side in sides))
    x = y = tallest = 0.0
    for part, side in zip(parts, sides, strict=True):
        if x + side > shelf:
            x, y, tallest = 0.0, y + tallest, 0.0
        own = graph.subgraph(part).copy()
        # Springs alone leave paths and grids tangled; the spectral layout starts them untangled.
        jitter = np.random.default_rng(0).normal(0, 0.05, (len(part), 2))
        start = nx.spectral_layout(own) if len(part) < 500 else nx.circular_layout(own)
        start = {arm: start[arm] + move for arm, move in zip(part, jitter, strict=True)}
        found = nx.spring_layout(own, pos=start, iterations=40, seed=0, method="force")
        centre = np.array([x + side / 2, -y - side / 2])
        places[part] = centre + (side / 2 - 0.5) * np.array([found[arm] for arm in part])
        x, tallest = x + side, max(tallest, side)
    places -= (places.min(axis=0) + places.max(axis=0)) / 2
    return places / (np.abs(places).max() or 1)
