"""The figure of each named study. One whose axis was overridden away yields nothing."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from sweeps.report import measures as m
from sweeps.report.active import active
from sweeps.report.curves import Chart, charts_along, curves
from sweeps.report.design import APART
from sweeps.report.maps import crossed, heat_maps
from sweeps.report.sheet import Plate
from sweeps.report.subject import Subject

Figures = Callable[[Subject], Iterator[Plate]]


def named_figures(hints: Mapping[str, Any]) -> list[str]:
    """Return the figures that a study's `report` section names, as one name or a list."""
    wanted = hints.get("figure") or []
    return list(dict.fromkeys(map(str, wanted if isinstance(wanted, list) else [wanted])))


def _against(name: str, title: str, key: str, *measures: m.Measure, remark: str = "") -> Figures:
    def figures(subject: Subject) -> Iterator[Plate]:
        charts = charts_along(subject, key)
        return curves(subject, name, title, charts, measures, remark=remark)

    return figures


def _misspecification_measures(rows: pd.DataFrame) -> list[m.Measure]:
    certified = [m.CERTIFIED] if rows["stopped_by_budget"].any() else []
    return [m.ERRORS, m.PULLS, *certified, m.REFUTED]


def _size_charts(subject: Subject, by_clusters: bool) -> list[Chart]:
    """Return a chart for each way in which the instance grows, against its arms or clusters."""
    design, arms = subject.design, subject.rows["n_arms"]
    keys = [key for key in design.settings if key.startswith("instance.") and key not in APART]
    charts: dict[tuple[int, ...], Chart] = {}
    for key in sorted(keys, key=lambda key: key != "instance.clusters"):
        for chart in charts_along(subject, key):
            x = arms[chart.x.index].where(chart.x.notna())
            if x.groupby(chart.x).first().nunique() < chart.x.nunique():
                continue  # this key does not set the size
            if not (by_clusters and key == "instance.clusters"):
                subject.shown.update(chart.panel.companions)
                panel = replace(chart.panel, companions=())
                chart = replace(chart, panel=panel, x=x, label="arms")
            charts.setdefault(tuple(sorted(chart.x.index)), chart)
    return sorted(charts.values(), key=lambda chart: chart.label)


def _scaling(name: str) -> Figures:
    def figures(subject: Subject) -> Iterator[Plate]:
        charts = _size_charts(subject, by_clusters=True)
        return curves(subject, name, "Pulls as the graph grows, beside theory", charts, [m.PULLS])

    return figures


def _scale(subject: Subject) -> Iterator[Plate]:
    design, charts = subject.design, _size_charts(subject, by_clusters=False)
    # Several keys may take turns to grow the instance, and then the arms are the one axis.
    keys = [
        key for key in design.settings if key.startswith("instance.") and design.is_numeric(key)
    ]
    by_arms = subject.rekeyed(keys, {"arms": design.summary["n_arms"]})
    if keys and not by_arms.design.has_copies(by_arms.rows):
        subject, charts = by_arms, charts_along(by_arms, "arms")
        subject.shown.update(keys * bool(charts))
    measures = [m.SETUP, m.SECONDS, m.PULL_TIME, m.MEMORY, m.PULLS]
    return curves(subject, "scale", "Time and memory against arms", charts, measures, most=4)


def _budget(subject: Subject) -> Iterator[Plate]:
    # A method on a wrong graph belongs beside those that use no graph.
    text, keys = subject.design.text, ["graph_error", "graph_error_fraction"]
    if "graph_error" in subject.design.varying and keys[1] in text:
        wrong = (text[keys[0]] + ":" + text[keys[1]]).where(text[keys[0]] != "none")
        folded = subject.rekeyed(keys, {"algorithm.graph_error": wrong})
        subject.shown.update([*keys, "map"])
        subject = subject if folded.design.has_copies(folded.rows) else folded
    charts = charts_along(subject, "budget")
    return curves(subject, "budget", "Simple regret against the budget", charts, [m.REGRET])


def _misspec_epsilon(subject: Subject) -> Iterator[Plate]:
    return curves(
        subject,
        "misspec_epsilon",
        "A wrong ε",
        charts_along(subject, "epsilon_factor"),
        _misspecification_measures(subject.rows),
        remark="The learner is told ε factor times the true energy, so ε is too small below 1.",
    )


def _misspec_graph(subject: Subject) -> Iterator[Plate]:
    text, rows, key = subject.design.text, subject.rows, "graph_error_fraction"
    remark = ""
    if "epsilon_factor" in text:  # the map has the other factors
        factors = text["epsilon_factor"][rows.index]
        rows = rows[factors == factors.mode()[0]]
        remark = f"The ε factor is {factors.mode()[0]}."
    for graph, name, title in (
        ("original", "misspec_graph", "A wrong graph, with ε left stale"),
        ("seen", "misspec_graph_recomputed", "A wrong graph, with ε recomputed on it"),
    ):
        if "epsilon_graph" in text:
            own = rows[text["epsilon_graph"][rows.index] == graph]
            measures = [*_misspecification_measures(own), m.ENERGY]
            charts = charts_along(subject, key, own)
            yield from curves(subject, name, title, charts, measures, remark=remark)
    maps = crossed(subject, "epsilon_factor", key)
    subject.shown.update(["epsilon_factor"] * bool(maps))
    yield from heat_maps(subject, "misspec_graph_map", "epsilon_factor", key, maps, most=6)


def _calibration(subject: Subject) -> Iterator[Plate]:
    charts = charts_along(subject, "delta", least=1)
    remark = "A method is calibrated where it stays on or below the dashed diagonal."
    yield from curves(
        subject,
        "calibration",
        "Error rate against δ",
        charts,
        [m.ERRORS],
        remark=remark,
        most=12,
        linear=True,
    )
    measures = [m.PULLS, m.CERTIFIED, m.REFUTED]
    remark = "Where ε is valid, each refutation is a false alarm."
    title = "What the calibrated runs cost"
    yield from curves(subject, "calibration_runs", title, charts, measures, remark=remark, most=12)


STUDIES: dict[str, Figures] = {
    "figure6": lambda subject: active(subject, "figure6", most=6),
    "graph_a": _scaling("graph_a"),
    "graph_b": _scaling("graph_b"),
    "satisficing": _against(
        "satisficing", "Pulls and the achieved gap against ζ", "zeta", m.PULLS, m.GAP, m.ERRORS
    ),
    "rho": _against(
        "rho", "Pulls against ρ", "rho", m.PULLS, remark="A star is a run that chose its own ρ."
    ),
    "misspec_epsilon": _misspec_epsilon,
    "misspec_graph": _misspec_graph,
    "calibration": _calibration,
    "budget": _budget,
    "sparsify": _against(
        "sparsify",
        "What sparsifying costs and saves",
        "sparsify",
        *(m.EDGES_KEPT, m.ETA, m.SETUP, m.SECONDS, m.PULLS, m.ERRORS),
        remark="Level lines are runs on the whole graph.",
    ),
    "scale": _scale,
}
