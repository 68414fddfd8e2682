"""Run the named benchmarks, or all of them, each in a process of its own with one thread."""

import os
import subprocess
import sys
from pathlib import Path

names = sorted(
    file.stem.removeprefix("bench_") for file in Path(__file__).parent.glob("bench_*.py")
)
chosen = sys.argv[1:] or names
if unknown := [name for name in chosen if name not in names]:
    sys.exit(f"unknown benchmark {unknown[0]!r}; choose from {', '.join(names)}")

threads = ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"]
environment = os.environ | dict.fromkeys(threads, "1")
failed = []
for name in chosen:
    print(f"\n== {name} ==", flush=True)
    command = [sys.executable, "-m", f"tests.benchmarks.bench_{name}"]
    if subprocess.run(command, env=environment).returncode:
        failed.append(name)
sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
