"""What runs in a Ray worker: a batch of seeds of one configuration."""

import os
import sys
import tempfile
import time
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray

from grub.cache import FOLDER_VARIABLE
from sweeps import identity, journal, scratch, trial
from sweeps.batches import SLICE_SECONDS
from sweeps.errors import SweepError
from sweeps.inputs import with_files_in
from sweeps.keys import Config, lookup
from sweeps.redaction import one_line
from sweeps.watchdog import time_limit


@dataclass(frozen=True)
class Shipment:
    """What the workers of one sweep share. Files are Ray objects, fetched once by each node."""

    scratch: str
    code: dict[str, str]  # the driver's code hash and library versions
    inputs: dict[str, ray.ObjectRef]
    plugins: dict[str, ray.ObjectRef]
    plugin_hashes: dict[str, str]
    time_limit: float | None
    local: "Local | None"


@dataclass(frozen=True)
class Local:
    """Workers on the driver's Ray import plug-ins in place, and get the user's folders back."""

    scratch: Path
    plugin_folders: list[Path]
    plugins: dict[str, Path]
    home: str
    current_folder: Path


@dataclass(frozen=True)
class Outcome:
    """The first `count` seeds of a batch, as a line for the journal."""

    line: bytes
    count: int
    errors: list[str]
    seconds: float


class _Worker:
    """The state that one worker process keeps between batches."""

    def __init__(self, shipment: Shipment) -> None:
        self.shipment = shipment
        self._node = ray.util.get_node_ip_address()
        self._checked: set[str] = set()
        self._modules: set[str] = set()
        self._n_modules = 0
        if local := shipment.local:
            self._folder = scratch.hold(local.scratch)
            self._plugins, folders = local.plugins, local.plugin_folders
            os.environ["HOME"] = local.home
            os.chdir(local.current_folder)
        else:
            self._folder = scratch.hold(scratch.location(shipment.scratch))
            self._plugins = {n: self._fetch("plugins", n, r) for n, r in shipment.plugins.items()}
            folders = [self._folder / "plugins"]
        sys.path[:0] = map(str, folders)
        os.environ[FOLDER_VARIABLE] = str(self._folder / "cache")
        for name, version in identity.library_versions().items():
            if version != shipment.code[name]:
                raise SweepError(
                    f"the node {self._node} has {name} {version} and the driver has "
                    f"{shipment.code[name]}; install the same versions on every node"
                )

    def run(self, config_id: str, config: Config, seeds: list[int]) -> Outcome:
        for key in trial.FILE_KEYS:
            if (name := lookup(config, key)) is not None:
                self._fetch("inputs", name, self.shipment.inputs[name])
        config = with_files_in(config, self._folder / "inputs")
        started = time.perf_counter()
        rows = []
        for seed in seeds:
            known = {"config_id": config_id, "seed": seed, "node": self._node}
            rows.append(self._trial(config_id, config, seed) | known)
            if time.perf_counter() - started > SLICE_SECONDS:
                break
        seconds = time.perf_counter() - started
        self._verify_code()
        errors = [row["error"] for row in rows if row["status"] == "failed"]
        return Outcome(journal.encode(rows), len(rows), errors, seconds)

    def _trial(self, config_id: str, config: Config, seed: int) -> dict[str, Any]:
        try:
            if self.shipment.time_limit is None:
                return trial.run_trial(config, seed)
            if config_id not in self._checked:
                trial.check(config)  # imports modules and reads files before the clock starts
                self._checked.add(config_id)
            with time_limit(self.shipment.time_limit, self._folder / f"{config_id}-{seed}"):
                return trial.run_trial(config, seed)
        except (Exception, SystemExit) as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{Path(frame.filename).name}, line {frame.lineno}"
            reason = f"{type(error).__name__}: {one_line(error)} ({place})"
            return {"status": "failed", "error": reason}

    def _fetch(self, kind: str, name: str, content: ray.ObjectRef) -> Path:
        file = self._folder / kind / name
        if not file.exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=self._folder, delete=False) as draft:
                draft.write(ray.get(content))
            os.replace(draft.name, file)
        return file

    def _verify_code(self) -> None:
        """After any import of the project or a plug-in, make sure that it was the planned code."""
        if len(sys.modules) == self._n_modules:
            return
        self._n_modules = len(sys.modules)
        tops = {"grub", "sweeps", *(n.split("/")[0].removesuffix(".py") for n in self._plugins)}
        modules = {name for name in list(sys.modules) if name.split(".")[0] in tops}
        if modules != self._modules:
            hashes = {name: identity.file_digest(file) for name, file in self._plugins.items()}
            planned = self.shipment.code["code"], self.shipment.plugin_hashes
            if (identity.code_digest(), hashes) != planned:
                raise SweepError("the code was edited while the sweep ran; start it again")
            self._modules = modules


_current: _Worker | None = None


def run_batch(shipment: Shipment, config_id: str, config: Config, seeds: list[int]) -> Outcome:
    """Run seeds in order until the time slice is spent. A trial that raises is a failed row."""
    global _current
    if _current is None or _current.shipment.scratch != shipment.scratch:
        _current = _Worker(shipment)
    return _current.run(config_id, config, seeds)


def clean_node(name: str) -> None:
    """Remove a sweep's folder from the node that this runs on."""
    scratch.remove(scratch.location(name))
