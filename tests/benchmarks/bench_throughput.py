"""Whole sweeps against the clock, start-up, report and MLflow included.

Name some of hydra, many, uneven, million and driver to run those alone:
`python -m tests.benchmarks.bench_throughput many`.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import psutil

from sweeps.batches import TARGET_SECONDS
from sweeps.journal import JOURNAL
from sweeps.offline import stay_local
from sweeps.plan import plan_sweep
from tests.sweeps.harness import GRID, Lab, runs

TRIVIAL = [
    "algorithm=top_two",
    "instance.clusters=2",
    "instance.size=2",
    "instance.redraw=none",
    "sigma=0.01",
]


def show(work, measured, target=""):
    print(f"{work:<52}{measured:>22}   {target}", flush=True)


def trivial(configurations):
    return [*TRIVIAL, f"budget=range(1000,{1000 + configurations})"]


@contextmanager
def timed_sweep(*overrides, grid=("study=adhoc", "out=out")):
    """Run a sweep in a new folder with a new store, watching its clock and memory."""
    with tempfile.TemporaryDirectory() as folder:
        lab, first, driver, writer = Lab(folder), None, 0, 0
        started = time.monotonic()
        sweep = lab.start(*overrides, grid=grid, SCRIPTED_FOLDER="")
        try:
            while sweep.process.poll() is None:
                with suppress(psutil.Error, FileNotFoundError):
                    if first is None and (lab.out / JOURNAL).stat().st_size:
                        first = time.monotonic() - started
                    driver = max(driver, sweep.process.memory_info().rss)
                    for child in sweep.process.children():
                        if "sweeps.tracking" in child.cmdline():
                            writer = max(writer, child.memory_info().rss)
                time.sleep(0.1)
            seconds = time.monotonic() - started
            sweep.finish()
            timing = json.loads((lab.out / "sweep.json").read_text())["timing"]
            yield SimpleNamespace(
                lab=lab, seconds=seconds, first=first, driver=driver, writer=writer, timing=timing
            )
        finally:
            lab.close()


def hydra():
    with timed_sweep(*trivial(20), "seeds=10") as ours:
        app = Path(__file__).with_name("hydra_multirun.py")
        command = [sys.executable, app, "--multirun", *trivial(20), "+seed=range(10)"]
        started = time.monotonic()
        subprocess.run(command, cwd=ours.lab.folder, check=True, capture_output=True)
        theirs = time.monotonic() - started
    show("20 × 10 trivial trials", f"{ours.seconds:.1f} s")
    show("  Hydra --multirun, a run for each trial", f"{theirs:.1f} s, {200 / theirs:.1f}/s")
    show("  times faster", f"{theirs / ours.seconds:.1f}", "at least 3")


def many():
    with timed_sweep(*trivial(100), "seeds=1000") as run:
        show("100 × 1,000 trivial trials", f"{1e5 / run.seconds:,.0f} trials/s", "at least 1,000")


def uneven():
    lengths = ["+algorithm.shortest=0.001", "+algorithm.longest=10"]
    with timed_sweep(*lengths, "+algorithm.label=a", "seeds=200", grid=GRID) as run:
        seconds = pd.read_parquet(run.lab.out / "trials.parquet")["seconds"]
        busy = seconds.sum() / (run.timing["workers"] * run.timing["seconds"])
        work = f"200 trials of {seconds.min() * 1e3:.0f} ms to {seconds.max():.1f} s, workers busy"
        show(work, f"{busy:.1%}", "at least 90%")


def million():
    with timed_sweep(*trivial(1000), "seeds=1000") as run:
        show("1,000 × 1,000 trivial trials, first results", f"{run.first:.1f} s", "at most 15 s")
        show("  driver's peak memory, report included", f"{run.driver / 1e9:.2f} GB", "under 1 GB")
        show("  MLflow writer's peak memory", f"{run.writer / 1e9:.2f} GB")
        show("  whole sweep", f"{1e6 / run.seconds:,.0f} trials/s")


def driver():
    plan_sweep(["study=adhoc", *TRIVIAL])
    started = time.process_time()
    plan_sweep(["study=adhoc", *trivial(5000)])
    show("Planning, for each configuration", f"{(time.process_time() - started) / 5:.2f} ms")
    with timed_sweep(*trivial(1000), "seeds=1") as run:
        made = [child.info.start_time for child in runs(run.lab.uri, "configuration")]
        show("MLflow on SQLite, for each configuration", f"{(max(made) - min(made)) / 999:.0f} ms")
        cost = run.timing["driver_cpu_seconds"] / run.timing["tasks"]
        show("Driver's CPU time for each task", f"{cost * 1e3:.2f} ms")
        cores = f"{TARGET_SECONDS / cost:,.0f}"
        show(f"  so cores that it can feed with {TARGET_SECONDS} s batches", cores)


PARTS = {part.__name__: part for part in (hydra, many, uneven, million, driver)}

if __name__ == "__main__":
    stay_local()
    with timed_sweep(*trivial(1), "seeds=1", "workers=1"):
        pass  # fills Numba's cache, which both sides then use
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
