import csv
import json
from html.parser import HTMLParser

import matplotlib
import pytest
from PIL import Image

from sweeps.report.build import write_report
from tests.sweeps.report.tables import grid, join, trials

HOSTILE = "=1+1<script>alert(1)</script>$\\x$中"


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(file.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def write(table, out, title="t", provenance=None):
    return write_report(table, out, title=title, hints={}, provenance=provenance or {})


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    config = {"instance": HOSTILE, "@key": "-2+3", "low": "-0.5"}
    table = join(trials([5, 6, None], config), trials([7], config | {"algorithm": "ucb"}))
    table["error"] = table["error"].where(table["error"].isna(), HOSTILE)
    with matplotlib.rc_context({"text.usetex": True}):  # a user's own matplotlibrc
        return out, write(table, out, HOSTILE, {HOSTILE: HOSTILE})


def test_every_figure_is_a_png_and_a_pdf_with_a_caption(report):
    out, files = report
    assert set(files) == {file for file in out.rglob("*") if file.is_file()}
    captions = json.loads((out / "figures/captions.json").read_bytes())["figures"]
    assert list(captions) == ["overview", "speedup", "active_arms", "graph"]
    for name in captions:
        with Image.open(out / f"figures/{name}.png") as image:
            assert image.convert("L").getextrema()[0] < 50
        pdf = (out / f"figures/{name}.pdf").read_bytes()
        assert pdf.startswith(b"%PDF")
        assert b"/Type3" not in pdf


def test_the_page_stands_alone_and_keeps_text_as_text(report):
    page = Page(report[0] / "report.html")
    assert "script" not in page.tags
    assert all(link.startswith(("data:", "#")) for link in page.links)
    assert sum(link.startswith("data:image/png") for link in page.links) == 4
    assert f"1 × {HOSTILE}" in page.text
    assert page.text.count("guarantee") >= 2


def test_the_summary_holds_no_formula(report):
    with (report[0] / "summary.csv").open(encoding="utf-8") as file:
        row = next(csv.DictReader(file))
    assert (row["instance"], row["'@key"], row["low"]) == (f"'{HOSTILE}", "'-2+3", "-0.5")
    assert (row["pulls_median"], row["failed"], row["guarantee"]) == ("5.5", "1", "proved")


def test_a_new_report_removes_the_old_ones_figures_and_no_others(tmp_path):
    write(grid({"zeta": [0]}, picture=None, history_pulls=None), tmp_path)
    (tmp_path / "figures/mine.png").write_text("mine")
    write(trials([None]), tmp_path)
    assert {file.name for file in (tmp_path / "figures").iterdir()} == {"mine.png", "captions.json"}
    assert "no trial finished" in Page(tmp_path / "report.html").text


@pytest.mark.parametrize("rows", [0, 1])
def test_no_trial_or_one_without_a_pull_still_gets_a_report(tmp_path, rows):
    lone = {"labels": ["a"], "edges": [], "means": [0.0], "pulls": [0], "chosen": 0}
    table = trials([1], picture=json.dumps(lone)).assign(pulls=0).head(rows)
    write(table, tmp_path)
    assert f"Trials: {rows}" in Page(tmp_path / "report.html").text
