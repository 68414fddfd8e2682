"""Ray's Jobs API, with time limits and one-line errors."""

import getpass
import logging
import os
import platform
import re
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import ray
import requests
from ray.exceptions import AuthenticationError
from ray.job_submission import JobDetails, JobStatus, JobSubmissionClient

from grub.errors import InputError
from sweeps.cluster.destination import host_of
from sweeps.errors import SweepError, root_cause

# The keys of a job's metadata
SWEEP, STUDY, KEY, OWNER = "grub.sweep", "grub.study", "grub.key", "grub.owner"

_CONNECT_SECONDS = 4
_ANSWER_SECONDS = 120  # once the cluster has answered, and for an upload
_TOKEN = (
    "put the output of `ray get-auth-token` on its head node in RAY_AUTH_TOKEN, "
    "in the file that RAY_AUTH_TOKEN_PATH names, or in ~/.ray/auth_token"
)


class UnreachableError(InputError):
    """The cluster does not answer."""


@dataclass(frozen=True)
class Job:
    """A job that `grub-cluster` submitted."""

    id: str
    status: JobStatus
    metadata: dict[str, str]
    seconds: float
    message: str  # Ray's word on how it ended
    driver_exit_code: int | None


def _job(details: JobDetails) -> Job:
    now = time.time() * 1000
    seconds = max((details.end_time or now) - (details.start_time or now), 0) / 1000
    return Job(
        id=details.submission_id or "",
        status=details.status,
        metadata=details.metadata or {},
        seconds=seconds,
        message=details.message or "",
        driver_exit_code=details.driver_exit_code,
    )


class _Client(JobSubmissionClient):
    """Ray's own client waits without end."""

    patience = _CONNECT_SECONDS

    def _do_request(self, method: str, endpoint: str, **options: Any) -> requests.Response:
        # Sending a body counts as connecting.
        connect = _ANSWER_SECONDS if method == "PUT" else _CONNECT_SECONDS
        return super()._do_request(method, endpoint, timeout=(connect, self.patience), **options)

    def versions(self) -> tuple[str, str]:
        """Return the cluster's versions of Ray and of Python."""
        answer = self._do_request("GET", "/api/v0/cluster_metadata")
        answer.raise_for_status()
        return answer.json()["data"]["rayVersion"], answer.json()["data"]["pythonVersion"]


def owner() -> str:
    """Return who submits from here."""
    return f"{getpass.getuser()}@{socket.gethostname()}"


class Cluster:
    """A connection to a cluster's dashboard."""

    def __init__(self, address: str | None) -> None:
        address = address or os.environ.get("RAY_ADDRESS") or ""
        if not host_of(address):
            given = f", not {address!r}" if address else ""
            raise InputError(
                f"set RAY_ADDRESS to the cluster's dashboard, like http://head:8265{given}"
            )
        self.address = address
        os.environ["RAY_API_SERVER_ADDRESS"] = address  # Ray prefers a variable to an argument
        logging.getLogger("ray").handlers = [logging.NullHandler()]
        with self._asking():
            try:
                self._client = _Client(address)
            except RuntimeError:  # Ray's way to say "not found"
                raise ValueError("it has no Jobs API") from None
        self._client.patience = _ANSWER_SECONDS

    @contextmanager
    def _asking(self) -> Iterator[None]:
        where = f"the cluster at {self.address}"
        try:
            yield
        except InputError:
            raise
        except AuthenticationError as error:
            if "Authentication failed" in str(error):
                raise InputError(f"{where} refused the token; {_TOKEN}") from None
            raise InputError(
                f"there is no token for {where}, or it takes none; {_TOKEN}; "
                "if it was started with RAY_AUTH_MODE=disabled, set that here too"
            ) from None
        except (requests.HTTPError, ValueError, KeyError) as error:
            raise InputError(
                f"{self.address} does not answer as Ray's dashboard: {error}"
            ) from None
        except OSError as error:
            raise UnreachableError(
                f"cannot reach {where} ({root_cause(error)}); RAY_ADDRESS must be its dashboard, "
                "which listens on port 8265 of the head node's loopback unless told otherwise"
            ) from None
        except RuntimeError as error:
            raise SweepError(f"{where} answered: {error}") from None

    def check_versions(self) -> None:
        """Refuse another release of Ray, or another minor version of Python."""
        with self._asking():
            its_ray, its_python = self._client.versions()
        python = platform.python_version()
        if its_ray != ray.__version__ or its_python.split(".")[:2] != python.split(".")[:2]:
            raise InputError(
                f"the cluster runs Ray {its_ray} on Python {its_python}, and this machine Ray "
                f"{ray.__version__} on Python {python}; use the same on both (Python's last "
                "number may differ)"
            )

    def submit(self, job: str, **request: Any) -> None:
        """Upload what `request` names, and start the job."""
        with self._asking():
            self._client.submit_job(submission_id=job, **request)

    def jobs(self) -> list[Job]:
        """Return the jobs that `grub-cluster` submitted, oldest first."""
        with self._asking():
            found = self._client.list_jobs()
        ordered = map(_job, sorted(found, key=lambda each: each.start_time or 0))
        return [job for job in ordered if job.id and KEY in job.metadata]

    def find(self, wanted: str | None) -> Job:
        """Return the job with this id, the newest of this sweep, or else the user's newest."""
        for job in reversed(self.jobs()):
            names = (job.id, job.metadata[SWEEP])
            if wanted in names if wanted else job.metadata[OWNER] == owner():
                return job
        which = f"job or sweep {wanted!r}" if wanted else f"job of {owner()}"
        raise InputError(f"the cluster has no {which}; `grub-cluster status` lists its jobs")

    def info(self, job: str) -> Job:
        """Return a job as it is now."""
        with self._asking():
            return _job(self._client.get_job_info(job))

    def logs(self, job: str) -> str:
        """Return all that a job has printed, without the colours that Ray gives workers' lines."""
        with self._asking():
            return re.sub(r"\x1b\[[0-9;]*m", "", self._client.get_job_logs(job))

    def stop(self, job: str) -> None:
        """Ask a job to stop."""
        with self._asking():
            self._client.stop_job(job)
