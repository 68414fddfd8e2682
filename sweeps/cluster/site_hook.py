"""Shipped as a job's `sitecustomize`, to tell the entrypoint which Python runs Ray.

Ray starts an entrypoint in a shell. After `.venv/bin/ray start`, that shell's `python` is
another one, or none. The shell does inherit the environment of a Ray worker, which runs this.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

PYTHON_VARIABLE = "GRUB_PYTHON"

if __name__ == "sitecustomize":
    os.environ[PYTHON_VARIABLE] = sys.executable
    _elsewhere = [each for each in sys.path if os.path.abspath(each) != os.path.dirname(__file__)]
    if (_hidden := PathFinder.find_spec(__name__, _elsewhere)) and _hidden.loader:
        _hidden.loader.exec_module(module_from_spec(_hidden))  # the system's own still runs
