import json
from types import SimpleNamespace

import pytest
from ray.job_submission import JobStatus

from grub.errors import InputError
from sweeps.cluster import results, watch
from sweeps.cluster.client import UnreachableError
from sweeps.tracking import store


@pytest.fixture(scope="module")
def mlflow(tmp_path_factory):
    folder = tmp_path_factory.mktemp("store")
    client = store.open_client(f"sqlite:///{folder}/mlflow.db", create=True)
    experiment = client.create_experiment("grub-bandits", str(folder / "artifacts"))

    def add(name, job, report="first", status="finished", run=None):
        tags = {store.KIND_TAG: "sweep", store.NAME_TAG: name, "grub.job": job}
        run = run or client.create_run(experiment, tags=tags).info.run_id
        manifest = json.dumps({"status": status, "plan": report})
        for path, text in [("sweep.json", manifest), ("config.yaml", ""), ("report.html", report)]:
            client.log_text(run, text, path)
        client.log_text(run, f"{report}\n", f"journal/{report}.jsonl")
        return run

    return SimpleNamespace(client=client, uri=client.tracking_uri, experiment=experiment, add=add)


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_other_results_are_never_overwritten(mlflow, tmp_path):
    old, _ = mlflow.add("a", "grub-1", "old"), mlflow.add("a", "grub-2", "new")
    results.fetch(mlflow.uri, "a", None, None)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/report.html").write_text("mine")
    for wanted, out in [(old, None), ("grub-1", None), ("a", tmp_path / "mine")]:
        with pytest.raises(InputError, match="--out"):
            results.fetch(mlflow.uri, wanted, None, out)
    assert (tmp_path / "a/report.html").read_text() == "new"
    assert (tmp_path / "mine/report.html").read_text() == "mine"


def test_fetching_again_keeps_what_differs(mlflow, tmp_path):
    run = mlflow.add("b", "grub-3")
    for _ in range(2):
        results.fetch(mlflow.uri, "b", None, None)
    assert not (tmp_path / "b/earlier").exists()
    mlflow.add("b", "grub-3", "second", run=run)
    results.fetch(mlflow.uri, "b", None, None)
    assert (tmp_path / "b/report.html").read_text() == "second"
    assert [file.read_text() for file in tmp_path.glob("b/earlier/*/report.html")] == ["first"]
    assert (tmp_path / "b/journal.jsonl").read_text() == "first\nsecond\n"


def test_the_report_of_a_smaller_plan_is_not_passed_off_as_a_running_ones(mlflow, tmp_path):
    mlflow.add("c", "grub-4", status="running")
    assert "no table yet" in results.fetch(mlflow.uri, "c", None, None)
    assert not (tmp_path / "c/report.html").exists()


@pytest.mark.parametrize(
    ("name", "folder"),
    [("runs/a", "runs/a"), ("/data/b", "runs/b"), ("../c", "runs/c"), ("..", "runs/fetched")],
)
def test_a_sweeps_name_cannot_lead_out_of_the_current_folder(name, folder):
    assert results.default_folder(name).as_posix() == folder


def test_only_the_open_runs_of_the_stopped_job_are_marked_killed(mlflow):
    stopped, other = mlflow.add("d", "grub-5"), mlflow.add("e", "grub-6")
    children = [
        mlflow.client.create_run(mlflow.experiment, tags={store.PARENT_TAG: stopped}).info.run_id
        for _ in range(2)
    ]
    mlflow.client.set_terminated(children[0])
    results.close_runs(mlflow.uri, "grub-5")
    statuses = [mlflow.client.get_run(run).info.status for run in (stopped, *children, other)]
    assert statuses == ["KILLED", "FINISHED", "KILLED", "RUNNING"]


class Replay:
    """A cluster whose job goes through these (status, log) states. None is a lost connection."""

    def __init__(self, *states, code=None, message="Ray's reason"):
        self._states, self._end = iter(states), {"driver_exit_code": code, "message": message}

    def info(self, job):
        if (state := next(self._states)) is None:
            raise UnreachableError
        status, self._log = state
        return SimpleNamespace(status=JobStatus(status), id=job, **self._end)

    def logs(self, job):
        return self._log


def test_a_log_is_printed_once_and_without_secrets_across_a_lost_connection(capsys):
    log = "one\nhttp://ann:hunter2@lab \x1b[2J\nthree"
    cluster = Replay(("RUNNING", log[:18]), None, ("FAILED", log), code=-9)
    assert watch.follow(cluster, "job") == 137
    assert capsys.readouterr().out == "one\nhttp://***@lab \\x1b[2J\nthree\n"


def test_a_failed_installation_is_one_line(capsys):
    message = "Traceback\n  ERROR: No matching distribution found for a==1\n  more"
    assert watch.wait_for_start(Replay(("FAILED", message), message=message), "job") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "No matching distribution found for a==1" in line
