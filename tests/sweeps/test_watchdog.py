import subprocess
import sys

import pytest

from sweeps.watchdog import time_limit

SCRIPT = """
import sys, time
from pathlib import Path
from numba.core.compiler_lock import global_compiler_lock
from sweeps.watchdog import time_limit

with time_limit(0.5, Path(sys.argv[1])):
    with global_compiler_lock:
        time.sleep(1)
    print("compiled", flush=True)
    time.sleep(60)
"""


def test_the_limit_spares_compilation_then_ends_the_process_and_leaves_a_note(tmp_path):
    ended = subprocess.run([sys.executable, "-c", SCRIPT, tmp_path / "note"], capture_output=True)
    assert (ended.returncode, ended.stdout) == (1, b"compiled\n")
    with pytest.raises(TimeoutError, match="time_limit"), time_limit(0.5, tmp_path / "note"):
        pass
