"""report.html: one file with the tables and figures, which loads nothing else."""

import base64
from collections.abc import Mapping, Sequence
from importlib import resources
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from sweeps.report.cells import Column, columns, instance_columns
from sweeps.report.labels import describe_rows, printable
from sweeps.report.subject import Subject

MAX_ROWS = 1000
MAX_FAILURES = 10
_PIXELS_PER_INCH = 125  # makes a figure's text about the size of the page's


class Exhibit(NamedTuple):
    """A saved figure."""

    name: str
    title: str
    caption: str
    png: bytes
    inches: float


def render(
    subject: Subject,
    exhibits: list[Exhibit],
    title: str,
    provenance: Mapping[str, str],
    warnings: Sequence[str],
) -> str:
    """Return the page."""
    design, summary = subject.design, subject.design.summary
    omissions = list(subject.omissions)
    if len(summary) > MAX_ROWS:
        omissions.append(
            f"The tables have {MAX_ROWS:,} of {len(summary):,} configurations; summary.csv has all."
        )
    fixed = {
        key: design.text[key].iloc[0]
        for key in design.text
        if len(summary) and key not in design.varying and design.text[key].iloc[0]
    }
    others = describe_rows(design.text[design.settings].head(MAX_ROWS))
    settings = zip(design.setting_names(), others, strict=False)
    errors = subject.trials["error"].dropna().astype(str).str.strip().str.slice(0, 2000)
    template = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    return environment.from_string(template).render(
        title=printable(title),
        configurations=len(summary),
        totals=summary[["trials", "certified", "stopped_by_budget", "failed"]].sum().to_dict(),
        results=_table(subject, columns(summary)),
        instances=_table(subject, instance_columns(summary)),
        exhibits=exhibits,
        pixels_per_inch=_PIXELS_PER_INCH,
        failures=errors.value_counts().head(MAX_FAILURES).to_dict(),
        omissions=omissions,
        warnings=warnings,
        fixed=fixed,
        settings={name: keys for name, keys in settings if keys},
        provenance=provenance,
    )


def _table(subject: Subject, shown: dict[str, Column]) -> dict[str, Any]:
    sections: dict[str, list[tuple[str, list[str]]]] = {}
    outline: pd.DataFrame = subject.design.outline().head(MAX_ROWS)
    rows = subject.design.summary.loc[outline.index].itertuples()
    for row, section, name in zip(rows, outline["section"], outline["name"], strict=True):
        sections.setdefault(section, []).append((name, [c.cell(row) for c in shown.values()]))
    return {"columns": list(shown.values()), "sections": sections}
