"""Open an MLflow store, and find experiments and runs in it."""

import logging
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from filelock import FileLock

from grub.errors import InputError
from sweeps.offline import stay_local
from sweeps.options import DEFAULT_TRACKING_URI, checked_tracking_uri

if TYPE_CHECKING:  # MLflow reads its environment when it is imported, so it is imported late
    from mlflow import MlflowClient
    from mlflow.entities import Run

KIND_TAG = "grub.kind"  # sweep or configuration
NAME_TAG = "grub.sweep"  # of a sweep: its `out`
PLAN_TAG = "grub.plan"  # of a sweep: the hash of its trials
CONFIG_TAG = "grub.config_id"
SEEDS_TAG = "grub.seeds"
PARENT_TAG = "mlflow.parentRunId"


def is_remote(uri: str) -> bool:
    """Whether runs go to a server, as opposed to a database that this process opens."""
    return uri.startswith(("http://", "https://", "databricks"))


def open_client(uri: str | None = None, *, create: bool = False) -> "MlflowClient":
    """Return a client that fails within seconds. Only `create` makes a missing SQLite store."""
    uri = checked_tracking_uri(uri or os.environ.get("MLFLOW_TRACKING_URI") or DEFAULT_TRACKING_URI)
    stay_local()
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "10")
    os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"
    os.environ["MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR"] = "false"
    from mlflow import MlflowClient

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    if uri.startswith("sqlite:///"):
        file = Path(uri.removeprefix("sqlite:///").split("?")[0]).absolute()
        if not file.exists():
            if not create:
                raise InputError(f"there is no MLflow store at {file}")
            _create_database(file)
    return MlflowClient(uri)


def _create_database(file: Path) -> None:
    """Build the tables aside: MLflow cannot open a store that a kill or a race left half made."""
    from mlflow import MlflowClient

    file.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{file}.lock"):
        if file.exists():
            return
        for leftover in file.parent.iterdir():
            if leftover.name.startswith(f"{file.name}.draft-"):
                leftover.unlink()
        draft = Path(f"{file}.draft-{os.urandom(4).hex()}")
        MlflowClient(f"sqlite:///{draft}").search_experiments(max_results=1)
        draft.rename(file)


def open_experiment(client: "MlflowClient", name: str, tell: Callable[[str], None]) -> str:
    """Return the id of the experiment, made or restored if need be."""
    found = client.get_experiment_by_name(name) or client.get_experiment(
        client.create_experiment(name)
    )
    is_a_path = urlsplit(found.artifact_location).scheme in ("", "file")
    if is_remote(client.tracking_uri) and is_a_path:
        raise InputError(
            f"the MLflow experiment {name!r} keeps artifacts in {found.artifact_location}, a path "
            "on the server, so this sweep's would be lost; set experiment=<a new name> on a "
            "server that serves artifacts, such as `grub-mlflow server`"
        )
    if found.lifecycle_stage == "deleted":
        client.restore_experiment(found.experiment_id)
        tell(f"restored the deleted MLflow experiment {name!r}, whose name cannot be reused")
    return found.experiment_id


def runs_tagged(client: "MlflowClient", experiment: str, tag: str, value: str) -> Iterator["Run"]:
    """Yield the runs with this tag, newest first, from every page. `value` must need no quoting."""
    token = None
    while True:
        page = client.search_runs([experiment], f"tags.`{tag}` = '{value}'", page_token=token)
        yield from page
        if not (token := page.token):
            return
