"""Check a sweep, its cluster and its MLflow server, and then start the job."""

import secrets
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

from grub.errors import InputError
from sweeps import identity
from sweeps.cluster import client, destination, requirements
from sweeps.cluster.client import Cluster
from sweeps.cluster.driver import Ticket
from sweeps.cluster.exits import plain, tell
from sweeps.cluster.parcel import ENTRYPOINT, make_parcel
from sweeps.plan import Plan

_STOP_SECONDS = 20  # between Ray's SIGTERM and its SIGKILL
_INSTALL_SECONDS = 850  # Ray gives up on a job that has not started in 900


def packages_to_install(install: bool, extra: Sequence[str]) -> list[str]:
    """Return what pip is to install on each node."""
    for text in extra:
        try:
            is_plain = Requirement(text).url is None
        except InvalidRequirement:
            is_plain = False
        if not is_plain:  # an address may hold a password, and the dashboard shows this list
            raise InputError(f"--pip takes a name and a version, like torch==2.9.0, not {text!r}")
    return [*(requirements.pins() if install else []), *extra]


def submit(plan: Plan, cluster: Cluster, cluster_uri: str, packages: list[str]) -> str:
    """Start the job of a checked plan, and return its id. The head writes to `cluster_uri`."""
    options = plan.request.options
    experiment = destination.open_experiment(options.tracking_uri, options.experiment, tell)
    ticket = Ticket(
        job=f"grub-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(2)}",
        key=identity.digest([plan.name, experiment.experiment_id, experiment.creation_time]),
        requirements=requirements.required(exact=identity.LIBRARIES),
        experiment_id=experiment.experiment_id,
        experiment_created=experiment.creation_time,
    )
    for job in cluster.jobs():
        if job.metadata[client.KEY] == ticket.key and not job.status.is_terminal():
            raise InputError(
                f"the job {job.id} is still running the sweep {plan.name}; "
                "wait for it, stop it, or set another out"
            )
    with tempfile.TemporaryDirectory() as private:
        parcel = make_parcel(plan, ticket, destination.access(cluster_uri), Path(private))
        environment: dict[str, Any] = {
            "working_dir": str(parcel.archive),
            "py_modules": list(map(str, parcel.packages)),
            "env_vars": {"RAY_JOB_STOP_WAIT_TIME_S": str(_STOP_SECONDS)},
        }
        if packages:
            environment["pip"] = {"packages": packages}
            environment["config"] = {"setup_timeout_seconds": _INSTALL_SECONDS}
        metadata = {
            client.SWEEP: plan.name,
            client.STUDY: plan.request.study,
            client.KEY: ticket.key,
            client.OWNER: client.owner(),
        }
        cluster.submit(
            ticket.job, entrypoint=ENTRYPOINT, runtime_env=environment, metadata=metadata
        )
    return ticket.job


def describe(plan: Plan, packages: list[str]) -> str:
    """Return what a job would take from this machine, beside the project's code."""
    files = [plain(f"  {file}") for file in (*plan.plugins.values(), *plan.inputs.values())]
    lines = ["Ships the code, the resolved configs" + " and these files:" * bool(files), *files]
    return "\n".join([*lines, *([f"Installs {' '.join(packages)}"] if packages else [])])
