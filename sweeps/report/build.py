"""Write a sweep's summary.csv, figures and report.html."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from sweeps.report.summary import summarize


def write_report(
    trials: pd.DataFrame,
    out: Path,
    *,
    title: str,
    hints: Mapping[str, Any],
    provenance: Mapping[str, str],
    summary: pd.DataFrame | None = None,
) -> list[Path]:
    """Write the report of `trials` into `out`, and return the files written."""
    summary = summarize(trials, hints.get("baseline")) if summary is None else summary
    out.mkdir(parents=True, exist_ok=True)
    summary.to_csv(out / "summary.csv", index=False)
    (out / "report.html").write_text(summary.to_html(), encoding="utf-8")
    return [out / "summary.csv", out / "report.html"]
