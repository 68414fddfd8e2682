"""The time and memory of one trial, apart from what the process did before it."""

import ctypes
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from numba.core import event


class Stopwatch(event.TimingListener):
    """A clock that stands still while Numba compiles a kernel or loads one from its cache."""

    def __init__(self) -> None:
        super().__init__()
        self._started = time.perf_counter()

    def seconds(self) -> float:
        return time.perf_counter() - self._started - (self.duration if self.done else 0.0)


@contextmanager
def stopwatch() -> Iterator[Stopwatch]:
    watch = Stopwatch()
    with event.install_listener("numba:compiler_lock", watch):
        yield watch


def reset_peak() -> int | None:
    """Start a new high-water mark of resident memory and return it. None unless Linux allows it."""
    if sys.platform != "linux":
        return None
    # Memory that earlier trials freed would be reused unseen unless it goes back to the system.
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
    try:
        Path("/proc/self/clear_refs").write_bytes(b"5")
    except OSError:
        return None
    return peak()


def peak() -> int:
    """Return the most resident bytes since `reset_peak`."""
    return 1024 * int(re.findall(rb"VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes())[0])
