"""Choose a sweep's figures: its study's own, then ones for whatever else varies."""

import itertools
import re
from collections.abc import Iterator

from sweeps.report.active import active
from sweeps.report.curves import charts_along, curves
from sweeps.report.design import APART
from sweeps.report.forest import overview, speedup
from sweeps.report.maps import crossed, heat_maps
from sweeps.report.picture import picture
from sweeps.report.sheet import Plate
from sweeps.report.studies import STUDIES
from sweeps.report.subject import Subject, axis_name

MAX_CURVE_FIGURES = 3
MAX_MAP_KEYS = 4


def plates(subject: Subject, studies: list[str]) -> Iterator[Plate]:
    """Yield the figures one at a time, and note in `subject.omissions` what has none."""
    if subject.rows.empty:
        subject.omissions.append("There are no figures, since no trial finished.")
        return
    fewest, most = subject.rows["finished"].min(), subject.rows["finished"].max()
    runs = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
    failed = ", not counting trials that failed" * bool(subject.design.summary["failed"].any())
    for plate in _plates(subject, studies):
        seeds = f" Seeds for each configuration: {runs}{failed}." * (plate.name != "graph")
        yield plate._replace(caption=plate.caption + seeds)


def _plates(subject: Subject, studies: list[str]) -> Iterator[Plate]:
    for study in studies:
        if study in STUDIES:
            own = list(STUDIES[study](subject))
            if not own:
                subject.omissions.append(f"The axes of this sweep do not allow the {study} figure.")
            yield from own
        elif study not in ("default", "adhoc"):
            subject.omissions.append(f"No figure is named {study}; there are {', '.join(STUDIES)}.")
    yield from overview(subject)
    yield from speedup(subject)
    yield from _curves(subject)
    if "map" not in subject.shown:
        yield from _map(subject)
    if "active_arms" not in subject.shown:
        yield from active(subject)
    yield from picture(subject)


def _by_values(subject: Subject) -> list[str]:
    """Return the keys that vary, the one with the most values first."""
    design = subject.design
    keys = [key for key in design.varying if key in design.settings or design.is_numeric(key)]
    keys = [key for key in keys if key not in APART]
    return sorted(keys, key=lambda key: -design.text[key].nunique())


def _curves(subject: Subject) -> Iterator[Plate]:
    drawn, skipped = 0, []
    for key in _by_values(subject):
        if key in subject.shown or not (charts := charts_along(subject, key)):
            continue
        if (drawn := drawn + 1) > MAX_CURVE_FIGURES:
            skipped.append(key)
            continue
        name = "against_" + re.sub(r"[^\w.-]", "_", key)[:80]
        yield from curves(subject, name, f"Against {axis_name(key)}", charts, most=3)
    if skipped:
        subject.omissions.append(f"No curves are drawn against {', '.join(skipped)}.")


def _map(subject: Subject) -> Iterator[Plate]:
    keys = _by_values(subject)[:MAX_MAP_KEYS]
    pairs = [
        (x, y, maps) for x, y in itertools.combinations(keys, 2) if (maps := crossed(subject, x, y))
    ]
    if pairs:
        yield from heat_maps(subject, "map", *pairs[0])
    if others := [f"{y} against {x}" for x, y, _ in pairs[1:]]:
        subject.omissions.append(f"No map is drawn of {', or '.join(others)}.")
