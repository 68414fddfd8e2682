import json
import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

from grub.suggest import main, suggest

EDGES = [f"c{i},c{i + 1},{1 + i % 3}" for i in range(29)]
CLEAR = [f"c{i},{2 if i == 7 else 0}" for i in range(30)] * 4


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command on these measurements and edges, and return what it prints."""
    monkeypatch.chdir(tmp_path)

    def run(rows, options="", edges=EDGES):
        Path("edges.csv").write_text("\n".join(["source,target,weight", *edges]))
        measured = "\n".join(["arm,reward", *rows] if rows else [])
        Path("measured.csv").write_text(measured)
        assert main(f"measured.csv --graph edges.csv --sigma 0.3 {options}".split()) == 0
        assert Path("measured.csv").read_text() == measured
        printed = capsys.readouterr().out
        return json.loads(printed) if "--json" in options else printed

    return run


def test_the_first_batch_is_spread_out(run):
    found = run([], "--batch 4 --json")
    assert (found["best"], found["certified"], found["strategy"]) == (None, False, "search")
    assert len(found["next"]) == 4
    assert np.diff(sorted(int(arm[1:]) for arm in found["next"])).min() > 2


def test_a_clear_winner_is_certified(run):
    found = run(CLEAR, "--json")
    assert (found["certified"], found["next"]) == (True, [])
    best = found["best"]
    assert (best["arm"], best["mean"], best["count"]) == ("c7", 2, 4)
    assert 1 < best["lower"] < 2 - 1.96 * 0.3 / 2 and 2 + 1.96 * 0.3 / 2 < best["upper"] < 3
    assert "Certified:    yes, it is the best arm with 95% confidence" in run(CLEAR)


def test_an_arm_never_measured_blocks_the_certificate_and_is_asked_for(run):
    found = run([row for row in CLEAR if not row.startswith("c20,")], "--json")
    assert (found["certified"], found["strategy"], found["next"]) == (False, "certify", ["c20"])


def test_auto_asks_for_the_last_checks_of_epsilon_and_so_certifies():
    graph = nx.complete_graph(300)
    graph.add_node("best")
    rewards = {"best": [3.0] * 8} | {arm: [0.0] for arm in range(24)}
    for _ in range(40):
        found = suggest(graph, rewards, sigma=0.3, epsilon=0.01, batch=4)
        assert found.strategy == ("certify" if found.contenders == 1 else "search")
        if found.certified:
            break
        for arm in found.next:
            rewards.setdefault(arm, []).append(3.0 * (arm == "best"))
    assert (found.certified, found.best.arm) == (True, "best")


@pytest.mark.parametrize("options", ["--strategy search", "--strategy certify --epsilon 50"])
def test_no_order_of_rows_changes_a_bit(options, run):
    rng = random.Random(0)
    rows = [f"c{rng.randrange(20)},{rng.gauss(0.1, 0.3)}" for _ in range(150)]
    options += " --batch 6 --json"
    expected = run(rows, options)
    assert run(sorted(rows, key=lambda row: float(row.split(",")[1])), options) == expected
    assert run(rng.sample(rows, 150), options, rng.sample(EDGES, 29)) == expected


@pytest.mark.parametrize("strategy", ["search", "certify"])
def test_the_budget_is_what_is_left(strategy, run):
    assert len(run(CLEAR[:9], f"--batch 5 --budget 3 --strategy {strategy} --json")["next"]) == 3
    printed = run(CLEAR[:9], f"--budget 0 --strategy {strategy}")
    assert "Best so far:  c7" in printed and "the budget is spent" in printed


def test_a_sigma_that_the_repeats_contradict_certifies_nothing(run):
    rows = [*CLEAR, *[f"c7,{20 + 5 * (-1) ** i}" for i in range(20)]]
    found = run(rows, "--json")
    assert not found["certified"] and found["scatter"] > 3 and found["next"]
    assert "contradicts --sigma" in run(rows)


def test_a_refuted_epsilon_is_reported(run):
    printed = run(CLEAR, "--epsilon 0.001")
    assert "contradict --epsilon" in printed and "Best so far:  c7" in printed
    assert "given sigma 0.3\n" in printed


def test_labels_stay_text(run):
    label = '"[red]\x1b[2J\nCertified: yes"'
    printed = run([f"{label},1"], "--batch 4", [f"{label},007,1"])
    assert r"Best so far:  [red]\x1b[2J\nCertified: yes" in printed
    assert " x 007\n" in printed and "\x1b" not in printed


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (["c1,1", "c99x,1"], "", "measured.csv, row 3: 'c99x' is not an arm"),
        (["c1,1e308", "c1,1e308"], "", "a reward of 'c1' must be"),
        ([], "--sigma 0", "sigma must be"),
        ([], "--sigma x", "--sigma"),
        ([], "--batch 0", "batch must be"),
        ([], "--budget -1", "budget must be"),
        ([], "--metric cosine", "go with --features"),
        ([], "--graph none.csv", "none.csv: cannot read"),
    ],
)
def test_errors_are_one_line(rows, options, message, run, capsys):
    with pytest.raises(SystemExit, match="2"):
        run(rows, options)
    printed = capsys.readouterr()
    assert message in printed.err and printed.err.count("\n") == 1 and not printed.out


def test_the_function_keeps_a_graphs_own_labels():
    found = suggest(nx.grid_2d_graph(2, 2), {(1, 0): [3.0], (0, 0): [0.0], (0, 1): []}, sigma=0.1)
    assert found.best.arm == (1, 0)
    assert suggest(nx.empty_graph(1), {}, sigma=1).certified


def test_it_runs_as_a_program():
    done = subprocess.run([sys.executable, "-m", "grub.suggest"], capture_output=True, text=True)
    assert done.returncode == 2 and "--sigma" in done.stderr


def test_the_tutorial(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/tutorial.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    session, printed = {}, []
    for language, code in re.findall(r"(?s)```(\w+)\n(.*?)```", page):
        if language == "python":
            exec(code, session)
        elif language == "sh":
            program, *arguments = shlex.split(code)
            assert program == "grub-suggest" and main(arguments) == 0
            printed.append(capsys.readouterr().out)
        else:
            headings = re.compile(r"(?m)^[A-Z][^:]*:(?: +(?:yes|no)\b)?")
            assert headings.findall(code) == headings.findall(printed[-1])
    activity = session["activity"]
    for output, slack in zip(printed[1:], [0.5, 0.3], strict=True):
        best = activity[re.search(r"Best so far: +(\w+)", output)[1]]
        lower, upper = map(float, re.search(r"Interval: +(\S+) to (\S+)", output).groups())
        assert lower < best < upper and best > activity.max() - slack
