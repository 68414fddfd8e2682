"""Read sweeps back, from their `out` folders or from MLflow."""

import json
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd
import yaml

from grub.errors import InputError, unknown_choice
from sweeps.errors import root_cause
from sweeps.journal import JOURNAL, MIRROR
from sweeps.recovery import recover_trials
from sweeps.table import CONFIG, FORMAT, MANIFEST, TRIALS, read_trials
from sweeps.tracking import store

if TYPE_CHECKING:
    from mlflow.entities import Run


class NoTrialsError(InputError):
    """A sweep holds no trial."""


@dataclass(frozen=True)
class Sweep:
    """A sweep's name, sweep.json, hashes of plug-in files by path, and trials."""

    name: str
    manifest: dict[str, Any]
    plugins: dict[str, str]
    trials: pd.DataFrame


def read_folder(folder: Path, name: str | None = None) -> Sweep:
    """Return the sweep in a folder. One that did not end has the trials of its journal."""
    name = name or str(folder)
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
            raise ValueError(f"its {MANIFEST} is not in format {FORMAT}")
        plan = yaml.load((folder / CONFIG).read_bytes(), yaml.CSafeLoader)
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise InputError(f"cannot read the sweep {name}: {error}") from None
    has_table = (folder / TRIALS).exists()
    has_journal = (folder / JOURNAL).exists() or (folder / MIRROR).exists()
    # A table beside a sweep that is still marked as running is of an earlier, smaller plan.
    if has_journal and (manifest["status"] == "running" or not has_table):
        trials = recover_trials(folder)
    else:
        trials = read_trials(folder / TRIALS) if has_table else pd.DataFrame()
    if trials.empty:
        raise NoTrialsError(
            f"{name} holds no trials; if it was stopped, name its out folder or run it again"
        )
    return Sweep(name, manifest, plan["plugins"], trials)


class Store:
    """The sweeps of one MLflow experiment. Nothing is written to it."""

    def __init__(self, tracking_uri: str | None, experiment: str) -> None:
        with _answering():
            self._client = store.open_client(tracking_uri)
        self._experiment = experiment

    @cached_property
    def runs(self) -> list["Run"]:
        """The parent run of every sweep, with the one that ran last first."""
        with _answering():
            found = self._client.get_experiment_by_name(self._experiment)
            if found is None or found.lifecycle_stage == "deleted":
                names = [each.name for each in self._client.search_experiments()]
                raise unknown_choice("experiment", self._experiment, names)
            runs = store.runs_tagged(self._client, found.experiment_id, store.KIND_TAG, "sweep")
            # A plan that is run again keeps its parent, and so its start.
            return sorted(runs, key=lambda run: -(run.info.end_time or run.info.start_time))

    def find(self, wanted: str) -> "Run":
        """Return the sweep with this run id, or the last that ran under this name."""
        if re.fullmatch("[0-9a-f]{32}", wanted):
            with _answering():
                run = self._client.get_run(wanted)
            if run.data.tags.get(store.KIND_TAG) != "sweep":
                raise InputError(f"the run {wanted} is not a sweep; --list shows those that are")
            return run
        for run in self.runs:
            if wanted in (run.info.run_name, run.data.tags.get(store.NAME_TAG)):
                return run
        raise InputError(
            f"{wanted!r} is neither a sweep's folder nor a sweep in the MLflow experiment "
            f"{self._experiment!r}; --list shows those that are"
        )

    def read(self, run: "Run") -> Sweep:
        """Return a sweep from its run's artifacts."""
        run_id = run.info.run_id
        name = f"{run.info.run_name} (MLflow run {run_id})"
        with tempfile.TemporaryDirectory() as private, _answering():
            folder = Path(private)
            held = {artifact.path for artifact in self._client.list_artifacts(run_id)}
            if not held >= {MANIFEST, CONFIG}:
                raise NoTrialsError(f"{name} has no {MANIFEST} and {CONFIG} among its artifacts")
            journal = [MIRROR] * (run.info.status != "FINISHED")
            for path in held & {MANIFEST, CONFIG, TRIALS, *journal}:
                self._client.download_artifacts(run_id, path, private)
            return read_folder(folder, name)


@contextmanager
def _answering() -> Iterator[None]:
    """Turn a fault of the store into one line."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.partition(".")[0] in ("mlflow", "sqlalchemy"):
            if isinstance(cause := root_cause(error), OSError):
                raise InputError(f"cannot reach MLflow: {cause}; check --tracking-uri") from None
            raise InputError(f"MLflow: {error}") from None
        raise
