"""How figures look: type, and a colour, marker and dash for each method."""

import itertools
from collections.abc import Iterable
from typing import Any, NamedTuple

INK = "#222222"
GREY = "#777777"
# It ships with matplotlib, matches Times, and embeds in a PDF in a quarter of the default's time.
FONT = "STIXGeneral"
FONT_SIZE = 9.0

RC: dict[Any, Any] = {
    "text.parse_math": False,  # a user's "$" is a dollar sign
    "font.family": [FONT, "DejaVu Sans"],
    "font.size": FONT_SIZE,
    "axes.titlesize": FONT_SIZE,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titley": 1.0,  # a fixed place spares a slow search for a free one
    "grid.color": "#e8e8e8",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 4.5,
    "lines.markeredgewidth": 0.9,
    "xtick.major.size": 2.5,
    "ytick.major.size": 2.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "figure.dpi": 170,
}


class Look(NamedTuple):
    """Each of the three tells a method from the others, so none depends on seeing colour."""

    color: str
    marker: str
    linestyle: Any

    def line(self) -> dict[str, Any]:
        """Return the keywords that make a matplotlib line look this way."""
        return self._asdict()


_DASH, _DOT, _DASH_DOT = (0, (4, 1.5)), (0, (1, 1.2)), (0, (5, 1.2, 1, 1.2))
_LONG, _DASH_DOT_DOT = (0, (8, 2)), (0, (4, 1, 1, 1, 1, 1))
# Colours are from the palettes of Okabe and Ito and of Paul Tol.
_ALGORITHMS = {
    "grub_pooled": Look("#D55E00", "o", "-"),
    "grub_pooled_unguarded": Look("#AA4499", "d", _DOT),
    "grub_mvm": Look("#0072B2", "s", "-"),
    "grub_cyclic": Look("#009E73", "^", _DASH),
    "grub_random": Look("#CC79A7", "v", _DOT),
    "grub_jvm_n": Look("#56B4E9", "D", _DASH_DOT),
    "grub_jvm_o": Look("#E69F00", "p", _LONG),
    "ucb": Look("#000000", "X", _DASH),
    "top_two": Look("#332288", "P", _DASH_DOT),
    "top_two_heuristic": Look("#999933", "<", _DOT),
    "grub_budget": Look("#882255", "h", "-"),
    "halving": Look("#44AA99", ">", _DASH_DOT_DOT),
    "random_search": Look("#888888", "d", _LONG),
}
_COLORS = ("#DDAA33", "#6699CC", "#663333", "#117733", "#BB5566", "#004488", "#EE99AA")
_MARKERS = ("v", "D", "^", "s", "d", ">", "p", "<")
_DASHES = (_DASH, _DOT, _DASH_DOT, _LONG, _DASH_DOT_DOT)


def looks(methods: Iterable[str]) -> dict[str, Look]:
    """Return a look for each method. A named algorithm has the same one in every report."""
    spare = map(Look, *map(itertools.cycle, (_COLORS, _MARKERS, _DASHES)))
    found: dict[str, Look] = {}
    # The plainest form of an algorithm takes its look, and its other forms take spare ones.
    for method in sorted(dict.fromkeys(methods), key=lambda name: name.count("=")):
        own = _ALGORITHMS.get(method.partition(" ")[0])
        found[method] = own if own and own not in found.values() else next(spare)
    return found
