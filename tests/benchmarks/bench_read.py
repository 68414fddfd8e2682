"""Time `read_graph` on edge lists of 5 million rows and a million nodes."""

import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from grub.io import read_graph

ROWS, NODES, TARGET_SECONDS = 5_000_000, 1_000_000, 15

rng = np.random.default_rng(0)
ends = rng.integers(NODES, size=(2, ROWS))
low, high = np.sort(ends, axis=0)
n_edges = len(np.unique((low * NODES + high)[low != high]))
numbered = {"source": ends[0], "target": ends[1]}
named = {
    name: pc.binary_join_element_wise("CHEMBL", pa.array(end).cast(pa.string()), "")
    for name, end in numbered.items()
} | {"weight": rng.uniform(0.1, 1, ROWS).round(6)}
plain = {"quoting_style": "none", "include_header": False}
FILES = {
    "numbers, tabs": (numbered, {"delimiter": "\t", **plain}),
    "names and weights": (named, plain),
    "quoted names and weights": (named, {}),
}

print(f"{'5 million rows':<26}{'seconds':>8}{'CPU':>6}{'target':>8}")
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "edges.txt")
    for name, (columns, options) in FILES.items():
        csv.write_csv(pa.table(columns), path, csv.WriteOptions(**options))
        start, cpu = time.perf_counter(), time.process_time()
        graph = read_graph(path)
        seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
        assert graph.n_edges == n_edges
        print(f"{name:<26}{seconds:>8.1f}{cpu:>6.1f}{TARGET_SECONDS:>8}")
        del graph
