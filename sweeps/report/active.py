"""Active arms against pulls."""

import math
from collections.abc import Iterator

import numpy as np
from matplotlib.artist import Artist
from matplotlib.lines import Line2D

from sweeps.report.sheet import MARGIN, Plate, Sheet, label_axes, set_scale, text_height, wrap
from sweeps.report.subject import MAX_METHODS, Subject, keep
from sweeps.report.summary import HISTORY_COLUMNS, active_arms

_POINTS = 200
_MEANING = (
    "Each line is the median over seeds of the arms not yet ruled out, and its band runs from the "
    "lower to the upper quartile. A certified run keeps its last count. A line ends when its "
    "slowest run does, or with a hollow mark where a run met its budget."
)


def active(subject: Subject, name: str = "active_arms", most: int = 3) -> Iterator[Plate]:
    """Yield a panel for each setting, unless no run ever rules out an arm."""
    subject.shown.add("active_arms")
    methods, looks = subject.methods()
    panels = subject.design.panels(rows=subject.rows)
    panels, note = keep(panels, [len(panel.rows) for panel in panels], most, "settings")
    drawn = []
    for panel in panels:
        lines = []
        for row in panel.rows.head(MAX_METHODS).itertuples():
            pulls, counts = active_arms(subject.trials_of(row.config_id, HISTORY_COLUMNS), _POINTS)
            if len(pulls):
                quartiles = np.quantile(counts, [0.25, 0.5, 0.75], axis=0)
                lines.append((methods[row.Index], pulls, quartiles, row.stopped_by_budget > 0))
        if any(np.ptp(quartiles, axis=1).any() for _, _, quartiles, _ in lines):
            drawn.append((panel.title, lines))
    if not drawn:
        return
    if any(len(panel.rows) > MAX_METHODS for panel in panels):
        note += f" Only the first {MAX_METHODS} methods are drawn."

    across = math.ceil(len(drawn) / math.ceil(len(drawn) / 3))
    width, height = {1: (3.8, 2.4), 2: (2.8, 2.0), 3: (2.3, 1.9)}[across]
    titles = [wrap(title, width) for title, _ in drawn]
    above, pitch = text_height(titles) + 0.1, text_height(titles) + height + 0.55
    sheet = Sheet()
    legend: dict[str, Artist] = {}
    for at, (_, lines) in enumerate(drawn):
        down, column = divmod(at, across)
        axes = sheet.add(
            0.72 + column * (width + 0.72), MARGIN + above + down * pitch, width, height
        )
        axes.set_title(titles[at])
        start = max(min(pulls[:2].max() for _, pulls, _, _ in lines) / 2, 1)
        ends = [pulls[-1] for _, pulls, _, _ in lines]
        set_scale(axes, "x", np.array([start, *ends], float), log=True, padding=0.03)
        most_active = max(quartiles.max() for _, _, quartiles, _ in lines)
        set_scale(axes, "y", np.array([0, max(most_active, 4)]), log=False, padding=0.04)
        label_axes(axes, "pulls", "active arms", width, height)
        for place, (method, pulls, (low, median, high), stopped) in enumerate(lines):
            look = looks[method]
            axes.fill_between(pulls, low, high, step="post", color=look.color, alpha=0.15, lw=0)
            marks = (0.05 + 0.3 * place / len(lines), 0.3)
            axes.plot(pulls, median, drawstyle="steps-post", markevery=marks, ms=3.5, **look.line())
            face = "white" if stopped else look.color
            axes.plot(pulls[-1], median[-1], markerfacecolor=face, zorder=3, **look.line())
            legend[method] = Line2D([], [], **look.line())
    bottom = MARGIN + math.ceil(len(drawn) / across) * pitch
    figure = sheet.finish(across * (width + 0.72) + 0.25, bottom, legend)
    yield Plate(name, "Active arms against pulls", _MEANING + note, figure)
