import re
from pathlib import Path

DOCS = Path(__file__).parents[3] / "docs"


def block(page, language):
    return re.search(f"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)[1]


def test_the_theory_page_shows_what_its_example_prints(capsys):
    exec(block("theory.md", "python"), {})
    assert capsys.readouterr().out == block("theory.md", "text")


def test_the_sparsify_example_runs():
    names = {}
    exec(block("sparsify.md", "python"), names)
    assert names["learner"].graph.n_edges < 0.05 * 500 * 499 / 2
