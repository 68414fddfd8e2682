"""Arrays that depend on the graph alone, computed once and shared.

A process keeps the most recent ones. If `GRUB_CACHE_DIR` names a folder, those that were slow to
compute go there too, and every process on the machine maps the same read-only pages.
"""

import os
import tempfile
import time
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path

import numpy as np
from filelock import FileLock

from grub.compiled import source_digest
from grub.graph import Graph

Arrays = dict[str, np.ndarray]

FOLDER_VARIABLE = "GRUB_CACHE_DIR"
_KEPT_BYTES = 256 * 2**20  # besides the newest entry
_WORTH_SAVING_SECONDS = 0.1
_recent: OrderedDict[str, Arrays] = OrderedDict()


def shared(graph: Graph, name: str, build: Callable[[Graph], Arrays]) -> Arrays:
    """Return `build(graph)` as read-only arrays. `name` must tell apart all that `build` does."""
    module = getattr(build, "func", build).__module__
    key = f"{name}-{graph.fingerprint}-{source_digest(module)}"
    if key not in _recent:
        while sum(a.nbytes for entry in _recent.values() for a in entry.values()) > _KEPT_BYTES:
            _recent.popitem(last=False)
        folder = os.environ.get(FOLDER_VARIABLE)
        arrays = _through_disk(Path(folder) / key, graph, build) if folder else build(graph)
        for array in arrays.values():
            array.flags.writeable = False
        _recent[key] = arrays
    _recent.move_to_end(key)
    return _recent[key]


def _through_disk(entry: Path, graph: Graph, build: Callable[[Graph], Arrays]) -> Arrays:
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{entry}.lock"):
        if not entry.exists():
            started = time.process_time()
            arrays = build(graph)
            if time.process_time() - started < _WORTH_SAVING_SECONDS:
                return arrays
            with tempfile.TemporaryDirectory(dir=entry.parent) as scratch:
                draft = Path(scratch) / "entry"
                draft.mkdir()
                for name, array in arrays.items():
                    np.save(draft / f"{name}.npy", array)
                draft.rename(entry)
    return {file.stem: np.asarray(np.load(file, mmap_mode="r")) for file in entry.glob("*.npy")}
