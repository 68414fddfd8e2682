"""Where a job's results go: an MLflow server that both this machine and the cluster reach."""

import ipaddress
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import psutil

from grub.errors import InputError
from sweeps.errors import root_cause
from sweeps.redaction import one_line
from sweeps.tracking import store

if TYPE_CHECKING:
    from mlflow.entities import Experiment

JOB_TAG = "grub.job"  # of a sweep: the last job that ran it
SERVE = (
    "start `make server ARGS='--host HOST'` (or `grub-mlflow server --host HOST`) on a machine "
    "that the cluster reaches, and set MLFLOW_TRACKING_URI=http://HOST:5000"
)
_FORWARDED = (
    "MLFLOW_TRACKING_TOKEN",
    "MLFLOW_TRACKING_USERNAME",
    "MLFLOW_TRACKING_PASSWORD",
    "MLFLOW_TRACKING_INSECURE_TLS",
    "MLFLOW_WORKSPACE",
)


def host_of(address: str) -> str:
    """Return the host of an http(s) address, or the empty string if it is no such address."""
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.scheme in ("http", "https") and parts.port != 0:
            return parts.hostname or ""
    return ""


def own_addresses() -> set[str]:
    """Return the IP addresses of this machine's interfaces."""
    cards = psutil.net_if_addrs().values()
    families = (socket.AF_INET, socket.AF_INET6)
    return {each.address for card in cards for each in card if each.family in families}


def is_loopback(host: str) -> bool:
    """Whether a host, as written, means the machine that uses it."""
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return address.is_loopback or address.is_unspecified
    return host.rpartition(".")[2] == "localhost"


def _is_here(host: str) -> bool:
    with suppress(OSError):
        found = {str(each[4][0]) for each in socket.getaddrinfo(host, None)}
        return any(map(is_loopback, found)) or bool(found & own_addresses())
    return False


def check_is_server(uri: str) -> None:
    """Refuse a store that a driver would open by itself, keeping the files on its own disk."""
    if not host_of(uri):
        raise InputError(
            f"the results would be stranded on the cluster, as {uri} is not the http(s) "
            f"address of an MLflow server; {SERVE}"
        )


def check_is_shared(uri: str, cluster: str) -> None:
    """Refuse a loopback server for a cluster elsewhere. The head node checks all other cases."""
    if is_loopback(host_of(uri)) and not _is_here(host_of(cluster)):
        raise InputError(
            f"the results would be stranded, as {uri} is this machine's loopback and the cluster "
            f"cannot reach it; {SERVE}; behind a tunnel, give --cluster-tracking-uri"
        )


def needs_this_machine(uri: str, cluster: str) -> bool:
    """Whether a job on another machine would write to a server on this one."""
    return _is_here(host_of(uri)) and not _is_here(host_of(cluster))


def access(uri: str) -> dict[str, str]:
    """Return the environment with which a driver writes to the server. It holds secrets."""
    given = {name: value for name in _FORWARDED if (value := os.environ.get(name))}
    return given | {"MLFLOW_TRACKING_URI": uri}


@contextmanager
def answering(problem: str, fix: str) -> Iterator[None]:
    """Turn any fault of a server into one line."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # MLflow lets the errors of its HTTP and cloud clients through
        raise InputError(f"{problem} ({one_line(root_cause(error), 200)}); {fix}") from None


def _list_artifacts(location: str, uri: str) -> None:
    from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

    get_artifact_repository(location, uri).list_artifacts("grub-check")


def open_experiment(uri: str, name: str, tell: Callable[[str], None]) -> "Experiment":
    """Return the experiment for a job, if the server will keep the job's artifacts."""
    client = store.open_client(uri)
    unusable = f"cannot use the MLflow server at {uri}"
    with answering(unusable, f"check the address and your credentials, or {SERVE}"):
        client.get_experiment_by_name(name)
    # First, since an experiment made on such a server would keep its useless location for good.
    with answering(f"the results would be stranded, as {uri} does not serve artifacts", SERVE):
        _list_artifacts("mlflow-artifacts:/", uri)
    with answering(unusable, "check that you may write to it"):
        return client.get_experiment(store.open_experiment(client, name, tell))


def check_from_head(experiment_id: str, created: int | None) -> None:
    """Refuse unless this node reaches the very experiment that the submitter saw."""
    uri = os.environ["MLFLOW_TRACKING_URI"]
    client = store.open_client(uri)
    stranded = "the results would be stranded, as the head node"
    fix = f"give the server's address as the cluster sees it in --cluster-tracking-uri, or {SERVE}"
    with answering(f"{stranded} cannot use the MLflow server at {uri}", fix):
        found = client.get_experiment(experiment_id)
    if found.creation_time != created:
        raise InputError(f"{stranded} finds another MLflow server at {uri}; {fix}")
    with answering(f"{stranded} cannot use {found.artifact_location}", "set experiment=<new name>"):
        _list_artifacts(found.artifact_location, uri)
