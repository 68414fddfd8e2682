"""The summary as a table that fits the terminal. Names wrap, and no figure is ever cut."""

import textwrap

import pandas as pd
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sweeps.report.cells import columns
from sweeps.report.design import Design
from sweeps.report.labels import printable

MAX_ROWS = 150
_GAP = 2
_NAME_WIDTH = 18  # a longer name wraps before a column is given up
_ESSENTIAL = ("guarantee", "failed", "certified", "pulls", "errors")
# The other columns, in the order in which they get any room that is left.
_WISHES = (
    "at_budget",
    "speedup",
    "refuted",
    "errors_interval",
    "pulls_interval",
    "time",
    "regret",
    "regret_interval",
    "speedup_interval",
)


def print_summary(summary: pd.DataFrame, console: Console) -> None:
    """Print a row for each configuration, under its setting if several methods share one."""
    if summary.empty:
        console.print("No trial has finished.")
        return
    outline = Design(summary).outline().head(MAX_ROWS)
    sections, names = outline["section"], outline["name"]
    rows = list(summary.loc[outline.index].itertuples())
    offered = columns(summary)
    cells = {name: [column.cell(row) for row in rows] for name, column in offered.items()}
    widths = {
        name: max(map(len, cells[name] + column.heading.split()))
        for name, column in offered.items()
    }
    longest = max(map(cell_len, names))
    least_room = min(longest, _NAME_WIDTH)
    # Regret is the result of a configuration that never certifies.
    never = (summary["certified"] == 0) & (summary["finished"] > 0)
    wishes = list(_WISHES)
    if never.any():
        wishes.insert(2, "regret")
    if never.all():
        wishes.insert(3, "regret_interval")
    shown = {name for name in _ESSENTIAL if name in widths}
    room = console.width - sum(widths[name] + _GAP for name in shown)
    for name in dict.fromkeys(wishes):
        has_estimate = name.removesuffix("_interval") in shown or "_interval" not in name
        if name in widths and has_estimate and room - widths[name] - _GAP >= least_room:
            shown.add(name)
            room -= widths[name] + _GAP
    widths = {name: size for name, size in widths.items() if name in shown}
    name_width = max(min(longest, room), 8)

    def table(*lines: list[Text]) -> Table:
        width = name_width + sum(widths.values()) + _GAP * len(widths)
        grid = Table(box=None, show_header=False, padding=(0, 0), width=width)
        grid.add_column(width=name_width, overflow="fold")
        for size in widths.values():
            grid.add_column(width=size + _GAP, justify="right", no_wrap=True, vertical="bottom")
        for line in lines:
            grid.add_row(*line)
        return grid

    headings = [textwrap.fill(offered[name].heading, size) for name, size in widths.items()]
    console.print(table([Text(text, "bold") for text in ["", *headings]]), crop=False)
    by_section: dict[str, list[list[Text]]] = {}
    for at, row in enumerate(rows):
        line = [Text(names[row.Index]), *(_styled(name, cells[name][at]) for name in widths)]
        by_section.setdefault(sections[row.Index], []).append(line)
    for section, lines in by_section.items():
        console.print(Text(section, "bold cyan"))
        console.print(table(*lines), crop=False)
    notes = [offered[name].meaning for name in widths]
    if len(rows) < len(summary):
        notes.append(f"{len(summary) - len(rows):,} more configurations are in summary.csv.")
    for note in filter(None, notes):
        console.print(Text(printable(note), "dim"))


def _styled(column: str, text: str) -> Text:
    if column == "failed" and text != "0":
        return Text(text, "bold red")
    return Text(text, "yellow" if text == "unproved" else "")
