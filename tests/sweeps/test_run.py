"""Whole sweeps, as a user runs them."""

import json
import shutil

import pandas as pd
import psutil
import yaml
from pandas.testing import assert_frame_equal

from sweeps import trial
from sweeps.compose import compose_request
from sweeps.tracking.store import open_client
from tests.sweeps.harness import GRID, LABELS, SEEDS, Lab, assert_mlflow_matches, runs


def test_the_table_holds_what_each_trial_gives_alone(undisturbed, in_lab):
    table = undisturbed.table()
    assert list(zip(table["algorithm.label"], table["seed"], strict=True)) == [
        (label, seed) for label in LABELS for seed in range(SEEDS)
    ]
    config = compose_request(GRID).configs[0]
    for row in table.head(SEEDS).itertuples():
        alone = trial.run_trial(config, row.seed)
        assert (row.pulls, row.arm, row.correct) == (alone["pulls"], alone["arm"], alone["correct"])
    assert set(table["instance.edges"]) == {"edges.csv"}
    assert {json.loads(text)["threads"] for text in table["diagnostics"]} == {1}
    assert len(undisturbed.calls()) == len(table)


def test_mlflow_and_the_folder_hold_the_whole_sweep(undisturbed):
    assert_mlflow_matches(undisturbed.uri, undisturbed.table())
    (parent,) = runs(undisturbed.uri, "sweep")
    stored = {file.path for file in open_client(undisturbed.uri).list_artifacts(parent.info.run_id)}
    outputs = {"trials.parquet", "summary.csv", "report.html", "figures", "config.yaml"}
    assert stored == outputs | {"sweep.json"}
    assert all((undisturbed.out / name).exists() for name in stored)
    for run in runs(undisturbed.uri, "configuration"):
        assert f"label={run.data.params['algorithm.label']}" in run.info.run_name
        assert {"pulls_median", "error_rate_high", "seconds_per_pull"} <= set(run.data.metrics)
    resolved = yaml.safe_load((undisturbed.out / "config.yaml").read_text())
    assert [each["algorithm.label"] for each in resolved["configurations"]] == list(LABELS)
    assert "out/report.html" in undisturbed.output


def test_a_larger_grid_runs_only_new_trials_and_a_changed_file_loses_nothing(undisturbed, lab):
    shutil.copytree(undisturbed.out, lab.out)
    lab.run()
    assert not lab.calls()

    lab.run(f"seeds={SEEDS + 5}", "+algorithm.label=d,c,b,a", "sigma=1")
    larger = lab.table()
    assert len(lab.calls()) == len(larger) - len(undisturbed.table()) == 3 * 5 + SEEDS + 5
    assert_mlflow_matches(lab.uri, larger)

    (lab.folder / "means.csv").write_text("node,mean\na,9\nb,0.2\nc,0.3\n007,0.9\n")
    before = len(lab.calls())
    lab.run("seeds=2")
    assert len(lab.calls()) - before == 3 * 2
    assert not set(lab.table()["config_id"]) & set(larger["config_id"])
    first, second = sorted(map(lab.table, (lab.out / "earlier").iterdir()), key=len)
    assert_frame_equal(first, undisturbed.table())
    assert_frame_equal(second, larger)
    _, earlier = runs(lab.uri, "sweep")
    kept = open_client(lab.uri).download_artifacts(earlier.info.run_id, "trials.parquet")
    assert len(pd.read_parquet(kept)) == len(larger)


def test_two_sweeps_share_a_new_store_but_not_a_folder(undisturbed, lab, tmp_path):
    other = Lab(tmp_path / "other")
    lab.close_gate(after=10)
    try:
        first = lab.start()
        second = other.start(f"tracking_uri='{lab.uri}'", "out=elsewhere", "workers=1")
        first.until(lambda: len(lab.waiting()) == 2, "the workers wait")
        sockets = [each for p in [first.process, *first.family()] for each in _sockets(p)]
        listening = {each.laddr.ip for each in sockets if each.status == psutil.CONN_LISTEN}
        assert listening and listening <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
        assert "another sweep is running in out" in lab.run(code=2).output
        lab.open_gate()
        first.finish()
        second.finish()
    finally:
        other.close()
    assert_frame_equal(lab.table(), undisturbed.table())
    assert_frame_equal(other.table(other.folder / "elsewhere"), undisturbed.table())
    assert [run.info.status for run in runs(lab.uri, "sweep")] == ["FINISHED"] * 2
    assert len(runs(lab.uri, "configuration")) == 2 * len(LABELS)


def _sockets(process):
    try:
        return process.net_connections()
    except psutil.NoSuchProcess:
        return []
