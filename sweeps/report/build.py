"""Write a sweep's summary.csv, figures and report.html."""

import io
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from warnings import catch_warnings, filterwarnings

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from sweeps.report.figures import plates
from sweeps.report.labels import value_text
from sweeps.report.page import Exhibit, render
from sweeps.report.sheet import Plate
from sweeps.report.studies import named_figures
from sweeps.report.style import RC
from sweeps.report.subject import Subject
from sweeps.report.summary import summarize

CAPTIONS = "captions.json"
CAPTIONS_FORMAT = 1


def write_report(
    trials: pd.DataFrame,
    out: Path,
    *,
    title: str,
    hints: Mapping[str, Any],
    provenance: Mapping[str, str],
    summary: pd.DataFrame | None = None,
    warnings: Sequence[str] = (),
) -> list[Path]:
    """Write the report of `trials` into `out`, and return the files written.

    Args:
        trials: A row a trial, as in trials.parquet.
        out: The folder. Figures of an earlier report in it that no longer apply are removed.
        title: The page's heading.
        hints: A study's `report` section: `figure` (a name or several) and `baseline`.
        provenance: Facts on where the trials came from, shown as they are.
        summary: `summarize(trials, baseline)`, if the caller has it already.
        warnings: Sentences for the top of the page.
    """
    summary = summarize(trials, hints.get("baseline")) if summary is None else summary
    folder = out / "figures"
    folder.mkdir(parents=True, exist_ok=True)
    spreadsheet_safe(summary).to_csv(out / "summary.csv", index=False, encoding="utf-8")

    subject = Subject(trials, summary)
    if hints.get("baseline") and hints["baseline"] not in set(subject.design.text["algorithm"]):
        subject.omissions.append(f"The baseline {hints['baseline']} is not in this sweep.")
    with matplotlib.style.context(["default", RC]), catch_warnings():
        # A character that the font lacks is drawn as a box; the page's tables have the text.
        filterwarnings("ignore", message="Glyph .* missing from font")
        exhibits = [_save(plate, folder) for plate in plates(subject, named_figures(hints))]
    _list_figures(exhibits, folder)
    page = render(subject, exhibits, title, provenance, warnings)
    (out / "report.html").write_text(page, encoding="utf-8")
    figures = [folder / f"{e.name}.{kind}" for e in exhibits for kind in ("png", "pdf")]
    return [out / "summary.csv", out / "report.html", *figures, folder / CAPTIONS]


def spreadsheet_safe(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before each text that a spreadsheet would run as a formula."""

    def guard(value: Any) -> Any:
        if isinstance(value, list | np.ndarray):
            return value_text(value)
        is_formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{value}" if is_formula and pd.isna(pd.to_numeric(value, "coerce")) else value

    texts = [name for name in table if not pd.api.types.is_numeric_dtype(table[name])]
    guarded = {name: pd.Series(map(guard, table[name]), table.index, object) for name in texts}
    return pd.DataFrame({guard(name): guarded.get(name, table[name]) for name in table})


def _save(plate: Plate, folder: Path) -> Exhibit:
    canvas, png = FigureCanvasAgg(plate.figure), io.BytesIO()
    canvas.draw()
    # Without an alpha channel and at light compression, this is several times faster than savefig.
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image.save(png, "png", compress_level=3, dpi=(plate.figure.dpi,) * 2)
    (folder / f"{plate.name}.png").write_bytes(png.getvalue())
    metadata = {"Title": plate.title, "CreationDate": None}
    plate.figure.savefig(folder / f"{plate.name}.pdf", metadata=metadata)
    inches = plate.figure.get_figwidth()
    return Exhibit(plate.name, plate.title, plate.caption, png.getvalue(), inches)


def _list_figures(exhibits: list[Exhibit], folder: Path) -> None:
    """Write the captions, and remove the figures that only the previous list had."""
    index = folder / CAPTIONS
    captions = {e.name: {"title": e.title, "caption": e.caption} for e in exhibits}
    try:
        stale = set(json.loads(index.read_bytes())["figures"]) - set(captions)
    except (FileNotFoundError, ValueError):  # no report yet, or one that was cut short
        stale = set()
    for file in folder.iterdir():
        if file.stem in stale and file.suffix in (".png", ".pdf"):
            file.unlink()
    listing = {"format": CAPTIONS_FORMAT, "figures": captions}
    index.write_text(json.dumps(listing, indent=1, ensure_ascii=False), encoding="utf-8")
