import shutil
import sqlite3
from contextlib import chdir, closing
from pathlib import Path

import pandas as pd
import pytest

from sweeps import folder, identity
from sweeps.journal import JOURNAL, MIRROR, Journal, encode
from sweeps.plan import plan_sweep
from sweeps.report import build
from sweeps.report.cli import main
from sweeps.report.sources import Store
from sweeps.table import CONFIG, MANIFEST, TRIALS, Trials
from sweeps.tracking.store import KIND_TAG, open_client


@pytest.fixture
def quick(in_lab, monkeypatch):
    """Work in a lab, and draw no figures."""
    monkeypatch.setattr(build, "plates", lambda *_: [])


def sweep(out, *overrides, pulls=10, upto=None, fail=()):
    """Leave a folder as a sweep would, with invented results, or as one killed after `upto`."""
    files = ["instance=file", "instance.edges=edges.csv", "instance.means=means.csv"]
    given = {word.split("=")[0]: word for word in ["algorithm=ucb", "seeds=4", *overrides]}
    plan = plan_sweep(["study=adhoc", *files, f"out={out}", *given.values()])
    out = Path(out)
    with folder.claimed(out), closing(Journal(out / JOURNAL, plan.seeds)) as journal:
        folder.begin(plan, out)
        result = {"status": "certified", "guarantee": "proved", "correct": True, "gap": 0.0}
        for key, seeds in plan.seeds.items():
            for seed in range(seeds)[:upto]:
                row = {"status": "failed"} if seed in fail else result | {"pulls": pulls + seed}
                journal.append(encode([row | {"config_id": key, "seed": seed}]))
        if upto is None:
            Trials({c.id: c.row for c in plan.configurations}, journal).write(out / TRIALS)
            folder.write_manifest(plan, out, status="finished")
    return out


def reported(*arguments):
    assert main([*map(str, arguments), "--out", "report"]) == 0
    return pd.read_csv("report/summary.csv", dtype={"code": str})


def test_a_trial_in_two_sweeps_counts_once_and_a_result_beats_a_failure(quick):
    a, b = sweep("a", "zeta=0,0.1", fail=[1]), sweep("b", "zeta=0.1,0.2", "seeds=6")
    summary = reported(a, b, "./a")
    found = summary[["zeta", "finished", "failed", "pulls_median"]].to_numpy().tolist()
    assert found == [[0, 3, 1, 12], [0.1, 6, 0, 12.5], [0.2, 6, 0, 12.5]]
    assert "code" not in summary


def test_a_baseline_can_come_from_another_sweep(quick):
    a = sweep("a", "seeds=1", "epsilon=0.5", pulls=60)
    b = sweep("b", "seeds=1", "epsilon=unknown", "algorithm=grub_pooled", pulls=20)
    assert reported(a, b)["speedup"].tolist()[1] == 3


def test_results_of_other_code_are_neither_pooled_nor_paired(quick, monkeypatch):
    a = sweep("a")
    monkeypatch.setattr(identity, "code_digest", lambda: "changed")
    summary = reported(a, sweep("b", "algorithm=top_two"))
    assert summary["code"].nunique() == 2
    assert "speedup" not in summary


def test_results_of_a_changed_file_are_neither_pooled_nor_paired(quick):
    a = sweep("a")
    Path("means.csv").write_text("node,mean\na,0.9\nb,0.2\nc,0.3\n007,0.1\n")
    summary = reported(a, sweep("b", "algorithm=ucb,top_two", pulls=110))
    assert summary["pulls_median"].tolist() == [11.5, 111.5, 111.5]
    assert summary["instance.contents"].nunique() == 2
    assert summary["speedup"].tolist()[2] == 1


def test_results_of_a_changed_plug_in_are_told_apart(quick):
    mine = ["algorithm=custom", "algorithm._target_=scripted.Scripted", "+algorithm.label=a"]
    a = sweep("a", *mine, "zeta=0.1")
    with Path("scripted.py").open("a") as file:
        file.write("# changed\n")
    assert reported(a, sweep("b", *mine, "zeta=0.2"))["algorithm.source"].nunique() == 2


def test_a_killed_sweep_is_read_from_its_journal_with_a_warning(quick, capsys):
    assert reported(sweep("a", upto=3))["finished"].tolist() == [3]
    assert "only 3 of its 4 trials" in capsys.readouterr().err
    assert "only 3 of its 4 trials" in Path("report/report.html").read_text(encoding="utf-8")


def test_nothing_is_overwritten_but_a_report(quick, capsys):
    a, b = sweep("a"), sweep("b", "zeta=0.1")
    Path("mine").mkdir()
    Path("mine/summary.csv").write_text("mine")
    for out in ("mine", "b", "edges.csv"):
        assert main(["a", "--out", out]) == 2
        assert capsys.readouterr().err.startswith(f"error: --out: {out} ")
    assert Path("mine/summary.csv").read_text() == "mine"
    assert main(["a", "--out", "a"]) == 0
    assert (len(reported(a)), len(reported(a, b))) == (1, 2)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a", "--baseline", "ucbb"], "unknown baseline 'ucbb'"),
        (["a", "--figure", "figure7"], "unknown figure 'figure7'"),
        (["typo"], "no MLflow store"),
        (["empty"], "empty holds no trials"),
        (["damaged"], "cannot read the sweep damaged"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(quick, capsys, arguments, message):
    sweep("a"), sweep("empty", upto=0)
    (sweep("damaged") / MANIFEST).write_text("{")
    assert main(arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not Path("runs").exists()
    assert not Path("mlflow.db").exists()


def test_sweeps_are_found_in_mlflow_past_a_thousand_runs(quick, capsys):
    client = open_client(create=True)
    experiment = client.create_experiment("grub-bandits", str(Path("artifacts").absolute()))

    def upload(out, files, status):
        run = client.create_run(experiment, tags={KIND_TAG: "sweep"}, run_name=str(out)).info.run_id
        for name in (MANIFEST, CONFIG, *files):
            client.log_artifact(run, str(out / name), MIRROR if name == JOURNAL else None)
        client.set_terminated(run, status)
        shutil.rmtree(out)
        return run

    oldest = upload(sweep("whole"), [TRIALS], "FINISHED")
    upload(sweep("mirrored", "zeta=0.1", upto=2), [JOURNAL], "KILLED")
    upload(sweep("lost", "zeta=0.2", upto=2), [], "KILLED")
    assert reported("--all")["finished"].tolist() == [4, 2]
    assert "lost (MLflow run" in capsys.readouterr().err

    with closing(sqlite3.connect("mlflow.db")) as database, database:  # the API would take a minute
        for at in range(1001):
            database.execute(
                "INSERT INTO runs (run_uuid, name, status, start_time, lifecycle_stage, user_id,"
                " artifact_uri, experiment_id) SELECT ?, 'newer', status, start_time + 1000000,"
                " lifecycle_stage, user_id, artifact_uri, experiment_id"
                " FROM runs WHERE run_uuid = ?",
                (f"{at:032x}", oldest),
            )
            tag = (KIND_TAG, f"{at:032x}")
            database.execute("INSERT INTO tags (key, value, run_uuid) VALUES (?, 'sweep', ?)", tag)
    assert main(["--list"]) == 0
    listed = capsys.readouterr().out.splitlines()
    assert (len(listed), listed[-1].split()[0]) == (1 + 1004, oldest)
    assert reported("whole", oldest, "mirrored")["finished"].tolist() == [4, 2]
    client.set_terminated(oldest, end_time=2**42)  # its plan was run again
    assert Store(None, "grub-bandits").runs[0].info.run_id == oldest
    for arguments in (["nowhere"], ["f" * 32], ["--all", "--experiment", "other"]):
        capsys.readouterr()
        assert main(arguments) == 2
        assert len(capsys.readouterr().err.splitlines()) == 1


def test_a_real_sweeps_report_is_rebuilt_from_mlflow_alone(undisturbed, tmp_path):
    with chdir(tmp_path):
        reported("--all", "--tracking-uri", undisturbed.uri)
    figures = [file.relative_to(undisturbed.out) for file in undisturbed.out.glob("figures/*.png")]
    assert figures
    for name in ("summary.csv", *figures):
        assert (tmp_path / "report" / name).read_bytes() == (undisturbed.out / name).read_bytes()
