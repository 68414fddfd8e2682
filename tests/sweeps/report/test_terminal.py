import io
import math

import pandas as pd
import pytest
from rich.console import Console

from sweeps.report import terminal
from sweeps.report.labels import bounded_text, config_names, number_text, percent_text, seconds_text
from sweeps.report.summary import summarize
from tests.sweeps.report.tables import grid, join, trials


def printed(table, width=80):
    console = Console(file=io.StringIO(), width=width)
    terminal.print_summary(summarize(table), console)
    return console.file.getvalue()


@pytest.mark.parametrize("width", [80, 90, 100, 160])
def test_the_table_fits_and_cuts_nothing(width):
    table = join(
        trials([123_456_789] * 6, {"algorithm": "top_two_heuristic"}, epsilon_refuted=True),
        trials([-5000] * 5 + [None], {"algorithm": "ucb"}),
        trials([7], {"algorithm": "custom", "algorithm._target_": "a_long_module." * 6 + "Mine"}),
    )
    text = printed(table, width)
    assert max(map(len, text.splitlines())) <= width
    assert "…" not in text
    cells = {line.split()[0]: line.split()[1:5] for line in text.splitlines() if line.strip()}
    assert cells["top_two_heuristic"] == ["unproved", "0", "6/6", "123M"]
    assert cells["ucb"] == ["proved", "1", "0/5", "≥5,000"]


def test_regret_is_shown_where_nothing_is_certified():
    text = printed(trials([-9, -9], {"algorithm": "halving"}, gap=[0.25, 0.5]))
    assert "0.375" in text
    assert "error rate" not in text.lower()


def test_a_proof_is_starred_where_epsilon_was_too_small():
    assert "proved*" in printed(trials([9], epsilon_told=1.0, energy_seen=2.0))
    assert "*" not in printed(trials([9], epsilon_told=2.0, energy_seen=2.0))


def test_markup_and_escapes_stay_text():
    text = printed(grid({"algorithm": ["[/bold]", ":smile:"], "instance": ["[red]x\x1b[2J"]}))
    assert all(typed in text for typed in ("[/bold]", ":smile:", r"[red]x\x1b[2J"))
    assert "\x1b" not in text


def test_a_long_table_says_what_it_left_out(monkeypatch):
    monkeypatch.setattr(terminal, "MAX_ROWS", 2)
    assert "3 more configurations" in printed(grid({"zeta": range(5)}))
    assert "No trial" in printed(trials([1]).head(0))


def test_names_are_unique_and_leave_out_what_follows_from_other_keys():
    configs = pd.DataFrame(
        {
            "zeta": [0.1, 0.1000001, 0.1, 0.1, 0.1],
            "instance": ["star", "star", "file", "file", "file"],
            "instance.arms": [5, 5, None, None, None],
            "instance.edges": [None, None, "data/a.csv", "data/b.csv", "data/b.csv"],
            "algorithm": "ucb",
            "sigma": 1.0,
        }
    )
    assert config_names(configs).tolist() == [
        "ucb star zeta=0.1",
        "ucb star zeta=0.1000001",
        "ucb file zeta=0.1 edges=a.csv",
        "ucb file zeta=0.1 edges=b.csv #1",
        "ucb file zeta=0.1 edges=b.csv #2",
    ]


def test_rounding_never_makes_a_figure_false():
    numbers = [0, 999.7, 9999.6, 999_999, 1.5e-7, 1e15]
    assert list(map(number_text, numbers)) == ["0", "1,000", "10k", "1M", "1.5e-7", "1e15"]
    assert list(map(percent_text, [0, 1e-5, 0.9999, 1])) == ["0%", "0.001%", ">99%", "100%"]
    assert seconds_text(0.9999999e-6) == "1µs"
    assert bounded_text(math.nan, 12_390) == "≥12.3k"
    assert bounded_text(math.nan, math.nan, 0.1231) == "≤0.124"
