"""Machines for tests. Each has its own network, processes and folder, and no route out."""

import os
import shutil
import subprocess
import sys
import sysconfig
import time
import venv
from pathlib import Path

import psutil

from tests.sweeps.harness import PATIENCE, wait_until

_UNSHARE = ["unshare", "--net", "--pid", "--fork", "--mount-proc", "--kill-child"]
_SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"


def why_not():
    """Return what this machine lacks for making a network, if anything."""
    if sys.platform != "linux" or os.geteuid() != 0:
        return "network namespaces need root on Linux"
    if missing := [tool for tool in ("ip", "unshare", "nsenter") if not shutil.which(tool)]:
        return f"needs iproute2 and util-linux, for {', '.join(missing)}"
    links = "ip link add one type veth peer name two && ip link add lan type bridge"
    tried = subprocess.run([*_UNSHARE, "sh", "-c", links], capture_output=True, text=True)
    return tried.returncode and f"cannot make a network namespace: {tried.stderr.strip()}"


class Machine:
    """It sees its own `folder` in place of `root`, so it cannot see another machine's."""

    def __init__(self, root, name, address):
        self.root, self.name, self.address = root, name, address
        self.folder = root / name
        for each in ("home", "tmp", "lab"):
            (self.folder / each).mkdir(parents=True)
        (self.folder / "home" / "ray_bootstrap_config.yaml").write_text("{}")  # no cloud probes
        self.environment = {
            "PATH": _SYSTEM_PATH,
            "LANG": "C.UTF-8",
            "HOME": f"{root}/home",
            "TMPDIR": f"{root}/tmp",
            "OMP_NUM_THREADS": "1",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "disabled",
            "MLFLOW_DISABLE_TELEMETRY": "true",
            "MLFLOW_MODEL_CATALOG_URI": "",
        }
        # The machine lasts until its input closes, so it cannot outlive the tests.
        boot = 'mount --bind "$0" "$1" && ip link set lo up && echo up && cat; exit'
        self._holder = psutil.Popen(
            [*_UNSHARE, "bash", "-c", boot, self.folder, root],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert self._holder.stdout.readline() == b"up\n"
        (self._init,) = self._holder.children()

    def start(self, *command, **environment):
        """Start a command in the machine's `lab` folder."""
        enter = ["nsenter", f"--target={self._init.pid}", "--net", "--pid", "--mount"]
        words = [*enter, "env", f"--chdir={self.root}/lab", *map(str, command)]
        return Command(words, self.environment | environment, self.folder)

    def run(self, *command, code=0, **environment):
        return self.start(*command, **environment).finish(code)

    def project(self, module, *arguments, **environment):
        """Start one of the project's commands, as installed for these tests."""
        path = {name: os.environ[name] for name in ("PYTHONPATH",) if name in os.environ}
        return self.start(sys.executable, "-m", module, *arguments, **path | environment)

    def python_without_project(self):
        """Return a Python that has the dependencies, and not the project."""
        venv.create(self.folder / "venv", symlinks=True)
        (packages,) = (self.folder / "venv").glob("lib/*/site-packages")
        for entry in Path(sysconfig.get_path("purelib")).iterdir():
            if not entry.match("*grub*") and entry.name != "sweeps":
                (packages / entry.name).symlink_to(entry)
        return self.root / "venv" / "bin" / "python"

    def wire(self, others):
        """Be the switch between this machine and the others."""

        def ip(words):
            enter = ["nsenter", f"--target={self._init.pid}", "--net"]
            subprocess.run([*enter, "ip", *words.split()], check=True)

        ip("link add name lan up type bridge")
        ip(f"addr add {self.address}/24 dev lan")
        for other in others:
            ip(f"link add name {other.name} type veth peer name eth0 netns {other._init.pid}")
            ip(f"link set dev {other.name} master lan up")
            other.run("ip", "addr", "add", f"{other.address}/24", "dev", "eth0")
            other.run("ip", "link", "set", "eth0", "up")

    def switch_off(self):
        """End every process of the machine at once."""
        if self._holder.poll() is None:
            self._init.kill()
            self._holder.communicate()


class Command:
    """A process on a machine. `out` and `err` are what it has printed so far."""

    def __init__(self, words, environment, folder):
        self._files = [Path(folder, f"{kind}-{time.monotonic_ns()}") for kind in ("out", "err")]
        with self._files[0].open("wb") as out, self._files[1].open("wb") as err:
            self.process = subprocess.Popen(
                words,
                executable=shutil.which(words[0]),
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )

    @property
    def out(self):
        return self._files[0].read_text()

    @property
    def err(self):
        return self._files[1].read_text()

    def until(self, condition, what):
        def ended():
            return self.process.poll() is not None and f"it ended\n{self.out}{self.err}"

        return wait_until(condition, what, unless=ended)

    def finish(self, code=0):
        assert self.process.wait(PATIENCE) == code, self.out + self.err
        assert "Traceback" not in self.out + self.err, self.out + self.err
        return self

    def refusal(self, code=2):
        """Return the one line with which the command was refused."""
        (line,) = (self.finish(code).out + self.err).splitlines()
        assert line.startswith("error: ")
        return line
