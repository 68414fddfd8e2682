"""A figure's frame, laid out in inches from measured text, and the scales of its axes.

Matplotlib's layout engines draw a figure several times over, which would be most of the cost of
a short sweep's report.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sweeps.report.labels import number_text
from sweeps.report.style import FONT, FONT_SIZE

LINE = 1.2 * FONT_SIZE / 72  # the height of a line of text
_PITCH = 1.5 * FONT_SIZE / 72  # from one line of a text to its next
MARGIN = 0.1
_LEGEND_HANDLE = 0.68  # a legend entry's line and the space around it


class Plate(NamedTuple):
    """A figure, the stem of its files, and the words that go with it."""

    name: str
    title: str
    caption: str
    figure: Figure


@cache
def _character_width(character: str) -> float:
    font = font_manager.get_font(font_manager.findfont(FONT))
    font.set_size(FONT_SIZE, 72)
    known = font.get_char_index(ord(character))
    points = font.load_char(ord(character)).linearHoriAdvance / 65536 if known else 1.2 * FONT_SIZE
    return 1.03 * points / 72


def text_width(text: str) -> float:
    """Return the inches that the longest line of a text takes."""
    return max(sum(map(_character_width, line)) for line in text.split("\n"))


def wrap(text: str, inches: float, most_lines: int = 6) -> str:
    """Break a text into lines that fit, between words where it can. A long middle is left out."""
    lines = [""]
    for word in text.split():
        if lines[-1] and text_width(f"{lines[-1]} {word}") <= inches:
            lines[-1] += f" {word}"
            continue
        if lines[-1]:
            lines.append("")
        for character in word:
            if text_width(lines[-1] + character) > inches:
                lines.append("")
            lines[-1] += character
    if len(lines) > most_lines:
        lines[1 : 2 - most_lines] = ["…"]
    return "\n".join(lines)


def text_height(texts: Sequence[str]) -> float:
    """Return the inches that the tallest of these texts takes."""
    return max((LINE + _PITCH * text.count("\n") for text in texts if text), default=0)


class Sheet:
    """A figure that grows downwards. Add axes in inches from the top left, and then `finish`."""

    def __init__(self) -> None:
        self.figure = Figure()
        self._boxes: list[tuple[Axes, float, float, float, float]] = []

    def add(self, left: float, top: float, width: float, height: float) -> Axes:
        """Return new axes."""
        axes = self.figure.add_axes((0, 0, 1, 1))
        self._boxes.append((axes, left, top, width, height))
        return axes

    def finish(self, width: float, height: float, legend: Mapping[str, Artist]) -> Figure:
        """Give the figure its size, with the legend in a strip below `height`."""
        bottom = height
        if legend:
            labels = [wrap(label, width - _LEGEND_HANDLE - 2 * MARGIN, 3) for label in legend]
            entry = max(map(text_width, labels)) + _LEGEND_HANDLE
            rows = math.ceil(len(labels) / max(int((width - MARGIN) / entry), 1))
            bottom += rows * (text_height(labels) + 0.05) + MARGIN
            self.figure.legend(
                list(legend.values()),
                labels,
                ncols=math.ceil(len(labels) / rows),
                loc="upper center",
                bbox_to_anchor=(0.5, 1 - height / bottom),
                handlelength=3.0,
                columnspacing=1.4,
                borderaxespad=0,
            )
        self.figure.set_size_inches(width, bottom)
        for axes, left, top, w, h in self._boxes:
            axes.set_position((left / width, 1 - (top + h) / bottom, w / width, h / bottom))
        return self.figure


def label_axes(axes: Axes, x: str, y: str, width: float, height: float) -> None:
    """Name both directions of axes of this size, once `set_scale` has ticked them."""
    ticks = axes.yaxis.get_major_formatter().format_ticks(list(axes.get_yticks()))
    axes.set_xlabel(x)
    axes.set_ylabel(y)
    axes.xaxis.set_label_coords(0.5, -0.24 / height)
    axes.yaxis.set_label_coords(-(max(map(text_width, [*ticks, "100%"])) + 0.13) / width, 0.5)


def set_scale(
    axes: Axes,
    direction: str,
    values: np.ndarray,
    *,
    log: bool,
    text: Callable[[float], str] = number_text,
    most_ticks: int = 5,
    padding: float = 0.07,
) -> tuple[float, float]:
    """Fit the x or y scale to the finite values, and return its limits.

    A logarithmic scale that has to show 0 is linear up to the least positive value.
    """
    axis = axes.xaxis if direction == "x" else axes.yaxis
    values = values[np.isfinite(values)]
    low, high = (values.min(), values.max()) if len(values) else (1.0, 1.0)
    if log and low >= 0 and high > 0:
        least = values[values > 0].min(initial=high)
        stretch = max((high / least) ** padding, 1.1)
        if low > 0:
            axes.set(**{f"{direction}scale": "log"})
            limits = (low / stretch, high * stretch)
            ticks = log_ticks(*limits, most_ticks)
        else:
            edge = least
            decades = max(math.log10(high / edge) / 3, 0.5)
            getattr(axes, f"set_{direction}scale")("symlog", linthresh=edge, linscale=decades)
            limits = (-0.25 * edge, high * stretch)
            ticks = [0, *log_ticks(edge, limits[1], most_ticks - 1)]
    else:
        room = padding * ((high - low) or abs(high) or 1)
        limits = (low - room, high + room)
        ticks = [t for t in _round_ticks(*limits, most_ticks) if t >= 0 or low < 0]
    axes.set(**{f"{direction}lim": limits})
    axis.set_minor_locator(ticker.NullLocator())
    axis.set_major_locator(ticker.FixedLocator(ticks))
    axis.set_major_formatter(ticker.FixedFormatter(tick_labels(ticks, text)))
    return limits


def tick_labels(ticks: Sequence[float], text: Callable[[float], str] = number_text) -> list[str]:
    """Return a label for each tick, with more figures where three would not tell them apart."""
    labels = [text(tick) for tick in ticks]
    exact = text is not number_text or all(float(f"{t:.3g}") == float(f"{t:.9g}") for t in ticks)
    return labels if exact and len(set(labels)) == len(labels) else [f"{t:.7g}" for t in ticks]


def log_ticks(low: float, high: float, most: int) -> list[float]:
    """Return at most `most` round numbers, spread evenly on a logarithmic scale."""
    if high / low < 6:
        return _round_ticks(low, high, most - 1)
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for digits in ((1, 2, 5), (1, 3), (1,)):
        ticks = [t for p in powers for d in digits if low <= (t := float(f"{d}e{p}")) <= high]
        if len(ticks) <= most:
            return ticks
    stride = math.ceil(len(ticks) / most)
    return [tick for tick in ticks if round(math.log10(tick)) % stride == 0]


def _round_ticks(low: float, high: float, most: int) -> list[float]:
    ticks = ticker.MaxNLocator(most, steps=[1, 2, 5, 10]).tick_values(low, high)
    return [0.0 if abs(t) < 1e-9 * (high - low) else t for t in ticks if low <= t <= high]
