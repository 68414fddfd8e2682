"""A job's runs in MLflow: close those that it left open, and fetch the results."""

import filecmp
import json
import os
import shutil
import tempfile
import time
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from grub.errors import InputError
from sweeps import folder
from sweeps.cluster.destination import JOB_TAG, answering
from sweeps.journal import JOURNAL, MIRROR, whole_lines
from sweeps.table import CONFIG, MANIFEST, RESULT_FILES
from sweeps.tracking import store

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

_FETCHED = ".fetched"  # holds the id of the run that a folder is a copy of
_FIX = "MLFLOW_TRACKING_URI must be the server that the job wrote to"


def _sweeps(client: "MlflowClient", experiment: str | None = None) -> list["Run"]:
    """Return the parent runs, with the most recently submitted first."""
    runs: list[Run] = []
    token = None
    while True:
        page = client.search_experiments(page_token=token)
        for each in page:
            if experiment in (None, each.name):
                runs += store.runs_tagged(client, each.experiment_id, store.KIND_TAG, "sweep")
        if not (token := page.token):
            break
    return sorted(runs, key=lambda run: run.data.tags.get(JOB_TAG, ""), reverse=True)


def close_runs(uri: str, job: str) -> None:
    """Mark as killed the runs that an ended job left open, as it does if it is killed outright."""
    client = store.open_client(uri)
    with answering(f"cannot check the job's runs at {uri}", _FIX):
        for parent in _sweeps(client):
            if parent.data.tags.get(JOB_TAG) == job:
                info = parent.info
                children = store.runs_tagged(
                    client, info.experiment_id, store.PARENT_TAG, info.run_id
                )
                for run in [*children, parent]:
                    if run.info.status == "RUNNING":
                        client.set_terminated(run.info.run_id, "KILLED")


def _find(client: "MlflowClient", wanted: str | None, experiment: str | None) -> "Run":
    def is_wanted(run: "Run") -> bool:
        tags = run.data.tags
        names = (run.info.run_id, tags.get(JOB_TAG), tags.get(store.NAME_TAG))
        return wanted in names if wanted else JOB_TAG in tags

    found = list(filter(is_wanted, _sweeps(client, experiment)))
    if not found:
        which = f"sweep {wanted!r}" if wanted else "submitted sweep"
        raise InputError(
            f"MLflow at {client.tracking_uri} has no {which}; name a sweep's out, its run id, "
            "or the last job that ran it"
        )
    return found[0]


def default_folder(name: str) -> Path:
    """Return the sweep's `out`, unless that name, which is the server's word, leads elsewhere."""
    path = PurePosixPath(name)
    if path.parts and not path.is_absolute() and not any(p.startswith(".") for p in path.parts):
        return Path(path)
    return Path("runs", path.name.lstrip(".") or "fetched")


def fetch(uri: str | None, wanted: str | None, experiment: str | None, out: Path | None) -> str:
    """Copy a sweep's artifacts to a folder like its `out`, and return what to tell the user."""
    try:
        client = store.open_client(uri)
    except InputError as error:
        raise InputError(f"{error}; {_FIX}") from None
    problem = f"cannot fetch from MLflow at {client.tracking_uri}"
    with answering(problem, _FIX):
        run = _find(client, wanted, experiment)
    run_id, name = run.info.run_id, run.data.tags[store.NAME_TAG]
    out = out or default_folder(name)
    _check_out(out, run_id)
    with tempfile.TemporaryDirectory() as private:
        with answering(problem, _FIX):
            is_whole = _download(client, run_id, Path(private))
        _check_out(out, run_id)
        with folder.claimed(out):
            (out / _FETCHED).write_text(run_id)
            _place(Path(private), out)
    told = f"Fetched {name} (MLflow run {run_id}, {run.info.status.lower()}) to {out}\n"
    if is_whole:
        return f"{told}Report  {out / 'report.html'}"
    return f"{told}It has no table yet. `grub-report {out}` reports the trials so far."


def _check_out(out: Path, run_id: str) -> None:
    if (out / _FETCHED).is_file() and (out / _FETCHED).read_text() == run_id:
        return
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(f"{out} holds something other than this sweep; choose another with --out")


def _download(client: "MlflowClient", run_id: str, private: Path) -> bool:
    """Download the run's files, and return whether a table of its present plan is among them."""
    held = {artifact.path for artifact in client.list_artifacts(run_id)}
    if not held >= {MANIFEST, CONFIG}:
        raise InputError(f"the run {run_id} has no results yet")
    client.download_artifacts(run_id, MANIFEST, str(private))
    # A table beside a manifest that says running is of an earlier, smaller plan.
    is_whole = json.loads((private / MANIFEST).read_bytes())["status"] != "running"
    for path in held & {CONFIG, MIRROR, *(RESULT_FILES if is_whole else ())}:
        client.download_artifacts(run_id, path, str(private))
    return is_whole


def _files(top: Path) -> set[Path]:
    names = [top / name for name in (*RESULT_FILES, CONFIG, MANIFEST)]
    below = [file for name in names for file in (name, *name.rglob("*")) if file.is_file()]
    return {file.relative_to(top) for file in below}


def _place(private: Path, out: Path) -> None:
    """Add to the journal, and keep in earlier/ whatever an earlier fetch left that differs."""
    with (out / JOURNAL).open("a+b") as journal:
        known = {line for _, line in whole_lines(out / JOURNAL)}
        if journal.tell() > sum(map(len, known)):
            journal.write(b"\n")  # ends a torn line
        for segment in sorted((private / MIRROR).glob("*.jsonl")):
            journal.writelines(line for _, line in whole_lines(segment) if line not in known)
    new, old = _files(private), _files(out)
    if new == old and all(filecmp.cmp(private / each, out / each, shallow=False) for each in new):
        return
    stamp = time.strftime("%Y-%m-%dT%H%M%SZ", time.gmtime())
    earlier = out / "earlier" / f"{stamp}-{os.urandom(2).hex()}"
    for name in {file.parts[0] for file in old}:
        earlier.mkdir(parents=True, exist_ok=True)
        (out / name).rename(earlier / name)
    with folder.drafting(out) as draft:
        for name in {file.parts[0] for file in new}:
            shutil.move(private / name, draft / name)
