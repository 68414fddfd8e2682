"""The frozen instances and real graphs in ../shared, for benchmarks."""

import json
import sys
from pathlib import Path

from grub import read_problem

SHARED = Path(__file__).parents[3] / "shared"


def need_shared():
    if not SHARED.is_dir():
        print("skipped: needs the data in ../shared")
        sys.exit()


def read_instance(folder):
    facts = json.loads((folder / "instance.json").read_text())
    settings = {key: facts[key] for key in ("sigma", "delta", "zeta", "epsilon")}
    return *read_problem(folder / "edges.csv", folder / "means.csv"), settings


def instances():
    """Yield each instance's name, graph, means and the settings that go with it."""
    need_shared()
    for folder in sorted(path.parent for path in SHARED.glob("suite/*/instance.json")):
        yield folder.name, *read_instance(folder)
