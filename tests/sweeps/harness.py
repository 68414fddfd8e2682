"""Real `grub-sweep` and MLflow server processes, and ways to look at what they leave."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil

from sweeps.columns import MEASURED
from sweeps.journal import JOURNAL, parse, whole_lines
from sweeps.offline import stay_local
from sweeps.tracking.store import KIND_TAG, open_client, runs_tagged

PATIENCE = 300  # seconds; only a failing test waits this long
LABELS, SEEDS = "abc", 30
GRID = [
    "study=adhoc",
    "instance=file",
    "instance.edges=edges.csv",
    "instance.means=means.csv",
    "algorithm=custom",
    "algorithm._target_=scripted.Scripted",
    f"+algorithm.label={','.join(LABELS)}",
    f"seeds={SEEDS}",
    "workers=2",
    "out=out",
]


def wait_until(condition, what, unless=lambda: None):
    """Return the first true value of `condition`. Fail early if `unless` gives a reason."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        reason = unless()
        assert not reason, f"while waiting until {what}: {reason}"
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.1)
    return value


class Lab:
    """A user's folder, with a small graph and the scripted plug-in."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.out = self.folder / "out"
        self.uri = f"sqlite:///{self.folder}/mlflow.db"
        self._started = []
        shutil.copy(Path(__file__).with_name("scripted.py"), self.folder)
        (self.folder / "edges.csv").write_text("source,target\na,b\nb,c\nc,007\n")
        (self.folder / "means.csv").write_text("node,mean\na,0.1\nb,0.2\nc,0.3\n007,0.9\n")

    def start(self, *overrides, grid=GRID, **environment):
        self._started.append(Sweep(self.folder, [*grid, *overrides], environment))
        return self._started[-1]

    def run(self, *overrides, code=0, **keywords):
        return self.start(*overrides, **keywords).finish(code)

    def close(self):
        for sweep in self._started:
            sweep.kill_all()

    def close_gate(self, after):
        """Make trials wait once `after` more of them have begun."""
        self.open_gate()
        (self.folder / "gate.new").write_text(str(len(self.calls()) + after))
        (self.folder / "gate.new").rename(self.folder / "gate")

    def open_gate(self):
        for file in [self.folder / "gate", *self.folder.glob("waiting-*")]:
            file.unlink(missing_ok=True)

    def waiting(self):
        """Return the process ids of the workers at the gate."""
        return [int(file.name.split("-")[1]) for file in self.folder.glob("waiting-*")]

    def calls(self):
        """Return "<label> <ticket>" for each trial begun so far."""
        file = self.folder / "calls"
        lines = file.read_text().splitlines() if file.exists() else []
        return [line.split(" ", 1)[1] for line in lines]

    def journalled(self):
        """Return the (config_id, seed) of each result in the journal, repeats included."""
        file = self.out / JOURNAL
        records = [parse(line) for _, line in whole_lines(file)] if file.exists() else []
        return [
            (record["config_id"], seed)
            for record in filter(None, records)
            for seed in record["seeds"]
            if seed not in record["failed"]
        ]

    def table(self, out=None):
        """Return the trials without what is measured on the machine."""
        return pd.read_parquet((out or self.out) / "trials.parquet").drop(columns=list(MEASURED))


def call_names(table):
    """Return what `Lab.calls` says of each trial in a table, by (config_id, seed)."""
    tickets = [json.loads(text)["ticket"] for text in table["diagnostics"]]
    names = [f"{a} {b}" for a, b in zip(table["algorithm.label"], tickets, strict=True)]
    return dict(zip(zip(table["config_id"], table["seed"], strict=True), names, strict=True))


class Sweep:
    """One `grub-sweep` process, in a process group of its own as in a terminal."""

    def __init__(self, folder, arguments, environment):
        self._log = folder / f"log-{time.monotonic_ns()}"
        self._family = set()
        addresses = ("RAY_ADDRESS", "MLFLOW_TRACKING_URI")
        inherited = {name: value for name, value in os.environ.items() if name not in addresses}
        module = [] if arguments[:1] == ["-c"] else ["-m", "sweeps"]
        with self._log.open("wb") as log:
            self.process = psutil.Popen(
                [sys.executable, *module, *arguments],
                cwd=folder,
                env=inherited | {"SCRIPTED_FOLDER": str(folder)} | environment,
                stdout=log,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )

    @property
    def output(self):
        return self._log.read_text()

    def family(self):
        """Return the live processes among all that this sweep was seen to start."""
        with suppress(psutil.NoSuchProcess):
            self._family.update(self.process.children(recursive=True))
        return [process for process in self._family if _is_alive(process)]

    def until(self, condition, what):
        ended = lambda: self.process.poll() is not None and f"the sweep ended\n{self.output}"  # noqa: E731
        return wait_until(condition, what, unless=ended)

    def press_ctrl_c(self):
        self.family()
        os.killpg(self.process.pid, signal.SIGINT)

    def finish(self, code=0):
        """Wait for the exit code, and for every process that the sweep started to end."""
        wait_until(lambda: self.process.poll() is not None, "the sweep ends")
        assert self.process.returncode == code, self.output
        wait_until(lambda: not self.family(), "its processes end")
        assert "Traceback" not in self.output, self.output
        return self

    def kill_all(self):
        for process in [*self.family(), self.process]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()


def _is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Server:
    """An MLflow server on loopback that serves artifacts, and can be stopped and started again."""

    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.uri = f"http://127.0.0.1:{self.port}"
        self._process = None

    def start(self):
        stay_local()
        command = [sys.executable, "-m", "mlflow", "server", "--workers=1", f"--port={self.port}"]
        with (self.folder / "log").open("ab") as log:
            self._process = subprocess.Popen(
                [*command, "--host=127.0.0.1", "--backend-store-uri=sqlite:///server.db"],
                cwd=self.folder,
                env=os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        wait_until(self._answers, "the server answers", unless=self._process.poll)

    def _answers(self):
        with suppress(OSError), urllib.request.urlopen(f"{self.uri}/health", timeout=5):
            return True
        return False

    def stop(self):
        if self._process:
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._process = None


def runs(uri, kind):
    """Return the sweeps or the configurations in a store, newest first."""
    client = open_client(uri)
    found = client.get_experiment_by_name("grub-bandits")
    return list(runs_tagged(client, found.experiment_id, KIND_TAG, kind)) if found else []


def assert_mlflow_matches(uri, table):
    """One finished parent, one finished child for each configuration, and no point twice."""
    client = open_client(uri)
    (parent,) = runs(uri, "sweep")
    assert parent.info.status == "FINISHED"
    children = runs(uri, "configuration")
    assert sorted(run.data.tags["grub.config_id"] for run in children) == sorted(
        set(table["config_id"])
    )
    for run in children:
        trials = table[table["config_id"] == run.data.tags["grub.config_id"]]
        assert run.info.status == "FINISHED"
        assert run.data.tags["mlflow.parentRunId"] == parent.info.run_id
        assert run.data.metrics["finished"] == len(trials)
        assert abs(run.data.metrics["pulls_mean"] - trials["pulls"].mean()) < 1e-9
        for key in ("pulls_mean", "active_arms"):
            steps = Counter(point.step for point in client.get_metric_history(run.info.run_id, key))
            assert set(steps.values()) == {1}
