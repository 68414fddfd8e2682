"""A study's file, and the grid of points that it makes with the command line's axes."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grub.errors import InputError, unknown_choice
from sweeps.catalog import read_yaml
from sweeps.keys import GROUPS
from sweeps.limits import MAX_CONFIGURATIONS, refuse_past
from sweeps.overrides import Axes, bare

Point = dict[str, Any]  # overrides of the config, by dotted key
Factor = list[Point]  # a grid takes one row from each of its factors

_GRID_SECTIONS = ("set", "axes", "paired")
_SECTIONS = ("description", *_GRID_SECTIONS, "parts", "report")
_HINTS = ("baseline", "figure")


@dataclass(frozen=True)
class Study:
    """A union of grids, and hints for the report."""

    name: str
    description: str
    grids: list[list[Factor]]
    hints: dict[str, Any]

    def points(self, axes: Axes) -> Iterator[Point]:
        """Yield every point, with `axes` in place of the study's own values of those keys."""
        own = [[{key: value} for value in values] for key, values in axes.items()]
        chosen = [group for group in GROUPS if group in axes]
        replaced = {bare(key) for key in axes}
        grids = []
        for grid, names in itertools.product(
            self.grids, itertools.product(*(axes[group] for group in chosen))
        ):
            picks = dict(zip(chosen, names, strict=True))
            factors = [_without(_for_choices(factor, picks), replaced) for factor in grid]
            grids.append([*factors, [picks], *(f for f in own if not f[0].keys() & picks.keys())])
        count = sum(math.prod(map(len, grid)) for grid in grids)
        refuse_past(MAX_CONFIGURATIONS, count, "configurations")
        for grid in grids:
            for rows in itertools.product(*grid):
                yield {key: value for row in rows for key, value in row.items()}


def read_study(file: Path) -> Study:
    """Read and check a study's file."""
    content = _expect(read_yaml(file), dict, file, "the file", "a mapping")
    base = _factors(content, _SECTIONS, file)
    parts = _expect(content.get("parts") or [{}], list, file, "parts", "a list")
    grids = [
        base + _factors(_expect(part, dict, file, "a part", "a mapping"), _GRID_SECTIONS, file)
        for part in parts
    ]
    hints = _expect(content.get("report") or {}, dict, file, "report", "a mapping")
    for key in hints:
        if key not in _HINTS:
            raise InputError(f"{file}: {unknown_choice('key of report', key, _HINTS)}")
    return Study(file.stem, str(content.get("description") or ""), grids, hints)


def _factors(content: dict[str, Any], sections: tuple[str, ...], file: Path) -> list[Factor]:
    for section in content:
        if section not in sections:
            raise InputError(f"{file}: {unknown_choice('section', section, sections)}")
    factors = [[_expect(content.get("set") or {}, dict, file, "set", "a mapping")]]
    for key, values in _expect(content.get("axes") or {}, dict, file, "axes", "a mapping").items():
        values = _expect(values or None, list, file, f"the axis {key}", "a list of values")
        factors.append([{key: value} for value in values])
    wanted = "a list of groups, each a list of rows such as `- - {zeta: 0.1, delta: 0.2}`"
    for rows in _expect(content.get("paired") or [], list, file, "paired", wanted):
        rows = _expect(rows or None, list, file, "paired", wanted)
        factors.append([_expect(row, dict, file, "paired", wanted) for row in rows])
    return [[{str(key): value for key, value in row.items()} for row in rows] for rows in factors]


def _expect(value: Any, kind: type, file: Path, what: str, wanted: str) -> Any:
    if not isinstance(value, kind):
        raise InputError(f"{file}: {what} must be {wanted}")
    return value


def _for_choices(factor: Factor, picks: dict[str, Any]) -> Factor:
    """Keep the rows that make the same choices; failing that, drop the other choices' keys."""
    for group, name in picks.items():
        if any(row.get(group) == name for row in factor):
            factor = [row for row in factor if row.get(group, name) == name]
        else:
            factor = [
                {k: v for k, v in row.items() if not (group in row and _is_under(k, group))}
                for row in factor
            ]
    return factor


def _is_under(key: str, group: str) -> bool:
    return bare(key).startswith(f"{group}.")


def _without(factor: Factor, keys: set[str]) -> Factor:
    rows = ({key: value for key, value in row.items() if bare(key) not in keys} for row in factor)
    return list({repr(row): row for row in rows}.values())
