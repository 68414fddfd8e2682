"""A real head, a second node and an MLflow server. The tests share them; the last ends the node."""

import json
import os
import shutil
import signal
import tempfile
from pathlib import Path

import pandas as pd
import pytest

from sweeps.recovery import recover_trials
from sweeps.tracking.store import NAME_TAG, PARENT_TAG
from tests.sweeps.cluster.campus import Campus
from tests.sweeps.cluster.network import why_not
from tests.sweeps.harness import GRID, LABELS, SEEDS, Lab, call_names, runs, wait_until

_LACK = why_not()
pytestmark = [
    pytest.mark.xdist_group("two_nodes"),
    pytest.mark.skipif(bool(_LACK), reason=f"{_LACK}"),
]
HOSTILE = "a b;$(touch gotcha)`touch gotcha`"


@pytest.fixture(scope="module")
def campus():
    with tempfile.TemporaryDirectory(dir="/tmp") as root:  # short, for Ray's sockets
        made = Campus(Path(root))
        try:
            made.start()
            yield made
        finally:
            made.close()


@pytest.fixture(autouse=True)
def gates_open(campus):
    yield
    campus.open_gates()


def grid(out, *changes):
    keys = {change.split("=")[0] for change in changes} | {"out"}
    return [*(each for each in GRID if each.split("=")[0] not in keys), *changes, f"out='{out}'"]


def sweep_runs(campus, name):
    """Return the parent of the one sweep of this name, and its children."""
    (parent,) = [run for run in runs(campus.store, "sweep") if run.data.tags[NAME_TAG] == name]
    children = runs(campus.store, "configuration")
    return parent, [run for run in children if run.data.tags[PARENT_TAG] == parent.info.run_id]


def assert_complete(campus, name, folder, undisturbed):
    pd.testing.assert_frame_equal(campus.lab.table(folder), undisturbed.table())
    parent, children = sweep_runs(campus, name)
    assert {run.info.status for run in [parent, *children]} == {"FINISHED"}
    assert [run.data.metrics["finished"] for run in children] == [SEEDS] * len(LABELS)


def nodes_of(folder):
    return set(pd.read_parquet(folder / "trials.parquet")["node"])


@pytest.fixture(scope="module")
def first(campus):
    """A job that was followed to its end and fetched, with a name that a shell would obey."""
    (campus.lab.folder / ".gitignore").write_text("*.csv\n")
    (campus.lab.folder / "diary.txt").write_text("private")
    campus.close_gates(after=2)
    command = campus.cluster("submit", *grid(HOSTILE), MLFLOW_TRACKING_TOKEN=campus.password * 2)
    campus.wait_at_gates(command.until)
    campus.open_gates()
    command.finish()
    campus.cluster("fetch").finish()
    return command


def test_both_nodes_give_the_results_of_a_local_run(campus, first, undisturbed):
    fetched = campus.lab.folder / HOSTILE
    assert_complete(campus, HOSTILE, fetched, undisturbed)
    assert nodes_of(fetched) == {campus.head.address, campus.node.address}
    assert (fetched / "report.html").stat().st_size and list(fetched.glob("figures/*.png"))
    assert "90 to run" in first.out and "grub-cluster fetch grub-" in first.err


def test_nothing_else_is_shipped_and_no_name_is_run(campus, first):
    for machine in (campus.head, campus.node):
        names = {file.name for file in machine.folder.rglob("*")}
        assert {"scripted.py", "edges.csv"} <= names
        assert not names & {"diary.txt", "gotcha"}


def test_no_secret_is_shown_or_stored(campus, first):
    jobs = campus.ask_dashboard("/api/jobs/")
    assert jobs and all("study=" not in job["entrypoint"] for job in jobs)
    shown = json.dumps([jobs, campus.ask_dashboard("/api/v0/runtime_envs")]) + first.out + first.err
    assert campus.password not in shown and campus.token not in shown
    files = [file for file in campus.root.rglob("*") if file.is_file() and not file.is_symlink()]
    holding = lambda secret: [file for file in files if secret.encode() in file.read_bytes()]  # noqa: E731
    assert not holding(campus.token)
    # Ray unpacks a job's folder on every node, and only the head's copy is read and deleted.
    assert {(file.name, file.stat().st_mode & 0o777) for file in holding(campus.password)} <= {
        ("access.json", 0o600)
    }


def test_a_wrong_token_is_one_line(campus):
    line = campus.cluster("submit", *grid("never"), RAY_AUTH_TOKEN="not-it").refusal()
    assert "refused the token" in line and "not-it" not in line


def test_a_server_that_the_cluster_cannot_reach_is_refused(campus):
    before = campus.calls()
    loopback = "http://127.0.0.1:5000"
    here = campus.cluster("submit", *grid("never"), MLFLOW_TRACKING_URI=loopback)
    there = campus.cluster("submit", *grid("never"), "--detach", "--cluster-tracking-uri", loopback)
    assert "stranded, as http://127.0.0.1:5000 is this machine's loopback" in here.refusal()
    assert "stranded, as the head node cannot use" in there.refusal()
    assert campus.calls() == before


def test_a_stopped_job_resumes_without_its_folder(campus, undisturbed):
    campus.close_gates(after=20)
    command = campus.cluster("submit", *grid("resumed"))
    campus.wait_at_gates(command.until)
    command.until(lambda: "to run" in command.out, "the log is followed")
    command.until(lambda: sweep_runs(campus, "resumed")[1], "MLflow has some results")
    os.killpg(command.process.pid, signal.SIGINT)
    job = wait_until(lambda: command.err.partition("cluster stop ")[2][:25], "Ctrl-C detaches")
    status, second = campus.cluster("status"), campus.cluster("submit", *grid("resumed"))
    assert f"{job}  running" in status.finish().out
    assert f"{job} is still running" in second.refusal()

    assert f"{job} has stopped" in campus.cluster("stop").finish().out
    parent, children = sweep_runs(campus, "resumed")
    assert parent.info.status == "KILLED"
    assert children and {run.info.status for run in children} <= {"KILLED", "FINISHED"}
    log, partial = campus.cluster("logs", job), campus.cluster("fetch", job)
    assert "90 to run" in log.finish(130).out
    assert "no table yet" in partial.finish().out
    fetched = campus.lab.folder / "resumed"
    kept = set(call_names(recover_trials(fetched)).values())
    assert 0 < len(kept) < 90

    shutil.rmtree(campus.head.folder / "home" / ".local")
    campus.open_gates()
    before = [len(lab.calls()) for lab in campus.scripts]
    job = campus.cluster("submit", *grid("resumed"), "--detach").finish().out.strip()
    campus.cluster("logs", job).finish()
    again = [
        call for lab, n in zip(campus.scripts, before, strict=True) for call in lab.calls()[n:]
    ]
    assert len(again) == 90 - len(kept) and not kept & set(again)
    campus.cluster("fetch", "resumed").finish()
    assert_complete(campus, "resumed", fetched, undisturbed)


def test_packages_are_installed_and_the_exit_code_is_the_jobs(campus):
    (campus.lab.folder / "needy.py").write_text(
        "import scripted\n"
        "class Needy(scripted.Scripted):\n"
        "    def select(self, limit):\n"
        "        import stand_in\n"
        "        raise ArithmeticError(f'found {stand_in.__name__}')\n"
    )
    sweep = grid("needy", "algorithm._target_=needy.Needy", "+algorithm.label=a", "seeds=1")
    command = campus.cluster("submit", *sweep, "--install", "--pip", "stand-in==1.0").finish(1)
    assert "ArithmeticError: found stand_in" in command.out


def test_an_attached_sweep_survives_a_lost_node(campus, undisturbed):
    lab = Lab(campus.head.folder / "lab")
    before = len(campus.scripts[0].calls())
    campus.close_gates(after=20)
    command = campus.head.project(
        "sweeps", *grid("attached"), "ray_address=auto", MLFLOW_TRACKING_URI=campus.server
    )
    campus.wait_at_gates(command.until)
    lab.out = lab.folder / "attached"
    command.until(lambda: campus.node.address in _journalled_nodes(lab), "the node has results")
    trials = recover_trials(lab.out)
    of_node = set(call_names(trials[trials["node"] == campus.node.address]).values())
    campus.node.switch_off()
    campus.open_gates()
    command.finish()
    assert_complete(campus, "attached", lab.out, undisturbed)
    assert nodes_of(lab.out) == {campus.head.address, campus.node.address}
    assert not of_node & set(campus.scripts[0].calls()[before:])
    assert len(lab.journalled()) == 90


def _journalled_nodes(lab):
    return set(recover_trials(lab.out)["node"]) if lab.journalled() else set()
