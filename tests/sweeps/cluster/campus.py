"""A laptop that runs an MLflow server, and a Ray head and a second node with one CPU each."""

import json
import secrets
import sys
import zipfile

from tests.sweeps.cluster.network import Machine
from tests.sweeps.harness import Lab, wait_until

_GET = """import sys, urllib.request as r
print(r.urlopen(r.Request(sys.argv[1], headers={"Authorization": sys.argv[2]})).read().decode())"""


class Campus:
    def __init__(self, root):
        self.root = root
        self.token, self.password = secrets.token_hex(16), secrets.token_hex(8)
        self.machines = []

    def _add(self, name, number):
        self.machines.append(Machine(self.root, name, f"10.77.0.{number}"))
        return self.machines[-1]

    def start(self):
        self.laptop, self.head, self.node = map(self._add, ("laptop", "head", "node"), (1, 2, 3))
        self.laptop.wire([self.head, self.node])
        self.lab = Lab(self.laptop.folder / "lab")
        self.dashboard = f"http://{self.head.address}:8265"
        self.server = f"http://{self.laptop.address}:5000"
        self.store = f"sqlite:///{self.lab.folder}/mlflow-server/mlflow.db"
        server = self.laptop.project("sweeps.server", "server", "--host", self.laptop.address)
        self.scripts = [self._steering(machine) for machine in (self.head, self.node)]
        self._start_ray(self.head, "--head", f"--dashboard-host={self.head.address}")
        self._start_ray(self.node, f"--address={self.head.address}:6379")
        server.until(lambda: f"MLFLOW_TRACKING_URI={self.server}" in server.err, "MLflow is up")

    def _steering(self, machine):
        """Return a lab that only steers the scripted trials on a node."""
        lab = Lab(machine.folder / "steering")
        for file in lab.folder.iterdir():
            file.unlink()
        return lab

    def _start_ray(self, machine, *options):
        _write_wheel(machine.folder / "wheels")
        machine.environment |= {
            "RAY_AUTH_TOKEN": self.token,
            "RAY_health_check_period_ms": "1000",  # notice a lost node sooner
            "RAY_health_check_timeout_ms": "3000",
            "RAY_health_check_failure_threshold": "4",
            "SCRIPTED_FOLDER": f"{self.root}/steering",
            "PIP_NO_INDEX": "1",
            "PIP_FIND_LINKS": f"{self.root}/wheels",
        }
        python = machine.python_without_project()
        sizes = ["--num-cpus=1", f"--object-store-memory={100 * 2**20}"]
        start = [python, "-m", "ray.scripts.scripts", "start", "--disable-usage-stats", *sizes]
        machine.run(*start, f"--node-ip-address={machine.address}", *options)

    def cluster(self, *arguments, **environment):
        """Start `grub-cluster` on the laptop."""
        usual = {
            "RAY_ADDRESS": self.dashboard,
            "RAY_AUTH_TOKEN": self.token,
            "MLFLOW_TRACKING_URI": self.server.replace("//", f"//ann:{self.password}@"),
        }
        return self.laptop.project("sweeps.cluster.cli", *arguments, **usual | environment)

    def ask_dashboard(self, path):
        words = [sys.executable, "-c", _GET, self.dashboard + path, f"Bearer {self.token}"]
        return json.loads(self.laptop.run(*words).out)

    def calls(self):
        return [call for lab in self.scripts for call in lab.calls()]

    def close_gates(self, after):
        for lab in self.scripts:
            lab.close_gate(after)

    def open_gates(self):
        for lab in self.scripts:
            lab.open_gate()

    def wait_at_gates(self, until=wait_until):
        until(lambda: all(lab.waiting() for lab in self.scripts), "a trial waits on each node")

    def close(self):
        for machine in self.machines:
            machine.switch_off()


def _write_wheel(folder):
    """A package that only this folder has."""
    folder.mkdir()
    about = "stand_in-1.0.dist-info"
    with zipfile.ZipFile(folder / "stand_in-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr("stand_in.py", "")
        wheel.writestr(f"{about}/METADATA", "Metadata-Version: 2.1\nName: stand-in\nVersion: 1.0\n")
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{about}/RECORD", "")
