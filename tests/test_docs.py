import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def block(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)[1]


@pytest.mark.parametrize("page", ["docs/library.md", "docs/theory.md"])
def test_a_page_shows_what_its_example_prints(page, capsys):
    exec(block(page, "python"), {})
    assert capsys.readouterr().out == block(page, "text")


def test_the_readme_example_finds_the_best_arm(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("edges.csv").write_text("source,target\na,b\nb,c\n")
    names = {"measure": {"a": 0.0, "b": 0.1, "c": 0.6}.get}
    exec(block("README.md", "python"), names)
    assert (names["result"].arm, names["result"].status) == ("c", "certified")


def test_the_sparsify_example_runs():
    names = {}
    exec(block("docs/sparsify.md", "python"), names)
    assert names["learner"].graph.n_edges < 0.05 * 500 * 499 / 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists(), path
        if anchor:
            titles = re.findall(r"(?m)^#+ (.*)", target.read_text("utf-8").lower())
            assert anchor in [re.sub(r"[^\w\- ]", "", title).replace(" ", "-") for title in titles]
