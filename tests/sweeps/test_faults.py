"""Faults with real processes. Each test ends on the table of an undisturbed run."""

import json
import os
import shutil
import signal
import sys
from collections import Counter

import psutil
import pytest
from pandas.testing import assert_frame_equal

from sweeps.bundle import pack
from sweeps.journal import JOURNAL
from sweeps.plan import plan_sweep
from sweeps.recovery import recover_trials
from sweeps.tracking.store import open_client
from tests.sweeps.harness import GRID, Lab, assert_mlflow_matches, call_names, runs

pytestmark = pytest.mark.xdist_group("faults")  # a group starts early, and these are the slowest
RUN_BUNDLE = """
from pathlib import Path
from sweeps import bundle, run
run.run_sweep(bundle.unpack(Path("bundle")))
"""


class Repeats:
    """Notes what is journalled at each fault, and checks that none of it ever runs again."""

    def __init__(self, lab, table):
        self._lab, self._names, self._marks = lab, call_names(table), []

    def note(self):
        journalled = {self._names[trial] for trial in self._lab.journalled()}
        assert 0 < len(journalled) < len(self._names)
        self._marks.append((len(self._lab.calls()), journalled))

    def assert_none(self):
        for position, journalled in self._marks:
            assert not journalled & set(self._lab.calls()[position:])
        assert set(Counter(self._lab.journalled()).values()) == {1}


def held_at_gate(lab, after, *overrides, **keywords):
    known = len(lab.journalled())
    lab.close_gate(after)
    sweep = lab.start(*overrides, **keywords)
    sweep.until(lambda: lab.waiting() and len(lab.journalled()) > known, "trials are journalled")
    sweep.family()
    return sweep


def statuses(uri):
    return {run.info.status for kind in ("sweep", "configuration") for run in runs(uri, kind)}


@pytest.mark.skipif(sys.platform != "linux", reason="limits a running process's file size")
def test_ctrl_c_a_full_disk_and_sigkill_lose_nothing(undisturbed, lab):
    repeats = Repeats(lab, undisturbed.table())

    sweep = held_at_gate(lab, 15)
    sweep.until((lab.folder / "mlflow.db").exists, "the store is made")
    sweep.until(lambda: runs(lab.uri, "configuration"), "MLflow shows results of a running sweep")
    assert "RUNNING" in statuses(lab.uri)
    sweep.press_ctrl_c()
    assert "same command again" in sweep.finish(130).output
    assert statuses(lab.uri) == {"KILLED"}
    repeats.note()

    # The journal gets room for half a line, so this write is torn as well as refused.
    sweep = held_at_gate(lab, 10)
    room = (lab.out / JOURNAL).stat().st_size + 300
    sweep.process.rlimit(psutil.RLIMIT_FSIZE, (room, room))
    lab.open_gate()
    assert JOURNAL in sweep.finish(1).output.splitlines()[-1]
    assert not (lab.out / JOURNAL).read_bytes().endswith(b"\n")
    repeats.note()

    sweep = held_at_gate(lab, 10)
    sweep.process.kill()
    sweep.finish(-signal.SIGKILL)
    written = (lab.out / JOURNAL).read_bytes()
    (lab.out / JOURNAL).write_bytes(written + written[:200])  # as if it had died while writing
    repeats.note()
    assert len(recover_trials(lab.out)) == len(lab.journalled())

    lab.close_gate(after=1)
    sweep = lab.start()
    os.kill(sweep.until(lab.waiting, "a worker waits")[0], signal.SIGKILL)
    lab.open_gate()
    sweep.finish()
    assert_frame_equal(lab.table(), undisturbed.table())
    assert_mlflow_matches(lab.uri, lab.table())
    repeats.assert_none()


def test_a_trial_that_raises_crashes_or_hangs_fails_alone(undisturbed, lab):
    expected = undisturbed.table()
    names = list(call_names(expected).values())
    faults = {10: "raise", 45: "crash", 80: "hang"}
    (lab.folder / "faults.json").write_text(json.dumps({names[i]: f for i, f in faults.items()}))
    assert "3 of 90 trials failed" in lab.run("time_limit=3", code=1).output
    table = lab.table()
    assert list(table.index[table["status"] == "failed"]) == list(faults)
    assert table["error"][10].startswith("ArithmeticError: as scripted (scripted.py, line")
    assert table["error"][45].startswith("the trial crashed its worker")
    assert table["error"][80].startswith("TimeoutError: the trial passed its time_limit of 3 s")
    assert list(table["pulls"].dropna()) == list(expected["pulls"].drop(list(faults)))
    assert statuses(lab.uri) == {"FAILED"}

    (lab.folder / "faults.json").unlink()
    before = len(lab.calls())
    lab.run()
    assert sorted(lab.calls()[before:]) == sorted(names[i] for i in faults)
    assert_frame_equal(lab.table(), expected)
    assert_mlflow_matches(lab.uri, expected)


def test_fail_fast_stops_at_the_first_failure(undisturbed, lab):
    names = list(call_names(undisturbed.table()).values())
    (lab.folder / "faults.json").write_text(json.dumps({names[0]: "raise"}))
    lab.close_gate(after=20)  # never opened: only stopping early ends this sweep
    output = lab.run("fail_fast=true", "workers=1", code=1).output
    assert "fail_fast stopped the sweep" in output and "as scripted" in output
    assert len(lab.table()) < 20


def test_a_server_outage_a_lost_folder_and_a_deleted_experiment(
    undisturbed, in_lab, mlflow_server, tmp_path
):
    lab, uri = in_lab, mlflow_server.uri
    with_secret = uri.replace("://", "://ann:hunter2@")
    sweep = held_at_gate(lab, 10, f"tracking_uri={with_secret}")
    sweep.until(lambda: runs(uri, "configuration"), "MLflow shows results")
    mlflow_server.stop()
    known = len(lab.journalled())
    lab.close_gate(after=45)
    sweep.until(lambda: len(lab.journalled()) > known, "trials go on without the server")
    sweep.until(lambda: "trying again" in sweep.output, "the outage is reported")
    mlflow_server.start()

    def logged():
        return sum(run.data.metrics.get("finished", 0) for run in runs(uri, "configuration"))

    sweep.until(lambda: logged() > known, "MLflow catches up")
    sweep.process.kill()
    sweep.finish(-signal.SIGKILL)
    assert "RUNNING" not in statuses(uri)

    # The same sweep as a job: another folder, no journal, and its files in a bundle.
    names = call_names(undisturbed.table())
    missing = sorted(names[trial] for trial in names.keys() - set(lab.journalled()))
    job = Lab(tmp_path / "job")
    pack(plan_sweep([*GRID, f"tracking_uri={with_secret}"]), job.folder / "bundle")
    for name in ("scripted.py", "edges.csv", "means.csv"):
        (job.folder / name).unlink()
    client = open_client(uri)
    client.delete_experiment(client.get_experiment_by_name("grub-bandits").experiment_id)
    try:
        job.run(grid=["-c", RUN_BUNDLE], MLFLOW_TRACKING_URI=with_secret)
    finally:
        job.close()
    assert sorted(job.calls()) == missing
    assert_frame_equal(job.table(job.folder / "bundle/out"), undisturbed.table())
    assert_mlflow_matches(uri, undisturbed.table())
    for file in tmp_path.rglob("*"):
        assert not file.is_file() or b"hunter2" not in file.read_bytes(), file

    client.create_experiment("direct", artifact_location=str(tmp_path / "on-the-server"))
    shutil.copytree(undisturbed.out, lab.out, dirs_exist_ok=True)
    refusal = lab.run(f"tracking_uri={uri}", "experiment=direct", code=2).output
    assert "would be lost" in refusal.splitlines()[-1]
