"""The writer on a real SQLite store, fed by a journal that the test writes."""

import math
import shutil
from dataclasses import replace

import pytest

from sweeps.identity import digest
from sweeps.journal import JOURNAL, encode
from sweeps.tracking.job import Ending, Job
from sweeps.tracking.store import open_client
from sweeps.tracking.writer import Writer
from tests.sweeps.harness import runs


@pytest.fixture(scope="module")
def empty_store(tmp_path_factory):
    file = tmp_path_factory.mktemp("store") / "mlflow.db"
    open_client(f"sqlite:///{file}", create=True)
    return file


@pytest.fixture
def job(tmp_path, empty_store, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(empty_store, tmp_path)
    (tmp_path / JOURNAL).touch()
    return Job(
        tracking_uri=f"sqlite:///{tmp_path}/mlflow.db",
        experiment="grub-bandits",
        wait=0,
        name='Ann\'s "runs"',
        study="adhoc",
        plan="",
        provenance={},
        out=str(tmp_path),
        since=0,
        restored="",
        seeds={},
        rows={},
    )


def add(config_id, seeds, status="certified"):
    history = {"history_pulls": [0, 5], "history_active": [3, 1]}
    common = {"config_id": config_id, "status": status, "guarantee": "proved", "correct": True}
    with open(JOURNAL, "ab") as journal:
        journal.write(encode([common | history | {"seed": s, "pulls": 10 + s} for s in seeds]))


def write(job, status="FINISHED", **seeds):
    rows = {key: {"algorithm": "ucb", "algorithm.odd[key]": key} for key in seeds}
    events = []
    job = replace(job, seeds=seeds, rows=rows, plan=digest(seeds))
    Writer(job, Ending(status), lambda event, **details: events.append((event, details))).run()
    assert events[-1][0] == "done", events


def history(job, key):
    (child,) = runs(job.tracking_uri, "configuration")
    points = open_client(job.tracking_uri).get_metric_history(child.info.run_id, key)
    return [(point.step, point.value) for point in points]


def test_writing_again_adds_nothing_and_more_seeds_update_the_same_child(job):
    add("a", [0, 1])
    write(job, a=2)
    curve = history(job, "active_arms")
    write(job, a=2)
    add("a", [2])
    write(job, a=3)
    assert len(runs(job.tracking_uri, "sweep")) == 1
    assert history(job, "pulls_mean") == [(2, 10.5), (3, 11)]
    assert history(job, "active_arms") == curve
    assert history(job, "active_arms_over_3_seeds")[-1] == (12, 1)


def test_a_mean_that_a_budget_later_hides_does_not_stay(job):
    add("a", [0, 1])
    write(job, "FAILED", a=3)
    add("a", [2], status="budget")
    write(job, a=3)
    (child,) = runs(job.tracking_uri, "configuration")
    assert math.isnan(child.data.metrics["pulls_mean"])
    assert child.info.status == "FINISHED"


@pytest.mark.parametrize("last", ["certified", "budget"])
def test_a_failure_after_the_last_result_repeats_no_statistic(job, last):
    add("a", [0, 1])
    write(job, "FAILED", a=4)
    add("a", [2], status=last)
    write(job, "FAILED", a=4)
    add("a", [3], status="failed")
    write(job, "FAILED", a=4)
    (child,) = runs(job.tracking_uri, "configuration")
    assert (child.info.status, child.data.metrics["failed"]) == ("FAILED", 1)
    assert [step for step, _ in history(job, "pulls_mean")] == [2, 3]
    assert history(job, "finished") == [(2, 2), (3, 3)]


def test_added_seeds_that_end_in_a_failure_still_get_their_curve(job):
    add("a", [0, 1])
    write(job, a=2)
    add("a", [2])
    write(job, "FAILED", a=4)
    add("a", [3], status="failed")
    write(job, "FAILED", a=4)
    assert history(job, "active_arms_over_3_seeds")[-1:] == [(12, 1)]
    assert history(job, "active_arms_seeds") == [(2, 2), (3, 3)]


def test_a_plan_that_drops_trials_gets_a_parent_of_its_own(job):
    add("a", [0, 1])
    add("b", [0, 1])
    for seeds in ({"a": 2, "b": 2}, {"a": 1}, {"a": 2, "b": 2}):
        write(job, **seeds)
    assert len(runs(job.tracking_uri, "sweep")) == 2
    children = runs(job.tracking_uri, "configuration")
    assert sorted(run.data.metrics["finished"] for run in children) == [1, 2, 2]


def test_a_deleted_child_is_written_again(job):
    add("a", [0, 1])
    write(job, a=2)
    (child,) = runs(job.tracking_uri, "configuration")
    open_client(job.tracking_uri).delete_run(child.info.run_id)
    write(job, a=2)
    assert history(job, "pulls_mean") == [(2, 10.5)]


@pytest.mark.parametrize("call", ["create_run", "log_batch"])
def test_a_write_whose_answer_is_lost_is_not_repeated(job, monkeypatch, call):
    client = type(open_client(job.tracking_uri))
    real, count = getattr(client, call), iter(range(100))

    def lossy(*arguments, **keywords):
        answer = real(*arguments, **keywords)
        if next(count) == 1:  # the first is the parent's
            raise TimeoutError
        return answer

    monkeypatch.setattr(client, call, lossy)
    add("a", [0, 1])
    write(job, a=2)
    assert history(job, "pulls_mean") == [(2, 10.5)]
    assert len(set(curve := history(job, "active_arms"))) == len(curve) > 0
