"""A plug-in algorithm of a few pulls, which a test steers through files in SCRIPTED_FOLDER.

calls        gets a line for each trial begun: process id, label and ticket
gate         while it exists, trials wait once `calls` has as many lines as it says
faults.json  maps "<label> <ticket>" to raise, crash or hang
"""

import ctypes
import json
import os
import signal
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

import grub


class Scripted(grub.Algorithm):
    def __init__(self, graph, settings, rng, label="", shortest=0.0, longest=0.0):
        super().__init__(graph, settings, rng)
        self.ticket = int(rng.integers(10**9))
        self.left = 2 + self.ticket % 7
        self.totals = np.zeros(graph.n_arms)
        if longest:
            time.sleep(shortest * (longest / shortest) ** rng.random())
        if folder := os.environ.get("SCRIPTED_FOLDER"):
            obey(Path(folder), f"{label} {self.ticket}")

    def select(self, limit):
        return self.left % len(self.totals), 1

    def update(self, arm, count, total):
        self.totals[arm] += total
        self.left -= 1

    def recommend(self):
        return int(self.totals.argmax())

    def estimates(self):
        wide = np.full(len(self.totals), np.inf)
        return grub.Estimates(self.totals, -wide, wide, np.arange(len(wide)) <= self.left)

    @property
    def certified(self):
        return self.left <= 0

    def diagnostics(self):
        return {"ticket": self.ticket, "threads": int(os.environ.get("OMP_NUM_THREADS", 0))}


def obey(folder, trial):
    with (folder / "calls").open("a") as calls:
        calls.write(f"{os.getpid()} {trial}\n")
    with suppress(FileNotFoundError):
        while (folder / "calls").read_text().count("\n") >= int((folder / "gate").read_text()):
            (folder / f"waiting-{os.getpid()}").touch()
            time.sleep(0.05)
    with suppress(FileNotFoundError):
        match json.loads((folder / "faults.json").read_text()).get(trial):
            case "raise":
                raise ArithmeticError("as scripted")
            case "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            case "hang":
                ctypes.PyDLL(None).sleep(1000)  # holds the GIL, as compiled code does
