import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest
import requests

from sweeps.server import main
from sweeps.tracking.store import open_client, open_experiment
from tests.sweeps.harness import PATIENCE


@contextmanager
def running(folder, *words):
    """Yield the address of `grub-mlflow`, and what it said on starting."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [sys.executable, "-m", "sweeps.server", *words, f"--port={port}"]
    process = psutil.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True)
    try:
        said = ""
        while "Ctrl-C" not in said:
            said += (line := process.stderr.readline())
            assert line, said
        listening = [c.laddr.ip for c in process.net_connections() if c.status == "LISTEN"]
        assert listening == ["127.0.0.1"] and not process.children()
        yield f"http://127.0.0.1:{port}", said
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=PATIENCE) == (None, "") and process.returncode == 0
    finally:
        if process.poll() is None:
            process.kill()


@pytest.fixture(autouse=True)
def no_address(monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "")  # as make exports it when it is not set
    monkeypatch.chdir(tmp_path)


def search(url, **headers):
    path = "/ajax-api/2.0/mlflow/experiments/search"
    return requests.post(url + path, json={"max_results": 5}, headers=headers).status_code


def test_the_ui_shows_a_local_sweeps_runs_and_artifacts(undisturbed):
    (parent,) = open_client(undisturbed.uri).search_runs(["1"], "tags.`grub.kind` = 'sweep'")
    with running(undisturbed.folder, "ui") as (url, said):
        assert f"{url}/#/experiments/1/runs" in said
        assert "machine_learning" in requests.get(url).text
        wanted = {"run_uuid": parent.info.run_id, "path": "report.html"}
        report = requests.get(f"{url}/get-artifact", wanted).content
        assert report == (undisturbed.out / "report.html").read_bytes()
        assert search(url) == 200
        assert requests.get(f"{url}/ajax-api/3.0/mlflow/assistant/config").status_code == 404
        assert search(url, Host="lab.example") == search(url, Origin="http://lab.example") == 403


def test_the_server_keeps_artifacts_and_answers_to_its_names(tmp_path):
    with running(tmp_path, "server", "--allow=Lab.example", "--store=my store") as (url, _):
        client = open_client(url)
        run = client.create_run(open_experiment(client, "grub-bandits", print))
        client.log_text(run.info.run_id, "kept", "a.txt")
        assert [file.read_text() for file in tmp_path.glob("my store/**/a.txt")] == ["kept"]
        named = url.replace("127.0.0.1", "lab.example")
        assert search(url, Host=named.removeprefix("http://"), Origin=named) == 200
        assert search(url, Host="other.example") == 403


def test_refusals_are_one_line_and_make_no_store(tmp_path, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = f"--port={taken.getsockname()[1]}"
        assert main(["server", port]) == main(["server", "--host="]) == 2
    assert main(["ui", port]) == 2
    in_use, empty, no_store = capsys.readouterr().err.splitlines()
    assert "--port" in in_use and "--host" in empty and "no MLflow store" in no_store
    assert not list(tmp_path.iterdir())


def test_the_ui_points_to_a_server_without_its_password(monkeypatch, capsys):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://ann:hunter2@localhost:1")
    assert main(["ui"]) == 0
    assert capsys.readouterr().err.endswith("http://***@localhost:1\n")
